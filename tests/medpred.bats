#!/usr/bin/env bats
load support/common

PREDICTORS=(med none left up avg paeth grad)
SHAPES=('37x5x3 255' '41x4x1 65535' '1x9x2 15' '9x1x4 255' '1x1x1 1' '19x6x4 1000' '35x3x3 2' '18x4x3 65534')

@test "MED is that of JPEG-LS, with its edges" {
    # Row 2 is predicted by 10 from above, then by max(a, b), a + b - c and min(a, b).
    same "$(printf 'P2 4 2 255 10 20 30 5  15 25 9 0' | medpred --bare | od -An -tu1 | xargs)" '10 10 10 231 5 5 235 251'
}

@test "every predictor gives the residuals of its definition, on either CPU path" {
    for shape in "${SHAPES[@]}"; do
        # shellcheck disable=SC2086
        oracle image $shape >picture && oracle residuals $shape "${PREDICTORS[@]}" >expected
        for cpu in native portable; do
            for predictor in "${PREDICTORS[@]}"; do
                BYTECOST_CPU=$cpu medpred --bare -p "$predictor" picture
            done | cmp - expected
        done
    done
}

@test "-d restores the image under every predictor and colour transform" {
    for shape in "${SHAPES[@]}"; do
        # shellcheck disable=SC2086
        oracle image $shape | medpred -p none >picture
        for options in "${PREDICTORS[@]/#/-p}" -csubgreen -cycocg; do
            medpred "$options" picture | BYTECOST_CPU=portable medpred -d "$options" | cmp - picture
        done
    done
}

@test "the colour transforms centre their differences and spare alpha" {
    pixel() { printf '\144\132\120\7' | medpred --raw 1x1x4 -p none --bare -c "$1" | od -An -tu1 | xargs; }
    # R 100, G 90, B 80: Co is 20, Cg is 0 and Y is 90.
    same "$(pixel subgreen)" '138 90 118 7'
    same "$(pixel ycocg)" '90 148 128 7'
}

@test "--planar writes one plane after another, and is undone given the shape" {
    same "$(printf aAbBcC | medpred -p none --raw 3x1x2 --planar)" abcABC
    bytecost-sample plaid --width 2000 --height 1100 >large
    medpred --planar -c ycocg large | medpred -d --planar -c ycocg --raw 2000x1100x3 | cmp - large
    oracle image 7x5x4 999 | medpred -p none >deep
    medpred --planar deep | medpred -d --planar --raw 7x5x4 --maxval 999 | cmp - deep
}

@test "bare samples go in and come back" {
    artifact 600 >raw
    [ -s raw ]
    medpred --raw 20x10x3 raw | medpred -d --raw 20x10x3 | cmp - raw
    medpred --raw 20x10x3 --bare raw | medpred -d --raw 20x10x3 --bare | cmp - raw
    medpred --raw 20x10x3 raw | medpred -d --bare | cmp - raw
}

@test "--delta subtracts the byte N back" {
    artifact 600001 >data
    [ -s data ]
    for distance in 1 3 300000 700000; do
        medpred --delta $distance data | cmp - <(oracle delta data $distance)
        medpred --delta $distance < <(cat data) | medpred -d --delta $distance | cmp - data
    done
}

@test "--stats has a row for each predictor and channel" {
    columns=predictor,channel,samples,entropy,zero_pct,mean_abs
    for shape in '37x5x3 255' '19x6x2 1000'; do
        # shellcheck disable=SC2086
        oracle image $shape | medpred -s -p paeth,none,med | pick $columns | cmp - <(oracle stats $shape paeth none med)
    done
    bytecost-sample solid | medpred -s | has_header "name ${columns//,/ }"
}

@test "options that make no sense together are refused" {
    fails 2 'only --stats takes several' medpred -p med,up
    fails 2 "'best' is not one of" medpred -p best
    fails 2 'does not go with --decode' medpred -s -d
    fails 2 'does not go with --color' medpred --delta 3 -c ycocg
    fails 2 'needs --raw' medpred -d --planar
    fails 2 'at most 16M' medpred --delta 1G
}

@test "--total has one row a predictor, with the means of the channels" {
    printf '\0\0\0\0\1\0\0\2\0\0\3\4' >samples
    medpred -s --total -p none,left --raw 4x1x3 samples |
        gives predictor,channel,samples,entropy,zero_pct 'none all 12 0.9371 66.67' 'left all 12 0.5409 66.67'
    fails 2 '--total goes with -s' medpred --total samples
}
