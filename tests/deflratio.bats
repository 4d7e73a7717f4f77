#!/usr/bin/env bats
load support/common

# agrees_with_zlib TEST: one of tests/unit/deflate.c.
agrees_with_zlib() {
    need_classic_zlib
    "$BUILD/unit/deflate" "$1"
}

@test "the columns are those of the manual" {
    deflratio </dev/null | has_header 'name offset bytes unpacked packed ratio_pct'
    deflratio -w 1K </dev/null | has_header 'name window offset bytes unpacked packed ratio_pct'
}

@test "packed is the size of zlib's raw stream at each level" {
    need_classic_zlib
    artifact 600001 >data
    deflratio data | gives packed "$(oracle deflate data 6)"
    for level in 1 2 3 4 5 7 8 9; do
        deflratio -l $level data | gives packed "$(oracle deflate data $level)"
    done
}

@test "each window is deflated on its own" {
    need_classic_zlib
    artifact 700000 >data
    for size in 5000 65536 300000; do
        deflratio -w $size data | pick packed >sizes
        same "$(wc -l <sizes)" $(((700000 + size - 1) / size))
        oracle deflate data 6 $size | cmp - sizes
    done
}

@test "the count is zlib's at every small size, after a dictionary, and with a sync flush" {
    agrees_with_zlib mixtures
}

@test "the count is zlib's around the farthest matches, and where its window slides" {
    agrees_with_zlib distances
}

@test "the count is zlib's around each level's limits on steps and lengths" {
    agrees_with_zlib steps
    agrees_with_zlib false-repeats
    agrees_with_zlib lengths
}

@test "the count is zlib's at the end of a block, for stored blocks, and for codes that are too long" {
    agrees_with_zlib blocks
    agrees_with_zlib long-codes
}

@test "the count is zlib's whether or not the parses of two pieces meet" {
    agrees_with_zlib interruptions
    agrees_with_zlib joins
}

@test "the vector kernel finds the repeats that the plain one does" {
    "$BUILD/unit/deflate" kernels
}

@test "a large input is exact for any -j and CPU, as a file, a pipe, windows and ranges" {
    need_classic_zlib
    { artifact 1200K; head -c 2800K /dev/zero; artifact 200K --seed 1; } >half
    cat half half >data
    exact=$(oracle deflate data 4) half=$(oracle deflate half 4) size=$(wc -c <half)
    BYTECOST_CPU=portable deflratio -l 4 -j 1 data | gives packed "$exact"
    deflratio -l 4 -j 5 data half | gives packed "$exact" "$half"
    deflratio -l 4 -j 2 < <(cat data) | gives packed "$exact"
    deflratio -l 4 -j 3 -w "$size" < <(cat data) | gives packed "$half" "$half"
    tsv 'offset bytes' "$size $size" | deflratio -l 4 -j 2 -r - data | gives packed "$half"
}

@test "the ratio is packed over unpacked, and NA for nothing" {
    # A stored block costs five bytes, and an empty stream two.
    artifact 1000 | deflratio -l 0 | gives bytes,unpacked,packed,ratio_pct '1000 1000 1005 100.50'
    deflratio </dev/null | gives bytes,packed,ratio_pct '0 2 NA'
}

@test "a level that zlib lacks is refused" {
    fails 2 'from 0 to 9' deflratio -l 10
}

@test "real models agree with zlib" {
    need_classic_zlib
    need_corpus
    for file in "$CORPUS"/models/*.{tflite,pth}; do
        deflratio "$file" | gives packed "$(oracle deflate "$file" 6)"
    done
}

@test "-e is exact on an input no larger than its sample" {
    need_classic_zlib
    artifact 1M >data
    expected="$(oracle deflate data 6) 0.00"
    deflratio -e data | has_header 'name offset bytes unpacked packed ratio_pct error_pct'
    deflratio -e --sample 1M data | gives packed,error_pct "$expected"
    deflratio -e --sample 1M < <(cat data) | gives packed,error_pct "$expected"
    deflratio -e </dev/null | gives packed,error_pct '2 0.00'
    fails 2 'need --estimate' deflratio --seed 1
    fails 2 'at most 64M' deflratio -e --sample 1G
}

@test "the interval of -e holds the truth, even where entropy hides rare repeats" {
    bytecost-sample noise --width 64 --height 16 >block
    { artifact 9M; for _ in {1..60}; do cat block; done; bytecost-sample noise --width 1500 --height 1500; } >data
    exact=$(deflratio -l 1 data | pick packed)
    for seed in {1..20}; do deflratio -N -l 1 -e --sample 3M --seed "$seed" data; done |
        awk -v exact="$exact" '{ miss = 100 * ($5 - exact) / $3; held += miss * miss <= $7 * $7; seen[$5]; wide += $7 > 1 || $7 == 0 }
            END { for (size in seen) sizes++; exit held < 17 || wide || sizes < 10 }'
}

@test "-e takes a long pipe in bounded memory" {
    need_plain_build
    head -c 400M /dev/zero | within 64 deflratio -j 1 -e | gives ratio_pct 0.10
}

@test "the interval holds the exact ratio nine times in ten or more, if a few pieces differ and the sample is the smallest" {
    need_classic_zlib
    if is_slow; then skip 'this repeats the other tests, only more often'; fi
    for kind in words quarters palette; do
        python3 -S "$ROOT/tests/support/skewed.py" $kind 160 23 >data
        exact=$(oracle deflate data 6)
        for seed in {1..30}; do deflratio -N -e --sample 1M --seed "$seed" data; done |
            awk -v exact="$exact" '{ held += (100 * ($5 - exact) / $3) ^ 2 <= $7 ^ 2 } END { exit held < 27 || NR != 30 }'
    done
}

@test "--split comes within 0.05 points, whatever -j is, from a file or a pipe" {
    need_classic_zlib
    artifact 5M >data
    exact=$(oracle deflate data 6)
    split=$(deflratio --split 1M data | pick packed)
    ((split > exact - 2621 && split < exact + 2621 && split != exact))
    deflratio -j 1 --split 1M data | gives packed "$split"
    oracle dribble data | deflratio -j 5 --split 1M | gives packed "$split"
    deflratio --split 8M data | gives packed "$exact"
    fails 2 '--split' deflratio --split 1M -e data
}
