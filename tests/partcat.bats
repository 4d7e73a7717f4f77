#!/usr/bin/env bats
# The readers and the expected values are those of tests/support/tensors.py.
load support/common

teardown() {
    if [ -n "${SERVER-}" ]; then
        kill "$SERVER"
        wait "$SERVER" || [ $? = 143 ]
    fi
}

tensors() {
    python3 -BS "$ROOT/tests/support/tensors.py" "$@"
}

# holds FILE 'NAME DTYPE SHAPE HEX'...
holds() {
    local file=$1
    shift
    same "$(tensors show "$file")" "$(printf '%s\n' "$@")"
}

# writes OPTION...: the rows on standard input go to `model`, whose size -e foresees. Notices are left in `err`.
writes() {
    cat >rows
    partcat -fo model "$@" rows 2>err || { cat err && return 1; }
    partcat -e "$@" rows | gives packed "$(wc -c <model | xargs)"
}

# refuses MESSAGE OPTION...: for the rows on standard input, before it writes anything.
refuses() {
    local message=$1
    shift
    cat >rows
    fails 1 "$message" partcat "$@" rows
    [ ! -s out ]
    fails 1 "$message" partcat -e "$@" rows
}

with_format() {
    awk -v format="$1" '{ print $0 "\t" (NR == 1 ? "format" : format) }'
}

small_model() {
    tensors safetensors "$1" '{"note": "mine"}' '"flag", "BOOL", [3], "B", [1, 0, 1]' '"w", "F32", [1, 2], "f", [1, -2]' \
        '"third", "F32", [], "f", [1 / 3]' '"huge", "F32", [1], "f", [2.0 ** 100]' '"none", "F32", [0, 2], "f", []' '"nil", "F32", [0], "f", []'
}

SMALL=('flag BOOL 3 010001' 'huge F32 1 00008071' 'nil F32 0 -' 'none F32 0x2 -' 'third F32 scalar abaaaa3e' 'w F32 1x2 0000803f000000c0')

@test "a model comes back with its metadata and its tensors aligned, from a file or any archive" {
    small_model small
    partls -R small | writes
    holds model "${SMALL[@]}"
    same "$(tensors metadata model)$(<err)" 'format=pt note=mine'
    partcat -e -n mine rows | gives name,bytes "mine $(wc -c <small | xargs)"
    mv model first
    mkdir folder
    tar -cf folder/a.tar small
    tar -czf a.tgz small
    containers archive 8 small >a.zip
    for operand in folder folder/a.tar a.tgz a.zip first; do
        partls -R $operand | partcat | cmp - first
    done
}

@test "the exact plan narrows what loses no bit, and keeps the rest" {
    small_model small
    partls -R small | quantcost -f keep,f16,bf16 -r - | pickmin -g name,offset,part --where exact=yes | writes
    holds model 'flag BOOL 3 010001' 'huge BF16 1 8071' 'nil F32 0 -' 'none F32 0x2 -' 'third F32 scalar abaaaa3e' 'w F16 1x2 003c00c0'
}

