#!/usr/bin/env bats
# Local containers. recursive.bats has -R, and remote.bats the URLs.
load support/common

# points_at FILE PART...: exactly these rows of its listing locate the bytes that are their names.
points_at() {
    same "$(partls "$1" | containers check_rows "$1")" "${*:2}"
}

one_of_each() {
    for kind in tiny_zip npz sample_model gguf onnx varint_onnx tflite elf tar pte coreml; do containers $kind >built && mv built $kind; done
    containers npy "[('a', '<f4', (2,))]" '(3,)' 24 >array
    EACH=(tiny_zip npz sample_model gguf onnx varint_onnx tflite elf tar array pte coreml)
}

@test "a zip's members have their sizes, ratios and methods" {
    containers sample_zip >model.zip
    partls model.zip | has_header 'name part offset bytes unpacked packed ratio_pct method dtype shape'
    partls model.zip | gives part,unpacked,method,dtype 'unet.bin 600000 deflate NA' 'notes\t.txt 1000 store NA' 'empty 0 store NA'
    [[ $(partls model.zip | pick ratio_pct | xargs) = 50.??' 100.00 NA' ]]
    same "$(partls -x 'notes\t.txt' model.zip | head -c 10)" notesnotes
}

@test "zip64 sizes, offsets and counts" {
    containers hollow_zip huge.zip a:6000000000:5000000000 b:7:5
    partls huge.zip | gives part,offset,bytes,unpacked 'a 51 5000000000 6000000000' 'b 5000000102 5 7'
    containers many_zip 70000 >many.zip
    same "$(partls -N many.zip | wc -l) $(partls many.zip | tail -n 1 | cut -f 2)" '70000 folder/member69999'
}

@test "bytes before and after a zip" {
    containers tiny_zip >plain
    { echo '#!/bin/sh'; cat plain; artifact 30000; } >padded
    points_at padded a
    { artifact 200K; containers method_zip deflate; } >prefixed64
    same "$(partls -x café prefixed64 | wc -c)" 700000
}

@test "the longest comment, and end signatures within a comment" {
    for kind in longest empty zip bare; do
        containers commented_zip $kind >archive
        points_at archive real
    done
}

@test "a zip that is cut short is not mistaken for one that it stores" {
    containers nested_zip >archive
    partls archive | gives part inner.zip after
    fails 1 'probably truncated' partls < <(head -c 1000 archive)
}

@test "data descriptors, and local extra fields that the directory lacks" {
    containers streamed_zip | cat >archive
    points_at archive first second
}

@test "an empty zip has no parts" {
    containers many_zip 0 | silent partls -N
    containers many_zip 0 | partls --gaps | gives part,bytes '(gap) 22'
}

@test "-x unpacks deflate, zstd in several frames, and xz" {
    need zstd
    for method in deflate zstd xz; do
        containers method_zip $method >archive
        partls archive | gives part,method "café $method"
        partls -x café archive | cmp - <(yes member | tr -d '\n' | head -c 700000)
    done
}

@test "a member that cannot be unpacked is still listed, and -x says why" {
    for pair in 'bzip2:has the method bzip2' 'encrypted:is encrypted' 'crc:is damaged: its CRC' \
        'cut:is damaged: its stream ends' 'bomb:is damaged: it unpacks to more than its stated 1000'; do
        containers method_zip "${pair%%:*}" >archive
        partls archive | gives part café
        fails 1 "archive: café: ${pair#*:}" partls -x café archive
    done
    fails 1 "has no part 'other'" partls -x other archive
    run -2 on_terminal 'partls -x café archive'
}

@test "a Unicode Path field holds the name, unless the name has changed since" {
    containers unicode_zip 0 | partls | gives part нов
    containers unicode_zip 1 | partls | gives part old
}

@test "a stored npy member shows its dtype and shape" {
    containers npz | partls | gives part,bytes,dtype,shape 'w.npy 140 f16 2x3' 'bad.npy 19 NA NA'
    containers npz 8 | partls | gives dtype NA NA
}

@test "npy versions, orders and types" {
    array() { containers npy "${@:2}" >file && points_at file array && partls file | gives bytes,dtype,shape "$1"; }
    array '48 f32 3x4' "'<f4'" '(3, 4)' 48
    array '48 f32 3x4' "'<f4'" '(3L, 4L)' 48 2 True
    array '8 f64be scalar' "'>f8'" '()' 8
    array '0 bool 0' "'|b1'" '(0,)' 0
    array '40 str 2' "'<U5'" '(2,)' 40
    array '16 datetime 2' "'<M8[ns]'" '(2,)' 16
    array '9 object 2' "'|O'" '(2,)' 9
    array '38 struct 2' "[('é', '<f4', (2, 2)), (('t', 'shape'), [('x', '>i2'), ('', '|V1')])]" '(2,)' 38 3
    array '10 struct 2' "[('a', '|a2',), ('b', '?', 3)]" '(2,)' 10
    partls < <(cat file file) | gives part,bytes 'array 10' 'array.1 10'
    fails 1 'truncated*array (48 bytes' partls < <(containers npy "'<f4'" '(3, 4)' 47)
    fails 1 'shape overflows' partls < <(containers npy "'<f4'" '(99999999999, 99999999999)' 4)
}

