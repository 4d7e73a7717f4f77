#!/usr/bin/env bats
load support/common

WINDOW=window,offset,bytes,entropy,zero_pct
SUMMARY=windows,p10,p50,p90,mean,low,low_from,low_to,entropy,zero_pct

@test "the columns are those of the manual" {
    winent </dev/null | has_header 'name window offset bytes entropy zero_pct'
    winent -x </dev/null | has_header 'name window offset bytes entropy zero_pct mean_byte chi_square serial_corr'
    winent -s </dev/null | has_header "name offset bytes ${SUMMARY//,/ }"
}

@test "each window has its Shannon entropy and its share of zeros" {
    artifact 900001 >data
    for size in 333 4096 65536 300000; do
        winent -w $size data | pick $WINDOW >rows
        same "$(wc -l <rows)" $(((900001 + size - 1) / size))
        oracle windows data $size | cmp - rows
    done
}

@test "empty input, one byte, one window, and one window and a byte" {
    silent winent -N </dev/null
    winent -s </dev/null | gives $SUMMARY '0 NA NA NA NA 0 NA NA NA NA'
    printf a | winent | gives $WINDOW '0 0 1 0.0000 0.00'
    head -c 65536 /dev/zero | winent | gives $WINDOW '0 0 65536 0.0000 100.00'
    head -c 65537 /dev/zero | winent | gives bytes 65536 1
    head -c 65537 /dev/zero | winent --full | gives bytes 65536
}

@test "the summary has the percentiles of the full windows" {
    artifact 1500001 >data
    winent -s data | gives windows 22
    winent -s data | gives $SUMMARY "$(oracle summary data 65536)"
    winent -s -w 1000 --low 4.25 data | gives $SUMMARY "$(oracle summary data 1000 4.25)"
    winent -s -w 400000 --low 0 data | gives $SUMMARY "$(oracle summary data 400000 0)"
}

@test "an input shorter than a window counts as one" {
    printf abcd | winent -s | gives $SUMMARY '1 2.0000 2.0000 2.0000 2.0000 1 0 4 2.0000 0.00'
}

@test "percentiles stay exact with more windows than memory holds" {
    # 300,000 windows each of 2, 0 and 1 bits, in that order.
    for window in abcd aaaa abab; do { yes $window || :; } | head -n 300000 | tr -d '\n'; done >data
    winent -s -w 4 data | gives windows,p10,p50,p90,mean '900000 0.0000 1.0000 2.0000 1.0000'
    TMPDIR=/missing fails 1 'temporary file in /missing' winent -s -w 4 data
}

@test "the study's file of 53,366,784 bytes has 814 full windows" {
    truncate -s 53366784 data
    winent -s data | gives windows 814
}

@test "-x agrees with ent" {
    need ent
    artifact 1000001 >a
    bytecost-sample gradient >b
    printf 'hello, world' >c
    for file in a b c; do
        expected=$(ent -t $file | awk -F , 'NR == 2 { printf "%.4f %.2f %.2f %.4f", $3, $5, $4, $7 }')
        winent -sx $file | gives entropy,mean_byte,chi_square,serial_corr "$expected"
        winent -x -w 1M $file | gives entropy,mean_byte,chi_square,serial_corr "$expected"
    done
}

@test "a constant has no serial correlation, and a near constant a true one" {
    printf aaaa | winent -x | gives mean_byte,chi_square,serial_corr '97.00 1020.00 NA'
    # Two neighbours that differ alike from all the rest correlate by a half.
    { head -c 50M /dev/zero | tr '\0' '\377'; printf '\376\376'; } | winent -sx | gives serial_corr 0.5000
}

@test "small windows of noise fall short of 8 bits, as the manual says" {
    bytecost-sample noise --width 1024 --height 1024 >data
    [[ $(winent -s -w 256 data | pick mean) = 7.1[78]* ]]
    [[ $(winent -s -w 1K data | pick mean) = 7.8[01]* ]]
}
