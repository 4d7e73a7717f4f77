#!/usr/bin/env bats
# A .wpk file as a compressed file: to partls, in addresses, and so to the other tools.
load support/common
load support/wpk

# The columns that do not depend on where the container lies.
leaves() {
    partls -R "$1" | pick part,offset,bytes,dtype,shape,strides,aliases,error
}

@test "its one part is named as the file, or as the folder's tar, and is what -d gives" {
    weights family run 20 16
    weightpack -o model.bin.wpk run/a
    weightpack -o other run
    weightpack -d other >original
    partls model.bin.wpk other | gives part,offset,bytes,unpacked,method \
        "model.bin 0 $(wc -c <model.bin.wpk) $(wc -c <run/a) wpk" "run.tar 0 $(wc -c <other) $(wc -c <original) wpk"
    partls -x model.bin model.bin.wpk | cmp - run/a
    partls -x - < <(cat other) | cmp - original
    fails 1 'pipe it in through ?weightpack -dc' partls < <(cat other)
    head -c -9 other >short
    fails 1 'short: *does not end with an index*--salvage' partls -R short
}

@test "-R lists the leaves of the original, and stored sums to the packed file" {
    weights family run 20 16
    checkpoint views zip 2 >run/views.pt
    containers sample_zip >run/sample.zip
    containers onnx | gzip >run/model.onnx.gz
    weightpack run/a >run/inner.wpk
    weightpack -o run.wpk run
    weightpack -d run.wpk >run.tar
    leaves run.tar >expected
    grep -q '^w ' expected
    leaves run.wpk | cmp - expected
    leaves <(cat run.wpk) | cmp - expected
    same "$(partls -R run.wpk | total stored)" "$(wc -c <run.wpk)"
    partls -R --depth 1 run.wpk | gives name,part,bytes "run.wpk::run.tar run.tar $(wc -c <run.tar)"
}

@test "every stored file, of each version, opens whole and sums to its size" {
    while read -r file base digest; do
        [[ $base = NA || $file = *-[23].wpk ]] || continue
        same "$(partls -x - "$STORED/$file" | sha256sum)" "$digest  -"
        weightpack -d "$STORED/$file" >original
        partls -R "$STORED/$file" >table
        same "$(total bytes <table) $(total stored <table)" "$(wc -c <original) $(wc -c <"$STORED/$file")"
        same "$(winent -s "$STORED/$file::-" | pick entropy)" "$(winent -s original | pick entropy)"
    done < <(tail -n +2 "$STORED/wpk.tsv")
    fails 1 'name that with ?weightpack -d --base' partls -x - "$STORED/tuned.wpk"
    weightpack -s "$STORED/floats.wpk" | pickmin --largest -k packed | pick part,packed >expected
    partls -R "$STORED/floats.wpk" | pickmin --largest -k stored | pick part,stored | cmp - expected
}

@test "each leaf is charged what was spent on it, also within one zstd frame" {
    weights trio run
    yes 'the same line' | head -c 40000 >run/c-lines || [ $? = 141 ]
    noise 30000 | base64 -w 0 >run/d-noise
    weightpack -o run.wpk run
    partls -R run.wpk | pick part,stored | awk '{ stored[$1] = $2 } END {
        exit !(stored["run/c-lines"] < 500 && stored["run/d-noise"] > 29500 && stored["run/d-noise"] < 31500 &&
            stored["cast"] < 60 && stored["second"] > 400000) }'
}

