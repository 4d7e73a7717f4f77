#!/usr/bin/env bats
load common

# Version 1 of the format, written by hand from bytecost-formats(5): 3 by 2 grey pixels in tiles of
# 2, the first literal and the second MED. Every release must read it.
stored_stream() {
    printf '\211BCT\1\1\377\0\3\0\0\0\2\0\0\0\2\0'
    printf '\0abde\1\1\1'
}

@test "tiles go in row-major order, each behind its mode byte" {
    for spec in '37x21x3 255 16' '5x5x1 65535 2' '1x40x2 3 16' '40x1x4 255 7' '32x32x3 255 16' '3x2x1 1 1' '9x9x3 300 64'; do
        read -r shape maxval side <<<"$spec"
        oracle image "$shape" "$maxval" | medpred -p none >picture
        for mode in literal med; do
            tilestream --bare -t "$side" -m $mode picture | cmp - <(oracle tiles "$shape" "$maxval" "$side" $mode)
            tilestream -t "$side" -m $mode picture | tilestream -d | cmp - picture
        done
    done
}

@test "the default is MED in tiles of 16, behind a header of 18 bytes" {
    oracle image 20x20x3 255 | tilestream >stream
    tail -c +19 stream | cmp - <(oracle tiles 20x20x3 255 16 med)
    head -c 18 stream | cmp - <(printf '\211BCT\1\3\377\0\24\0\0\0\24\0\0\0\20\0')
}

@test "a stored stream of version 1 opens" {
    same "$(stored_stream | tilestream -d)" $'P5\n3 2\n255\nabcdef'
}

@test "a bare stream with mixed modes decodes, given its shape" {
    oracle image 23x14x3 1000 | medpred -p none >picture
    oracle tiles 23x14x3 1000 4 med literal med med | tilestream -d -t 4 --raw 23x14x3 --maxval 1000 | cmp - picture
}

@test "bare samples go in and come back" {
    artifact 600 >raw
    tilestream --raw 20x10x3 raw | tilestream -d --raw 20x10x3 | cmp - raw
    tilestream --raw 20x10x3 --bare raw | tilestream -d --raw 20x10x3 --bare | cmp - raw
}

@test "every truncation is an error" {
    stored_stream >stream
    for ((size = 0; size < 26; size++)); do
        fails 1 'tile stream' tilestream -d < <(head -c $size stream)
    done
}

@test "a damaged stream is refused, with the cause" {
    # patched OFFSET BYTE
    patched() { stored_stream >stream; printf %b "$2" | dd of=stream bs=1 seek="$1" conv=notrunc status=none; tilestream -d stream; }
    fails 1 'not a tile stream*--raw' patched 1 X
    fails 1 'version 2' patched 4 '\2'
    fails 1 '9 channels' patched 5 '\11'
    fails 1 'larger than the maxval' patched 6 '\7'
    fails 1 'larger than the limit' patched 11 '\177'
    fails 1 'tile size is 0' patched 16 '\0'
    fails 1 'tile 1 has the unknown mode 9' patched 23 '\11'
    fails 1 'more bytes after its last tile' patched 26 z
}

@test "a header that claims a huge image does not get its memory" {
    need_plain_build
    fails 1 truncated within 64 tilestream -d < <(printf '\211BCT\1\4\377\377\0\0\20\0\377\377\377\177\0\20\0abc')
}

@test "wrong modes and tile sizes are refused" {
    fails 2 'not one of literal|med' tilestream -m best
    fails 2 'from 1 to 4096' tilestream -t 0
}

@test "the images of the corpus survive" {
    need_corpus
    for file in "$CORPUS"/images/*.png; do
        tilestream "$file" | tilestream -d | cmp - <(medpred -p none "$file")
    done
}
