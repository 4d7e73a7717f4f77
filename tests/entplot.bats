#!/usr/bin/env bats
load support/common

export LC_ALL=C.UTF-8 COLUMNS=80

# A level line at 7 bits over 1 GiB, with one window at 1.
one_dip() {
    awk -v rows="$1" 'BEGIN { print "offset\tentropy\tclass"
        for (i = 0; i <= rows; i++) printf "%d\t%d\t%s\n", i * 2 ^ 30 / rows, i == rows / 2 ? 1 : 7, i == rows / 2 ? "odd" : "usual" }'
}

texts_of() {
    python3 -c 'import sys, xml.etree.ElementTree as tree
for text in tree.parse(sys.stdin.buffer).iter("{http://www.w3.org/2000/svg}text"): print(text.text)'
}

@test "points lie where the axes say" {
    tsv 'n size' '0 0' '10 8' '20 4' | LC_ALL=C entplot -x n -y size --width 30 --height 3 >chart
    same "$(<chart)" 'size
8 B +            #
4 B +                        #
  0 +#
    ++-----------+-----------+
     0          10          20
                 n
     # size'
}

@test "a single odd window stays visible among a great many" {
    one_dip 200000 >table
    entplot table >chart
    same "$(sed -n 3,13p chart | grep -o '[▀▄█]' | wc -l)" $((77 + 1))
    grep -q '512 MiB' chart
    grep -q 'entropy (bits)' chart
    entplot -g class table | grep '^  │ *■$'
    entplot --hist -g class table | grep '┤ *■ *●$'
    entplot -g class --svg table | grep -E 'stroke="#d55e00".* d="M0 0M[0-9]+ [0-9]+v0.1"'
}

@test "it fits the width that it is given, in any form" {
    one_dip 1000 >table
    for width in 30 57 200; do
        for form in '' --hist '-x class -y offset'; do
            # shellcheck disable=SC2086
            longest=$(head -n 900 table | COLUMNS=$width entplot $form -g class --title "$(seq 99 | xargs)" | wc -L)
            same "$width $form $longest" "$width $form $width"
        done
    done
}

@test "colour is for terminals, unless NO_COLOR says otherwise, and ASCII for other locales" {
    one_dip 10 >table
    [[ $(on_terminal 'TERM=xterm NO_COLOR= entplot table') = *$'\033[38;5;'* ]]
    { on_terminal 'NO_COLOR=1 entplot table' && entplot table; } >plain
    [[ $(<plain) != *$'\033'* ]]
    LC_ALL=C entplot -g class --title é table | LC_ALL=C silent tr -d ' -~\n'
}

@test "a label is as wide as a terminal shows it, whatever its script" {
    # Each is four columns wide: combining accents, half-width katakana, kanji, an emoji.
    tsv 'part packed' 'abcd 1' $'e\u0301te\u0301s 1' 'ｶﾀｶﾅ 1' '重み 1' '🙂ab 1' >table
    entplot -x part -y packed table >chart
    same "$(head -n 5 chart | sed 's/ │.*//')" "$(pick part <table)"
    LC_ALL=C entplot -x part -y packed --svg table | cmp - <(entplot -x part -y packed --svg table)
    tsv 'part packed' "$(printf 'e\u0301%.0s' {1..40}) 1" | entplot -x part -y packed --width 30 >chart
    [[ $(<chart) = "..$(printf 'e\u0301%.0s' {1..8}) │"* ]]
}

@test "a text x gives a bar for each row" {
    tsv 'part packed' '0 2048' 'conv 1024' 'gone NA' | LC_ALL=C entplot -x part -y packed --width 34 | sed -n 1,2p >chart
    same "$(<chart)" '   0 |################ 2 KiB
conv |######## 1 KiB'
    fails 1 'more than the limit of 1000*pickmin --top' entplot -x class < <(one_dip 2000)
}

@test "the SVG is well formed, with axes and a legend, and text stays text" {
    printf 'offset\tentropy\tname\n0\t1\t<script>&"\n2097152\t7\t\033[2J\377\n' >table
    entplot --svg --title '</text><b>' table | texts_of >texts
    for text in '</text><b>' '<script>&"' '?[2J?' '1.5 MiB' offset 'entropy (bits)'; do
        grep -Fxq "$text" texts
    done
    entplot table >chart
    [[ $(<chart) != *$'\033'* ]]
    for form in --hist '-x name'; do
        # shellcheck disable=SC2086
        entplot --svg $form table | texts_of | grep -Fx '<script>&"'
    done
}

@test "several columns and several files each get a series" {
    artifact 200K >a
    cp a b
    [[ $(fp16split -w 16K a | entplot -y hi_entropy,lo_entropy | tail -n 1) = *'● hi_entropy   ■ lo_entropy' ]]
    [[ $(winent a b | entplot | tail -n 1) = *'● a   ■ b' ]]
    [[ $(winent -w 1K a | entplot -g window | tail -n 1) = *'(others)' ]]
}

