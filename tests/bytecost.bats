#!/usr/bin/env bats
# The report: what it says, in each form, and how it runs its filters. levers.bats has its levers.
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
    sed 1,3d report | grep -E '^[A-Z]' | xargs -d '\n'
}

# The embedding and the head have 512 * 64 values each, and a layer 384 * 64.
@test "a model's report leads with its kinds and types, and then its levers" {
    weights transformer >model
    levers model >/dev/null
    same "$(headings)" 'Where the bytes go What would make it smaller'
    squeeze <report | grep -x 'layers.\*.mlp.up.weight 4 256.0 KiB 39.9.% 65,536 32.00'
    squeeze <report | grep -x 'f32 14 640.0 KiB 99.[78].% 163,840 32.00'
    partls -R model | cmp - tables/parts.tsv
    same "$(pick part,stored <tables/kinds.tsv)" "$(partls -R model | sumby --fold | pick part,stored)"
    gives dtype,values,bits 'f32 163840 32.00' 'NA NA NA' <tables/types.tsv
}

@test "the report has the ratio, the summary and the typical windows" {
    need_classic_zlib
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
    bytecost --entropy "$CORPUS/models/taef2_decoder_fp16.pth" | squeeze | grep -E '^whole file f16 7\.4[23].* 5\.8[0-9]* 7\.99[0-9]*$'
}

@test "copies are told from distinct windows, and have a lever" {
    artifact 64K >window
    cat window window window window >copies
    levers copies | pick lever | grep -x dedupe
    grep -q 'duplicate test: 6 of 6 distant pairs of low windows share content' report
    artifact 2M | bytecost | grep 'duplicate test: 0 of 20 '
}

@test "a damaged container is still measured, and the report says why it has no parts" {
    containers sample_zip >model.zip
    head -c 5000 model.zip | bytecost | grep 'Not all of it could be listed: is damaged zip.*truncated'
    artifact 300K | gzip >cut.gz
    truncate -s 99999 cut.gz
    bytecost cut.gz >report
    [[ $(<report) = *'Not all of it'*'deflate: 99999 ->'* && $(<report) != *ownload* ]]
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
    [[ $(head -n 3 out | squeeze) = $'name stored without loss saves\na 200.0 KiB '*$'%\nempty 0 B' ]]
    same "$(tail -n 1 out)" 'empty: empty'
    gives name,stored 'a 204800' 'empty 0' <tables/kinds.tsv
}

@test "a pipe gets the figures of the file, and leaves nothing behind" {
    weights transformer >data
    mkdir spool
    figures() { sed -n '/^Where/,/^What would/p; /^  compress  /p'; }
    bytecost data | figures >expected
    has_result expected
    TMPDIR=spool bytecost --tables tables < <(cat data) | figures | cmp - expected
    same "$(pick name <tables/parts.tsv | uniq)" -
    pick apply <tables/levers.tsv | grep -vx NA |
        diff - <(printf '%s\n' 'bytecost --apply narrow -o input.narrow.safetensors -' 'weightpack -o input.wpk -')
    TMPDIR=spool bytecost <(cat data) | figures | cmp - expected
    TMPDIR=spool bytecost /dev/stdin <data | figures | cmp - expected
    same "$(ls -A spool)" ''
}

hostile_model() {
    containers safetensors '{"<img src=x onerror=alert(1)>|*b*":{"dtype":"U8","shape":[4],"data_offsets":[0,4]}}' abcd
}

@test "Markdown has the same tables, and names stay text" {
    hostile_model >'<b>_x_'
    bytecost --markdown '<b>_x_' >report
    grep -F -- '- **\<b\>\_x\_**: ' report
    grep -F '| \<img src=x onerror=alert(1)\>\|\*b\* |' report
    weights transformer >'a`b'
    bytecost --markdown 'a`b' | squeeze >report
    grep '| narrow | f16 | 321.. KiB | 3[12][09].. KiB | 49...% | lossless |' report
    grep -Fx "\`\` weightpack -o 'a\`b.wpk' 'a\`b' \`\`" report
    printf a >$'\033[2J\t\\n'
    same "$(bytecost $'\033[2J\t\\n' | sed -n 1p)" '?[2J\t\n: 1 B'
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
    same "$(browse page.html 1200)" 'true rgb(255, 255, 255) 0 1 0 1 true'
    same "$(browse page.html 390 --blink-settings=preferredColorScheme=0)" 'true rgb(22, 24, 28) 0 1 0 1 true'
}

