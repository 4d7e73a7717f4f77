#!/usr/bin/env bats
# The report's levers: each is measured, and its command writes what it promises.
# shellcheck disable=SC2016 # dollars that must reach their command unexpanded
load support/common

# levers OPERAND ...: leaves the report in `report`, and its tables in `tables`.
levers() {
    bytecost --tables tables "$@" >report 2>err || { cat err >&2 && return 1; }
    same "$(<err)" '' && cat tables/levers.tsv
}

size_of() {
    find "$1" -type f -exec cat {} + | wc -c
}

# The operand's names and bytes.
fingerprint() {
    find "$1" -type f -exec cksum {} + | sort
}

# kept OPERAND [OPTION ...]: applies every lever that has a command, and checks the size of what it
# writes. The others must have a caveat. Prints how many were applied.
kept() {
    local before applied=0 apply output size sampled caveat real
    before=$(fingerprint "./$1")
    levers "${@:2}" -- "$1" >table && tabfmt --tsv -N -c apply,output,size,sampled,caveat table >promises || return
    while IFS=$'\t' read -r apply output size sampled caveat; do
        if [ "$apply" = NA ]; then
            [[ $output = NA && $caveat != NA ]] || return
            continue
        fi
        printf -v apply %b "$apply"
        printf -v output %b "$output"
        [ ! -e "./$output" ] || return
        sh -c "$apply" </dev/null 2>err || { cat err >&2 && return 1; }
        real=$(size_of "./$output")
        [ "$sampled" = yes ] && percent=3 || percent=1
        ((100 * real >= (100 - percent) * size && 100 * real <= (100 + percent) * size)) ||
            { echo "$apply wrote $real bytes, not $size" >&2 && return 1; }
        applied=$((applied + 1))
    done <promises
    same "$(fingerprint "./$1")" "$before" && echo "$applied"
}

# only LEVER [DETAIL]: its rows of the latest levers.
only() {
    tabfmt --tsv --where "lever=$1" ${2:+--where "detail=$2"} tables/levers.tsv
}

# The embedding and the head have 512 * 64 values each, and a layer 384 * 64. All fit f16.
@test "each lever has its measured saving, the lossless first, and a command that shows it" {
    weights transformer >model
    size=$(wc -c <model) packed=$(weightpack model | wc -c)
    same "$(kept model)" 3
    cp tables/levers.tsv table
    has_header 'name lever detail lossless size saving saving_pct rms_pct command sampled apply output caveat' <table
    gives lever,detail,lossless 'dedupe 1 copy of embed.weight yes' 'narrow f16 yes' 'compress weightpack yes' \
        'quantize i8-row no' 'quantize q4_0 no' <table
    read -r dedupe narrow compress eight four < <(pick saving <table | xargs)
    ((dedupe >= 131072 - 200 && dedupe <= 131072 + 200 && narrow >= 327680 - 200 && narrow <= 327680 + 200))
    same "$compress $eight" "$((size - packed)) $((163840 * 3 - 2560 * 4))"
    same "$four" $((163840 * 4 - 65536 * 34 / 32 - 98304 * 18 / 32))
    pick size,saving <table | while read -r left saving; do same $((left + saving)) "$size"; done
    pick command <table >commands
    for line in 1 2 3 4 5; do bash -o pipefail -c "$(sed -n ${line}p commands)" >shown.$line; done
    same "$(total duplicate <shown.1) $(total packed <shown.3)" "131072 $packed"
    for line in 4 5; do same "$(total packed <shown.$line)" "$(pick size <table | sed -n ${line}p)"; done
    only narrow | gives caveat 'load with dtype=float32, or the results change'
    # Steps of 1/127 of a row's largest value leave about 1% of error, and steps of 1/8 about 10%.
    pick rms_pct <table | xargs | awk '{ exit !($1 == 0 && $4 > 0.5 && $4 < 2 && $5 > 4 && $5 < 15) }'
    same "$(grep -c 'not the accuracy' report)" 1
}

@test "every lever on every file of the corpus writes what it promises" {
    need_corpus
    if is_slow; then skip 'the tools have their own tests on these'; fi
    for file in "$CORPUS"/{models,containers}/*.{tflite,npz,safetensors,bin,pt,pth,pte,onnx,gguf,mlpackage} "$CORPUS"/images/*.png; do
        [ -e "$file" ] || continue
        cp -r "$file" .
        applied=$(kept "${file##*/}")
        ((applied > 0))
        same "$(total stored <tables/kinds.tsv)" "$(size_of "$file")"
        [[ $(<report) != *' NA'* ]]
    done
    chmod -R u+w .
}

