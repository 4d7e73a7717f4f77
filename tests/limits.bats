#!/usr/bin/env bats
# Each limit in the manual: what is at it works, and what is past it is refused in little memory.
# Endless input shows that the refusal does not wait for the end.
load support/common

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    need_plain_build
}

# refuses MESSAGE COMMAND...
refuses() {
    fails 1 "$1" within 128 timeout 20 "${@:2}"
}

endless() {
    printf %b "$1"
    yes -- "$2" | tr -d "${3-\n}"
}

# hollow FILE SIZE BYTES: the bytes, then a hole.
hollow() {
    printf %b "$3" >"$1"
    truncate -s "$2" "$1"
}

@test "tables: the length of a line or a quoted cell, the columns, and the lines of title" {
    for tool in pickmin 'sizefit -x offset -y packed' 'entplot -y packed' 'winent /dev/null -r -'; do
        # shellcheck disable=SC2086 # a tool and its options
        {
            refuses 'line longer than the limit of 1048576' $tool < <(endless 'offset\tbytes\tpacked\n' a)
            refuses 'quote is never closed' $tool < <(endless 'offset,bytes,packed\n1,1,1\n"' a '')
            refuses 'more columns than the limit of 4096' $tool < <(seq 4094 | tr '\n' '\t' && endless 'offset\tbytes\tpacked\n' 1 '')
            refuses 'has no column' $tool < <(endless '' title '')
        }
    done
    { printf 'packed\tnote\n1\t' && head -c $((2 ** 20 - 2)) /dev/zero | tr '\0' a; } | pickmin | gives packed 1
    { seq 4095 | tr '\n' '\t' && echo packed && seq 4096 | paste -s; } | pickmin | gives packed 4096
    { printf 'title\n%.0s' {1..99} && printf 'packed\n7\n'; } | pickmin | gives packed 7
}

@test "images: the width and the height, in every format" {
    for tool in medpred tilestream tilepack; do
        refuses 'larger than the limit' $tool < <(endless 'P5 1048577 1 255\n' a)
        refuses 'larger than the limit' $tool < <(endless 'P5 1 2147483648 255\n' a)
        refuses 'larger than the limit' $tool < <(oracle png 1048577 1 0 0)
        refuses 'truncated' $tool < <(printf 'P6 1048576 2147483647 65535\nab')
    done
    refuses 'larger than the limit' tilestream -d < <(endless '\211BCT\1\1\377\0\1\0\20\0\1\0\0\0\20\0\0\0\0' a)
    { printf 'P5\n1048576 2\n255\n' && artifact 2M; } >widest
    tilestream widest | tilestream -d | cmp - widest
    tilepack -b zstd-1 widest | tilepack -d | cmp - widest
}

@test "containers: parts, headers and names" {
    hollow a 1G 'GGUF\3\0\0\0\201\226\230\0\0\0\0\0\0\0\0\0\0\0\0\0'
    refuses '10000001 parts, over the limit' partls a
    hollow a 1G 'GGUF\3\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0k\11\0\0\0\10\0\0\0\1\055\061\1\0\0\0\0'
    refuses 'strings and arrays in its metadata, over the limit of 20000000' partls a
    hollow a 1G 'GGUF\3\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0'
    refuses '65536 bytes in a name, over the limit' partls a
    hollow a 1G '\1\341\365\5\0\0\0\0{"a":'
    refuses '100000001 bytes of header, over the limit' partls a
    hollow a 1G '\223NUMPY\2\0\1\0\20\0'
    refuses 'over the limit of 1048576' partls a
    containers claiming_tar a $((2 ** 24 + 1))
    refuses 'bytes in a pax header, over the limit' partls a
    containers claiming_zip a 10000001 $((2 ** 29))
    refuses '10000001 parts, over the limit' partls a
    containers claiming_zip a 5 $((2 ** 30 + 1))
    refuses 'bytes of directory, over the limit' partls a
}

@test "containers: nesting and dimensions" {
    tensor() { containers safetensors "{\"t\":{\"dtype\":\"U8\",\"shape\":[$(yes 1 | head -n "$1" | paste -sd ,)],\"data_offsets\":[0,1]}}" x; }
    set +o pipefail
    refuses 'levels of nesting, over the limit of 64' partls < <(containers gguf 32 '<' 3 100000)
    refuses 'levels of subgraphs, over the limit of 64' partls < <(containers deep_onnx 900)
    refuses 'maximum parsing depth' partls < <(containers safetensors "{\"t\":$(printf '[%.0s' {1..50000})")
    refuses 'within the limits' partls < <(containers npy "$(printf "[('a', %.0s" {1..5000})" '()' 0 2)
    refuses '65 dimensions in a tensor, over the limit of 64' partls < <(tensor 65)
    tensor 64 | partls | gives bytes 1
    containers gguf 32 '<' 3 64 | partls | gives part h q new z
}

@test "pairs, and the other counts that options give" {
    fails 2 '1 to 100000' paircost --pairs 100001 -r -
    fails 2 '1 to 4096' tilestream -t 4097
    fails 2 '1 to 65535' tilestream --reach 65536
    fails 2 '1 to 1024' winent -j 1025
    artifact 100000 >data
    { echo offset,bytes && seq -f %.0f,1 0 99999; } | within 128 paircost -j 2 -b zlib-1 -r - data >pairs
    same "$(wc -l <pairs)" 101
}
