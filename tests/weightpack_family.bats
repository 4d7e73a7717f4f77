#!/usr/bin/env bats
# weightpack on related models: relatives and folders.
load support/common
load support/wpk

@test "each kind of relative is found with no flag, by name or by content" {
    weights family family 96 80
    weightpack -o packed family
    restores packed family
    weightpack -s packed | grep -v -e '(other)' -e '(framing)' -e zeros >table
    gives within,coding 'family/'{'a floats',cast-{bf16,f16}' cast',export{,-f16}' transpose',{grown,renamed}' delta'} \
        'family/'{'step-bf16 changes','twin copy','x-narrow floats','x-wide delta'} <table
    pick within,packed,relative <table | awk '
        { sub("family/", ""); packed[$1] = $2; relative[$1] = $3 }
        END {
            for (file in packed) if (file ~ /^(cast|export|twin)/ && (packed[file] > 16 || relative[file] != "family/a::w")) exit 1
            # A cast that comes first, and its source, cost what a source does alone.
            exit !(packed["x-narrow"] + packed["x-wide"] < 1.02 * packed["a"] && packed["grown"] < 0.65 * packed["a"] &&
                relative["a"] == "NA" && relative["x-wide"] == "family/x-narrow::x")
        }'
    for cpu in avx2 portable; do BYTECOST_CPU=$cpu weightpack -j 3 family | cmp - packed; done
    if is_slow; then return; fi
    reference packed 2>/dev/null | cmp - <(weightpack -d packed)
}

@test "the same relatives are found in a base" {
    weights family family 96 80
    alone=$(size family/a)
    for file in cast-bf16 cast-f16 export export-f16 twin step-bf16 grown; do
        round_trip family/$file --base family/a
        packed=$(wc -c <packed)
        if [ $file = grown ]; then ((packed * 100 < alone * 65)); else ((packed < 700)); fi
    done
    weightpack -s packed | gives relative NA a::w NA
}

@test "a step that changes few values costs about the entropy of the changes" {
    weights run run 2 200000 BF16 3e-7
    round_trip run/step-1/model --base run/step-0/model
    entropy=$(python3 -S - run/step-{0,1}/model <<'END'
import collections, math, sys
old, new = (memoryview(open(path, "rb").read()[-400000:]).cast("H") for path in sys.argv[1:])
pairs = collections.Counter((a >> 7 & 255, b - a) for a, b in zip(old, new))
exponents = collections.Counter(a >> 7 & 255 for a in old)
print(round(sum(n * math.log2(exponents[exponent] / n) for (exponent, _), n in pairs.items()) / 8))
END
    )
    packed=$(weightpack -s packed | pickmin --where part=w --where coding=changes | pick packed)
    ((packed > entropy && packed < entropy * 14 / 10))
}

@test "a large transpose, tall or wide, costs next to nothing" {
    if is_slow; then skip 'this takes long'; fi
    mkdir pair
    for shape in '2500 1801' '50021 90'; do
        # shellcheck disable=SC2086 # two numbers
        weights tall $shape >pair/a && weights tall $shape transposed >pair/b
        round_trip pair/a --base pair/b
        packed=$(wc -c <packed)
        ((packed < 1500))
    done
    weightpack -f -o packed pair
    restores packed pair
}

@test "an ONNX model's data file is typed by the model beside it" {
    mkdir export
    weights tall 40 30 >model
    tail -c 4800 model >export/data
    python3 -S - >export/model.onnx <<'END'
import sys
def field(number, value):
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value
entry = field(13, field(1, b"location") + field(2, b"data"))
tensor = field(1, 40) + field(1, 30) + field(2, 1) + field(8, b"w") + entry + field(14, 1)
sys.stdout.buffer.write(field(1, 8) + field(7, field(5, tensor)) + field(8, field(2, 17)))
END
    weightpack --base model export | weightpack -s | pickmin --where part=w | gives within,relative 'export/data model::w'
}

@test "a long run stays within the depth of 8, and nearly every step is coded against the one before" {
    weights run run 45 1000
    weightpack -o packed run
    restores packed run
    weightpack -s packed | pick part,within,relative | tr -c '0-9w\n' ' ' | awk '
        $1 == "w" && NF == 4 { related++; next_door += $2 == $3 + 1; depth[$2] = depth[$3] + 1; if (depth[$2] > 8) exit 1 }
        END { exit !(related == 44 && next_door >= 35) }'
}

@test "unpacking keeps in TMPDIR only what is still needed" {
    if is_slow; then skip 'this takes long'; fi
    mkdir run
    for seed in 1 2 3 4; do
        noise 20000000 $seed >run/$seed-a
        cp run/$seed-{a,b}
    done
    weightpack -o packed run
    # Of the 80 MB that are referred to, 20 are needed at a time, and memory takes 16 MiB.
    same "$( (ulimit -f 10000 && weightpack -d packed) | wc -c)" $((8 * (20000256 + 512) + 3 * 512))
    TMPDIR=$PWD/missing fails 1 "$PWD/missing" weightpack -t packed
    TMPDIR=$PWD/missing weightpack run | cmp - packed
}

@test "a folder is a pax tar of it: version order, modes, seconds, owner 0, and links" {
    long=$(printf 'long%.0s' {1..40})
    mkdir -p run/step-{9,10} run/empty "run/$long" elsewhere
    echo nine >run/step-9/a
    echo ten >'run/step-10/b c'
    echo far | tee elsewhere/file >"run/$long/é"
    : >run/step-9.log
    ln -s ../elsewhere/file run/to-file
    ln -s ../elsewhere run/to-folder
    ln -s "$long" run/step-10/to-nowhere
    chmod 751 run/step-9/a
    touch -d 1960-01-01T00:00:00.5Z run/step-9/a
    weightpack --links follow -o packed run/
    weightpack -d packed | python3 -S -c 'import sys, tarfile
for own in tarfile.open(fileobj=sys.stdin.buffer, mode="r|"):
    assert (own.uid, own.gid, own.mtime % 1) == (0, 0, 0)
    print(own.name, own.type.decode(), own.size, *[own.linkname] * own.issym(), *[f"{own.mode:o}", int(own.mtime)] * (own.mtime < 0))' >listed
    same "$(<listed)" "$(printf 'run%s\n' ' 5 0' '/empty 5 0' "/$long 5 0" "/$long/é 0 4" '/step-9 5 0' '/step-9/a 0 5 751 -315619200' \
        '/step-9.log 0 0' '/step-10 5 0' '/step-10/b c 0 4' "/step-10/to-nowhere 2 0 $long" '/to-file 0 4' '/to-folder 2 0 ../elsewhere')"
    (cd run && weightpack --links follow .) | cmp - packed
    weightpack --links follow -e run | gives packed "$(wc -c <packed)"
    mkfifo run/step-9/pipe
    fails 1 'run: step-9/pipe: is a special file' weightpack --links follow -o new run
    [ ! -e new ]
}

@test "a folder may have more files than a process may open" {
    mkdir many
    for i in {1..60}; do truncate -s 1100000 "many/$i"; done
    (ulimit -n 40 && weightpack -o packed many)
    restores packed many
}