@test "the error is over all converted values together, so a small tensor counts for little" {
    python3 -c 'import json, struct, sys
rows = {"large": [1 + i / 4099 for i in range(4096)], "tiny": [1e-12] * 64}
header, data = {}, b""
for name, values in rows.items():
    header[name] = {"dtype": "F32", "shape": [len(values) // 32, 32], "data_offsets": [len(data), len(data) + 4 * len(values)]}
    data += struct.pack(f"<{len(values)}f", *values)
text = json.dumps(header).encode()
open("model", "wb").write(struct.pack("<Q", len(text)) + text + data)
values = struct.unpack(f"<{len(data) // 4}f", data)
error = sum((v - struct.unpack("<e", struct.pack("<e", v))[0]) ** 2 for v in values)
print(f"{100 * (error / sum(v * v for v in values)) ** 0.5:.4f}")' >expected
    levers model >/dev/null
    only quantize f16 | gives rms_pct "$(<expected)"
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

@test "optimizer state is dropped, but not master weights, nor a weight that is called step" {
    report_inputs trained >run.pt
    applied=$(kept run.pt)
    ((applied >= 2))
    only drop | gives detail,output 'optimizer state run.weights.safetensors'
    [[ $(only drop | pick caveat) = 'cannot resume training'* ]]
    same "$(partls run.weights.safetensors | pick part | sort | xargs)" \
        'model.fc.weight model.step.weight optimizer.fp32_flat_groups.0 optimizer.state.0.step'
    report_inputs optimizer >optimizer.pt
    levers optimizer.pt >/dev/null
    only drop | gives apply,caveat 'NA it holds no weights, so delete it; cannot resume training'
}

@test "a saved slice loses its unused storage" {
    report_inputs slice >slice.pt
    kept slice.pt >/dev/null
    only drop | gives detail,lossless 'unused storage yes'
    partls slice.compact.safetensors | gives part,bytes 'rows 8000'
}

@test "a folder is copied with its models rewritten, and its optimizer's file left out" {
    mkdir -p "my run/sub"
    weights transformer 1 >"my run/a.safetensors"
    weights transformer 2 >"my run/sub/b.safetensors"
    report_inputs optimizer >"my run/optimizer.pt"
    report_inputs trained >"my run/pytorch_model.bin"
    echo '{}' >"my run/config.json"
    mkdir "my run/.git" && seq 9999 >"my run/.git/object"
    applied=$(kept 'my run')
    ((applied >= 4))
    same "$(cd "my run.weights" && find . -type f | sort | xargs)" './a.safetensors ./config.json ./model.safetensors ./sub/b.safetensors'
    same "$(partls "my run.narrow/sub/b.safetensors" | pick dtype | sort -u)" f16
    cmp {"my run","my run.narrow"}/optimizer.pt
    weightpack -d "my run.wpk" | tar -t | grep -x 'my run/config.json'
}

@test "from inside a folder, the outputs go beside it, and no existing name is taken" {
    mkdir run
    weights transformer >run/model
    : >run.wpk
    (cd run && bytecost --tables ../tables . >/dev/null)
    only compress | gives output "$(pwd -P)/run-2.wpk"
}

@test "copies between files, and transposed ones, are named for the user's own tools" {
    mkdir folder
    oracle floats f32 65536 | tee folder/a >folder/b
    kept folder >/dev/null
    only dedupe | gives detail,saving,apply '1 copy of a 262144 NA'
    mkdir icons
    oracle png 40 30 0 30 | tee icons/a.png icons/b.png >icons/c.png
    levers icons >/dev/null
    only dedupe | gives detail '2 copies among the parts named IDAT'
    report_inputs transposed >model
    kept model >/dev/null
    only dedupe | gives detail,saving,apply '1 transposed copy of embed 131072 NA'
}

@test "constant masks are left to the model" {
    report_inputs masks >model
    kept model >/dev/null
    only dedupe | gives detail,caveat '2 copies of h.0.attn.bias these are constant masks, which the model can rebuild'
}

@test "shards become one file, or are packed each" {
    mkdir model
    (cd model && report_inputs shards)
    cp model/* .
    applied=$(kept model.safetensors.index.json)
    same "$applied" 2
    same "$(cd model.safetensors.index.json.packed && echo *)" 'a.safetensors.wpk b.safetensors.wpk model.safetensors.index.json.wpk'
    same "$(kept model)" 2
}

@test "a GGUF is quantized with its vectors kept, and its embedding at 8 bits" {
    report_inputs gguf >net.gguf
    same "$(kept net.gguf)" 4
    partls net.q4_0.gguf | gives part,dtype 'token_embd.weight q8_0' 'blk.0.attn_norm.weight f32' 'blk.0.ffn_up.weight q4_0'
}

@test "a compressed operand has its contents compressed anew, and no lever passes their entropy" {
    weights transformer >model
    tar -czf model.tgz model
    kept model.tgz >/dev/null
    only compress | gives apply 'weightpack -o model.tar.wpk model.tgz::model.tar'
    gunzip <model.tgz | cmp - <(weightpack -d model.tar.wpk)
    levers model.tar.wpk | tabfmt --tsv --where lossless=yes --where lever=compress | gives lever
    zip -q model.zip model
    same "$(kept model.zip)" 1

    bytecost-sample noise >image && tail -c 100000 image >noise
    head -c 2M /dev/zero | cat - noise >mixed
    tar -czf mixed.tgz mixed
    levers mixed.tgz >table
    same "$(tabfmt --tsv -N --where 'size<100000' table)" ''
    seq 30000 | xz -6 >text.xz
    levers text.xz | tabfmt --tsv --where detail=xz-6 | gives lever
}

@test "debug sections, deleted files and image metadata name the user's own tool" {
    echo 'int main(void) { return 0; }' | cc -g3 -x c -o program -
    levers program >/dev/null
    only drop | gives detail,saving "debug sections $(partls program | grep '^name\|\.debug_' | total bytes)"
    only drop | pick caveat | grep '^run strip'

    report_inputs image >image.tar
    levers image.tar >/dev/null
    # One file is deleted with its folder, one by an opaque folder, and one is replaced.
    only drop | gives detail,saving 'deleted files 70000'
    tr -s ' ' <report | grep -E '^ 2 [0-9a-f]{12} 3 '
    grep -q 'layer 2: tmp/cache/big' report

    report_inputs png >icon.png
    levers icon.png >/dev/null
    only drop | gives detail,saving 'image metadata 20020'
}

@test "images get tilepack, alone and in a folder" {
    bytecost-sample screenshot --width 200 --height 150 | tilepack | tilepack -d --png >shot.png
    same "$(kept shot.png)" 1
    only compress | gives detail tilepack
    mkdir -p site/img
    cp shot.png site/img
    echo hello >site/index.html
    same "$(kept site)" 1
    same "$(cd site.packed && find . -type f | sort | xargs)" './img/shot.png.tpk ./index.html'
}

@test "against a base, the update is of the whole operand" {
    mkdir old new
    weights transformer 3 | tee old/model >new/renamed
    oracle floats f32 300000 >old/larger
    kept new --base old >/dev/null
    size=$(only compress 'weightpack --base' | pick size)
    ((size < 10000))
    weightpack -d --base old new.update.wpk | tar -xO new/renamed | cmp - old/model
}

@test "an opaque file's descriptors and floats are left to the program that writes it" {
    oracle floats f32 65536 >values
    { cat values && head -c 256K /dev/zero; } >data
    same "$(kept data)" 1
    zeros=$(head -c 256K /dev/zero | oracle deflate - 6)
    only densify | gives detail,saving "zero $((262144 - zeros))"
    only quantize | gives saving $((4 * (49152 - 4)))
}

@test "any name stays one word in the commands" {
    for name in -w "a 'b" '$(touch pwned)`touch pwned`' '%s%n\x2d' $'a\tb\nc\xe9'; do
        weights transformer 1 >"./$name"
        same "$(kept "$name")" 3
        mkdir "./$name.d"
        cp "./$name" "./$name.d/$name"
        weights transformer 2 >"./$name.d/other"
        same "$(kept "$name.d")" 3
    done
    [ ! -e pwned ]
}

@test "in a very large model the sizes stay exact, and narrowing is checked in full" {
    if is_slow; then skip 'this is slow'; fi
    half=$((130 << 20))
    entry() { echo "\"$1\":{\"dtype\":\"F32\",\"shape\":[33280,1024],\"data_offsets\":[$2,$(($2 + half))]}"; }
    containers safetensors "{$(entry exact 0),$(entry inexact $half)}" >model
    truncate -s +$((2 * half - 4)) model
    printf '\1\1\1\77' >>model
    levers model >/dev/null
    read -r saving sampled < <(only narrow | pick saving,sampled)
    [[ $sampled = no ]] && ((saving > half / 2 - 200 && saving < half / 2 + 200))
    only quantize i8-row | gives saving,sampled "$((2 * (half * 3 / 4 - 33280 * 4))) yes"
}

@test "where xz is not tried on text, the lever says so" {
    seq 2000000 >large
    levers large >/dev/null
    only compress | gives detail,caveat 'weightpack needs weightpack to unpack; xz was not tried, and may save more'
    head -c 100000 large >small
    levers small >/dev/null
    [[ $(only compress | pick caveat) = needs*unpack ]]
}