@test "values are rounded as struct does, from each type and on any number of threads" {
    values='[math.sin(i) * 2.0 ** (i % 40 - 28) for i in range(70001)]'
    for types in 'F32 f f16 e' 'F64 d f16 e' 'F64 d f32 f' 'F16 e f32 f'; do
        read -r from code to new <<<"$types"
        tensors safetensors from '{}' "'w', '$from', [70001], '$code', $values"
        tensors safetensors expected '{}' "'w', '${to^^}', [70001], '$new', struct.unpack_from('<70001$code', read('from')[-70001 * WIDTHS['$from']:])"
        partls -R from | quantcost -f "$to" -r - | writes
        bytes=$((70001 * ${to#f} / 8))
        cmp <(tail -c $bytes model) <(tail -c $bytes expected)
        BYTECOST_CPU=portable partcat -j 1 rows | cmp - model
    done
}

@test "every view of a checkpoint is gathered: transposed, sliced, repeated, overlapping, scalar and empty" {
    for spec in '1 0' '2 0' '3 8' 'large 0'; do
        # shellcheck disable=SC2086 # a seed and a zip method
        tensors views views.pt $spec >expected
        partls -R views.pt | writes
        tensors show model | diff - expected
        [[ $(<err) = *'not a tensor: archive/data.pkl'* ]]
    done
    TMPDIR=$PWD/missing fails 1 "t0.0: *$PWD/missing" partcat -o lost rows
    [ ! -e lost ]
}

@test "Fortran order and big-endian values become row-major and little-endian" {
    for method in 0 8; do
        tensors npz a.npz $method
        partls -R a.npz | writes
        holds model 'big F32 2 0000803f000000c0' 'complex C64 scalar 0000803f000000c0' 'fortran U8 2x3 000102030405'
    done
    partls -R a.npz | sed '/complex/d; /fortran/d' | with_format f16 | writes
    holds model 'big F16 2 003c00c0'
    containers npy "'<f4'" '(0,)' 0 >empty.npy
    containers archive 0 empty.npy >empty.npz
    partls -R empty.npz | writes
    holds model 'empty F32 0 -'
    tensors safetensors named '{}' '"w.npy", "U8", [1], "B", [1]'
    partls -R named | writes
    holds model 'w.npy U8 1 01'
}

@test "rows drop tensors, --strip and the part column rename them, and an alias is tied" {
    checkpoint training old 2 >run.pt
    partls -R run.pt | grep -v 'optimizer\.' | writes --strip model.
    same "$(tensors metadata model)" 'format=pt head=embed'
    [[ $(<err) = *'head is stored only as embed; the loader must tie'* ]]
    same "$(partls model | pick part)" embed
    partls -R run.pt | sed '/optimizer\./d; s/model.embed/model.mine/' | writes --untie --strip model.
    partls model | gives part,shape 'mine 4x3' 'head 4x3'
    same "$(tensors metadata model)$(<err)" format=pt
    partls -R run.pt | grep -v 'optimizer\.' | partcat -o tied
    partls -R tied | writes --strip model.
    same "$(tensors metadata model)" 'format=pt head=embed'
}

@test "a tie in the metadata is an alias: it is kept, written in full, renamed or dropped with its tensor" {
    tensors safetensors tied '{"head": "embed", "again": "head", "note": "mine", "format": "pt"}' \
        '"embed", "U8", [1], "B", [1]' '"pt", "U8", [1], "B", [2]'
    partls -R tied | gives part,aliases '(header) NA' 'embed head,again' 'pt NA'
    partls tied | gives part embed pt
    partls -R tied | writes --untie
    partls model | gives part embed head again pt
    same "$(tensors metadata model)" 'format=pt note=mine'
    partls -R tied | sed 's/\tembed\t/\tembedding\t/' | writes
    same "$(tensors metadata model)" 'again=embedding format=pt head=embedding note=mine'
    partls -R tied | grep -v embed | writes
    same "$(tensors metadata model)" 'format=pt note=mine'

    tensors safetensors shard '{"far": "embed", "head": "embed"}' '"other", "U8", [1], "B", [3]'
    partls -R shard tied | writes --untie
    partls model | pick part | sort | xargs | grep -x 'again embed far head other pt'
    partls -R shard tied | writes
    same "$(tensors metadata model)" 'again=embed far=embed format=pt head=embed note=mine'
}

@test "of equal tensors, the one that transformers ties the others to is written" {
    for names in 'lm_head.weight model.embed_tokens.weight' 'embed_out.weight gpt_neox.embed_in.weight' \
        'lm_head.weight decoder.embed_tokens.weight encoder.embed_tokens.weight shared.weight' \
        'proj_out.weight model.decoder.embed_tokens.weight' 'cls.predictions.decoder.bias cls.predictions.bias'; do
        equal=()
        for name in $names; do equal+=("'$name', 'U8', [2, 2], 'B', [1, 2, 3, 4]"); done
        tensors safetensors equal '{}' "${equal[@]}"
        partls -R equal | dupcost -r - | writes
        partls model | gives part "${names##* }"
        tensors show model | cmp - <(tensors show equal)
    done
    tensors safetensors tied '{"wte.weight": "lm_head.weight"}' '"lm_head.weight", "U8", [1], "B", [1]'
    partls -R tied | writes
    same "$(tensors metadata model)" 'format=pt lm_head.weight=wte.weight'
}

@test "only a copy with the same type, shape and values is tied" {
    tensors bytes_checkpoint a.pt '"a", 0, 0, (2, 3), (3, 1)' '"flat", 0, 0, (6,), (1,)' '"a_t", 0, 0, (3, 2), (1, 3)' \
        '"copy", 1, 0, (2, 3), (3, 1)' '"turned", 2, 0, (3, 2), (2, 1)'
    expected=('a U8 2x3 000102030405' 'a_t U8 3x2 000301040205' 'copy U8 2x3 000102030405' 'flat U8 6 000102030405' 'turned U8 3x2 000301040205')
    partls -R a.pt | dupcost --transposed -r - | writes
    holds model "${expected[@]}"
    same "$(tensors metadata model)" 'copy=a format=pt turned=a_t'

    tensors safetensors squares '{}' '"a", "U8", [2, 2], "B", [1, 2, 3, 4]' '"t", "U8", [2, 2], "B", [1, 3, 2, 4]' \
        '"b", "U8", [2, 2], "B", [1, 2, 3, 4]' '"c", "U8", [2, 2], "B", [1, 2, 3, 4]' '"format", "U8", [2, 2], "B", [1, 2, 3, 4]'
    partls -R squares | dupcost --transposed -r - >copies
    writes <copies
    same "$(tensors metadata model)" 'b=a c=a format=pt'
    tabfmt --tsv --where 'part!=a' copies | writes
    same "$(tensors metadata model)" 'c=b format=pt'
    tabfmt --tsv -c name,part,offset,bytes,dtype,shape,copy_of copies | partcat -fo model
    same "$(tensors metadata model)" 'b=a c=a format=pt'
}

@test "shards become one file, and ONNX gives its tensors from a data file too" {
    tensors safetensors one.safetensors '{"format": "np", "step": "1"}' '"a", "U8", [1], "B", [1]'
    tensors safetensors two.safetensors '{"step": "2", "more": "é"}' '"b", "I32", [1], "i", [2]'
    echo '{"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}' >model.safetensors.index.json
    partls -R model.safetensors.index.json | writes
    holds model 'a U8 1 01' 'b I32 1 02000000'
    same "$(tensors metadata model)" 'format=np more=é step=1'
    [[ $(<err) = *"two.safetensors: its metadata 'step' differs"* ]]
    containers external_onnx data >net.onnx
    printf abcdefghijkl >data
    partls -R net.onnx | writes
    read -r offset bytes < <(tabfmt --tsv --where name=data --where 'dtype!=NA' rows | pick offset,bytes)
    cmp <(tail -c "$bytes" model) <(tail -c +$((offset + 1)) data | head -c "$bytes")
}

@test "a plan quantizes a GGUF to ggml's very blocks, and its keys stay true" {
    for order in '<' '>'; do
        tensors gguf from.gguf "$order"
        partls -R from.gguf | writes --format gguf
        tensors show_gguf model | diff - <(echo 'general.alignment=64 words=a,bc scores=0.5,-1.0 general.file_type=0' && tensors expect_gguf 0 0 0 0 0)
    done
    tensors gguf from.gguf
    partls -R from.gguf | quantcost --weights -f keep,f16,q8_0,q4_0 -r - | pickmin -g name,offset,part | writes --format gguf
    tensors show_gguf model >found
    sed 1d found | diff - <(tensors expect_gguf 8 0 2 2 1)
    [[ $(head -n 1 found) = *'general.file_type=2 general.quantization_version=2' ]]
    BYTECOST_CPU=portable partcat -o named.gguf rows
    cmp named.gguf model
    partls -R named.gguf | partcat --format gguf | cmp - model
}

@test "for GGUF, what llama.cpp cannot load is refused by name" {
    tensors gguf a.gguf
    as() { partls -R a.gguf | grep '^name\|attn_q' | sed "s/blk.0.attn_q.weight/$1/" | with_format "$2"; }
    partls -R a.gguf | with_format f16 | refuses 'blk.0.attn_norm.weight: cannot be f16, since llama.cpp takes it only as f32' --format gguf
    for name in blk.0.ssm_conv1d_q.weight token_types.weight v.position_embd.weight blk.0.ffn_up_exps.bias; do
        as $name bf16 | refuses "$name: cannot be bf16" --format gguf
    done
    as v.patch_embd.weight q8_0 | refuses 'only as f32 or f16' --format gguf
    as v.patch_embd.weight f16 | writes --format gguf
    as blk.0.ffn_gate_inp.weight q8_0 | writes --format gguf
    as "$(printf %063d 0)" keep | writes --format gguf
    as "$(printf %064d 0)" keep | refuses '000: has a name of over 63 bytes' --format gguf
}

@test "the output is no more open than any file that the rows name" {
    umask 022
    small_model small
    tensors safetensors other '{}' '"a", "U8", [1], "B", [1]'
    for modes in '600 644 600' '644 640 640' '644 644 644'; do
        read -r first second expected <<<"$modes"
        chmod "$first" small
        chmod "$second" other
        partls -R small other | partcat -o "$first$second"
        same "$(find "$first$second" -perm "$expected")" "$first$second"
    done
    tar -czf private.tgz small
    chmod 600 private.tgz
    partls -R private.tgz | partcat -o unpacked
    same "$(find unpacked -perm 600)" unpacked
}

@test "a split GGUF becomes one, with the keys of its first file" {
    for shard in 0 1 2; do tensors gguf m-0000$((shard + 1))-of-00003.gguf '<' $shard 3; done
    partls -R m-00001-of-00003.gguf | grep -v odd | writes --format gguf
    tensors show_gguf model >found
    [[ $(head -n 1 found) = *'words=a,bc'*'split.no=0 split.count=1 split.tensors.count=4' ]]
    sed 1d found | sort | diff - <(tensors expect_gguf 0 0 0 0 0 | grep -v odd | sort)
}

@test "of a URL, only the header and the tensors that are named are fetched" {
    export no_proxy=127.0.0.1
    tensors safetensors remote '{"note": "mine"}' '"skipped", "U8", [900000], "B", bytes(900000)' '"a", "U8", [2], "B", [1, 2]' \
        '"b", "U8", [1], "B", [3]' '"rest", "U8", [900000], "B", bytes(900000)'
    tensors views views.pt 4 >expected
    python3 -S "$ROOT/tests/support/server.py" 2>/dev/null 3>&- &
    SERVER=$!
    for _ in {1..200}; do [ -s port ] || sleep 0.05; done
    partls -R "http://127.0.0.1:$(<port)/good/remote" | grep -v 'skipped\|rest' >picked
    rm requests
    partcat -o model picked
    holds model 'a U8 2 0102' 'b U8 1 03'
    same "$(tensors metadata model)" 'format=pt note=mine'
    fetched=$(awk -F '[ =-]' '{ sum += $4 - $3 + 1 } END { print sum }' requests)
    ((fetched < 100000))
    partls -R "http://127.0.0.1:$(<port)/good/views.pt" | writes
    tensors show model | diff - expected
}

@test "any name stays text in the header" {
    tensors safetensors odd '{"k\"": "v\\"}' '"x\"},\"y\":{\\\n\t\x01é", "U8", [1], "B", [1]' '"(header)", "U8", [1], "B", [2]' \
        '"NA", "U8", [1], "B", [3]' '"", "U8", [1], "B", [4]' '"a,b", "U8", [1], "B", [5]'
    partls -R odd | writes
    holds model ' U8 1 04' '(header) U8 1 02' 'NA U8 1 03' 'a,b U8 1 05' 'x\"},\"y\":{\\\n\t\u0001\u00e9 U8 1 01'
    tensors bytes_checkpoint a.pt '"__metadata__", 0, 0, (6,), (1,)'
    partls -R a.pt | refuses '__metadata__: safetensors cannot hold this name'
    partls -R a.pt | sed 's/__metadata__/\\xff/' | refuses 'xff: safetensors cannot hold this name'
}

@test "what cannot be written as it is asked is an error that names it" {
    small_model small
    cp small twin
    tensors gguf a.gguf
    partls -R small twin | refuses 'flag: is the name of two tensors, in small and in twin'
    partls -R small | quantcost -f keep,bf16 -r - | refuses 'w: has two rows'
    partls -R small | quantcost -f f16 -r - | refuses 'huge: quantcost found that f16 does not apply'
    partls -R small | quantcost -f i8 -r - | refuses 'w: the format i8 cannot be written'
    partls -R small | with_format f16 | refuses 'flag: is bool, which cannot be converted'
    partls -R a.gguf | grep -v odd | with_format q8_0 | refuses 'token_embd.weight: safetensors cannot hold the type q8_0'
    partls -R a.gguf | with_format q4_0 | refuses 'odd.weight: cannot be q4_0' --format gguf
    partls -R small | refuses 'small: is not GGUF' --format gguf
    containers gguf >b.gguf
    partls -R a.gguf b.gguf | refuses 'b.gguf: is not the same model as a.gguf' --format gguf
    partls -R small | head -n 2 | refuses 'has no tensor'
    partls -R small | cut -f 1-4 | refuses "no column 'dtype'"
    partls -R <small | refuses '-: is not a regular file'
    partls -R small | winent -w 4 -r - | refuses 'w: its row does not fit'
    tsv 'name part offset bytes dtype shape error' 'small other.pt 0 9 NA NA damaged' | refuses 'other.pt: is damaged'
    echo 12345678 >raw
    tsv 'name offset part shape dtype dense bytes' 'raw 0 w 2 f32 8 8' | refuses 'is a summary of partfind'
    tsv 'name part offset bytes dtype shape' 'raw w 0 8 f32 NA' | refuses 'has no tensor'
    tsv 'name part offset bytes dtype shape' 'raw w 0 8 f32 3' | refuses 'w: has 8 bytes, which are not 3 values'
    tsv 'name part offset bytes dtype shape' 'raw w 8 8 f32 2' | refuses 'w: its row does not fit'
    tensors bytes_checkpoint a.pt '"long", 0, 0, (7,), (1,)'
    partls -R a.pt | refuses 'long: runs past the end'
    tensors bytes_checkpoint a.pt '"vast", 0, 0, (2 ** 40,), (0,)'
    partls -R a.pt | refuses 'vast: is a view of 1 values'
}

@test "the output appears only complete, replaces only with -f, and is never an input" {
    small_model small
    cp small saved
    partls -R small >rows
    echo old >model
    fails 1 'model exists; -f replaces it' partcat -o model rows
    grep -v flag rows | with_format f16 >overflows
    fails 1 'huge: has a value that f16 cannot hold' partcat -fo model overflows
    fails 1 'huge: has a value' partcat -o new overflows
    ln -s small link
    fails 1 'small: is the output too' partcat -fo link rows
    fails 1 'rows: is the output too' partcat -fo rows rows
    cmp small saved
    same "$(<model) $(find . -name new -o -name '.?*')" 'old '
    run -2 on_terminal 'partcat rows'
    [[ $output = *terminal*-o* ]]
}

@test "the output may not lie in a folder that was listed, but may lie beside an operand" {
    mkdir -p folder/inner
    small_model folder/inner/small
    tar -czf folder/a.tgz -C folder/inner small
    for file in inner/small a.tgz; do
        partls -R folder | grep "^name\|^folder/$file" | quantcost -f keep -r - >rows
        fails 1 'folder/: the output folder/new would lie in this folder' partcat -o folder/new rows
        fails 1 'would lie in this folder' partcat -o "$PWD/folder/inner/new" rows
        partcat -fo outside rows
    done
    echo '{"weight_map": {"w": "inner/small"}}' >folder/a.index.json
    for operand in inner/small a.tgz a.index.json; do
        partls -R folder/$operand | partcat -fo folder/inner/new
        cmp folder/inner/new outside
    done
}

@test "a missing shard or data file is refused, also behind a plan" {
    mkdir folder
    small_model folder/a
    echo '{"weight_map": {"w": "a", "v": "gone"}}' >folder/m.index.json
    containers external_onnx gone >net.onnx
    containers archive 8 net.onnx >net.zip
    for operand in folder/m.index.json folder net.onnx net.zip; do
        fails 1 gone partls -R $operand
        mv out listed
        refuses 'gone: is unreadable' <listed
        quantcost -f keep,f16 -r listed | pickmin -g name,offset,part --where exact=yes | refuses 'gone: is unreadable'
    done
}

@test "a file that changes while it is read is an error" {
    tensors safetensors live '{}' '"w", "U8", [400000], "B", bytes(400000)'
    touch -t 200001010000 live
    partls -R live >rows
    meddled() { partcat rows | { head -c 1 && printf x | dd of=live bs=1 seek=300000 conv=notrunc 2>/dev/null && cat; }; }
    fails 1 'live changed while it was being read' meddled
}

@test "memory does not grow with a tensor" {
    need_plain_build
    truncate -s 200M zeros
    tsv 'name part offset bytes dtype shape format' 'zeros a 0 209715200 f32 52428800 bf16' >rows
    size=$(within 64 partcat -j 1 rows | wc -c)
    ((size > 104857600 && size < 104857800))
}

@test "a header of over 16 MiB goes through TMPDIR" {
    printf abc >data
    awk 'BEGIN {
        print "name\tpart\toffset\tbytes\tdtype\tshape"
        for (name = "w"; length(name) < 4096;) name = name name
        for (i = 0; i < 4200; i++) print "data\t" name i "\t" i % 3 "\t1\tu8\t1"
    }' | writes
    same "$(tensors show model | awk '{ print $NF }' | sort | uniq -c | xargs)" '1400 61 1400 62 1400 63'
    TMPDIR=absent fails 1 'cannot write a temporary file in absent' partcat -o other rows
    [ ! -e other ]
}
