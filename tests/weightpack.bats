#!/usr/bin/env bats
# shellcheck disable=SC2094 # these pipelines only read the file that they name twice
load support/common
load support/wpk

# each_stored DECODER: it is given a file, and if that has a base, the base unpacked and packed.
each_stored() {
    local count=0 file base sum bases
    rm -rf old linked-3
    weightpack -d "$STORED/base.wpk" >plain
    weightpack -d "$STORED/base-2.wpk" | tar -x
    weightpack -d "$STORED/linked-3.wpk" | tar -x
    while read -r file base sum; do
        case $base in
        NA) bases=() ;;
        base.wpk) bases=(plain "$STORED/$base") ;;
        base-2.wpk) bases=(old "$STORED/$base") ;;
        *) bases=(linked-3 "$STORED/$base") ;;
        esac
        same "$file $("$1" "$STORED/$file" "${bases[@]}" | sha256sum)" "$file $sum  -"
        count=$((count + 1))
    done < <(sed 1d "$STORED/wpk.tsv")
    same $count "$(find "$STORED" -name '*.wpk' | wc -l)"
}

@test "every stored file of each version opens, whole, with any kernels" {
    unpack() { weightpack -d ${2:+--base "$2"} "$1"; }
    for cpu in best avx2 portable; do BYTECOST_CPU=$cpu each_stored unpack; done
    unpack_with_packed_base() { weightpack -d ${3:+--base "$3"} - <"$1"; }
    each_stored unpack_with_packed_base
}

@test "the specification is enough to decode the stored files, which have every coding and type" {
    if is_slow; then skip 'this tests no C'; fi
    decode() { reference "${@:1:2}"; }
    each_stored decode 2>used
    printf '%s\n' plain literal dictionary copy base {floats,delta}-{6,7,8} fields-{0,1,2,3,9,10,11,12,13,14,15,16} \
        palette-8 {steps,pairs}-{4,5} rows columns narrow sparse exceptions states-{2,64} \
        masks-{11..16} blocks-over raw-bits-{0..4} odd outliers \
        folder own-files base-files patch zeros cast transposed changes-{6,7,8} {6,7}-as-8 {6,8}-as-7 8-as-6 >expected
    same "$(sort -u used)" "$(sort expected)"
}

@test "what is packed today follows the specification" {
    if is_slow; then skip 'this tests no C'; fi
    weights transformer 1 >model
    artifact 200K >opaque
    weights int8 10 >bytes
    weights quantized 70000 >blocks
    for file in model opaque bytes blocks; do
        weightpack $file >packed
        reference packed 2>/dev/null | cmp - $file
    done
}

@test "the file is the same for any kernels, any threads, and a pipe" {
    for kind in floats integers blocks; do weights $kind >$kind; done
    weights int8 10 >int8
    weights quantized 70000 >quantized
    artifact 9M >opaque
    tar -cf all floats integers opaque blocks int8 quantized
    round_trip all -j 3
    BYTECOST_CPU=avx2 weightpack all | cmp - packed
    BYTECOST_CPU=portable weightpack -j 1 all | cmp - packed
    weightpack < <(cat all) | cmp - packed
    BYTECOST_CPU=avx2 weightpack -d < <(cat packed) | cmp - all
    BYTECOST_CPU=portable weightpack -d -j 1 packed | cmp - all
}

@test "every bit pattern survives, and a few odd values do not spoil their tensor" {
    weights patterns >model
    round_trip model
    weightpack -s packed | gives coding zstd floats floats floats NA
}

@test "files of any small size come back" {
    weights floats >model
    for size in 0 1 2 7 255 4097 16385 40001; do
        head -c $size model >part
        round_trip part
    done
}