@test "safetensors at an odd offset, with metadata, an empty tensor and a scalar" {
    containers sample_model >model
    points_at model w none one
    partls model | gives bytes,dtype,shape '24 f16 3x4' '0 f32 0x2' '2 bf16 scalar'
    offset=$(partls model | pick offset | sed -n 1p)
    ((offset % 2))
}

@test "a safetensors header may have NULs, and space in front" {
    containers safetensors ' {"__metadata__":{"\u0000":"\u0000"},"a\\u0000\u0000":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}' a |
        partls | gives part 'a\\u0000?'
}

@test "a safetensors header that is absurd or wrong" {
    fails 1 'over the limit of 100000000' partls < <(printf '\377\377\377\377\377\377\377\377{"a":1}')
    fails 1 'its header (16777215 bytes' partls < <(printf '\377\377\377\0\0\0\0\0{"a":1}')
    fails 1 'not valid JSON' partls < <(containers safetensors '{"a":')
    fails 1 'a (9 bytes*outside' partls < <(containers safetensors '{"a":{"dtype":"U8","shape":[9],"data_offsets":[0,9]}}' abc)
    fails 1 'not counts' partls < <(containers safetensors '{"a":{"dtype":"U8","shape":[1],"data_offsets":[-1,0]}}' abc)
}

@test "GGUF with its own alignment, quantized types and one that is newer than the reader" {
    for alignment in 32 256; do
        containers gguf $alignment >model
        points_at model h q new z
        partls model | gives bytes,dtype,shape '30 f16 5x3' '288 q4_k 256x2' '256 type999 7' '34 q8_0 32'
    done
    containers gguf 32 '>' | partls | gives dtype f16be q4_k type999 q8_0
}

@test "GGUF of version 1, and q8_1 in blocks of 36 bytes" {
    containers small_gguf 1 9 | partls | gives part,bytes,dtype 't 288 q8_1'
    fails 1 'version 4' partls < <(containers small_gguf 4 9)
}

@test "ONNX strings, unpacked arrays and 6-bit floats extract as their values, and long lists are parts" {
    containers listing_onnx >model
    partls model | gives part,unpacked,method,dtype,shape 'strings 5 protobuf str 2' 'unpacked 8 protobuf f32 2' \
        'six 3 varint f6_e2m3 4' 'tree.value 24000 protobuf i64 3000' '(metadata vocabulary) 5015 store NA NA'
    same "$(partls -x strings model) $(partls -x unpacked model)" 'abcde abcdefgh'
    partls -x six model | cmp - <(printf '\201\060\374')
    partls -x tree.value model | cmp - <(python3 -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("<3000q", *range(3000)))')
}

@test "ONNX initializers, Constants, subgraphs, functions, sparse and typed arrays" {
    containers onnx >model
    points_at model constant inner context raw floats nothing sparse sparse.indices local
    partls model | gives dtype,shape 'bf16 scalar' 'f16 2' 'NA NA' 'i8 2x3' 'f32 2x1' 'f32 0' 'f32 1' 'i64 1' 'u8 3'
}

@test "ONNX varints are measured as stored, not taken for floats, and unpacked by -x" {
    containers varint_onnx >model
    partls model | gives bytes,unpacked,method,dtype '16 6 varint f16'
    partls model | fp16split -r - | gives bytes,hi_entropy '16 NA'
    same "$(partls -x halves model)" $'abcd\377\377'
}

@test "ONNX external data is not placed in the model, and --external finds it" {
    mkdir folder
    containers external_onnx weights >folder/model
    printf ....abababab >folder/weights
    partls folder/model | gives offset,bytes,method 'NA 8 external'
    fails 1 'far lies in another file*--external' winent -r <(partls folder/model)
    fails 1 'far: is stored outside, in weights' partls -x far folder/model
    partls --external folder/model | winent -r - | gives name,offset,entropy 'folder/weights 4 1.0000'
    for location in ../secret /etc/passwd a/../../b; do
        fails 1 "not within the model's folder" partls -N --external < <(containers external_onnx $location)
        same "$(<out)" ''
    done
}

@test "TFLite lists each buffer once, also one that follows the FlatBuffer" {
    containers tflite >model
    points_at model w after
    partls model | gives bytes,dtype,shape '6 i8 2x3' '2 f16 scalar'
}