@test "the page for 100,000 parts stays under 2 MB" {
    if is_slow; then skip 'this is slow'; fi
    weights many 100000 >model
    bytecost --html model >page.html
    size=$(wc -c <page.html)
    ((size < 2000000))
    grep -q 'The smaller parts are left out' page.html
}

@test "a large file gets estimates, and says so" {
    artifact 40M | bytecost >report
    grep -q 'deflate: 40.0 MiB -> about .*(estimated from a sample)' report
    grep -q 'densify .* sampled' report
    [ "$(wc -l <report)" -le 56 ]
}

@test "the first three lines give the size, what takes most of it, and the best lossless saving" {
    weights transformer >model
    bytecost model | sed -n 1,3p >lines
    whole=$(wc -c <model) packed=$(weightpack model | wc -c)
    saving=$((whole - packed))
    same "$(sed -n 1,2p lines)" "model: 641.4 KiB, with 163,840 values in 14 tensors
Most of it: layers.*.mlp.up.weight 40%, embed.weight 20%"
    [[ $(sed -n 3p lines) = "Best lossless saving: $(awk -v saving=$saving 'BEGIN { printf "%.1f KiB", saving / 1024 }') ("*'%): weightpack -o model.wpk model' ]]
    bytecost --markdown model | sed -n '1,3 { s/^- //; s/\*\*\|`\|\\//g; p; }' | cmp - lines
    bytecost --html model | sed -n '/^<body>/,+3 s/<[^>]*>//gp' | sed 1d | cmp - lines
}

@test "the section on entropy comes with a large part that has no type, or when asked for" {
    weights transformer >model
    for option in --entropy -w64K --low=6 -tf32; do bytecost $option model | grep -x Entropy; done
    { oracle floats f32 65536 && head -c 256K /dev/zero; } >data
    levers data >/dev/null
    same "$(headings)" 'What would make it smaller Entropy'
    squeeze <report | grep '^f32 256.0 KiB 50.00%'
    sed -n 2p report | grep -x 'Most of it: zero 50%, f32 50%, judged by the bytes alone'
}

@test "an archive that is not one model gives its files first, and adds up no sections across them" {
    mkdir lib
    for name in a b c; do echo "char ${name}[30000] = {1}; int main(void) { return 0; }" | cc -x c -o lib/$name -; done
    tar -czf lib.tgz lib
    for operand in lib lib.tgz; do
        levers $operand >/dev/null
        same "$(sed -n '/^Where/,/^$/p' report | awk '{ sub("lib/", ""); print $1 }' | grep -x '[abc]' | sort | xargs)" 'a b c'
        [[ $(sed '/^What would/q' report) != *.data* ]]
        same "$(total stored <tables/types.tsv)" "$(find $operand -type f -exec cat {} + | wc -c)"
    done
    grep -q 'KiB unpacked' report
}

@test "counts of values say what they leave out, and bits are only those of typed bytes" {
    mkdir folder
    report_inputs gptq >folder/model.safetensors
    artifact 50K >folder/model.blob
    levers folder >/dev/null
    sed -n 1p report | grep '4,096 values, some packed, in 1 tensor and 50.0 KiB with no declared type$'
    grep -q 'proj.qweight are packed' report
    pick part,bits <tables/kinds.tsv | sort | diff - <(printf '%s\n' '(header) NA' 'model.blob NA' 'proj.qweight 32.00')
}

@test "--base says what changed, folded by kind and the largest first, and what an update would weigh" {
    weights transformer 1 >old
    weights transformer 3 >new
    levers --base old new >/dev/null
    [[ $(headings) = 'What changed Where'* ]]
    same "$(grep -A 2 '^What changed' report | squeeze | sed 1,2d)" 'layers.*.mlp.up.weight 2 0 B 128.0 KiB +128.0 KiB new'
    grep -E 'Not in the old version: 19[23]\.[0-9] KiB' report
    grep -F "weighs $(weightpack -e --base old new | tabfmt -N -c packed)," report
    pick part,status <tables/changes.tsv | grep -x '(header) grew'
    fails 1 'bytecost: absent: No such file' bytecost --base absent new
}

