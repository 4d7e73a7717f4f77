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

# levers OPERAND ...: leaves the report in `report`, and its tables in `tables`.
levers() {
    bytecost --tables tables "$@" >report 2>err
    [ ! -s err ]
    cat tables/levers.tsv
}

headings() {
    grep -E '^[A-Z]' report | xargs -d '\n'
}

# The embedding and the head have 512 * 64 values each, and a layer 384 * 64.
@test "a model's report leads with its kinds and types, and then its levers" {
    weights transformer >model
    levers model >/dev/null
    same "$(headings)" 'Where the bytes go What would make it smaller Entropy'
    squeeze <report | grep -x 'layers.\*.mlp.up.weight 4 256.0 KiB 39.9.% 65,536 32.00'
    squeeze <report | grep -x 'f32 14 640.0 KiB 99.[78].% 163,840 32.00'
    partls -R model | cmp - tables/parts.tsv
    same "$(pick part,stored <tables/kinds.tsv)" "$(partls -R model | sumby --fold | pick part,stored)"
    gives dtype,values,bits 'f32 163840 32.00' 'NA NA NA' <tables/types.tsv
}

@test "each lever has its measured saving, the lossless first, and a command that shows it" {
    weights transformer >model
    size=$(wc -c <model) packed=$(weightpack model | wc -c)
    levers model >table
    has_header 'name lever detail lossless size saving saving_pct rms_pct command sampled' <table
    gives lever,detail,lossless,saving 'dedupe 1 copy of embed.weight yes 131072' 'narrow f16 yes 327680' \
        "compress weightpack yes $((size - packed))" "quantize i8-row no $((163840 * 3 - 2560 * 4))" \
        "quantize q4_0 no $((163840 * 4 - 163840 * 18 / 32))" <table
    pick size,saving <table | while read -r left saving; do same $((left + saving)) "$size"; done
    pick command <table >commands
    for line in 1 2 3 4 5; do bash -o pipefail -c "$(sed -n ${line}p commands)" >shown.$line; done
    same "$(total duplicate <shown.1) $(total packed <shown.3)" "131072 $packed"
    for line in 2 4 5; do same "$(total packed <shown.$line)" "$(pick size <table | sed -n ${line}p)"; done
    grep -q 'Together the lossless ones leave' report
    # Steps of 1/127 of a row's largest value leave about 1% of error, and steps of 1/8 about 10%.
    pick rms_pct <table | xargs | awk '{ exit !($1 == 0 && $4 > 0.5 && $4 < 2 && $5 > 7 && $5 < 15) }'
}

@test "a declared type beats the class of its bytes, and metadata gets no lever of its own" {
    oracle floats f16 100000 >values
    { containers safetensors '{"ids":{"dtype":"I16","shape":[100000],"data_offsets":[0,200000]}}' && cat values; } >model
    levers model | gives lever compress
    [[ $(<report) != *f16* ]]
    containers gguf 32 '<' 40000 >model.gguf
    levers model.gguf | gives lever compress
    grep -q '(metadata words)' report
}

@test "optimizer state is named" {
    checkpoint training zip 2 >model.pt
    bytecost model.pt | grep 'Optimizer state takes'
}

@test "an opaque file leads with its entropy and classes" {
    oracle floats f32 65536 >values
    { cat values && head -c 256K /dev/zero; } >data
    levers data >table
    same "$(headings)" 'Entropy What would make it smaller'
    zeros=$(head -c 256K /dev/zero | oracle deflate - 6)
    pickmin -k size --where lever=densify table | gives detail,saving "zero $((262144 - zeros))"
    pickmin -k size --where lever=quantize table | gives saving $((4 * (49152 - 4)))
    squeeze <report | grep '^f32 256.0 KiB 50.00%'
}

@test "the report has the ratio, the summary and the typical windows" {
    staircase >data
    bytecost -w 1K data | squeeze >report
    grep -Fq "deflate: 5120 -> $(oracle deflate data 6) bytes" report
    grep -Fxq 'entropy: p10=0.40 p50=2.00 p90=7.60 mean=3.60 bits/byte' report
    grep -Fxq 'low-entropy (<6.5): 3 of 5 windows of 1K, spread from 1.0 KiB to 5.0 KiB' report
    same "$(grep -A 3 ^lowest report | sed -E 's/ (zero|descriptor|other|i8|random) / /' | cut -d % -f 1)" \
        "lowest 1 1.0 KiB 0.0000 100.00
typical low 4 4.0 KiB 1.0000 50.00
typical high 0 0 B 7.0000 0.78
highest 3 3.0 KiB 8.0000 0.39"
}

