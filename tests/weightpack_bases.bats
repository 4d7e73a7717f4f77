#!/usr/bin/env bats
# What an update needs of its base, how that is found, and patches on bytes that are not tensors.
load support/common
load support/wpk

# The folders old and new, with a model that has moved a little.
make_pair() {
    mkdir -p old/sub new store
    weights tuned 0 '' 20 >old/sub/model
    weights tuned 0.01 '' 20 >new/model
}

# edited FILE COUNT: the file with that many bytes inserted, evenly apart.
edited() {
    python3 -S -c 'import sys
data = open(sys.argv[1], "rb").read()
step = len(data) // int(sys.argv[2])
sys.stdout.buffer.write(b"!".join(data[at : at + step] for at in range(0, len(data), step)))' "$@"
}

@test "an update needs only the files that it refers to, and names one that is missing or differs" {
    make_pair
    noise 50000 1 | tee old/large >new/large
    noise 50000 2 >old/unrelated
    noise 50000 3 >old/rewritten
    noise 50000 4 >new/rewritten
    weightpack -o store/new.wpk --base old/ new
    weightpack -s store/new.wpk | pick part,relative >table
    grep -Fx 'f32 old::sub/model::f32' table
    grep -Fx 'new/large old::large' table
    rm old/unrelated old/rewritten
    echo 2.5 >old/results
    mkfifo old/pipe
    restores store/new.wpk new --base old
    flip old/large 9
    fails 1 'in old, large differs' weightpack -d --base old store/new.wpk
    rm old/large
    fails 1 'in old, large is missing' weightpack -d --base old store/new.wpk
    [ ! -s out ]
    fails 1 'a base with the file large and others' weightpack -t store/new.wpk
}

@test "an update never refers below a name that starts with a dot, unless that is the base's own" {
    mkdir -p .old/{.git,sub} new
    for name in .git/pack sub/.index kept; do
        noise 50000 $name | tee .old/$name >"new/${name//[.\/]/}"
    done
    weightpack -o old.wpk .old
    for base in .old old.wpk; do
        weightpack --base $base new | weightpack -s | pick relative | grep -v NA | sort -u >table
        same "$(<table)" "${base%.wpk}::kept"
    done
}

@test "small files are done without, as long as together they would save under 1%" {
    make_pair
    size=$(size --base old new)
    # Of these shares in 1,000, the first three come to 8. The text shrinks to less than one.
    for share in 1 3 4 6; do noise $((size * share / 1000)) $share | tee old/$share >new/$share; done
    printf 'the same line\n%.0s' {1..2000} | tee old/text >new/text
    weightpack -o store/new.wpk --base old new
    rm old/{1,3,4,text}
    restores store/new.wpk new --base old
    rm old/6
    fails 1 'in old, 6 is missing' weightpack -t --base old store/new.wpk
    noise 9999 >other
    weightpack --base other new/model | cmp - <(weightpack new/model)
}

@test "a base may be packed later, after other files have changed, or be unpacked later" {
    make_pair
    weightpack -o store/new.wpk --base old new
    echo later >old/results
    mv old/sub old/moved
    weightpack -o store/old.wpk old
    restores store/new.wpk new
    weightpack -o store/second.wpk --base store/old.wpk new
    mv store/old.wpk store/new.wpk .
    mv old store
    restores store/second.wpk new
    restores new.wpk new --base <(cat old.wpk)
}

@test "a base's links are followed, in a folder and in its .wpk" {
    make_pair
    mv old/sub/model old/.blob
    ln -s ../.blob old/sub/model
    weightpack -o store/old.wpk old
    for base in old store/old.wpk; do
        weightpack -f -o store/new.wpk --base $base new
        weightpack -s store/new.wpk | pickmin --where part=f32 | gives relative old::sub/model::f32
        restores store/new.wpk new
        restores store/new.wpk new --base old
    done
}

@test "a base is looked for beside the packed file alone, is checked, and is not looked for from a pipe" {
    mkdir store
    weights tuned >old
    weights tuned 0.01 >new
    weightpack -o store/new.wpk --base old new
    weightpack -o old.wpk old
    fails 1 'beside this file as old or old.wpk' weightpack -d store/new.wpk
    cp new store/old
    fails 1 'another base than this one; *store/old does not; its name was old' weightpack -d store/new.wpk
    mv old.wpk store
    weightpack -d store/new.wpk | cmp - new
    cd store
    fails 1 'name that with --base; its name was old' weightpack -d <new.wpk
}

@test "bases are found by their hashes if they were renamed, or all have one name" {
    mkdir store
    weights run run 4 3000
    for operand in model ''; do
        weightpack -f -o store/d.wpk run/step-0/$operand
        weightpack -f -o store/c.wpk --base run/step-0/$operand run/step-1/$operand
        weightpack -f -o store/model.wpk --base run/step-1/$operand run/step-2/$operand
        weightpack -f -o store/a.wpk --base run/step-2/$operand run/step-3/$operand
        mkfifo "store/pipe$operand.wpk"
        echo junk >store/b.wpk
        silent weightpack -t store/{a,c,d,model}.wpk
        weightpack -d store/a.wpk | cmp - <(weightpack run/step-3/$operand | weightpack -d)
    done
}

@test "a file that needs this one is not taken for its base, and a loop is an error" {
    mkdir 1 2 3 store
    noise 50000 | tee {1,2}/frozen >3/frozen
    weightpack -o store/z.wpk 1
    weightpack -o store/b.wpk --base 1 2
    weightpack -o store/a.wpk --base store/b.wpk 3
    restores store/b.wpk 2
    rm store/z.wpk
    fails 1 'b.wpk would make a loop' weightpack -t store/b.wpk
    fails 1 'its base store/b.wpk: *beside this file as 1 or 1.wpk' weightpack -t store/a.wpk
}