@test "changes name their file, and what is not in the old version is just that" {
    mkdir empty old new
    for number in 1 2 3 4 5; do oracle floats f32 $((25600 + number)) | tail -c 100K | tr "\\$number" x >part$number; done
    bytecost-sample noise | tail -c 100K >fresh
    cp part1 part2 part3 old
    cp part1 new && cp part4 new/part2 && cp part5 new/part3
    report_inputs masks >old/model && report_inputs transposed >new/model
    bytecost --base old new | squeeze >report
    grep -q '^model::embed 0 B 128.0 KiB' <(sed 's/ 1 0 B/ 0 B/' report)
    grep -Fxq '2 parts changed but kept their size, 200.0 KiB.' report
    cat fresh fresh fresh >thrice
    bytecost --base part1 thrice | grep -F 'Not in the old version: 300.0 KiB, 100.00%'
    bytecost --base empty old | grep -F 'Not in the old version: 364.3 KiB, 100.00%'
}

@test "with limits the verdict comes first, and past one the status is 1" {
    weights transformer 2 >old
    weights transformer 3 >new
    bytecost --base old --limit 100K --part-limit 64K --budget 1M new | sed -n 1p | grep -x 'PASS: within the limits'
    for limit in --limit=1% --part-limit=63K --budget=500K; do
        fails 1 'bytecost: new: *over the' bytecost --base old $limit new
        [[ $(sed -n 1p out) = 'FAIL: '*'over the '* && $(sed -n 2p out) = 'new: '* ]]
    done
    fails 1 'over the budget' bytecost --budget 500K new
    fails 1 'over the budget of 500000' bytecost --budget 500kB new
    fails 2 '--limit needs --base' bytecost --limit 1% new
    fails 2 "bytecost: --limit: 'x' is neither" bytecost --base old --limit x new
}

@test "a gate fails what could not be listed, and takes a saved listing as its base" {
    weights transformer 2 >old
    weights transformer 3 >new
    head -c 100000 new >short
    fails 1 'could not be listed whole' bytecost --base old --limit 1% short
    [[ $(sed -n 1p out) = FAIL:* ]]
    partls -R old >old.tsv
    fails 1 'over the limit' bytecost --tables real --base old --limit 1% new
    rm old
    fails 1 'over the limit' bytecost --tables saved --base <(cat old.tsv) --limit 1% new
    same "$(pick part,change <saved/changes.tsv | sed 1q)" "$(pick part,change <real/changes.tsv | sed 1q)"
    [[ $(<out) != *'Not in the old'* ]]
    bytecost --base old.tsv --limit 100K new | grep -x 'PASS: within the limits'
    fails 1 'sizediff --by-file compares two' bytecost --base old.tsv --limit 1% old.tsv
}

# The stand-in for gh prints the ids of the step's own comments, and can write only with a token.
@test "the step for pull requests edits its own comment, and its status is the gate's alone" {
    sed -n '/^status=0$/,/^exit /p' "$ROOT/man/bytecost.1" | sed 's/\\e/\\/g' >step
    mkdir bin dist
    seq 999 >dist/app
    partls -R dist >main.tsv
    # shellcheck disable=SC2016 # the script's own variables
    echo 'if [ "$2" = --paginate ]; then echo $IDS; else [ "$GH_TOKEN" ] && echo "$3 $4" >>calls; fi' >bin/gh
    chmod +x bin/gh
    export PATH=$PWD/bin:$PATH GITHUB_STEP_SUMMARY=summary GITHUB_REPOSITORY=a/b PR=7
    GH_TOKEN='' bash -eo pipefail step
    GH_TOKEN=x bash -eo pipefail step
    seq 9999 >dist/app
    GH_TOKEN=x IDS=12 fails 1 'over the limit' bash -eo pipefail step
    same "$(<calls)" $'POST repos/a/b/issues/7/comments\nPATCH repos/a/b/issues/comments/12'
    same "$(grep -c PASS summary) $(sed 1q comment.md)" '2 <!-- bytecost: dist -->'
}

@test "a small file of a folder gets no section on entropy, and a few tensors no table of types" {
    mkdir folder
    artifact 40K >folder/a
    seq 9000 >folder/b
    containers safetensors '{"w":{"dtype":"U8","shape":[4000],"data_offsets":[0,4000]}}' >folder/c
    truncate -s +4000 folder/c
    levers folder >/dev/null
    same "$(headings)" 'Where the bytes go What would make it smaller'
    [[ $(<report) != *' u8 '* ]]
}

