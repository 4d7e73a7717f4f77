#!/usr/bin/env bats
load support/common

STUDY=(zlib-9 zstd-3 zstd-9 zstd-19 zstd-22-ldm brotli-5 brotli-9 brotli-11 xz-6 xz-9e)

# The size that a backend's own command gives, with the flags that becost(1) names.
command_size() {
    local level=${1#*-} raw
    case $1 in
    zstd-*-ldm) zstd --ultra "-${level%-ldm}" --long=27 --single-thread --no-check -c "$2" ;;
    zstd-*) zstd --ultra "-$level" --single-thread --no-check -c "$2" ;;
    brotli-*) brotli -q "$level" -w 22 -c "$2" ;;
    xz-*) xz "-$level" -T1 -c "$2" ;;
    zlib-*) raw=$(oracle deflate "$2" "$level") && head -c $((raw + 6)) /dev/zero ;;
    esac | wc -c
}

# packed BACKEND [ARGUMENT ...]
packed() {
    becost -b "$@" | pick packed
}

agrees_with_commands() {
    local file=$1 backend
    shift
    same "$(becost "${@/#/-b}" "$file" | pick backend,packed)" \
        "$(for backend; do echo "$backend $(command_size "$backend" "$file")"; done)"
}

@test "the default is the study's ten backends, each checked" {
    artifact 5000 | becost >table
    has_header 'name offset bytes backend packed ratio_pct enc_ms dec_ms dec_mem dict_bytes roundtrip' <table
    gives backend,roundtrip "${STUDY[@]/%/ ok}" <table
}

@test "sets and backends mix, in order and without repeats" {
    becost -b xz-1e,fast -b balanced,zstd-3 </dev/null | gives backend xz-1e zlib-6 zstd-3 brotli-5 zlib-9 zstd-19
    becost -b maximum </dev/null | gives backend zlib-9 zstd-19 brotli-9 brotli-11
    for bad in zstd-23 zlib zlib-9e lz4-1 ''; do
        fails 2 "'$bad' is not a backend*zstd-1 to zstd-22*study" becost -b "$bad"
    done
}

@test "--list names backends that all work, and the libraries' versions" {
    need zstd
    becost --list >list
    same "$(wc -l <list)" $((1 + 10 + 2 * 22 + 12 + 2 * 10 + 4))
    [[ $(zstd --version) = *"$(becost --list -b zstd-3 | pick version)"* ]]
    becost --list -b zlib-9 | gives sets study,balanced,maximum
    same "$(artifact 3000 | becost -b "$(pick backend <list | paste -sd ,)" | pick roundtrip | sort -u)" ok
}

@test "noise costs each backend exactly its framing" {
    bytecost-sample noise | tilestream -m literal --bare | becost -b zlib-9,zstd-3,zstd-19,brotli-5,brotli-11,xz-6 |
        gives bytes,packed '196864 '{196935,196879,196879,196869,196869,196936}
}

@test "a solid image has the study's sizes" {
    bytecost-sample solid | tilestream -m literal --bare | becost -b zlib-9,brotli-11 | gives packed 512 22
}

@test "zstd loses to zlib on the gradient" {
    bytecost-sample gradient | tilestream -m literal --bare | becost -b balanced >table
    pickmin --largest table | gives backend,packed 'zstd-19 230715'
    [[ $(pickmin table | pick backend,packed) = 'zlib-9 217'[34]?? ]]
}

@test "sizes agree with the zstd, brotli and xz commands" {
    need zstd && need brotli && need xz
    artifact 150001 >data
    agrees_with_commands data "${STUDY[@]}"
    for size in 0 1 128K 512K 1M 5000001; do
        artifact $size >data
        agrees_with_commands data zlib-1 zstd-1 zstd-5 zstd-3-ldm brotli-0 brotli-1 brotli-4
    done
}

@test "sizes agree with the commands on a real model" {
    need_corpus
    need zstd && need brotli && need xz
    agrees_with_commands "$CORPUS/models/vww_96_int8.tflite" "${STUDY[@]}"
}

@test "zstd is told the size of a pipe, so level 22 takes little memory for little input" {
    need_plain_build
    artifact 10000 >data
    within 100 becost -j 1 -b zstd-22,zstd-22-ldm < <(cat data) >piped
    gives bytes,roundtrip '10000 ok' '10000 ok' <piped
    becost -b zstd-22,zstd-22-ldm data | pick packed | cmp - <(pick packed <piped)
}

@test "long mode finds a repeat beyond the usual window, and its decoder accepts that" {
    bytecost-sample noise --width 2048 --height 1536 >half
    cat half half | becost -b zstd-1,zstd-1-ldm | gives ratio_pct,roundtrip '100.00 ok' '50.01 ok'
}

@test "backends that do not fit together take turns" {
    need_plain_build
    # One xz-9e needs 674 MiB to encode and 65 to decode.
    artifact 1000 >data
    within 1200 becost -j 4 -b xz-9e,xz-9 data data | gives roundtrip ok ok ok ok
    fails 1 'xz-9e: out of memory' within 300 becost -b xz-9e,zlib-1 data
    gives backend,roundtrip 'xz-9e FAILED' 'zlib-1 ok' <out
}

@test "a failed round trip has NA figures and status 1, and never wins" {
    need_native_build
    cc -shared -fPIC -o faulty.so "$ROOT/tests/support/faulty_inflate.c" -ldl
    artifact 5000 >data
    faulty() { ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=$PWD/faulty.so becost "$@"; }
    fails 1 'data: zlib-9: the decoded bytes differ' faulty -b zlib-9,zstd-1 data
    same "$(sed -n 2p out)" "$(tsv 'data 0 5000 zlib-9 NA NA NA NA NA NA FAILED')"
    pickmin out | gives backend,baseline 'zstd-1 NA'
    fails 1 'differ' faulty --sum -b zlib-9 data data
    gives packed,roundtrip 'NA FAILED' <out
}

@test "decoder memory is measured, and brotli is charged its dictionary" {
    artifact 3M | becost -b zlib-1,zstd-1,brotli-2,xz-0 >table
    gives dict_bytes 0 0 122784 0 <table
    # Each holds its window: 32 KiB, 512 KiB, 4 MiB and 256 KiB.
    paste <(pick dec_mem <table) <(printf '%s\n' 32768 524288 4194304 262144) |
        awk '$1 < $2 || $1 > 2.5 * $2 { exit 1 }'
}

@test "--sum adds the inputs up" {
    artifact 3000 >a
    artifact 5000 --seed 1 >b
    first=$(oracle deflate a 9)
    second=$(oracle deflate b 9)
    total=$((first + second + 12))
    becost --sum -b zlib-9 a b | gives name,offset,bytes,packed "(all) NA 8000 $total"
    winent a b | becost --sum -n both -b zlib-9 -r - | gives name,bytes,packed "both 8000 $total"
}

@test "a long pipe is spooled to a file that has no name" {
    mkdir spool
    mkfifo fifo
    TMPDIR=$PWD/spool becost -b zstd-1 <fifo >/dev/null 3>&- &
    exec 5>fifo
    head -c 40M /dev/zero >&5
    [[ $(readlink /proc/$!/fd/*) = *"$PWD/spool/"*'(deleted)'* ]]
    kill -KILL $!
    exec 5>&-
    same "$(ls -A spool)" ''
    TMPDIR=/missing fails 1 'temporary file in /missing*TMPDIR' becost -b zstd-1 < <(head -c 40M /dev/zero)
    artifact 100 | TMPDIR=/missing becost -b zstd-1 | gives roundtrip ok
}

@test "our own coders take any bytes, across their blocks too" {
    bytecost-sample poster | tilestream -m literal,med,geom --select tile -t 7 >stream
    oracle image 9x9x2 65535 | tilestream --planar -t 4 >deep
    head -c 5000 stream >cut-short
    cat stream stream >twice
    head -c 4M /dev/zero >block
    artifact 9M >long
    bytecost-sample noise >dense
    printf '\200' >one
    : >none
    same "$(becost -b rice,order0,order1 stream deep cut-short twice block long dense one none | pick roundtrip | sort | uniq -c | xargs)" '27 ok'
    same "$(becost -b rice,order1 --geometry 30x20x3x4 stream dense none | pick roundtrip | sort -u)" ok
    fails 2 'not within the limits' becost --geometry 30x20x9
}

@test "order0 comes within 1% of the entropy plus its table" {
    artifact 500K >mixed
    oracle skewed 3000000 0.001 >sparse
    for file in mixed sparse; do
        # The table is 256 counts of at most three bytes each.
        least=$(oracle entropy_bytes $file)
        packed=$(packed order0 $file)
        ((packed > least && packed <= least * 101 / 100 + 768))
    done
}

@test "rice codes runs of zeros in next to nothing, and small differences in few bits" {
    zeros=$(head -c 1M /dev/zero | packed rice)
    ones=$(printf '\1\377%.0s' {1..4000} | packed rice)
    ((zeros < 20 && ones < 8000 * 3 / 8 + 20))
}

@test "order1 uses the geometry, from the header or from --geometry" {
    bytecost-sample plaid >picture
    headed=$(tilestream picture | becost -b order1 | pick packed)
    told=$(tilestream --bare picture | becost -b order1 --geometry 192x192x3x16 | pick packed)
    untold=$(tilestream --bare picture | becost -b order1 | pick packed)
    order0=$(tilestream picture | packed order0)
    ((told < headed && headed < told + 60 && headed != untold && headed < order0))
}

@test "mix prices a tile stream as its image, whatever the modes" {
    bytecost-sample screenshot --width 320 --height 200 >picture
    alone=$(tilepack -b mix picture | wc -c)
    ((alone > 500))
    for mode in literal med; do
        packed=$(tilestream -m $mode picture | becost -b mix | pick packed)
        ((packed < alone + 20 && packed > alone - 40))
        bare=$(tilestream -m $mode --bare picture | packed mix --geometry 320x200x3)
        ((bare < alone + 20 && bare > alone - 40))
    done
    twice=$(tilestream picture picture | packed mix)
    selected=$(tilestream -m literal,med,geom --select tile picture | packed mix)
    ((twice < 2 * alone + 40 && twice > alone - 40 && selected < alone + 260 * 2 && selected > alone - 40))
}

@test "mix carries a strip over the end of a block, and takes a damaged stream as plain bytes" {
    bytecost-sample poster --width 1500 --height 1000 | tilestream >long
    mix=$(packed mix long)
    zstd=$(packed zstd-9 long)
    ((mix < zstd / 2))
    bytecost-sample poster | tilestream -m literal,med,geom --select tile -t 7 >stream
    oracle image 9x9x2 1000 | tilestream --planar -t 4 >deep
    head -c 5000 stream >cut-short
    head -c 10 stream | cat stream deep - >several
    { head -c 8999 stream && tail -c +9000 stream | tr '\0' '\7'; } >bad-modes
    tr '\3' '\377' <deep >bad-samples
    head -c 4M /dev/zero >block
    printf '\200' >one
    : >none
    same "$(becost -b mix stream deep cut-short several bad-modes bad-samples block one none | pick roundtrip | xargs)" "$(echo ok{,,,,,,,,})"
    becost -b mix --geometry 30x20x3x4 stream none | gives roundtrip ok ok
}

@test "mix beats deflate on plain bytes, and copies from afar" {
    cat "$ROOT"/man/*.1 >text
    once=$(becost -b mix text | pick packed)
    deflated=$(packed zlib-9 text)
    thrice=$(cat text text text | packed mix)
    ((once < deflated && thrice < once * 102 / 100))
}

@test "-e is exact for a small input, and close and repeatable for a large one" {
    artifact 300K >small
    becost -e -b fast small | pick packed,error_pct | cmp - <(becost -b fast small | pick packed | sed 's/$/ 0.00/')
    artifact 24M >data
    becost -e --sample 6M -b zlib-1,zstd-3 data >estimates
    paste -d ' ' <(pick ratio_pct,error_pct,roundtrip <estimates) <(becost -b zlib-1,zstd-3 data | pick ratio_pct) |
        awk '($1 - $4) ^ 2 > $2 ^ 2 || ($1 - $4) ^ 2 > 4 || $3 != "ok" { bad = 1 } END { exit bad || NR != 2 }'
    becost -e --sample 6M -b zlib-1,zstd-3 < <(cat data) | pick packed | cmp - <(pick packed <estimates)
}

codecs() {
    printf '%s\t%s\t%s\n' backend encode decode "$@" >codecs.tsv
    mkdir -p spool
    export TMPDIR=$PWD/spool
}

@test "a command is a backend, by its streams or by its files, and a file's name never reaches it" {
    # shellcheck disable=SC2016
    codecs streams 'gzip -9n' 'gzip -d' files 'gzip -1n <"$in" >"${out}"; touch "$TMPDIR/litter"' 'gzip -d <"$in"'
    # shellcheck disable=SC2016
    name='$(touch pwned) -x'
    artifact 100K >"$name"
    becost -b zlib-1 --codecs codecs.tsv --repeat 2 "$name" >table
    deflated=$(oracle deflate "$name" 1)
    gives backend,packed,roundtrip "zlib-1 $((deflated + 6)) ok" \
        "streams $(gzip -9n <"$name" | wc -c | tr -d ' ') ok" "files $(gzip -1n <"$name" | wc -c | tr -d ' ') ok" <table
    becost -b files --codecs codecs.tsv -w 60K < <(cat "$name") | gives backend,roundtrip 'files ok' 'files ok'
    becost -b streams --codecs codecs.tsv </dev/null | gives packed 20
    [ ! -e pwned ]
    same "$(ls -A spool)" ''
}

@test "a command's time and memory are its own" {
    need_plain_build
    codecs lean cat 'sleep 0.3; cat' greedy cat "python3 -c 'bytearray(b\"x\") * 90000000'; cat"
    artifact 2M | becost -j 1 -b xz-9,lean,greedy --codecs codecs.tsv | pick dec_ms,dec_mem |
        awk 'NR == 2 && ($1 > 200 || $2 > 20e6) || NR == 3 && ($1 <= 0 || $2 < 90e6) { bad = 1 } END { exit bad || NR != 3 }'
}

@test "a command that fails, hangs or loses bytes is FAILED, one that is not installed is skipped, and the others go on" {
    codecs fails 'echo reason >&2; exit 3' cat hangs cat 'sleep 30 & echo $! >pid; wait' lossy cat 'tr a b' longer cat 'cat; echo' \
        absent 'no-such-codec -9' cat good cat cat
    fails 1 'absent is skipped' becost -b zlib-1 --codecs codecs.tsv --timeout 0.5 <<<'banana'
    gives backend,roundtrip 'zlib-1 ok' 'fails FAILED' 'hangs FAILED' 'lossy FAILED' 'longer FAILED' 'good ok' <out
    for message in 'fails: the encoder ended with status 3: reason' 'hangs: the decoder timed out' 'lossy: is not lossless'; do
        grep -qF "$message" err
    done
    [[ $(ps -o stat= -p "$(<pid)" || :) != [RS]* ]]
    same "$(ls -A spool)" ''
    codecs zlib-9 cat cat
    fails 1 "line 2: 'zlib-9' is already the name of a backend" becost --codecs codecs.tsv </dev/null
}

@test "killing becost ends its command, and leaves nothing behind" {
    need_native_build
    # shellcheck disable=SC2016
    codecs slow 'echo $$ >pid; sleep 30' cat
    becost -b slow --codecs codecs.tsv <<<data >/dev/null 3>&- &
    for _ in {1..200}; do [ -s pid ] && break || sleep 0.05; done
    kill -KILL $!
    for _ in {1..200}; do [ -z "$(ls -A spool)" ] && break || sleep 0.05; done
    same "$(ls -A spool)" ''
    run ! kill -0 "$(<pid)"
}

@test "the shipped commands are lossless on an image" {
    if is_slow; then skip 'this tests other programs'; fi
    bytecost-sample poster --width 40 --height 30 >image
    becost -b zlib-1 --codecs "$ROOT/man/examples/codecs.tsv" image | grep -c '^image.*tilepack.*ok$'
}