@test "-t names an unpacked base that it has found, and does not let it stand in for a packed one" {
    make_pair
    weightpack -o new.wpk --base old new
    fails 0 'new.wpk: needs its unpacked base old,' weightpack -t new.wpk
    silent weightpack -t --base old new.wpk
    weightpack -o next.wpk --base new.wpk new
    fails 0 'next.wpk: needs its unpacked base old,' weightpack -t next.wpk
    weightpack -o good old
    cp good old.wpk
    silent weightpack -t new.wpk next.wpk
    flip old.wpk 9999
    fails 1 'its base old.wpk: is damaged*does not take the unpacked old' weightpack -t new.wpk
    restores new.wpk new
    echo other | weightpack >old.wpk
    fails 1 'in old.wpk, sub/model is missing or differs' weightpack -t new.wpk
    restores new.wpk new
}

@test "a chain of 10,000 unpacks in little memory, by names or by hashes" {
    count=10000
    if is_slow; then count=700; fi
    last=$((count - 1)).wpk
    craft updates $count %d >original
    (ulimit -n 20 -s 512 && weightpack -j 1 -d $last) | cmp - original
    mkdir renamed && cd renamed
    craft updates $((count / 10)) gone-%d >original
    (ulimit -s 512 && partls -x - $((count / 10 - 1)).wpk) | cmp - original
    rm 5.wpk
    fails 1 ': its base 6.wpk: was packed against a base of 16384 bytes' weightpack -t 12.wpk
}

@test "a chain of version 2 can be continued, and its links are followed in a base that was packed later" {
    cp "$STORED"/{base-2,update-2,on-links-2,linked-3}.wpk .
    silent weightpack -t on-links-2.wpk
    mkdir live
    weightpack -d update-2.wpk | tar -x -C live --strip-components 1
    cp -R live next
    echo more >next/notes
    weightpack -o next.wpk --base update-2.wpk next
    packed=$(wc -c <next.wpk) alone=$(size next)
    ((packed * 4 < alone))
    restores next.wpk next --base live
    mv update-2.wpk renamed.wpk
    restores next.wpk next
    weightpack -f -o next.wpk --base live next
    mv renamed.wpk live.wpk
    silent weightpack -t next.wpk
}

@test "--salvage gives all that does not need a base file that is missing or wrong" {
    make_pair
    seq 30000 >old/text
    edited old/text 100 >new/text
    weights drifting 100 | base64 >new/own
    seq 5000 >old/own
    weightpack -o store/new.wpk --base old new
    salvages() {
        for name in model own text; do
            if tar -xOf out new/$name | cmp -s - new/$name; then echo $name; fi
        done | paste -s -d ' '
    }
    fails 1 'name that with --base*lost *new/text*lacks some of its base' weightpack -d --salvage store/new.wpk
    same "$(salvages)" own
    flip old/text 5
    fails 1 'in old, text differs*lost *new/text' weightpack -d --salvage --base old store/new.wpk
    same "$(salvages)" 'model own'
    # In a chain, what the link between has lost is lost here too, and no more.
    weightpack -o store/old.wpk old
    weightpack -o store/copy.wpk --base new new
    fails 1 'lost *new/text' weightpack -d --salvage store/copy.wpk
    same "$(salvages)" 'model own'
}

@test "bytes that are not tensors take no more than under zstd --patch-from" {
    need zstd
    noise 5000000 >random
    seq 200000 >text
    artifact 1M >numbers
    for old in random text numbers "$BUILD/bin/winent"; do
        for count in 3 3000; do
            edited "$old" $count >new
            round_trip new --base "$old"
            packed=$(wc -c <packed) peer=$(zstd -q -3 --single-thread --patch-from="$old" -c new | wc -c)
            ((packed <= peer + peer / 10 + 1000))
        done
    done
    weightpack -j 3 --base "$old" new | cmp - packed
}

@test "a base over 16 MiB serves around the nearest match, and a folder's file under a new number" {
    if is_slow; then skip 'this takes long'; fi
    mkdir old new
    noise 24000000 >large
    head -c 23900000 large | tail -c 1900000 >end
    { edited end 2000 && tail -c 100000 large; } >moved
    round_trip moved --base large
    packed=$(wc -c <packed)
    ((packed < 30000))
    cp end old/libz.so.1.2.13
    noise 9999 2 >old/other
    edited end 2000 >new/libz.so.1.3
    weightpack -o new.wpk --base old new
    weightpack -s new.wpk | pickmin --where coding=patch | gives relative old::libz.so.1.2.13
    weightpack -d --only new/libz.so.1.3 --base old - <new.wpk | tar -xO | cmp - new/libz.so.1.3
    reference new.wpk old 2>/dev/null | cmp - <(weightpack -d new.wpk)
}

@test "a tensor is coded against the base even if that saves only a few percent" {
    python3 -S - <<'END'
import json, random, struct
count = 100000
header = json.dumps({"w": {"dtype": "F32", "shape": [count], "data_offsets": [0, 4 * count]}}).encode()
noise = random.Random(1).gauss
old = [noise(0, 0.05) for _ in range(count)]
for name, values in ("old", old), ("new", [value + noise(0, 0.02) for value in old]):
    open(name, "wb").write(struct.pack(f"<Q{len(header)}s{count}f", len(header), header, *values))
END
    round_trip new --base old
    # The change has 0.37 of the spread of the new values, so it takes 1.4 bits less of 26.6.
    packed=$(wc -c <packed) alone=$(size new)
    ((packed * 100 < alone * 97))
}
