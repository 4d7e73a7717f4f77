#!/usr/bin/env bash
# Runs one libFuzzer target from generated seeds, and says whether it held.
# usage: run.sh TOOLS FOLDER SECONDS SEED PROGRAM[-VARIANT]
# FOLDER has the programs, and gets what they find. TOOLS is a build's bin, which makes the seeds.
set -euo pipefail

tests=$(cd "$(dirname "$0")/.." && pwd)
PATH=$(cd "$1" && pwd):$PATH
folder=$(cd "$2" && pwd) seconds=$3 seed=$4 target=$5
program=${target%%-*}
export FUZZ_VARIANT=${target#*-} UBSAN_OPTIONS=print_stacktrace=1

count=0 longest=12000
# keep COMMAND...: its output is a seed.
keep() {
    count=$((count + 1))
    "$@" >"$count"
}

container() {
    keep python3 -BS "$tests/support/containers.py" "$@"
}

checkpoints() {
    for kind in training views objects overlaps; do
        for protocol in 2 4; do keep python3 -BS "$tests/support/checkpoints.py" $kind "$1" $protocol; done
    done
}

exported() {
    keep python3 -BS "$tests/support/checkpoints.py" exported "$1" 4
}

scene() {
    python3 -BS "$tests/support/scenes.py" "$@"
}

# led BYTES COMMAND...
led() {
    printf %b "$1"
    "${@:2}"
}

tile_stream() {
    scene "$1" "$2" "$3" | tilestream "${@:4}"
}

tile_streams() {
    keep led "$1" tile_stream tiles 24x24x1 3 -t 6 -m literal,med,ref,geom --select tile
    keep led "$1" tile_stream screen 17x9x3 255 -t 4 -m med,geom --select tile
    keep led "$1" tile_stream photo 5x6x2 1000 -t 4 --planar
}

seeds_table() {
    for way in 0 1 2 3 4 5 6 7; do
        keep led $way printf 'offset\tpacked\tname\tbackend\tbytes\n1\t45,056\ta\\t\tzlib-9\t4\n2\t-1.5e3\té\txz\tNA\n64\t7\ta\txz\t1\n'
        keep led $way printf '\357\273\277title\r\n# note\r\n"offset";packed;name\r\n0x10;1,5;"a;""b"""\r\noffset;name;packed\r\n1K;b;2\r\n'
        keep led $way printf 'offset  packed  name\n------  ------\none two  3       a b\nthree    4       c\n'
        keep led $way sh -c "printf 'offset,packed\n1,2\n3,4\n5,8' | iconv -t UTF-16"
    done
}

seeds_image() {
    for header in 'P1 3 2\n101 # c\n001' 'P2 2 1 9\n0 9' 'P3 1 1 1000 1 256 1000' 'P4 9 2\nabcd' 'P5 2 1 65535\nabcdP6 1 1 255\nabc'; do
        keep printf %b "$header"
    done
    keep scene photo 3x2x4 300
    keep python3 -BS "$tests/support/oracle.py" png 9 9 0 9
    keep python3 -BS "$tests/support/oracle.py" png 9 9 1 20
}

# shellcheck disable=SC2016 # an ar header ends in a backquote
seeds_parts() {
    case $FUZZ_VARIANT in
    zip)
        for kind in tiny_zip streamed_zip npz 'npz 8' 'commented_zip zip' 'method_zip '{xz,zstd,deflate}; do
            # shellcheck disable=SC2086 # a function and its argument
            container $kind
        done
        container unicode_zip 0 && checkpoints zip
        # Without CRCs, a change to the pickle or the config reaches its parser.
        checkpoints unchecked && exported pt2
        ;;
    npy) container npy "'<f2'" '(2, 3)' 12 && container npy "[('a', '>i4', (2,)), ('b', '|S3')]" '(1,)' 11 3 True ;;
    safetensors) container sample_model ;;
    gguf) container gguf && container split_gguf 0 2 && container gguf 8 '>' ;;
    onnx) container onnx && container varint_onnx && container listing_onnx && container external_onnx data.bin ;;
    tflite) container tflite && container compiled_tflite ;;
    pte | coreml | png) container "$FUZZ_VARIANT" ;;
    ptd) container ptd && container ptd old ;;
    distcp) exported distcp ;;
    torch) checkpoints old ;;
    ar) container bsd_ar && keep printf '!<arch>\n%-48s%-10s`\nlong/\n%-48s%-10s`\nab' // 6 /0 2 ;;
    gzip | zstd | xz) keep sh -c "seq 99 | $FUZZ_VARIANT; seq 9 | $FUZZ_VARIANT" ;;
    elf) container elf && container elf 32 '>' extended && container elf 64 '<' segments ;;
    tar) for form in PAX GNU USTAR; do container tar $form; done ;;
    esac
}