@test "-s names each part and its coding, and adds up to both files" {
    weights integers >model
    weightpack model >packed
    weightpack -s packed >table
    has_header 'name part bytes packed ratio_pct coding within relative' <table
    same "$(total bytes <table) $(total packed <table)" "$(wc -c <model) $(wc -c <packed)"
    gives part,coding '(other) zstd' 'i8 steps' 'u8 steps' 'bytes fields' 'I16 fields' 'I32 fields' 'I64 fields' \
        'quantized palette' '(framing) NA' <table
}

@test "-s reads version 1 too" {
    weightpack -s "$STORED/tuned.wpk" >table
    gives part,coding,relative '(other) zstd NA' 'model.'{f32,f16,bf16,widened}' delta NA' 'model.frozen base NA' '(framing) NA NA' <table
    same "$(total packed <table)" "$(wc -c <"$STORED/tuned.wpk")"
    weightpack -s "$STORED/plain.wpk" | gives part '(whole)' '(framing)'
}

@test "quantized weights get the quick codings, unless those would lose much" {
    weights quantized | weightpack | weightpack -s | gives coding zstd fields fields masks masks masks masks masks masks NA
    weights blocks | weightpack | weightpack -s | gives coding zstd fields fields fields fields fields fields fields fields NA
    weights int8 10 | weightpack | weightpack -s | gives coding zstd pairs pairs pairs pairs pairs NA
    # In tensors this short, the tables of the pairs take too much.
    weights int8 | weightpack | weightpack -s | gives coding zstd steps steps steps steps steps NA
}

@test "normal bf16 weights take their entropy, whatever the scales of their rows and columns" {
    weights large >model
    weightpack model | weightpack -s | pickmin --where part=scaled >table
    # A sign, 2.55 bits of exponent and 6.97 of mantissa are 65.7% of 16.
    packed=$(pick packed <table) bytes=$(pick bytes <table)
    ((packed * 1000 > bytes * 655 && packed * 1000 < bytes * 665))
}

@test "f16 values held in f32 cost no more than as f16, and a tied tensor a few bytes" {
    weights transformer >model
    round_trip model
    weightpack -s packed >table
    embedding=$(pickmin --where part=embed.weight table | pick packed)
    head=$(pickmin --where part=head.weight table | pick packed)
    ((embedding < 512 * 64 * 2 * 86 / 100 && head < 32))
}

@test "a repeat is stored once, however far away and at any alignment" {
    noise 300000 >block
    { cat block && head -c 9000001 /dev/zero && cat block; } >file
    round_trip file
    packed=$(wc -c <packed)
    ((packed < 340000))
}

@test "an opaque file is coded by its classes" {
    artifact 4M >file
    round_trip file
    packed=$(wc -c <packed) plain=$(zstd -3 <file | wc -c)
    ((packed > plain / 2 && packed * 100 < plain * 97))
}

@test "no file is over 1% and 128 bytes larger than under zstd -3" {
    need zstd
    : >empty
    seq 400000 >numbers
    head -c 20M /dev/zero >zeros
    noise 100000 >noise
    artifact 100K --seed 3 >block
    for i in $(seq 60); do echo "$i" && tail -c +"$i" block; done >shifted
    for file in empty numbers zeros noise shifted "$ROOT/man/bytecost.7" "$BUILD/libbytecost.a"; do
        round_trip "$file"
        packed=$(wc -c <packed) plain=$(zstd -3 <"$file" | wc -c)
        ((packed <= plain + plain / 100 + 128))
    done
}

@test "bytes that change in kind get tables of their own, in a small file and in a large one" {
    for count in 64 1100; do
        weights stripes "$count" >file
        round_trip file
        packed=$(wc -c <packed)
        ((packed < count * 16384 * 55 / 100))
    done
}

@test "a file of near repeats, of many segments, is within 1% of zstd -3" {
    need zstd
    weights drifting 6500 >file
    packed=$(weightpack file | wc -c) plain=$(zstd -3 <file | wc -c)
    ((packed > 4200000 && packed <= plain + plain / 100 + 128))
}