@test "one row, equal values and negative ones can be drawn" {
    for rows in '5 5' '0 0' $'1 -3\n2 -3' $'1e-9 1e12\n2e-9 -1e12'; do
        for form in '' --hist --svg; do
            tsv 'x y' "$rows" | entplot -x x -y y $form >chart
            [[ -s chart && $(<chart) != *nan* && $(<chart) != *inf* ]]
        done
    done
}

@test "a table with nothing to draw, or a bad cell, is an error" {
    fails 1 'nothing to draw' entplot < <(winent </dev/null)
    fails 1 "line 2, column entropy: 'x'" entplot < <(tsv 'offset entropy' '0 x')
    fails 1 'decimal comma' entplot < <(tsv 'offset entropy' '1,5 2')
    fails 1 "has no column 'class'" entplot -g class < <(tsv 'offset entropy' '0 1')
}

@test "memory does not grow with the rows" {
    need_plain_build
    one_dip 1000000 | within 32 entplot --svg >chart
    [ "$(wc -c <chart)" -lt 100000 ]
}

@test "--log spaces powers evenly, and leaves out what it cannot show" {
    tsv 'speed size' '1 1024' '10 4096' '1000 16384' '0 5' >points
    fails 0 'left out of the log scale' entplot -x speed -y size --log xy --width 44 points
    same "$(grep -B 1 'speed (log scale)' out | head -n 1 | xargs)" '1 10 100 1000'
    same "$(grep -oE '[0-9]+ KiB' out | xargs)" '16 KiB 4 KiB 1 KiB'
    head -n 4 points | entplot -x speed -y size --log x --svg | sed -n 's/<circle cx="\([0-9.]*\).*/\1/p' | xargs |
        awk '{ exit (3 * ($2 - $1) - ($3 - $1)) ^ 2 > 1 }'
    fails 1 'no row has a value above 0' entplot -x speed -y size --log x < <(sed -n '1p;$p' points)
}

@test "--heat shades an image by its value per pixel, and a matrix by its cells" {
    tsv 'x y width height bits' '0 0 16 16 0' '16 0 16 16 2048' '32 0 8 16 1024' >map
    same "$(LC_ALL=C entplot --heat --width 30 --height 3 map | head -n 1)" '......@@@@@@@@@'
    entplot --heat --svg map | grep -c 'bits per pixel'
    tsv 'tile backend packed' '32 <a> 9' '8 <a> 1' '8 b 5' >matrix
    same "$(LC_ALL=C entplot --heat -x tile -y backend -z packed matrix | head -n 3)" $'<a> ....@@@@\nb   ++++    \n    8   32'
    entplot --heat -x tile -y backend -z packed --svg matrix | python3 -c 'import sys, xml.dom.minidom as m; m.parse(sys.stdin)'
}

@test "--treemap gives each group its share of the area, and stays small for any number of rows" {
    tsv 'within part stored' 'NA <a> 600' 'm w 100' 'm w 100' 'm v 200' 'm none 0' | entplot --treemap -g within,part |
        python3 -c 'import sys, xml.etree.ElementTree as tree
areas = {r[0].text.split(":")[0]: float(r.get("width")) * float(r.get("height")) for r in tree.parse(sys.stdin).getroot() if len(r)}
assert sorted(areas) == ["<a>", "m", "v", "w"] and abs(areas["<a>"] / areas["m"] - 1.5) < 0.01 and abs(areas["v"] / areas["w"] - 1) < 0.01'
    size=$(awk 'BEGIN { print "kind\tpart\tbytes"; for (i = 1; i <= 100000; i++) print i % 50 "\tp" i "\t" int(1e7 / i) }' |
        entplot --treemap -g kind,part | wc -c)
    ((size < 600000))
    fails 1 'an area cannot be -1' entplot --treemap < <(tsv 'part bytes' 'a -1')
}

@test "a treemap shortens a label between words, and leaves out one that would say nothing" {
    # shown NAME SHARE: the label of a rectangle that takes this share of the width.
    shown() {
        tsv 'part stored' "rest $((1000 - $2))" "$1 $2" | entplot --treemap | sed -n 's/^<text[^>]*>\(.*\)<.text>$/\1/p' | sed -n 2p
    }
    same "$(shown model.encoder.layers.0.fc1.weight 120)" ..fc1.weight
    same "$(shown model.encoder.layers.0.intermediate.weight 120)" ''
    same "$(shown modules/detection/palm.tflite 120)" ..palm.tflite
    same "$(shown modules/palm_detection_full.tflite 150)" palm_detection..
    same "$(shown '(123456789012345678more)' 120)" ''
}