seeds_leaves() {
    for kind in sample_model npz gguf 'external_onnx 1' varint_onnx tflite elf pte coreml bsd_ar nested_zip png ptd; do
        # shellcheck disable=SC2086 # a function and its argument
        container $kind
    done
    container archive 0 1 2 m.onnx=4 a::b=3
    container archive 8 1 2 1=5
    keep led 'a::b::h\n' cat 12
    keep sh -c 'tar -b 1 -cf - 1 2 | gzip'
    keep sh -c 'tar -b 1 -cf - 1 2 | zstd'
    checkpoints deflated
    checkpoints old
    exported distcp
}

seeds_keys() {
    container gguf && container gguf 8 '>' && container split_gguf 0 2 && container small_gguf 1 0
}

seeds_distcp() {
    exported metadata
}

seeds_response() {
    keep printf 'HTTP/1.1 206 OK\r\nContent-Range: bytes 10-99/1000\r\nETag: "a"\r\nLast-Modified: today\r\n\r\n'
    keep printf 'HTTP/2 200\r\nContent-Encoding: gzip\r\n\r\n<!DOCTYPE html>'
    keep printf 'HTTP/2 429\r\nRateLimit: "a";r=0;t=5, reset=3\r\nRateLimit-Reset: 1\r\n\r\n'
}

seeds_tiles() {
    tile_streams ''
}

seeds_tpk() {
    cp "$tests"/stored/*.tpk .
    for picture in 'tiles 36x24x1 255' 'screen 40x13x3 255' 'widened 9x9x1 65535' 'stamps 12x18x2 4095'; do
        # shellcheck disable=SC2086 # three arguments
        keep tilepack -b mix --max-memory 5500K <(scene $picture)
    done
}

seeds_wpk() {
    longest=65000
    if [ "$FUZZ_VARIANT" = read ]; then
        cp "$tests"/stored/*.wpk .
        for kind in loop ahead overlap dropped fan 'chain 9'; do
            # shellcheck disable=SC2086 # a kind and its argument
            keep python3 -BS "$tests/support/wpk_craft.py" $kind
        done
        mkdir -p ../wpk-read.folder
        python3 -BS "$tests/support/checkpoints.py" views zip 2 >../wpk-read.folder/views.pt
        python3 -BS "$tests/support/weights.py" tall 20 16 >../wpk-read.folder/a
        python3 -BS "$tests/support/weights.py" tall 20 16 transposed >../wpk-read.folder/b
        keep weightpack ../wpk-read.folder
    else
        for kind in floats integers blocks tuned quantized 'int8 3'; do
            # shellcheck disable=SC2086 # a kind and its arguments
            keep python3 -BS "$tests/support/weights.py" $kind
        done
    fi
}

seeds_deflate() {
    for lead in '\2\2\0\0' '\0\0\100\200' '\5\2\0\377'; do
        keep led "$lead" bytecost-sample artifact --size 3000
        keep led "$lead" seq 999
    done
    # Noise, and then copies of it from near and from as far as zlib reaches.
    keep printf '\2\3\0\200\377\7\377\377\11\0\371\176\377\146\377\377\3\0\377\17\377\3\0\0'
}

seeds_partfind() {
    export FUZZ_SOURCE=$folder/partfind.source
    bytecost-sample model | tail -c 5760 >"$FUZZ_SOURCE"
    keep cat "$FUZZ_SOURCE" "$FUZZ_SOURCE"
    # In pieces with zeros between them, and in slots.
    for step in 200:300 4:4 2:6 3:1; do
        keep python3 -S -c 'import sys; data = sys.stdin.buffer.read(); size, gap = map(int, sys.argv[1].split(":"))
sys.stdout.buffer.write(bytes(gap).join(data[at : at + size] for at in range(0, len(data), size)))' $step <"$FUZZ_SOURCE"
    done
}

seeds_coder() {
    for lead in '\0' '\1' '\2' '\5'; do
        tile_streams "$lead\1\1\0\0\0\0\0\0"
        keep led "$lead\2\1\0\0\0\0\0\0" bytecost-sample artifact --size 300
    done
}

mkdir -p "$folder/$target.seeds" "$folder/$target.found"
cd "$folder/$target.seeds"
"seeds_$program"
cd ..
# A compressed file may ask for a window of 2 GiB, which is cheap only without the sanitizer.
case $target in parts-zstd | parts-xz | leaves | wpk-read) export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64 ;; esac
if "./$program" -seed="$seed" -max_total_time="$seconds" -max_len="$longest" -timeout=30 -malloc_limit_mb=512 \
    -close_fd_mask=3 -artifact_prefix="$target." "$target.found" "$target.seeds" >"$target.log" 2>&1; then
    printf '1..1\nok 1 fuzz %s: %s\n' "$target" "$(tail -n 1 "$target.log")" >"$target.tap"
    tail -n 1 "$target.tap"
else
    printf '1..1\nnot ok 1 fuzz %s\n' "$target" | tee "$target.tap"
    tail -n 60 "$target.log"
    exit 1
fi