@test "real models come back, and are no larger than under zstd -3 but for the framing" {
    need_corpus
    for file in "$CORPUS"/{models,containers}/*.{tflite,npz,safetensors,bin,pt,pth,pte,onnx,gguf}; do
        [ -f "$file" ] || continue
        round_trip "$file"
        packed=$(wc -c <packed) plain=$(zstd -3 <"$file" | wc -c)
        ((packed <= plain + 128))
    done
}

@test "a damaged container is packed as plain bytes, in silence" {
    weights transformer | head -c 300000 >cut.safetensors
    containers sample_zip | tr P Q >wrong.zip
    for file in cut.safetensors wrong.zip; do
        round_trip $file 2>err
        [ ! -s err ]
    done
}

@test "against a base, a tensor costs its change, also under a longer name, and an unchanged one a few bytes" {
    weights tuned 0 '' 20 >old
    weights tuned 0.01 model. 20 >new
    round_trip new --base old
    weightpack -s packed >table
    gives coding zstd delta delta delta delta base NA <table
    frozen=$(pickmin --where part=model.frozen table | pick packed)
    with=$(wc -c <packed) without=$(size new)
    ((frozen < 32 && with * 2 < without))
    round_trip old --base old
    packed=$(wc -c <packed)
    ((packed < 300))
    weightpack --base - new < <(cat old) | weightpack -d --base <(cat old) | cmp - new
}

@test "a missing or wrong base is named, and nothing is written" {
    weights tuned >old
    weights tuned 0.01 >new
    weightpack --base old new >packed
    mv old moved
    fails 1 "packed: was packed against a base of $(wc -c <moved) bytes; name that with --base" weightpack -d packed
    fails 1 'packed: was packed against another base' weightpack -d --base new packed
    [ ! -s out ]
    fails 1 'absent: No such file' weightpack --base absent new
}

@test "a Git LFS pointer is packed like any file" {
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' >pointer
    round_trip pointer
    weightpack < <(cat pointer) | weightpack -d | cmp - pointer
}

@test "-e is exact for a small file, and within its interval for a large one" {
    weights transformer >model
    weightpack -e model >table
    has_header 'name bytes packed ratio_pct error_pct' <table
    gives bytes,packed,error_pct "$(wc -c <model) $(size model) 0.00" <table
    if is_slow; then return; fi
    artifact 60M >large
    weightpack -e large | pick packed,error_pct | awk -v exact="$(size large)" \
        '{ miss = 100 * ($1 - exact) / (60 * 2 ^ 20); exit !($2 > 0 && $2 < 3 && miss * miss < $2 * $2) }'
}

@test "-e samples bytes without a type from 32 MiB on, and is within 3% however they are mixed" {
    if is_slow; then skip 'this takes long'; fi
    { artifact 20M && seq 1500000 && noise 9000000 && weights drifting 3000; } >mixed
    weightpack -e mixed | pick packed,error_pct | awk -v exact="$(size mixed)" \
        '{ exit !($2 > 0 && $1 > 0.97 * exact && $1 < 1.03 * exact) }'
}

@test "memory does not grow with the file" {
    need_plain_build
    artifact 300M >large
    same "$(within 200 weightpack -j 1 large | within 64 weightpack -j 1 -d | tee back | wc -c)" $((300 << 20))
    cmp back large
}

@test "wrong usage is status 2" {
    fails 2 'takes one file' weightpack a b
    for flags in '-d -e' '-t -o a' '-c -o a' '-s -o a' '--rm -k -o a' '-d --rm --salvage -o a'; do
        # shellcheck disable=SC2086 # a list of words
        fails 2 "does not go with" weightpack $flags
    done
    fails 2 '--rm needs --output' weightpack --rm a
    fails 2 '--salvage needs' weightpack --salvage a
    run on_terminal 'weightpack /dev/null'
    [[ $status = 2 && $output = *'give -e'* ]]
}