@test "whatever is large in a TFLite file is a part, wherever it lies" {
    containers compiled_tflite >model
    partls model | gives part,bytes,method 'npu.1 5000 store' '(metadata vocabulary) 6000 store' 'buffer.2 7000 store' \
        'w 2 store' 'labels 4100 store' 'far 8 external'
    same "$(partls --gaps model | containers check_rows model)" 'npu.1 (metadata vocabulary) buffer.2 w labels'
    partls --external model | tail -n 1 | cut -f 1-4 | has_header './weights far 4 8'
}

@test "a listing that covers under half of a large file says so" {
    fails 0 'cover only 0% of it' partls < <(containers gguf 32 '<' 9000)
    containers gguf 32 '<' 900 | partls 2>err >/dev/null
    silent cat err
}

@test "ExecuTorch constants, delegates and named data" {
    containers pte >model
    points_at model forward.Inline.1 forward.constant.1 forward.Qnn.0 key segment.3
    partls model | sed -n '1p;3p' | gives bytes,dtype,shape '12 f16 2x3'
}

@test "Core ML blobs have their types and counts" {
    containers coreml >weight.bin
    points_at weight.bin blob.0 blob.1
    partls weight.bin | gives dtype,shape 'f16 50' 'i4 5'
}

@test "ar, with the long names of GNU and of BSD" {
    printf %s a >a
    printf %s a-name-that-is-too-long-for-a-header >a-name-that-is-too-long-for-a-header
    ar rc library a*
    points_at library a a-name-that-is-too-long-for-a-header
    containers bsd_ar >library
    points_at library 'long name' b
}

@test "a compressed file has one part, named without its suffix, in however many streams" {
    need zstd
    seq 30000 >data
    for pair in gzip:data.gz zstd:data.zst xz:data.xz; do
        { head -c 999 data | ${pair%:*}; tail -c +1000 data | ${pair%:*}; } >"${pair#*:}"
        partls "${pair#*:}" | gives part,offset,unpacked,method "data 0 168894 ${pair%:*}"
        partls -x data "${pair#*:}" | cmp - data
        head -c 2000 "${pair#*:}" >short
        fails 1 'is truncated' partls short
    done
    { cat data.gz; head -c 512 /dev/zero; } >model.tgz
    partls model.tgz | gives part,unpacked 'model.tar 168894'
}

@test "a checkpoint's storages keep their names and get their types" {
    checkpoint training zip 2 | partls | gives part,dtype,shape 'archive/data.pkl NA NA' 'archive/data/0 f16 4x3' \
        'archive/data/1 f32 4x3' 'archive/data/2 i64 scalar' 'archive/version NA NA'
    checkpoint opcode zip 2 | partls | gives dtype NA NA
    checkpoint training old 2 | partls | gives part model.embed optimizer.state.0.exp_avg optimizer.state.0.step
}

@test "ELF of each class and byte order, with compressed and empty sections" {
    for form in '64 < plain' '32 > plain' '32 < extended' '64 > extended'; do
        # shellcheck disable=SC2086
        containers elf $form >object
        points_at object .text .bss
        partls object | gives part,unpacked,method '.text 11 store' '.bss 0 store' '.debug 600 zlib' '.names 26 store'
        same "$(partls -x .debug object | head -c 12)" .debug.debug
    done
    containers elf 64 '<' gnu | partls -x .zdebug | cmp - <(partls -x .debug object)
    containers elf 64 '<' segments | partls | gives part,offset,bytes 'segment0 64 11'
}

@test "a real ELF file agrees with objcopy" {
    need_native_build
    need objcopy
    objcopy -O binary -j .rodata "$BUILD/bin/winent" expected
    partls -x .rodata "$BUILD/bin/winent" | cmp - expected
}

@test "tar in each form, with long names and members over 8 GiB" {
    for form in USTAR GNU PAX; do
        containers tar $form >archive
        points_at archive é "$(printf 'd/%.0s' {1..60})long" link
    done
    for form in GNU PAX; do
        containers hollow_tar archive $form $((10 << 30))
        partls archive | gives part,bytes 'huge 10737418240' 'last 0'
    done
}

@test "tar's own V7 and sparse members" {
    for i in 1 2 3 4 5 6 7; do printf x | dd of=holes bs=1M seek=$i status=none; done
    printf after >after
    tar --format=v7 -cf - after | partls | gives part,offset,bytes 'after 512 5'
    for format in gnu pax; do
        tar --format=$format --sparse -cf archive holes after
        partls archive | gives part,unpacked,method 'holes 7340033 sparse' 'after 5 store'
        same "$(partls -x after archive)" after
    done
}

@test "a tar is a tar whatever its first name is, and need not have its end marker" {
    for name in GGUF3 $'\x7fELF' abcdTFL3 $'PK\3\4' '!<arch>'; do
        printf x >"$name"
        tar -cf - "$name" | partls | gives offset,bytes '512 1'
    done
    fails 0 'no end marker' partls < <(tar -cf - GGUF3 | head -c 1024)
}

