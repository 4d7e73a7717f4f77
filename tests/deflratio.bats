#!/usr/bin/env bats
load common

@test "the columns are those of the manual" {
    deflratio </dev/null | has_header 'name offset bytes unpacked packed ratio_pct'
    deflratio -w 1K </dev/null | has_header 'name window offset bytes unpacked packed ratio_pct'
}

@test "packed is the size of zlib's raw stream at each level" {
    artifact 600001 >data
    deflratio data | gives packed "$(oracle deflate data 6)"
    for level in 1 2 3 4 5 7 8 9; do
        deflratio -l $level data | gives packed "$(oracle deflate data $level)"
    done
}

@test "each window is deflated on its own" {
    artifact 700000 >data
    for size in 5000 65536 300000; do
        deflratio -w $size data | pick packed | cmp - <(oracle deflate data 6 $size)
    done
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
    need_corpus
    for file in "$CORPUS"/models/*.{tflite,pth}; do
        deflratio "$file" | gives packed "$(oracle deflate "$file" 6)"
    done
}
