#!/usr/bin/env bats
# Reading and writing images, seen through `medpred -p none`.
load support/common

samples() {
    medpred -p none --bare | od -An -v -tu1 | xargs
}

@test "every image of PngSuite has its samples, and survives both round trips" {
    need_corpus
    count=0
    while read -r name width height channels maxval sum; do
        file=$CORPUS/formats/pngsuite/$name
        medpred -p none "$file" >image
        same "$name $(medpred -p none --bare image | sha256sum)" "$name $sum  -"
        [[ $(head -c 64 image | tr -c '[:alnum:]' ' ') =~ ^P[56]\ $width\ $height\ $maxval\ |^P7\ WIDTH\ $width\ HEIGHT\ $height\ DEPTH\ $channels\ MAXVAL\ $maxval\  ]]
        medpred "$file" | medpred -d | cmp - image
        tilestream "$file" | tilestream -d | cmp - image
        count=$((count + 1))
    done < <(sed 1d "$CORPUS/formats/pngsuite.tsv")
    same $count 161
}

@test "real Netpbm files keep their samples" {
    need_corpus
    for file in "$CORPUS"/formats/pnm/*; do
        python3 -c 'import re, sys
data = open(sys.argv[1], "rb").read()
head = re.match(rb"P([56])" + rb"(?:\s|#.*\n)+(\d+)" * 3 + rb"\s", data)
kind, width, height, maxval = map(int, head.groups())
size = width * height * (3 if kind == 6 else 1) * (2 if maxval > 255 else 1)
sys.stdout.buffer.write(data[head.end():][:size])' "$file" >expected
        medpred "$file" | medpred -d --bare | cmp - expected
    done
}

@test "a header saved with CRLF is read by Netpbm's rule, with a notice" {
    fails 0 'header ends in CRLF' samples < <(printf 'P5\r\n2 1\r\n255\r\nab')
    same "$(<out)" '10 97'
}

@test "exactly one whitespace byte follows a Netpbm header" {
    same "$(printf 'P5 3 1 255\n\n \t' | samples)" '10 32 9'
    same "$(printf 'P5 2 1 255\r\n#' | samples)" '10 35'
    same "$(printf 'P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nENDHDR\n\n#' | samples)" '10 35'
}

@test "comments may stand anywhere in a header" {
    same "$(printf 'P6# a\n#b\r1#c\n 1\n# d\n255\nabc' | samples)" '97 98 99'
    same "$(printf 'P7\n# a\nTUPLTYPE GRAYSCALE_ALPHA\nHEIGHT 1\n\nWIDTH 1\nDEPTH 2\nMAXVAL 255\nENDHDR\nab' | samples)" '97 98'
}

@test "the plain forms, bitmaps and other maxvals" {
    same "$(printf 'P2 2 2 9\r\n0 9\r\n# c\r\n 01 7' | samples)" '0 9 1 7'
    same "$(printf 'P3\n1 1\n1000\n1 256 1000\n' | samples)" '0 1 1 0 3 232'
    same "$(printf 'P1\n3 2\n101\n0 0 1\n' | samples)" '0 1 0 1 1 0'
    same "$(printf 'P4\n9 2\n\240\377\000\000' | samples)" '0 1 0 1 1 1 1 1 0 1 1 1 1 1 1 1 1 1'
}

@test "the output is PGM, PPM, or PAM with alpha" {
    same "$(printf ab | medpred -p none --raw 2x1x1)" $'P5\n2 1\n255\nab'
    same "$(printf abcdef | medpred -p none --raw 1x1x3 --maxval 65535)" $'P6\n1 1\n65535\nabcdef'
    same "$(printf abcd | medpred -p none --raw 1x1x4)" \
        $'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\nabcd'
}

@test "16-bit samples may straddle the blocks in which a pipe is read" {
    { printf 'P5\n1000 300\n65535\n'; artifact 600000; } >even
    { printf 'P5\n1000  300\n65535\n'; artifact 600000; } >odd
    oracle dribble odd | medpred -p none | cmp - even
}

@test "a stream may hold several images" {
    bytecost-sample poster >a
    oracle png 5 3 0 3 >b.png
    medpred -p none a b.png a >expected
    medpred a b.png a | medpred -d | cmp - expected
    tilestream expected | tilestream -d | cmp - expected
    same "$({ cat b.png b.png; echo trailer; } | medpred -p none --bare | wc -c)" 30
}

@test "a header that claims a huge image does not get its memory" {
    need_plain_build
    oracle png 1000000 2000000000 0 2 >plain.png
    oracle png 1000000 2000000000 1 2 >interlaced.png
    for tool in medpred 'tilestream -t 4096'; do
        # shellcheck disable=SC2086
        {
            fails 1 'damaged PNG' within 64 $tool plain.png
            fails 1 'damaged PNG' within 64 $tool interlaced.png
            fails 1 'truncated' within 64 $tool < <(printf 'P6 1000000 2000000000 65535\n'; artifact 2K)
            fails 1 'larger than the limit' within 64 $tool < <(printf 'P5 99999999999999999999 1 255\n')
            fails 1 'larger than the limit' within 64 $tool < <(oracle png 2000000000 1 0 0)
        }
    done
}

@test "only rows are held, however tall the image" {
    need_plain_build
    tall() { printf 'P6 1000 40000 255\n'; head -c 120000000 /dev/zero; }
    same "$(tall | within 32 medpred --planar | wc -c)" 120000000
    same "$(tall | within 32 tilestream | within 32 tilestream -d --bare | wc -c)" 120000000
    same "$(oracle png 4000 12000 0 12000 | within 32 medpred --bare | wc -c)" 48000000
    same "$(oracle png 4000 12000 1 12010 | within 32 medpred --bare | wc -c)" 48000000
}

@test "every truncation of an image is an error" {
    oracle png 3 2 0 2 >a
    oracle image 2x1x1 300 >b
    printf 'P4 9 2\nabcd' >c
    for file in a b c; do
        whole=$(wc -c <$file)
        for ((size = 0; size < whole; size++)); do
            fails 1 'medpred: -: ' medpred < <(head -c $size $file)
        done
    done
}

@test "damaged and foreign images are refused, with the cause" {
    fails 1 'larger than the maxval, 9' medpred < <(printf 'P5 1 1 9\nz')
    fails 1 'larger than the maxval, 9' medpred < <(printf 'P2 1 1 9\n10')
    fails 1 'maxval is 65536' medpred < <(printf 'P5 1 1 65536\nzz')
    fails 1 'is empty (0 by 1)' medpred < <(printf 'P5 0 1 255\n')
    fails 1 'in place of the height' medpred < <(printf 'P5 1 x')
    fails 1 '5 channels' medpred < <(oracle image 1x1x5 255)
    fails 1 'more bytes than its header describes' medpred < <(printf 'P5 1 1 255\nab')
    fails 1 'damaged PNG: IHDR: CRC error' medpred < <(oracle png 3 2 0 2 | tr '\3' '\4')
    fails 1 'looks like a JPEG file' medpred < <(printf '\377\330\377\340')
    fails 1 'not a PNG or Netpbm image*--raw' medpred < <(echo hello)
    fails 1 'has 5 bytes, but --raw describes 6' medpred --raw 2x1x3 < <(printf hello)
    fails 1 'more than the 3000 bytes' medpred --raw 1000x1x3 < <(artifact 300K)
    fails 2 'as in 640x480x3' medpred --raw 2x1
}

@test "what a PNG says that changes its picture gets a notice, in every image tool" {
    for spec in 'animated acTL:0000000200000000' 'gamma gAMA:000186a0' 'square pHYs:000000010000000200' \
        'orientation eXIf:4d4d002a00000008000101120003000000010006000000000000' 'space cICP:09100001' 'tRNS tRNS:00'; do
        oracle png 4 4 0 4 "${spec#* }" >image.png
        for tool in medpred tilestream; do
            fails 0 "image.png: *${spec% *}" $tool image.png
        done
        type=${spec#* }
        fails 0 "image.png: *(${type%:*})" tilepack --strip image.png
    done
    fails 0 'after the end of the PNG' medpred <(oracle png 4 4 0 4; echo more)
    fails 0 'more image data' medpred <(oracle png 4 4 0 9)
}

@test "what a viewer assumes anyway gets no notice" {
    oracle png 4 4 0 4 gAMA:0000b18f pHYs:00000b1300000b1301 tEXt:610062 | medpred --bare 2>err | cmp - <(head -c 16 /dev/zero)
    silent cat err
}

@test "Netpbm's rarer valid forms are read" {
    printf 'P5 2 1 255\nab' | medpred >want
    printf 'P5 2 1 255#comment\nab' | medpred | cmp - want
    printf 'P5 2#comment\n1 255#comment\n\nab' | medpred | cmp - want
    fails 0 'text after the bitmap' medpred <(printf 'P1 2 1 01 and a remark\n')
    fails 0 'TUPLTYPE' medpred <(printf 'P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\nabcd')
}
