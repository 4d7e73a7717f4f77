#!/usr/bin/env bats
# The report's levers: each is measured, and its command writes what it promises.
# shellcheck disable=SC2016 # dollars that must reach their command unexpanded
load support/common

# levers OPERAND ...: leaves the report in `report`, and its tables in `tables`.
levers() {
    bytecost --tables tables "$@" >report 2>err || { cat err >&2 && return 1; }
    same "$(<err)" '' || return
    cat tables/levers.tsv
}

size_of() {
    find "$1" -type f -exec cat {} + | wc -c
}

# The operand's names and bytes.
fingerprint() {
    find "$1" -type f -exec cksum {} + | sort
}

names() {
    partls -R "$1" | tabfmt --tsv -N --where 'dtype!=NA' -c part,aliases | tr '\t,' '\n' |
        sed -E '/^NA$/d; s/\.npy$//; s/^(state_dict\.module|net)\.//' | sort -u
}

# has_names OPERAND OUTPUT COMMAND: the output has the operand's tensors, but for a checkpoint's own
# keys, and for what the command drops.
has_names() {
    local wanted
    wanted=$(names "$1")
    [[ $3 != *' drop'* ]] || wanted=$(grep -Ev '^(optimizer\.|state\.|rng$)' <<<"$wanted" | sed -E "s/^model\.(fc[12]\.)/\1/")
    [[ $3 != *' dedupe'* ]] || wanted=$(grep -Ev 'lm_head|h\.[12]\.attn\.bias' <<<"$wanted")
    same "$(names "$2")" "$(sort -u <<<"$wanted")"
}

# kept OPERAND [OPTION ...]: applies every lever that has a command, and checks the size and the names
# of what it writes. The others must have a caveat. Prints how many were applied.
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
        sh -c "$apply" </dev/null >/dev/null 2>err || { cat err >&2 && return 1; }
        real=$(size_of "./$output")
        [[ $apply != bytecost* || $apply = *compress* ]] || has_names "./$1" "./$output" "$apply" || return
        [ "$sampled" = yes ] && percent=3 || percent=1
        ((100 * real >= (100 - percent) * size && 100 * real <= (100 + percent) * size)) ||
            { echo "$apply wrote $real bytes, not $size" >&2 && return 1; }
        applied=$((applied + 1))
    done <promises
    same "$(fingerprint "./$1")" "$before" || return
    echo "$applied"
}

# only LEVER [DETAIL]: its rows of the latest levers.
only() {
    tabfmt --tsv --where "lever=$1" ${2:+--where "detail=$2"} tables/levers.tsv
}