@test "real fp16 weights show the study's figures" {
    need_corpus
    bytecost "$CORPUS/models/taef2_decoder_fp16.pth" | squeeze | grep -E '^whole file f16 7\.4[23].* 5\.8[0-9]* 7\.99[0-9]*$'
}

@test "every real container gets a report that accounts for its size, without a message" {
    need_corpus
    if is_slow; then skip 'the tools have their own tests on these'; fi
    for file in "$CORPUS"/{models,containers}/*.{tflite,npz,safetensors,bin,pt,pth,pte,onnx,gguf}; do
        [ -f "$file" ] || continue
        levers "$file" | pick lever | grep -qx compress
        same "$(total stored <tables/kinds.tsv)" "$(wc -c <"$file")"
        [[ $(sed 1d report) != *' NA'* ]]
    done
}

@test "copies are told from distinct windows, and have a lever" {
    artifact 64K >window
    cat window window window window >copies
    levers copies | pick lever | grep -x dedupe
    grep -q 'duplicate test: 6 of 6 distant pairs of low windows share content' report
    artifact 2M | bytecost | grep 'duplicate test: 0 of 20 '
}

@test "a folder and an archive of it each get one total, with the copies between their files" {
    mkdir folder
    weights transformer 2 | tee folder/a.safetensors >folder/b.safetensors
    size=$(cat folder/* | wc -c) one=$(weightpack folder/a.safetensors | wc -c)
    levers folder | pickmin -k size --where lever=dedupe | gives saving $((131072 * 3 + 196608))
    same "$(total stored <tables/types.tsv)" "$size"
    together=$(sed -n 's/.*leave about \([0-9]*\).* KiB.*/\1/p' report)
    ((together >= one / 1024 && together < one / 1000))
    tar -czf folder.tgz folder
    levers folder.tgz | pickmin -k size --where lever=compress | gives command 'weightpack -e folder.tgz::folder.tar'
    same "$(total stored <tables/types.tsv)" "$(wc -c <folder.tgz)"
    grep -q 'KiB unpacked' report
}

@test "a damaged container is still measured, and the report says why it has no parts" {
    containers sample_zip >model.zip
    head -c 5000 model.zip | bytecost | grep 'Not all of it could be listed: is damaged zip.*truncated'
}

@test "--base says what changed and why, and what an update would weigh" {
    weights transformer 2 >old
    weights transformer 3 >new
    levers --base old new >/dev/null
    [[ $(headings) = 'What changed Where'* ]]
    squeeze <report | grep -Fx 'layers.2.mlp.up.weight 0 B 64.0 KiB +64.0 KiB new'
    grep -E 'Not in the old version: 9[67]\.[0-9] KiB' report
    grep -F "weighs $(weightpack -e --base old new | tabfmt -N -c packed)," report
    pick part,status <tables/changes.tsv | grep -x '(header) grew'
    fails 1 'bytecost: absent: No such file' bytecost --base absent new
}

@test "options take any of the usual forms and places" {
    staircase >data
    bytecost -w 1K --low 1.5 -t f32 data >expected
    grep -q '(<1.5): 2 of 5' expected
    grep -qE 'whole file +f32' expected
    bytecost data --window=1K -tf32 -j1 --low=1.5 | cmp - expected
    fails 2 "bytecost: --window: 'x' is not a size" bytecost -w x data
    fails 2 '--markdown does not go with --html' bytecost --html --markdown data
    fails 1 'bytecost: *data' bytecost --tables data data
}

@test "several files get a comparison first, and a bad one does not stop the rest" {
    artifact 200K >a
    : >empty
    fails 1 'bytecost: missing: No such file' bytecost --tables tables a missing empty
    [[ $(head -n 3 out | squeeze) = $'name stored without_loss saves\na 200.0 KiB '*$'%\nempty 0 B' ]]
    same "$(tail -n 2 out)" $'empty\n  empty'
    gives name,stored 'a 204800' 'empty 0' <tables/kinds.tsv
}

@test "a pipe gets the report of the file, and leaves nothing behind" {
    weights transformer >data
    mkdir spool
    bytecost data | sed 's/\<data\>/-/' >expected
    TMPDIR=spool bytecost --tables tables < <(cat data) | cmp - expected
    same "$(pick name <tables/parts.tsv | uniq)" -
    TMPDIR=spool bytecost <(cat data) | sed 's|/dev/fd/[0-9]*|-|' | cmp - expected
    TMPDIR=spool bytecost /dev/stdin <data >report
    sed 's|/dev/stdin|-|' report | cmp - expected
    { sleep 0.2 && TMPDIR=spool bytecost missing || :; } 2>&1 | true
    same "$(ls -A spool)" ''
}