@test "a pipe gives the same listing, and with --gaps the bytes add up" {
    one_of_each
    for file in "${EACH[@]}"; do
        partls -n "$file" < <(cat "$file") | cmp - <(partls "$file")
        same "$(partls --gaps "$file" | pick offset,bytes | awk '$1 != end { exit 1 } { end += $2 } END { print end }')" \
            "$(wc -c <"$file")"
    done
}

@test "a truncated container is an error, and lists nothing" {
    one_of_each
    for file in "${EACH[@]}"; do
        size=$(wc -c <"$file")
        for cut in $((size / 3)) $((size * 2 / 5)); do
            fails 1 truncated partls -N < <(head -c $((cut < 10 ? 10 : cut)) "$file")
            same "$(<out)" ''
        done
    done
}

@test "random damage gives a listing or a message, and never a crash" {
    one_of_each
    mkdir damaged
    containers damage damaged 200 "${EACH[@]}"
    fails 1 'is damaged' partls --gaps damaged/*
    same "$(grep -cv '^partls: damaged/' err)" 0
}

@test "counts and nesting past the limits are refused at once" {
    fails 1 'parts, over the limit of 10000000' partls < <(printf 'GGUF\3\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0')
    fails 1 'levels of nesting, over the limit of 64' partls < <(containers gguf 32 '<' 3 70)
    fails 1 'levels of subgraphs, over the limit of 64' partls < <(containers deep_onnx 70)
    fails 1 'dimensions in a tensor, over the limit of 64' partls < <(containers safetensors \
        "{\"a\":{\"dtype\":\"U8\",\"shape\":[$(printf '1,%.0s' {1..64})1],\"data_offsets\":[0,1]}}" a)
    containers deep_onnx 60 | partls -N
}

@test "what is not a container is named" {
    fails 1 'not a container in a known format; those are GGUF, npy, TFLite, ELF, tar, safetensors, ONNX, zip' partls < <(artifact 1M)
    fails 1 'being empty' partls </dev/null
    fails 1 'is an HTML page' partls < <(printf '\n<!DOCTYPE html>\n<title>404</title>')
    fails 1 'is a Git LFS pointer' partls < <(printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n')
    fails 1 'gzip -dc' partls < <(containers tar | gzip)
    for pair in '7z:7z\xbc\xaf\x27\x1c' 'bzip2:BZh9' 'Mach-O:\xcf\xfa\xed\xfe' 'HDF5:\x89HDF\r\n\x1a\n' '.ort:\x14\0\0\0ORTM' \
        '.mlmodel:\x08\x04\x12\x03\x0a\x01x\xa2\x1f\0' "PE:MZ$(printf '%58s' '')@\0\0\0PE\0\0"; do
        fails 1 "but *${pair%%:*}" partls < <(printf %b "${pair#*:}")
    done
    for text in 'GGUF is a format' 'see TFL3 for that' '\x08\x03\x12\x01a\xf8'; do
        fails 1 'not a container in a known format' partls < <(printf %b "$text")
    done
}

@test "--format finds the zip at the end of another container" {
    { containers tflite; containers tiny_zip; } >both
    partls both | gives part w after
    partls --format zip both | gives part a
    fails 1 'does not start as tar does' partls --format tar both
}

@test "every tensor and member of the corpus's models is found" {
    need_corpus
    cd "$CORPUS/models"
    # The corpus leaves out the types of npz members and of a checkpoint's storages, which we add.
    listing=$(pick name <parts.tsv | uniq | xargs partls | pick name,part,offset,bytes,dtype,shape | sed -E '/\.(npz|pt|pth) /s/ [^ ]+ [^ ]+$/ NA NA/')
    same "$(pick name,part,offset,bytes,dtype,shape <parts.tsv | grep -vxFf <(echo "$listing"))" ''
    [ "$(wc -l <<<"$listing")" -ge 686 ]
}

@test "every zip of the corpus is listed right, or refused if its directory is damaged" {
    need_corpus
    ln -s "$CORPUS"/formats/zip/* .
    fails 1 'badbase.zip: is damaged*baddirsz.zip: is damaged' partls -- *.zip
    same "$(wc -l <err)" 2
    cut -f 1-5,8 out | sed 's/store$/0/; s/deflate$/8/; s/bzip2$/12/; s/lzma$/14/; s/zstd$/93/; s/xz$/95/; s/aes$/99/' |
        sort | cmp - <(sort "$CORPUS/formats/zip.tsv")
    for method in xz zstd; do
        same "$(partls -x abac-repeat.txt libzip-testfile-$method.zip | wc -c)" 64
    done
    fails 0 'several parts have that name' partls -x test1 libzip-filename_duplicate.zip
}
