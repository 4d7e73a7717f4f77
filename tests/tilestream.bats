#!/usr/bin/env bats
load support/common

ALL=literal,med,ref,geom

# Version 1 of the format, written by hand from bytecost-formats(5): 3 by 2 grey pixels in tiles of
# 2, the first literal and the second MED. Every release must read it.
stored_stream() {
    printf '\211BCT\1\1\377\0\3\0\0\0\2\0\0\0\2\0\0\0\0'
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

@test "the default is MED in tiles of 16, behind a header of 21 bytes" {
    oracle image 20x20x3 255 | tilestream >stream
    tail -c +22 stream | cmp - <(oracle tiles 20x20x3 255 16 med)
    head -c 21 stream | cmp - <(printf '\211BCT\1\3\377\0\24\0\0\0\24\0\0\0\20\0\0\0\0')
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
    [ -s raw ]
    tilestream --raw 20x10x3 raw | tilestream -d --raw 20x10x3 | cmp - raw
    tilestream --raw 20x10x3 --bare raw | tilestream -d --raw 20x10x3 --bare | cmp - raw
}

@test "every truncation is an error" {
    stored_stream >stream
    for ((size = 0; size < 29; size++)); do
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
    fails 1 'layout is unknown' patched 20 '\2'
    fails 1 'tile 1 has the unknown mode 9' patched 26 '\11'
    fails 1 'more bytes after its last tile' patched 29 z
}

@test "a header that claims a huge image does not get its memory" {
    need_plain_build
    fails 1 truncated within 64 tilestream -d < <(printf '\211BCT\1\4\377\377\0\0\20\0\377\377\377\177\0\20\377\377\0\0abc')
}

@test "wrong modes and tile sizes are refused" {
    fails 2 'not one of literal|med' tilestream -m best
    fails 2 'from 1 to 4096' tilestream -t 0
}

@test "the images of the corpus survive" {
    need_corpus
    for file in "$CORPUS"/images/*.png; do
        tilestream "$file" | tilestream -d >back
        has_result back
        medpred -p none "$file" | cmp - back
    done
}

@test "every mode byte decodes as bytecost-formats(5) says" {
    for spec in '23x14x3 255 4' '9x9x2 1000 3' '7x12x1 65535 5'; do
        read -r shape maxval side <<<"$spec"
        oracle references "$shape" "$maxval" "$side" | tilestream -d -t "$side" --raw "$shape" --maxval "$maxval" |
            cmp - <(oracle image "$shape" "$maxval" | medpred -p none)
    done
}

@test "a stored planar stream with references opens" {
    # 4 by 2 pixels of grey and alpha in tiles of 2, with a reach of 1: a quarter turn, and then a copy.
    stream() { printf '\211BCT\1\2\377\0\4\0\0\0\2\0\0\0\2\0\1\0\1\0abcd\4\0\0\0\0\5\0\0\0\0\0ABCD\2\0\0\0\0\0\0\0\1'; }
    same "$(stream | tilestream -d --bare)" aAbBbAdBcCdDaCcE
}

@test "a reference out of reach, or one that does not fit, is an error" {
    bare() { printf %b "$1" | tilestream -d --raw "$2" -t 2 --reach 1; }
    fails 1 'tile 0 refers to tile 0' bare '\02\0\0\0\0a' 1x1x1
    fails 1 'tile 2 refers to tile 0, which is not among the 1 before it' bare '\0ab\0cd\02\0\0\0\0ef' 6x1x1
    fails 1 'transform 4 does not fit' bare '\0ab\04\0\0\0\0\04cd' 4x1x1
    fails 1 'transform 8 does not fit' bare '\0ab\04\0\0\0\0\010cd' 4x1x1
}

@test "a tile and its seven transforms give one literal and seven geom" {
    oracle symmetries 16 >picture
    for selection in tile stream; do
        tilestream -s -m $ALL --select $selection picture | gives tiles,literal,med,ref,geom,selector_bytes '8 1 0 0 7 35'
    done
    tilestream -s -m literal,ref picture | gives geom 0
}

@test "a tile that is nearly a turned copy is found too" {
    oracle symmetries 16 >picture
    printf xyz | dd of=picture bs=1 seek=20 conv=notrunc status=none
    tilestream -s -m literal,geom --select tile --shortlist 1 picture | gives literal,geom '1 7'
}

@test "the reach bounds the search" {
    { printf 'P5 4 36 255\n'; for i in 1 2 3 4 5 6 7 8 1; do bytecost-sample noise --seed $i | tail -c 16; done; } >picture
    tilestream -s -t 4 -m ref --select tile --reach 8 picture | gives literal,ref '8 1'
    tilestream -s -t 4 -m ref --select tile --reach 7 picture | gives literal,ref '9 0'
}

@test "random shapes, modes and tile sizes decode exactly, on either CPU path" {
    oracle shapes 150 >cases
    while read -r -a options; do
        tilestream -j 1 "${options[@]}" >stream
        tilestream -d stream | cmp - <(medpred -p none "${options[0]}")
        BYTECOST_CPU=portable tilestream -j 3 "${options[@]}" | cmp - stream
        tilestream -Ns "${options[@]}"
    done <cases | awk '{ for (i = 4; i <= 7; i++) used[i] += $i } END { for (i = 4; i <= 7; i++) if (used[i] < 100) exit 1 }'
}

@test "--stats gives the stream's size, and becost's price for it" {
    bytecost-sample poster >picture
    tilestream -s picture | has_header 'name backend tiles literal med ref geom selector_bytes stream_bytes packed'
    for backend in zstd-3 xz-1 order1; do
        tilestream -s -m $ALL --select tile -b $backend picture | gives tiles,stream_bytes,packed \
            "117 $(tilestream -m $ALL --select tile -b $backend picture | becost -b $backend | pick bytes,packed)"
    done
}

@test "--planar is the channels' streams one after another" {
    oracle image 19x11x3 255 >picture
    set -- --bare -t 4 -m $ALL picture
    tilestream --planar "$@" | cmp - <(for channel in 0 1 2; do tilestream --channel $channel "$@"; done)
    tilestream --planar "$@" | tilestream -d --planar -t 4 --raw 19x11x3 | cmp - <(medpred -p none picture)
    same "$(printf aAbB | tilestream --raw 2x1x2 --channel 1 | tilestream -d)" $'P5\n2 1\n255\nAB'
    fails 1 'has no channel 3; the channels are 0 to 2' tilestream --channel 3 picture
}

@test "choosing in the stream never packs worse than a plain mode, and can pack better" {
    for kind in repeat poster blob blocks; do
        bytecost-sample $kind --width 128 --height 96 >$kind.ppm
    done
    oracle symmetries 16 >turned.ppm
    for modes in literal med $ALL; do tilestream -s -m "$modes" -L modes="$modes" ./*.ppm; done >table
    pickmin -g name -B modes=$ALL --where modes!=$ALL table | pick change_pct |
        awk '$1 < 0 { worse = 1 } $1 > 100 { better = 1 } END { exit worse || !better || NR != 5 }'
}

@test "a candidate's price after a history is zlib's own, and zstd sees repeats from all of it" {
    "$BUILD/unit/history"
}

@test "references take memory by the reach and the width, not the height" {
    need_plain_build
    tall() { printf 'P5 256 200000 255\n'; head -c 51200000 /dev/zero; }
    same "$(tall | within 48 tilestream -j 1 -m med,ref --select tile -t 64 --reach 4 | within 48 tilestream -d --bare | wc -c)" 51200000
}