# The embedding and the head have 512 * 64 values each, and a layer 384 * 64. All fit f16.
@test "each lever has its measured saving, the lossless first, and a command that shows it" {
    weights transformer >model
    size=$(wc -c <model) packed=$(weightpack model | wc -c)
    same "$(kept model)" 2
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
    only narrow | gives apply 'bytecost --apply narrow -o model.narrow.safetensors model'
    same "$(grep -c 'at best$' report)" 3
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

@test "the error is the mean of the tensors' errors, by their numbers of values" {
    python3 -c 'import json, struct, sys
rows = {"large": [1 + i / 4099 for i in range(4096)], "tiny": [1e-12] * 64}
header, data = {}, b""
for name, values in rows.items():
    header[name] = {"dtype": "F32", "shape": [len(values) // 32, 32], "data_offsets": [len(data), len(data) + 4 * len(values)]}
    data += struct.pack(f"<{len(values)}f", *values)
text = json.dumps(header).encode()
open("model", "wb").write(struct.pack("<Q", len(text)) + text + data)
total = 0
for values in rows.values():
    values = struct.unpack(f"<{len(values)}f", struct.pack(f"<{len(values)}f", *values))
    error = sum((v - struct.unpack("<e", struct.pack("<e", v))[0]) ** 2 for v in values)
    total += len(values) * 100 * (error / sum(v * v for v in values)) ** 0.5
print(f"{total / (len(data) // 4):.3f}")' >expected
    levers model >/dev/null
    same "$(printf %.3f "$(only quantize f16 | pick rms_pct)")" "$(<expected)"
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

@test "optimizer state is dropped, and the weights get the model's own names" {
    report_inputs trained >run.pt
    same "$(kept run.pt)" 2
    only drop | gives detail,lossless,output 'optimizer state no run.weights.safetensors'
    only narrow | pick caveat | grep 'drop the optimizer state first'
    same "$(partls run.weights.safetensors | pick part | sort | xargs)" 'model.fc.weight model.step.weight'
    report_inputs two_models >two.pt
    bytecost --apply drop two.pt
    for dict in model head; do partls two.weights/$dict.safetensors | gives part fc.weight; done
    report_inputs optimizer >optimizer.pt
    levers optimizer.pt >/dev/null
    sed -n 4p report | grep '^Best saving by leaving something out: .* at best, drop optimizer state'
    only drop | gives apply,caveat 'NA it holds no weights, so delete it; cannot resume training'
}

@test "a checkpoint is narrowed without loss only if it holds just tensors, and keeps both names of one" {
    report_inputs labelled >labelled.pt
    kept labelled.pt >/dev/null
    only narrow | gives lossless no
    partls labelled.narrow.safetensors | gives part fc.weight
    report_inputs tied >tied.pt
    kept tied.pt >/dev/null
    only narrow | gives lossless yes
    partls tied.narrow.safetensors | pick part | grep -x lm_head.weight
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
    same "$(kept 'my run')" 3
    only quantize | gives lever
    same "$(cd "my run.weights" && find . -type f | sort | xargs)" './a.safetensors ./config.json ./model.safetensors ./sub/b.safetensors'
    same "$(partls "my run.narrow/sub/b.safetensors" | pick dtype | sort -u)" f16
    cmp {"my run","my run.narrow"}/optimizer.pt
    weightpack -d "my run.wpk" | tar -t >names
    grep -x 'my run/config.json' names
    same "$(grep -c git names)" 0
}

@test "from inside a folder, the outputs go beside it, and no existing name is taken" {
    mkdir run
    weights transformer >run/model
    : >run.wpk
    (cd run && bytecost --tables ../tables . >/dev/null)
    only compress | gives output "$(pwd -P)/run-2.wpk"
}

@test "copies between files, and transposed ones, are bounds" {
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

@test "constant masks are left out only for a loader that builds them" {
    mkdir model
    report_inputs masks >model/model.safetensors
    levers model >/dev/null
    only dedupe | gives detail,apply '2 copies of h.0.attn.bias NA'
    echo '{"model_type": "gpt2"}' >model/config.json
    kept model >/dev/null
    same "$(names model.dedupe | xargs)" 'h.0.attn.bias w'
}

# json FILE EXPRESSION: of its value, which is `it`.
json() {
    python3 -c "import json, sys; it = json.load(open(sys.argv[1])); print($2)" "$1"
}

@test "a folder's index and configuration stay true, and only a tied head is left out" {
    mkdir model
    (cd model && report_inputs shards)
    echo '{"model_type": "llama", "eps": 1e-05}' >model/config.json
    same "$(kept model)" 3
    same "$(json model.narrow/model.safetensors.index.json 'it["metadata"]["total_size"], len(it["weight_map"])')" '131072 4'
    same "$(json model.narrow/config.json 'it["dtype"], it["torch_dtype"], it["eps"]')" 'float32 float32 1e-05'
    same "$(json model.dedupe/model.safetensors.index.json 'it["metadata"]["total_size"], *it["weight_map"]')" \
        '196608 a b model.embed_tokens.weight'
    same "$(json model.dedupe/config.json 'it["tie_word_embeddings"]')" True
    echo '{"model_type": "llama", "tie_word_embeddings": false, "dtype": "bfloat16"}' >model/config.json
    levers model >/dev/null
    only dedupe | gives apply NA
    bytecost --apply narrow -o again model
    cmp {model,again}/config.json
}

@test "shards become one file, or are packed each" {
    report_inputs shards
    same "$(kept model.safetensors.index.json)" 2
    same "$(cd model.safetensors.index.json.packed && echo *)" 'a.safetensors.wpk b.safetensors.wpk model.safetensors.index.json.wpk'
}

@test "of one model in two formats one is kept, but not of two models" {
    mkdir model
    report_inputs tied >model/pytorch_model.bin
    partls -R model/pytorch_model.bin | partcat --untie -o model/model.safetensors 2>/dev/null
    kept model >/dev/null
    only drop | gives detail,lossless,saving "other formats no $(wc -c <model/pytorch_model.bin)"
    same "$(ls model.one-format)" model.safetensors
    report_inputs slice >model/pytorch_model.bin
    levers model >/dev/null
    only drop 'other formats' | gives lever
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
    same "$(kept model.zip)" 0
    size=$(only compress 'members together' | pick size) packed=$(weightpack model | wc -c)
    ((size > packed && size < packed + 1000))

    bytecost-sample noise >image && tail -c 100000 image >noise
    head -c 2M /dev/zero | cat - noise >mixed
    tar -czf mixed.tgz mixed
    levers mixed.tgz >table
    same "$(tabfmt --tsv -N --where 'size<100000' table)" ''
    seq 30000 | xz -6 >text.xz
    levers text.xz | tabfmt --tsv --where detail=xz-6 | gives lever
}

@test "debug sections, deleted files and image metadata are bounds" {
    echo 'int main(void) { return 0; }' | cc -g3 -x c -o program -
    levers program >/dev/null
    only drop 'debug sections' | gives lossless,saving "no $(partls program | grep '^name\|\.debug_' | total bytes)"
    size=$(only drop 'symbols, with any debug sections' | pick size)
    strip --strip-unneeded program
    real=$(wc -c <program)
    ((real <= size && real > size - 1000))
    echo 'int f(void); int main(void) { return f(); }' | cc -c -x c -o object -
    levers object | tabfmt --tsv --where lever=drop | gives lever

    report_inputs image >image.tar
    levers image.tar >/dev/null
    # One file is deleted with its folder, one by an opaque folder, and three are replaced: by a file,
    # a link and a folder. One that is deleted lives on in a hard link.
    only drop | gives detail,lossless,saving 'deleted files yes 73000'
    tr -s ' ' <report | grep -E '^ 2 [0-9a-f]{12} 5 '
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
    need_classic_zlib
    oracle floats f32 65536 >values
    { cat values && head -c 256K /dev/zero; } >data
    same "$(kept data)" 1
    zeros=$(head -c 256K /dev/zero | oracle deflate - 6)
    only densify | gives detail,saving "zero $((262144 - zeros))"
    only quantize | gives saving $((4 * (49152 - 4)))
}

@test "--source gives a compiled file by tensor, and its padding, but not its copies, to reshape" {
    need partfind
    report_inputs compiled >binary
    levers --source source.safetensors binary >/dev/null
    sed -n 2p report | grep '^Most of it: thin 62%'
    tr -s ' ' <report | grep -Ex ' twice 1 128.0 KiB 30.77% 2.00'
    pick part,factor <tables/kinds.tsv | grep -x 'twice 2.00'
    saving=$(only reshape | pick saving)
    ((saving > 3 * 65536 - 2048 && saving <= 3 * 65536))
    only reshape | pick caveat | grep '^thin (128x128) takes 4.0 times its values; assumes'
    report_inputs compiled 3 >larger
    levers --source source.safetensors --base binary larger >/dev/null
    pick part,change <tables/changes.tsv | sed 1d | diff - <(echo 'twice 65536')
    levers --base binary larger >/dev/null
    pick part,change <tables/changes.tsv | sed 1d | diff - <(echo '(f32) 65536')
    grep -q -- '--source MODEL' report
}

@test "any name stays one word in the commands" {
    for name in -w "a 'b" '$(touch pwned)`touch pwned`' '%s%n\x2d' $'a\tb\nc\xe9'; do
        weights transformer 1 >"./$name"
        same "$(kept "$name")" 2
        mkdir "./$name.d"
        cp "./$name" "./$name.d/$name"
        weights transformer 2 >"./$name.d/other"
        same "$(kept "$name.d")" 2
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
    [[ $sampled = no ]]
    ((saving > half / 2 - 200 && saving < half / 2 + 200))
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
