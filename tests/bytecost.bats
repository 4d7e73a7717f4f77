#!/usr/bin/env bats
load support/common

# Five windows of 1K with 0, 1, 2, 7 and 8 bits, out of order.
staircase() {
    python3 -c 'import sys
for bits in 7, 0, 2, 8, 1:
    sys.stdout.buffer.write(bytes(i // 2 % 2 ** bits for i in range(1024)))'
}

squeeze() {
    tr -s ' ' | sed 's/^ //'
}

@test "the report has the ratio, the summary and the typical windows" {
    staircase >data
    bytecost -w 1K data | squeeze >report
    grep -Fq "deflate: 5,120 -> $(oracle deflate data 6) bytes" report
    grep -Fxq 'entropy: p10=0.40 p50=2.00 p90=7.60 mean=3.60 bits/byte' report
    grep -Fxq 'low-entropy (<6.5): 3 of 5 windows of 1K, spread from 1 KiB to 5 KiB' report
    same "$(grep -A 3 ^lowest report | sed -E 's/ (zero|descriptor|other|i8|random) / /' | cut -d % -f 1)" \
        "lowest 1 1 KiB 0.00 100.0
typical low 4 4 KiB 1.00 50.0
typical high 0 0 B 7.00 0.8
highest 3 3 KiB 8.00 0.4"
}

@test "options take any of the usual forms and places" {
    staircase >data
    bytecost -w 1K --low 1.5 -t f32 data >expected
    grep -q '(<1.5): 2 of 5' expected
    grep -q 'as f32' expected
    bytecost data --window=1K -tf32 -j1 --low=1.5 | cmp - expected
    fails 2 "bytecost: --window: 'x' is not a size" bytecost -w x data
}

@test "several files get a comparison first, and a bad one does not stop the rest" {
    artifact 200K >a
    : >empty
    fails 1 'bytecost: missing: No such file' bytecost a missing empty
    [[ $(head -n 3 out | squeeze) = 'bytes deflated ratio'*$'\n204,800 -> '*$' a\n0 -> 2 NA'*' empty' ]]
    same "$(tail -n 2 out)" $'empty\n  empty'
}

@test "a pipe gets the report of the file, and leaves nothing behind" {
    artifact 300K >data
    mkdir spool
    TMPDIR=spool bytecost < <(cat data) | sed 1d | cmp - <(bytecost data | sed 1d)
    TMPDIR=spool bytecost <(cat data) | sed 1d | cmp - <(bytecost data | sed 1d)
    TMPDIR=spool bytecost /dev/stdin <data >report
    sed 1d report | cmp - <(bytecost data | sed 1d)
    same "$(ls -A spool)" ''
}

@test "names stay text" {
    # shellcheck disable=SC2016
    for name in -w 'a b' '$(touch pwned)' '%s%n' name x=y; do
        artifact 140K >"./$name"
        bytecost -- "$name" >report
        same "$(head -n 1 report)" "$name"
        grep -q highest report
    done
    [ ! -e pwned ]
    printf a >$'\033[2J'
    same "$(bytecost $'\033[2J' | sed -n 1p)" '?[2J'
}

@test "real fp16 weights show the study's figures" {
    need_corpus
    bytecost "$CORPUS/models/taef2_decoder_fp16.pth" | squeeze | grep -E '^whole file as f16 7\.43 .* 5\.8[0-9] 8\.00$'
}

@test "a container's largest parts have their ratios" {
    containers sample_zip >model.zip
    bytecost model.zip | grep -A 3 'largest parts' | sed 1d | squeeze >report
    [[ $(<report) = "600,000 -> 30"?,???" 50."?"% unet.bin (stored as deflate)
1,000 -> $(partls -x 'notes\t.txt' model.zip | oracle deflate - 6) "*'% notes\t.txt
0 -> 2 NA empty' ]]
    containers gguf | bytecost | grep 'q  q4_k 256x2$'
    head -c 5000 model.zip | bytecost | grep 'no parts: the file is damaged zip.*truncated'
}

@test "the report ends with the levers, in bytes and percent" {
    oracle floats f32 65536 >weights
    { cat weights; head -c 256K /dev/zero; } >data
    bytecost data | tail -n 3 | squeeze | tr -d , >report
    zeros=$(head -c 256K /dev/zero | oracle deflate - 6)
    plain=$(oracle deflate weights 6)
    planes=$(oracle emit weights planes f32 0 | oracle deflate - 6)
    slack=$((262144 - zeros)) gain=$((plain - planes))
    [[ $(<report) = "densify zero $slack 49.9% "*"
int8 for f32 196608 37.5% lossy
or split f32 lanes $gain "*'% lossless'* ]]
}

@test "copies are told from distinct windows" {
    artifact 64K >window
    cat window window window window | bytecost | grep 'duplicates: 6 of 6 distant pairs of low windows share content'
    artifact 2M | bytecost | grep 'duplicates: none of 20 '
}

@test "a large file gets estimates, and says so" {
    artifact 40M | bytecost >report
    grep -q 'deflate: 40 MiB -> about .*(estimated from a sample)' report
    grep -q 'split f16 lanes .*(sampled)' report
    [ "$(wc -l <report)" -le 48 ]
}

@test "empty, tiny, zero and compressed inputs get short reports without NA" {
    : >empty
    echo hello >tiny
    head -c 1M /dev/zero >zeros
    bytecost-sample noise >packed
    for pair in empty:empty 'tiny:too small' 'zeros:densify zero' 'packed:already compressed'; do
        bytecost "${pair%:*}" >report
        [[ $(tail -n 1 report) = *"${pair#*:}"* && $(<report) != *NA* && $(<report) != *nan* ]]
    done
}
