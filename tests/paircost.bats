#!/usr/bin/env bats
load support/common

@test "deflate is blind to identical windows of 64K, and the default is not" {
    oracle floats f16 32768 >window
    paircost window window | has_header \
        'name offset bytes name_b offset_b bytes_b backend separate joint saved_pct self_saved_pct verdict'
    [[ $(paircost -b zlib-9 window window | pick saved_pct,verdict) =~ ^-?[01]\...\ blind$ ]]
    [[ $(paircost window window | pick saved_pct,verdict) = 49.9?' shared' ]]
}

@test "the sizes are those of becost, and a pipe will do for one side" {
    artifact 600001 --seed 1 >a
    artifact 400000 --seed 2 >b
    packed() { cat "$@" | becost -b zstd-9-ldm | pick packed; }
    first=$(packed a)
    second=$(packed b)
    joint=$(packed a b)
    separate=$((first + second))
    percents=$(awk "BEGIN { printf \"%.2f %.2f\", 100 - 100 * $joint / $separate, 100 - 50 * $(packed a a) / $(packed a) }")
    paircost a - < <(cat b) | gives name,bytes,name_b,bytes_b,separate,joint,saved_pct,self_saved_pct,verdict \
        "a 600001 - 400000 $separate $joint $percents distinct"
}

@test "the counted sizes of zlib are those that becost packs to" {
    need_classic_zlib
    artifact 700001 --seed 1 >a
    artifact 400000 --seed 2 >b
    packed() { cat "$@" | becost -b zlib-5 | pick packed; }
    first=$(packed a) second=$(packed b) joint=$(packed a b)
    paircost -b zlib-5 a b | gives separate,joint "$((first + second)) $joint"
}

@test "every pair of rows is tried, the most distant first" {
    artifact 4000 >data
    tsv 'part offset bytes' 'a 0 1000' 'b 1000 1000' 'c 2000 1000' 'd 3000 1000' >table
    paircost -r table data | gives part,part_b 'a d' 'a c' 'b d' 'a b' 'b c' 'c d'
    paircost -r table -n data < <(cat data) | cut -f 1-4,6- | cmp - <(paircost -r table data | cut -f 1-4,6-)
    head -n 2 table | silent paircost -N -r - data
}

@test "--pairs spreads over a table of any length" {
    artifact 90010 >data
    winent -w 10 data >table
    paircost -r table --pairs 1 | gives offset,offset_b '0 90000'
    paircost -r table --pairs 3 | pick offset,offset_b | xargs >offsets
    [[ $(<offsets) =~ ^0\ 90000\ 0\ 4[45]...\ 4[45]...\ 90000$ ]]
    same "$(paircost -N -j 5 -r table | wc -l)" 100
}

@test "wrong usage and missing files" {
    : >empty
    fails 2 'give two files' paircost empty
    fails 2 'not a set' paircost -b fast empty empty
    fails 1 'missing: No such file' paircost -N empty missing
    same "$(<out)" ''
}

@test "there is no verdict on nothing" {
    seq 999 >data
    : >empty
    fails 1 'empty: has no bytes' paircost data empty
    fails 1 'no bytes to compare past --skip' paircost --skip 1M data data
    fails 1 'named twice' paircost - /dev/stdin < <(cat data)
    tsv 'offset bytes' '0 0' '0 99' | paircost -r - data | gives saved_pct,verdict 'NA NA'
}

@test "a file of runs is not called blind against itself" {
    python3 -c 'import random, sys
random.seed(1)
sys.stdout.buffer.write(b"".join(bytes([random.randrange(256)]) * random.randrange(20, 400) for _ in range(20000)))' >runs
    cp runs copy
    paircost runs copy | gives verdict shared
}