@test "a Markdown report of a change fits in 30 lines, with the rest folded away" {
    mkdir old new
    for name in {a..z}; do seq 999 >"old/$name" && seq 1999 >"new/$name"; done
    weights transformer >new/model
    bytecost --markdown --base old --budget 1G new >report
    shown=$(sed '/^<details>/,/^<.details>/d' report | wc -l)
    ((shown >= 20 && shown <= 30))
    sed -n '/^<details>/,/^<.details>/p' report | grep -c '^### ' | grep -x 2
}

@test "--verbose prints each pipeline, ready to paste" {
    weights transformer 1 >"it's old"
    { weights transformer 2 && artifact 200K; } | gzip >new.gz
    bytecost --verbose --base "it's old" --budget 1G new.gz 2>pipelines >/dev/null
    grep -Fx 'partls -R --long --tee /dev/null -- new.gz | dupcost --transposed -r -' pipelines
    while IFS= read -r pipeline; do sh -c "$pipeline" </dev/null >printed && [ -s printed ] || return; done <pipelines
}

@test "thousands of files, one of them unreadable, get one message and a report" {
    mkdir folder
    (cd folder && seq 60000 | split -l 20 -a 4 - a-long-name-of-a-file-of-a-message-catalogue-)
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 12345\n' 7 >folder/model.bin
    fails 1 'folder/model.bin: is a Git LFS pointer' bytecost folder
    same "$(wc -l <err)" 1
    grep -q 'in 3,001 files' out
    grep -q 'weightpack -o folder.wpk folder' out
}

# with_filter NAME SCRIPT: copies bytecost to ./bin, beside a script that stands for that filter.
with_filter() {
    need_native_build
    rm -rf bin && mkdir bin
    cp "$BUILD/bin/bytecost" bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

@test "a filter that fails or is killed is named, with status 1" {
    weights transformer >model
    for filter in partls sumby dupcost quantcost weightpack partcat; do
        with_filter $filter 'kill -9 $$'
        fails 1 "bytecost: $filter: was killed" bin/bytecost model
        with_filter $filter 'exit 1'
        fails 1 "bytecost: $filter: ended with status 1" bin/bytecost model
    done
    with_filter dupcost 'echo "dupcost: out of luck" >&2; exit 1'
    fails 1 'bytecost: dupcost: out of luck' bin/bytecost model
    grep -q 'This report is incomplete' out
}

@test "no signal leaves a filter or its helper running" {
    weights transformer >model
    with_filter dupcost 'sleep 60 & echo $$ $! >pids; wait'
    for signal in TERM HUP; do
        rm -f pids
        bin/bytecost model >/dev/null &
        until [ -s pids ]; do kill -0 $! && sleep 0.05; done
        kill -$signal $!
        wait $! || status=$?
        same "$(kill -l "$status")" $signal
        sleep 0.1
        [[ $(ps -o stat= -p "$(tr ' ' , <pids)" || :) != *[RS]* ]]
    done
}

@test "only a file whose entropy says so is called compressed, and no report has NA" {
    : >empty
    echo hello >tiny
    head -c 1M /dev/zero >zeros
    bytecost-sample noise | tail -c 100K >packed
    for pair in empty:empty 'tiny:too small' 'zeros:densify' 'packed:already compressed'; do
        bytecost "${pair%:*}" >report
        [[ $(<report) = *"${pair#*:}"* && $(<report) != *NA* && $(<report) != *nan* ]]
    done
    seq 20000 | xz >text.xz
    [[ $(bytecost text.xz) = *Entropy* && $(bytecost text.xz) != *'already compressed'* ]]
}

@test "a checkpoint without tensors counts as one file, and a .wpk gives the files that it holds" {
    mkdir run
    report_inputs scheduler >run/scheduler.pt
    seq 9999 >run/log
    [[ $(bytecost run | sed -n 1p) = *', in 2 files' ]]
    weightpack -o run.wpk run
    bytecost run.wpk >report
    [[ $(sed -n 1p report) = *' unpacked, in 2 files' && $(sed -n 2p report) = 'Most of it: run/log '* ]]
}
