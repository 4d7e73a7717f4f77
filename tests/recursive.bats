#!/usr/bin/env bats
# partls -R.
load support/common

# adds_up OPERAND [FILE...]: `stored` sums to the size of those files, or else of the operand.
adds_up() {
    local sum
    sum=$(partls -R "$1" | total stored)
    same "$1 $sum" "$1 $(cat "${@:$(($# > 1 ? 2 : 1))}" | wc -c)"
}

payload() {
    awk -F '\t' 'NR == 1 || $2 !~ /^\((header|padding)\)$/'
}

tensors() {
    awk -F '\t' '$9 != "NA" || $2 ~ /^\(unused/'
}

# stored_near PART BYTES SLACK <TABLE
stored_near() {
    local stored
    stored=$(awk -F '\t' -v part="$1" 'NR == 1 || $2 == part' | total stored)
    ((stored >= $2 - $3 && stored <= $2 + $3)) || same "$1 $stored" "$1 $2"
}

random_bytes() {
    python3 -Sc 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(int(sys.argv[1])))' "$1"
}

one_of_each() {
    mkdir each
    for kind in sample_zip npz sample_model gguf onnx varint_onnx listing_onnx tflite elf tar pte ptd png coreml bsd_ar; do
        containers $kind >each/$kind
    done
    containers streamed_zip | cat >each/streamed_zip
    for form in zip deflated old; do checkpoint overlaps $form 2 >each/torch_$form; done
    for form in pt2 distcp; do checkpoint exported $form 2 >each/$form; done
    checkpoint exported metadata 2 >each/.metadata
    containers npy "'<f4'" '(3, 4)' 48 >each/array
    gzip -k each/tar
    xz -k each/gguf
}

@test "the leaves of containers within containers have addresses, and their way there" {
    containers sample_model >model.safetensors
    echo hello >note
    tar -cf m.tar model.safetensors
    gzip m.tar
    containers archive 0 m.tar.gz a/note=note >outer.zip
    partls -R outer.zip | has_header 'name part offset bytes unpacked packed ratio_pct method dtype shape within stored values strides aliases error container'
    inner=m.tar.gz::m.tar
    partls -R outer.zip | payload | gives name,part,bytes,method,within,values \
        "outer.zip::$inner w 24 store $inner::model.safetensors 12" "outer.zip::$inner none 0 store $inner::model.safetensors 0" \
        "outer.zip::$inner one 2 store $inner::model.safetensors 1" 'outer.zip a/note 6 store NA NA'
    partls -R --depth 1 outer.zip | payload | gives name,part 'outer.zip m.tar.gz' 'outer.zip a/note'
    partls -R --depth 2 -n shown outer.zip | payload | gives name,part,bytes "shown::$inner m.tar 10240" 'shown a/note 6'
    partls -R note | gives part,bytes,within,stored '(whole) 6 NA 6'
    partls -R </dev/null | gives part,stored '(whole) 0'
}

@test "in every format, alone or packed, stored adds up and every leaf can be measured" {
    one_of_each
    for file in each/*; do
        adds_up "$file"
        partls -R -n "$file" < <(cat "$file") | total stored | cmp - <(wc -c <"$file" | tr -d ' ')
    done
    same "$(partls -R each | grep -F '(gap)' | cut -f 1)" ''
    containers archive 8 each/* >all.zip
    tar -cJf all.txz each all.zip
    for file in all.zip all.txz; do
        adds_up $file
        partls -R $file | deflratio -r - | pick part,bytes | cmp - <(partls -R $file | pick part,bytes)
    done
}

@test "stored adds up however a file is damaged" {
    one_of_each
    mkdir damaged
    (cd each && containers damage ../damaged 40 ./*)
    fails 1 'is damaged' partls -R damaged
    same "$(total stored <out)" "$(cat damaged/* | wc -c | tr -d ' ')"
    same "$(grep -cv '^partls: damaged/' err)" 0
}

@test "what is not payload is named" {
    containers gguf 32 '<' 900 | partls -R | gives part,shape '(header) NA' '(metadata words) NA' '(header) NA' '(padding) NA' \
        'h 3x5' '(padding) NA' 'q 2x256' 'new 7' 'z 32'
    containers tar USTAR | partls -R | head -n 4 | gives part,bytes '(header) 512' 'é 513' '(padding) 511'
    { containers sample_model; artifact 5000; } | partls -R | tail -n 1 | cut -f 2,4 | has_header '(gap) 5000'
    containers npz 8 | partls -R | grep 'within\|w.npy' | gives part,bytes,shape '(header) 128 NA' 'w.npy 12 2x3'
    containers npy "'<f4'" '(3, 4)' 48 1 True | partls -R | payload | gives shape 4x3
}

@test "a checkpoint's tensors are named by their keys, in each form and protocol, and a shared one counts once" {
    for form in zip deflated old; do
        for protocol in 2 3 4 5; do
            checkpoint training $form $protocol >model.pt
            partls -R model.pt | awk -F '\t' '$9 != "NA"' | gives part,bytes,dtype,shape,within,aliases 'model.embed 24 f16 4x3 NA model.head' \
                'optimizer.state.0.exp_avg 48 f32 4x3 NA NA' 'optimizer.state.0.step 8 i64 scalar NA NA'
        done
        same "$(partls -x optimizer.state.0.step model.pt)" 22222222
        winent model.pt::model.embed | gives bytes 24
    done
}

@test "views of a storage are leaves, and so is what no tensor uses" {
    for form in zip deflated old; do
        checkpoint views $form 2 | partls -R | tensors | gives part,bytes,dtype,shape 'slices.0 40 f32 10' \
            'slices.1 40 f32 2x5' '(unused by slices.1) 320 NA NA' 'expanded 4 f32 1' 'fp8 6 f8_e5m2 6'
    done
}

@test "tensors that share bytes are one row, with their strides and the values that they use" {
    for form in zip deflated old; do
        checkpoint overlaps $form 2 >model.pt
        partls -R model.pt | tensors | gives part,bytes,shape,values,strides,aliases 'q,k 176 32 32 12x1,12x1 tied' \
            '(unused by k) 16 NA NA NA NA' 'transposed 48 4x3 12 1x4 row' 'left,right 400 100 100 NA NA' \
            '(unused by column) 32 NA NA NA NA' 'column 128 4x2 8 10x1 NA' 'first 24 6 6 NA again.0'
    done
    partls model.pt | gives part,bytes,shape 'q,k 176 44' '(unused by k) 16 NA' 'transposed 48 4x3' 'left,right 400 100' \
        '(unused by column) 32 NA' 'column 128 32' 'first 24 6'
    same "$(partls -x row model.pt)" 1111111111111111
}

# bats test_tags=no-tools
@test "the values that views use are counted as visiting each would" {
    "$BUILD/unit/layout"
}

@test "a pickle cannot give a tensor names without end" {
    checkpoint doubling zip 2 >model.pt
    fails 0 'too many names' partls -R model.pt
    tensors <out | gives values 1
}

@test "a leaf is charged what the stream spent on it" {
    head -c 4M /dev/zero >zeros
    random_bytes 200000 >noise
    seq 50000 >text
    tar -cf all.tar zeros noise text
    containers archive 8 all.tar >all.zip
    partls -R all.zip | stored_near noise 200000 1000
    for packer in gzip zstd xz; do
        $packer <all.tar >packed
        adds_up packed
        partls -R packed >table
        # zstd's blocks are shared out by an estimate, and LZMA expands noise by up to 2%.
        slack=$([ $packer = zstd ] && echo 12000 || echo 4000)
        stored_near noise 200000 "$slack" <table
        stored_near zeros "$($packer <zeros | wc -c)" 600 <table
    done
}

@test "the charge is passed through stored containers and through streams within streams" {
    head -c 1M /dev/zero >zeros
    random_bytes 100000 >noise
    tar -cf inner.tar zeros noise
    gzip -1 <inner.tar >inner.tgz
    for inner in inner.tar inner.tgz; do
        tar -cJf outer.txz $inner
        adds_up outer.txz
        partls -R outer.txz >table
        stored_near noise 100000 3000 <table
        stored_near zeros 0 1000 <table
    done
}

@test "objects of any class are passed through, and nothing is run" {
    for protocol in 2 5; do
        checkpoint objects zip $protocol | partls -R | awk -F '\t' '$9 != "NA"' | gives part net.fc.weight settings.mean pairs.old
    done
    [ ! -e ran ]
}

@test "a pickle past a limit is refused, and its zip is still listed" {
    for pair in "stack:stack, over the limit" 'memo:objects in a pickle, over the limit' 'opcode:unknown opcode'; do
        checkpoint "${pair%%:*}" deflated 2 >model.pt
        fails 1 "${pair#*:}" partls -R model.pt
        payload <out | gives part,error 'archive/data.pkl damaged' 'archive/version NA'
        fails 1 "${pair#*:}" partls < <(checkpoint "${pair%%:*}" old 2)
    done
}

@test "a folder counts each file once, follows links to files only, and leaves out .git" {
    mkdir -p blobs model/{.git,sub} elsewhere
    containers sample_model >blobs/hash
    ln -s ../blobs/hash model/a.safetensors
    ln -s ../../blobs/hash model/sub/again
    ln -s ../elsewhere model/folder
    mkfifo model/pipe
    echo text | tee elsewhere/file model/.git/config >model/sub/text
    partls -R model/ | payload | gives name,part,within 'model/a.safetensors w a.safetensors' \
        'model/a.safetensors none a.safetensors' 'model/a.safetensors one a.safetensors' 'model/sub/text sub/text NA'
    partls -R --depth 1 model | gives part a.safetensors sub/text
    fails 1 'is a directory' partls model
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' >model/pointer
    fails 1 'pointer: is a Git LFS pointer' partls -R model
    grep 'error\|pointer' out | gives part,error 'pointer unreadable'
    same "$(total stored <out)" "$(cat blobs/hash model/{pointer,sub/text} | wc -c | tr -d ' ')"
}

@test "a model includes its data files, once, alone, in a folder or in an archive" {
    mkdir model
    containers external_onnx ./a.data >model/m.onnx
    cp model/m.onnx model/twin.onnx
    printf ....abababab >model/a.data
    partls -R model/m.onnx | payload | gives name,part,offset,bytes,within 'model/a.data far 4 8 a.data'
    adds_up model/m.onnx model/{m.onnx,a.data}
    adds_up model model/*
    partls -R model | payload | gives part,within 'far a.data'
    containers archive 8 model/* >model.zip
    adds_up model.zip
    partls -R model.zip | payload | winent -r - | gives name,part,entropy 'model.zip::model/a.data far 1.0000'
    containers compiled_tflite >model.tflite
    cp model/a.data weights
    adds_up model.tflite model.tflite weights
}

@test "a data file that is missing, or outside the model's folder, is an error" {
    mkdir model
    printf ....abababab >secret
    for location in ../secret "$PWD/secret" a/../../secret; do
        containers external_onnx "$location" >model/m.onnx
        fails 1 "not within the model's folder" partls -R model/m.onnx
        gives part '(header)' <out
    done
    containers external_onnx gone >model/m.onnx
    fails 1 'model/gone: No such file' partls -R model/m.onnx
    tabfmt --tsv --where error=unreadable out | gives name,part,bytes,stored 'model/m.onnx gone 0 0'
    fails 1 "lacks 'model/gone'" partls -R < <(containers archive 0 model/m.onnx)
    tabfmt --tsv --where error=unreadable out | gives name,part,bytes,stored '- model/gone 0 0'
}

@test "an index includes its shards" {
    containers sample_model | tee a.safetensors >b.safetensors
    echo '{"weight_map": {"x": "a.safetensors", "y": "b.safetensors", "z": "a.safetensors"}}' >model.index.json
    adds_up model.index.json model.index.json ./*.safetensors
    same "$(partls -R model.index.json | pick within | uniq | xargs)" 'NA a.safetensors b.safetensors'
    echo '{"weight_map": {"x": "../a.safetensors"}}' >model.index.json
    fails 1 'not within' partls -R model.index.json
}

@test "in a folder, an index that has only some of its shards is an error" {
    mkdir model
    echo '{"weight_map": {"x": "a.bin", "y": "b.bin"}}' >model/model.index.json
    partls -R model | gives part,error 'model.index.json NA'
    echo text >model/a.bin
    fails 1 'model/b.bin: No such file' partls -R model
    gives part,bytes,error 'a.bin 5 NA' 'model.index.json 45 NA' 'b.bin 0 unreadable' <out
}

@test "a variant's index includes its shards, and a file that is only named like an index is ordinary" {
    containers sample_model >a.safetensors
    echo '{"weight_map": {"x": "a.safetensors"}}' >model.safetensors.index.fp16.json
    adds_up model.safetensors.index.fp16.json ./*.json a.safetensors
    for text in '{"docs": []}' '[1]' '{"weight_map": 3}' '{"a": 1, "a": 2}' $'{}\n{}' ''; do
        printf %s "$text" >search.index.json
        partls -R search.index.json | gives part,error '(whole) NA'
    done
    printf '{"weight_map": {"x": "a.safe' >cut.index.json
    fails 1 'not valid JSON' partls -R cut.index.json
}

@test "the first file of a split GGUF includes the others, and none is listed twice" {
    mkdir split
    for i in 0 1 2; do containers split_gguf $i 3 >split/m-0000$((i + 1))-of-00003.gguf; done
    first=split/m-00001-of-00003.gguf
    for operands in $first split "$(echo split/*)"; do
        # shellcheck disable=SC2086 # several operands
        partls -R $operands 2>err | tensors | gives part w0 w1 w2
        silent cat err
    done
    adds_up $first split/*
    fails 0 'is file 2 of a model that is split into 3' partls -R split/m-00002-of-00003.gguf
    fails 0 'cannot be found by its name' partls -R <$first
    tar -cf layer.tar $first
    partls -R layer.tar | tensors | gives part w0
    rm split/m-00003-of-00003.gguf
    fails 1 'm-00003-of-00003.gguf: No such file' partls -R $first
    tabfmt --tsv --where error=unreadable out | gives name,part "$first m-00003-of-00003.gguf"
}

@test "in the hub's cache a file has its snapshot's name, and each snapshot's data its tensors" {
    mkdir -p repo/{blobs,snapshots/{1,2}}
    containers external_onnx m.data >repo/blobs/graph
    containers sample_model >repo/blobs/model
    echo text >repo/blobs/orphan
    ln -s ../../blobs/model repo/snapshots/1/m.safetensors
    for i in 1 2; do
        printf %s ....abababa$i >repo/blobs/data$i
        ln -s ../../blobs/data$i repo/snapshots/$i/m.data
        ln -s ../../blobs/graph repo/snapshots/$i/m.onnx
    done
    adds_up repo repo/blobs/*
    partls -R repo | payload | grep -v 'none\|one' | gives name,part 'repo/snapshots/1/m.data far' \
        'repo/snapshots/1/m.safetensors w' 'repo/snapshots/2/m.data far' 'repo/blobs/orphan blobs/orphan'
}

@test "an exported program's weights have the names, types and views of its config" {
    checkpoint exported pt2 2 >model.pt2
    for member in $(partls model.pt2 | pick part); do
        mkdir -p "unzipped/${member%/*}"
        partls -x "$member" model.pt2 >"unzipped/$member"
    done
    (cd unzipped && python3 -Sm zipfile -c ../deflated.pt2 archive)
    for file in model.pt2 deflated.pt2; do
        partls -R $file | tensors | pick part,bytes,shape,strides,aliases | LC_ALL=C sort >rows
        same "$(<rows)" $'(unused by b) 8 NA NA NA\nb 12 3 NA NA\ncompiled 4 scalar NA NA\nown 8 2 NA NA\nw 48 4x3 1x4 tied'
    done
    sed 's/{"config"/["config"/' model.pt2 >damaged.pt2
    fails 1 'is damaged' partls -R damaged.pt2
    grep 'error\|model_weights_config' out | gives error damaged
}

@test "a distributed checkpoint's items are all opened, and named by its metadata" {
    mkdir run
    checkpoint exported distcp 2 >run/__0_0.distcp
    fails 0 'no names' partls -R run/__0_0.distcp
    tensors <out | gives part item.0 item.1 '(unused by item.2)' item.2
    checkpoint exported metadata 2 >run/.metadata
    tar -czf run.tgz run
    for operand in run run/__0_0.distcp run.tgz; do
        partls -R $operand | tensors | gives part,shape 'w@0x0 4x3' 'tied 12' '(unused by b) NA' 'b 3'
    done
    partls <run/__0_0.distcp | gives part item.0 item.1 item.2
    partls -x item.1 run/__0_0.distcp | partls -R | tensors | gives shape 12
    head -c 1000 run/__0_0.distcp >cut.distcp
    fails 1 truncated partls -R cut.distcp
}

@test "ExecuTorch's data files, in both forms, and the tensors that share a buffer" {
    containers ptd | partls -R | payload | gives part,offset,bytes,dtype,shape,strides,aliases \
        'w 1024 12 f16 2x3 1x2 tied' 'blob 1152 9 NA NA NA NA'
    containers ptd old | partls -R | payload | gives part,offset,bytes,dtype,shape,strides \
        'w 1024 12 f16 2x3 1x2' 'b 1040 8 f32 2 NA' 'blob 1152 9 NA NA NA'
    containers pte | partls -R | tensors | gives part,aliases 'forward.constant.1 other.constant.0'
    containers tflite | partls -R | tensors | gives part,aliases 'w twin' 'after NA'
}

@test "a PNG is its pixels, its metadata and its header" {
    containers png IHDR:13 PLTE:6 tRNS:2 iCCP:100 'IDAT:50*7' IDAT:20 'IDAT:50*2' iTXt:9 IEND:0 >image.png
    { cat image.png; echo appended; } | partls -R | gives part,bytes '(header) 65' '(metadata iCCP) 112' "IDAT $((62 * 9 + 32))" \
        '(metadata iTXt) 21' '(header) 12' '(gap) 9'
    containers png IHDR:13 acTL:8 fcTL:26 IDAT:8 fcTL:26 'fdAT:8*2' IEND:0 | partls | gives part,bytes 'IDAT 20' 'fdAT 40'
    fails 0 'no IEND' partls < <(containers png IHDR:13 IDAT:8)
    fails 1 'truncated or damaged PNG: IDAT' partls < <(head -c 500 image.png)
    fails 1 'no valid type' partls < <(containers png IHDR:13 ID4T:8)
}

@test "a checkpoint may have no CRCs, and no other zip may" {
    checkpoint training unchecked 2 >model.pt
    partls -R model.pt | tensors | gives part model.embed optimizer.state.0.exp_avg optimizer.state.0.step
    same "$(partls -x archive/version model.pt)" 3
    LC_ALL=C sed 's/data\.pkl/data.txt/g' model.pt >other.zip
    fails 1 'its CRC is' partls -x archive/version other.zip
}

@test "a zstd file may have skippable frames in front, and zeros behind" {
    containers sample_model | zstd >frame
    for sizes in 0 '4 8 0' 1012 1016 '2000 300000'; do
        # shellcheck disable=SC2086 # several sizes
        { containers skippable $sizes; cat frame; containers skippable 3; head -c 700 /dev/zero; } >model.zst
        containers archive 8 model.zst >outer.zip
        partls -R outer.zip | tensors | gives part w none one
        adds_up model.zst
        partls -x model model.zst | cmp - <(containers sample_model)
    done
    { containers skippable 2000; echo other; } | partls -R | gives part '(whole)'
    fails 1 'is damaged' partls -R < <(cat frame; printf '\0\0rubbish')
}

@test "--long gives a checkpoint's keys and counts its other values, and a damaged operand is a leaf" {
    for form in zip deflated old; do
        checkpoint training $form 2 | partls -R --long | awk -F '\t' 'NR == 1 || $2 ~ /embed|exp_avg$/' >rows
        gives part,key 'model.embed embed' 'optimizer.state.0.exp_avg exp_avg' <rows
        others=$(pick others <rows | sort -u)
        ((others > 0))
    done
    containers sample_model | head -c 40 >short
    fails 1 'truncated' partls -R --long short
    gives part,error,container,key,others '(whole) damaged safetensors NA NA' <out
}

@test "--tee writes what a compressed operand unpacks to, and only if that is whole" {
    containers tar >a.tar
    seq 1000 >text
    gzip -k a.tar text
    for file in a.tar text; do
        partls -R --tee $file.copy $file.gz | cmp - <(partls -R $file.gz)
        cmp $file.copy $file
    done
    partls -R --tee /dev/fd/3 a.tar 3>none >/dev/null
    [ ! -s none ]
    head -c 100 text.gz >cut.gz
    fails 1 truncated partls -R --tee lost cut.gz
    [ ! -e lost ]
    fails 1 exists partls -R --tee text text.gz
}

@test "container names the formats on the way, and one that is not opened" {
    containers sample_model >model
    printf 'P5 1 1 255\nx' >image
    echo 'P5 is not a picture' >note
    echo 'BZh91AY&SY' >stream
    tar -czf all.tgz model image note stream
    partls -R all.tgz | payload | gives part,container 'w gzip::tar::safetensors' 'none gzip::tar::safetensors' \
        'one gzip::tar::safetensors' 'image gzip::tar::netpbm' 'note gzip::tar' 'stream gzip::tar::bzip2'
    mkdir folder
    { echo '#!/usr/bin/env python3'; containers archive 8 image; } >folder/app
    head -c 40 model >folder/cut
    cp image note folder
    fails 1 'cut' partls -R folder
    payload <out | gives part,container '(gap) zip' 'image zip::netpbm' 'cut safetensors' 'image netpbm' 'note NA'
    containers npz | partls -R | tensors | cut -f 17 | sort -u | cmp - <(printf 'container\nnpz::npy\n')
    for form in zip:torch old:torch pt2:pt2 distcp:distcp::torch; do
        same "$(checkpoint exported "${form%%:*}" 2 | partls -R | tensors | pick container | sort -u | sed -n 1p)" "${form#*:}"
    done
}

@test "a damaged inner container is a leaf with a message, and the rest is listed" {
    containers gguf | head -c 300 >cut.gguf
    containers sample_model >model
    gzip <model | head -c 60 >cut.gz
    containers archive 8 cut.gguf cut.gz model >all.zip
    fails 1 'all.zip::cut.gguf: is truncated*all.zip::cut.gz: cut: is truncated' partls -R all.zip
    payload <out | gives part,method,error 'cut.gguf store damaged' 'cut gzip damaged' 'w store NA' 'none store NA' 'one store NA'
    same "$(total stored <out)" "$(wc -c <all.zip | tr -d ' ')"
    fails 1 truncated partls -RN cut.gguf
    silent cat out
}

@test "a member that cannot be unpacked keeps its method, which -r refuses" {
    containers method_zip bzip2 >archive
    partls -R archive >table
    payload <table | gives name,method,unpacked,error 'archive bzip2 700000 unreadable'
    fails 1 'is compressed (bzip2)' winent -r table
}

@test "members of one name each have an address" {
    seq 100 >a
    seq 200 >b
    containers archive 8 same=a same=b 'same#2=a' >twice.zip
    partls -R twice.zip | payload | winent -r - | gives name,bytes 'twice.zip::same 292' 'twice.zip::same#3 692' 'twice.zip::same#2 292'
}

@test "depth and unpacked bytes have limits" {
    containers sample_model >deep
    for _ in {1..7}; do gzip -c deep >packed && mv packed deep; done
    partls -R deep | payload | gives part w none one
    gzip deep
    fails 1 'limit of 8 parts within parts' partls -R deep.gz
    same "$(total stored <out)" "$(wc -c <deep.gz | tr -d ' ')"
    head -c 5M /dev/zero | gzip >zeros.gz
    BYTECOST_MAX_UNPACKED=1M fails 1 'past the limit of 1048576 unpacked bytes' partls -R zeros.gz
    gives error unreadable <out
    BYTECOST_MAX_UNPACKED=1M fails 1 'past the limit' winent zeros.gz::zeros
    containers hollow_zip bomb.zip a:900000000000:100
    fails 1 'past the limit' winent bomb.zip::a
}

@test "stored adds up for every file of the corpus, and its checkpoints have the right tensors" {
    need_corpus
    cd "$CORPUS"
    partls -R . >"$BATS_TEST_TMPDIR/all" || [ $? = 1 ]
    find . -type f -exec wc -c {} + | awk '$2 != "total" { print $2, $1 }' | sort |
        cmp - <(pick name,stored <"$BATS_TEST_TMPDIR/all" | awk '{ sub(/::.*/, "", $1); sum[$1] += $NF } END { for (f in sum) print f, sum[f] }' | sort)
    cd containers
    listing=$(partls -R ./*.{pt,pth,pte,tflite,mlpackage} | pick name,part,offset,bytes,dtype,shape | cut -c 3-)
    same "$(pick name,part,offset,bytes,dtype,shape <parts.tsv | grep -vxFf <(echo "$listing"))" ''
    same "$(grep -c '(gap)' <<<"$listing")" 0
    grep -F 'edgetpu-custom-op.0 980 778324' <<<"$listing"
    grep -E 'QnnBackend.0 [0-9]+ 1331456' <<<"$listing"
    same "$(grep -F weight.bin <<<"$listing" | grep f16 | cut -d ' ' -f 6 | xargs)" '131072 512 32768 64'
}