@test "addresses reach into it, for -x, for the tools that measure, and for partcat" {
    weights family run 96 80
    checkpoint views zip 2 >run/views.pt
    weightpack -o run.wpk run
    weightpack -d run.wpk >run.tar
    for file in run/*; do
        partls -x "run.tar::$file" run.wpk | cmp - "$file"
    done
    partls -x MatMul_7 run/export >expected
    partls -x run.tar::run/export::MatMul_7 run.wpk | cmp - expected
    partls -x MatMul_7 run.wpk::run.tar::run/export | cmp - expected
    fails 1 "run.wpk: run.tar: run/export: has no part 'v'" partls -x run.tar::run/export::v run.wpk
    for tool in 'winent -s' 'becost -b zstd-1' 'dupcost --transposed' 'quantcost -f bf16'; do
        for file in run.tar run.wpk; do
            partls -R $file | $tool -r - | pick part,offset,bytes,entropy,packed,duplicate,rms_pct >$file.tsv
        done
        has_result run.wpk.tsv
        cmp run.tar.tsv run.wpk.tsv
    done
    for file in cast-f16 views.pt; do
        partls -R run/$file | partcat -f -o expected
        partls -R run.wpk | pickmin --top 999 --where "within=run.tar::run/$file" -k offset | partcat | cmp - expected
        partls -R "run.wpk::run.tar::run/$file" | partcat | cmp - expected
    done
}

@test "a listing decodes no tensor, and a read only what it needs" {
    weights trio run
    python3 -S - <<'END'
import zipfile
with zipfile.ZipFile("run/c.zip", "w") as archive:
    archive.write("run/a", "model")
END
    weights tall 500 400 >run/d
    weightpack -o run.wpk run
    partls -R run.wpk >expected
    cp run.wpk whole
    records whole | while read -r position record body; do
        if ((body)); then flip run.wpk $((position + record)); fi
    done
    partls -R run.wpk | cmp - expected
    cp whole run.wpk
    read -r position record body < <(records whole | awk '$3 > 400000' | sed -n 2p)
    flip run.wpk $((position + record))
    partls -x run.tar::run/a::third run.wpk | cmp - <(partls -x third run/a)
    fails 1 'second: is damaged: *wrong checksum' partls -x run.tar::run/a::second run.wpk
    fails 1 'is damaged: *wrong checksum' winent -s run.wpk::run.tar::run/b::cast
}

@test "damage that a listing meets gives a leaf with an error" {
    mkdir run
    python3 -S -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(5 << 20))' >run/a
    weightpack -o run.wpk run
    flip run.wpk 3000
    fails 1 'is damaged: *wrong checksum' partls -R run.wpk
    gives part,error 'run.tar damaged' <out
}

@test "bases are found beside the file, through a chain, and are checked" {
    mkdir store
    weights run run 4 3000
    weightpack -o store/step-0.wpk run/step-0
    for i in 1 2 3; do weightpack -o store/step-$i.wpk --base run/step-$((i - 1)) run/step-$i; done
    partls -x step-3.tar::step-3/model store/step-3.wpk | cmp - run/step-3/model
    partls -x step-3.tar store/step-3.wpk | cmp - <(weightpack -d store/step-3.wpk)
    same "$(partls -R store | grep -c $'\tw\t')" 4
    fails 1 'its name was step-2' partls -x step-3.tar::step-3/model <store/step-3.wpk
    rm store/step-1.wpk
    fails 1 'beside this file as step-1 or step-1.wpk' partls -x step-3.tar::step-3/model store/step-3.wpk
    cp -R run/step-0 store/step-1
    fails 1 'another base than this one' partls -x step-3.tar::step-3/model store/step-3.wpk
    cp run/step-1/model store/step-1
    partls -x step-3.tar::step-3/model store/step-3.wpk | cmp - run/step-3/model
}

@test "references that loop, point ahead, lie too deep or fan out end soon" {
    for kind in loop ahead overlap; do
        craft $kind >bad
        fails 1 'a command at byte * is invalid' winent -s bad::-
    done
    craft chain 8 >deep
    winent -s deep::- | gives bytes,entropy "$((9 * 4096)) 0.0000"
    craft chain 9 >deep
    fails 1 'more than 8 deep' winent -s --skip 36864 deep::-
    craft fan >wide
    winent -s --skip 512K wide::- | gives bytes 65536
}

@test "what it holds counts against the limit on unpacked bytes, but for its base's share" {
    noise 3145728 >old
    tar -cf new old
    weightpack -o alone.wpk new
    weightpack -o update.wpk --base old new
    export BYTECOST_MAX_UNPACKED=1M
    fails 1 'past the limit of 1048576' partls -R alone.wpk
    fails 1 'past the limit of 1048576' winent -s alone.wpk::alone
    partls -R update.wpk | pickmin --largest -k bytes | gives part old
}

@test "-x takes a path of parts in any container" {
    checkpoint training zip 2 >model.pt
    echo text >a::b
    tar -czf all.tgz model.pt a::b
    partls -x all.tar::a::b all.tgz | cmp - a::b
    read -r part offset bytes < <(partls -R model.pt | pickmin --largest --where dtype=f32 -k bytes | pick part,offset,bytes)
    partls -x "-::model.pt::$part" < <(cat all.tgz) | cmp - <(head -c $((offset + bytes)) model.pt | tail -c "$bytes")
    fails 1 'all.tar: a::b: is not a container' partls -x all.tar::a::b::c all.tgz
}