@test "names stay text, also in the commands" {
    # shellcheck disable=SC2016
    for name in -w "a 'b" '$(touch pwned)' '%s%n' x=y; do
        artifact 140K >"./$name"
        levers -- "$name" >table
        same "$(head -n 1 report)" "$name"
        grep -q highest report
        bash -o pipefail -c "$(pick command <table | tail -n 1)" >/dev/null
    done
    [ ! -e pwned ]
    printf a >$'\033[2J\t\\n'
    same "$(bytecost $'\033[2J\t\\n' | sed -n 1p)" '?[2J\t\n'
}

hostile_model() {
    containers safetensors '{"<img src=x onerror=alert(1)>|*b*":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}' abcd
}

@test "Markdown has the same tables, and names stay text" {
    hostile_model >'<b>_x_'
    bytecost --markdown '<b>_x_' >report
    grep -Fx '## \<b\>\_x\_' report
    grep -F '| \<img src=x onerror=alert(1)\>\|\*b\* |' report
    weights transformer | bytecost --markdown | squeeze | grep '| narrow | f16 | 321.. KiB | 320.0 KiB | 49...% | lossless |'
}

# browse PAGE WIDTH [CHROMIUM_OPTION]: what a script finds there, once the page allows one.
browse() {
    sed '/Content-Security-Policy/d' "$1" >probe.html
    echo '<script>onload = () => document.body.textContent = ["FOUND", document.documentElement.scrollWidth <= innerWidth,
        getComputedStyle(document.querySelector("svg rect")).fill, performance.getEntriesByType("resource").length,
        ...["script", "img", "svg"].map(tag => document.querySelectorAll(tag).length), document.body.textContent.includes("<img src")].join(" ")</script>' >>probe.html
    HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile --disable-background-networking \
        --host-resolver-rules='MAP * ~NOTFOUND' --window-size="$2,900" "${@:3}" --dump-dom "file://$PWD/probe.html" 2>/dev/null |
        sed -n 's/.*FOUND \([^<]*\).*/\1/p'
}

@test "the page fits a desk and a phone, light and dark, with no resource, script or markup from a name" {
    need chromium
    if is_slow; then skip 'this tests no C'; fi
    mkdir folder
    weights transformer >folder/model
    hostile_model >'folder/<script>'
    bytecost --html folder >page.html
    same "$(browse page.html 1200)" 'true rgb(255, 255, 255) 0 1 0 2 true'
    same "$(browse page.html 390 --blink-settings=preferredColorScheme=0)" 'true rgb(22, 24, 28) 0 1 0 2 true'
}

@test "the page for 100,000 parts stays under 2 MB" {
    if is_slow; then skip 'this is slow'; fi
    weights many 100000 >model
    bytecost --html model >page.html
    size=$(wc -c <page.html)
    ((size < 2000000))
    grep -q 'The smaller parts are left out' page.html
}

@test "dash and busybox give the same report" {
    need dash && need busybox
    weights transformer 2 >old
    { weights transformer && artifact 300K; } >new
    bash "$BUILD/bin/bytecost" --base old new >expected
    dash "$BUILD/bin/bytecost" --base old new | cmp - expected
    mkdir applets
    busybox --install -s applets
    PATH=$PWD/applets applets/sh "$BUILD/bin/bytecost" --base old new | cmp - expected
}

@test "a large file gets estimates, and says so" {
    artifact 40M | bytecost >report
    grep -q 'deflate: 40.0 MiB -> about .*(estimated from a sample)' report
    grep -q 'densify .* sampled' report
    [ "$(wc -l <report)" -le 48 ]
}

@test "in a very large model the sizes stay exact, and narrowing is checked in full" {
    if is_slow; then skip 'this is slow'; fi
    half=$((130 << 20))
    entry() { echo "\"$1\":{\"dtype\":\"F32\",\"shape\":[33280,1024],\"data_offsets\":[$2,$(($2 + half))]}"; }
    containers safetensors "{$(entry exact 0),$(entry inexact $half)}" >model
    truncate -s +$((2 * half - 4)) model
    printf '\1\1\1\77' >>model
    levers model >table
    pickmin -k size --where lever=narrow table | gives saving,sampled "$((half / 2)) no"
    pickmin -k size --where detail=i8-row table | gives saving,sampled "$((2 * (half * 3 / 4 - 33280 * 4))) yes"
}

@test "empty, tiny, zero and compressed inputs get short reports without NA" {
    : >empty
    echo hello >tiny
    head -c 1M /dev/zero >zeros
    bytecost-sample noise >packed
    for pair in empty:empty 'tiny:too small' 'zeros:densify' 'packed:already compressed'; do
        bytecost "${pair%:*}" >report
        [[ $(tail -n 1 report) = *"${pair#*:}"* && $(<report) != *NA* && $(<report) != *nan* ]]
    done
}
