#!/usr/bin/env bats
# The fast profile.
load support/common
load support/tilepack

@test "each coder gives back any band, and the plain kernels write what the vector ones do" {
    "$BUILD/unit/tilepack" >vector
    BYTECOST_CPU=portable "$BUILD/unit/tilepack" | cmp - vector
    [ -s vector ]
}

@test "fast is the default, and the flags of the general backends mean balanced" {
    scene photo 40x30x3 255 >picture
    tilepack picture | tee packed | tilepack -s | gives backend,layout 'fast interleaved'
    tilepack -p fast picture | cmp - packed
    for flags in '--layout planar' '-c ycocg' '-b zlib-1'; do
        # shellcheck disable=SC2086 # a list of words
        tilepack $flags picture | cmp - <(tilepack -p balanced $flags picture)
    done
}

@test "the stored files cover each method, and bands with and without tiles" {
    for pair in stored:stored zstd:zstd zstd-med:zstd-med photo:photo photo-deep:photo photo-narrow:photo \
        screen:graphics screen-deep:graphics window-deep:graphics window:graphics palette:palette \
        zstd-palette:palette-zstd insets:insets 'bands:graphics graphics photo photo'; do
        same "$(methods "$STORED/fast-${pair%:*}.tpk")" "${pair#*:}"
        tilepack -t "$STORED/fast-${pair%:*}.tpk"
        tilepack -s "$STORED/fast-${pair%:*}.tpk" | gives backend fast
    done
}

@test "a megapixel is one band, and the bands of a larger image do not depend on the threads" {
    bytecost-sample noise --width 1024 --height 1024 | tilepack >one
    same "$(methods one)" stored
    scene photo 100x77x3 255 | medpred -p none --bare >piece
    python3 -c 'import sys
piece, sums = open("piece", "rb").read(), [bytes((v + n) % 256 for v in range(256)) for n in range(140)]
sys.stdout.buffer.write(b"".join(piece.translate(table) for table in sums))' >raw
    tilepack -j 1 --raw 700x1540x3 raw >packed
    same "$(methods packed)" 'photo photo'
    tilepack -j 3 --raw 700x1540x3 raw | cmp - packed
    tilepack -d --bare -j 3 packed | cmp - raw
    tilepack -d --bare -j 1 packed | cmp - raw
}

@test "graphics keep one band for several megapixels" {
    bytecost-sample screenshot --width 1500 --height 1000 >picture
    tilepack picture >packed
    same "$(methods packed)" graphics
    tilepack -d packed | cmp - picture
}

@test "a tile that repeats costs about what naming it does" {
    small=$(scene tiles40 240x160x3 255 | size)
    large=$(scene tiles40 480x320x3 255 | size)
    ((small > 5000 && large < small + 100))
}

@test "grey in colour, opaque alpha and widened samples cost next to nothing" {
    scene photo 120x100x1 255 | medpred -p none --bare >grey
    python3 -c 'import sys
sys.stdout.buffer.write(b"".join(bytes([v] * 6 + [255] * 2) for v in open("grey", "rb").read()))' >wide
    plain=$(size --raw 120x100x1 grey)
    tilepack --raw 120x100x4 --maxval 65535 wide >packed
    tilepack -d --bare packed | cmp - wide
    wide=$(wc -c <packed)
    ((plain > 5000 && wide < plain + 100))
}

@test "a palette image is under its PNG, even if it is noise" {
    need pnmtopng
    for spec in 'quantized 200x150x3' 'confetti 200x150x3' 'confetti 200x150x1'; do
        # shellcheck disable=SC2086 # two arguments
        scene $spec 255 | tee picture | pnmtopng -compression 9 >picture.png
        tilepack picture >packed
        tilepack -d packed | cmp - picture
        fast=$(wc -c <packed) png=$(wc -c <picture.png)
        ((fast <= png)) || { echo "$spec: $fast against $png" && false; }
    done
}

@test "a photograph within a screen costs about what it does alone, unless it repeats" {
    need pnmpaste
    scene specks 200x150x3 255 >photo
    bytecost-sample screenshot --width 640 --height 400 >screen
    pnmpaste photo 45 101 screen | tee once | pnmpaste photo 333 77 >twice
    for picture in once twice; do
        tilepack $picture | tee $picture.tpk | tilepack -d | cmp - $picture
    done
    same "$(methods once.tpk), $(methods twice.tpk)" 'insets, graphics'
    photo=$(size photo) screen=$(size screen) once=$(wc -c <once.tpk) twice=$(wc -c <twice.tpk)
    ((once <= (photo + screen) * 102 / 100 && twice < once * 3 / 2))
}

@test "a sprite, and a small part of one, are tried as graphics" {
    need pamcut
    scene sprite 160x160x3 255 >whole
    pamcut 40 40 80 80 whole >middle
    for picture in whole middle; do
        tilepack $picture | tee $picture.tpk | tilepack -d | cmp - $picture
    done
    same "$(methods whole.tpk), $(methods middle.tpk)" 'graphics, graphics'
}

@test "no synthetic image is a quarter over balanced" {
    if is_slow; then skip 'sizes do not depend on the build'; fi
    for kind in gradient noise repeat solid screenshot blob blocks document plaid poster; do
        bytecost-sample $kind >picture
        fast=$(size picture) balanced=$(size -p balanced picture)
        ((fast > 0 && 100 * fast <= 125 * balanced)) || { echo "$kind: $fast against $balanced" && false; }
    done
}

@test "fast meets its targets on the corpus, and is never over the PNG" {
    need_corpus
    if is_slow; then skip 'sizes do not depend on the build'; fi
    for file in "$CORPUS"/images/*.png; do
        name=$(basename "$file" .png)
        tilepack "$file" >packed
        [ -s packed ]
        tilepack -d packed | cmp - <(medpred -p none "$file")
        tsv "$name ${name%-*} fast $(wc -c <packed)"
    done >ours
    awk -F '\t' 'NR > 1 { size[$1, $3] = $4; logs[$2, $3] += log($4) / 5; class[$1] = $2 }
        END { for (name in class) { c = class[name]
            print c, (size[name, "fast"] < size[name, "png"]), (size[name, "fast"] < size[name, "best-backend"]),
                (c == "photo" ? logs[c, "fast"] < logs[c, "jxl-e7"] : logs[c, "fast"] < logs[c, "webp"] + log(0.85)) } }' \
        "$CORPUS/images/peers.tsv" ours | sort -u >verdicts
    same "$(<verdicts)" "$(printf '%s 1 1 1\n' document photo screen tile)"
}

@test "no image of PngSuite is over its PNG, or a quarter over balanced" {
    need_corpus
    if is_slow; then skip 'sizes do not depend on the build'; fi
    images=("$CORPUS"/formats/pngsuite/[!x]*.png)
    paste <(tilepack "${images[@]}" 2>/dev/null | tilepack -s | pick packed) \
        <(tilepack -p balanced "${images[@]}" 2>/dev/null | tilepack -s | pick packed) <(wc -c "${images[@]}" | sed '$d') >sizes
    same "$(awk '$1 > 0 && $1 <= 1.25 * $2 && $1 <= $3 { good++; next } 1; END { print good }' sizes)" 161
}

@test "--max-memory makes the bands smaller, and below what they need it takes balanced" {
    bytecost-sample screenshot --width 600 --height 400 >picture
    tilepack --max-memory 5500K picture >packed
    [[ $(methods packed) = 'graphics graphics '* ]]
    tilepack -d --max-memory 5500K packed | cmp - picture
    needs=$(tilepack -s packed | pick dec_mem)
    fails 1 "needs $needs bytes" tilepack -t --max-memory $((needs - 1)) packed
    tilepack --max-memory 1M picture | tilepack -s | gives backend zlib-9
}

@test "decoding stays within dec_mem, however tall the image" {
    need_plain_build
    for ((floor = 4; floor < 64; floor++)); do
        if within $floor tilepack -V >/dev/null 2>&1; then break; fi
    done
    bytecost-sample screenshot --width 1000 --height 1000 | medpred -p none --bare >screen
    for ((i = 0; i < 13; i++)); do cat screen; done | tilepack --raw 1000x13000x3 >packed
    needs=$(tilepack -s packed | pick dec_mem)
    same "$(within $((floor + needs / 2 ** 20 + 1)) tilepack -d --bare packed | wc -c)" 39000000
    reseal "$STORED/fast-bands.tpk" 'head[15] = 127' | tilepack -s >taller
    tilepack -s "$STORED/fast-bands.tpk" | gives dec_mem "$(pick dec_mem <taller)"
}

@test "a band with right checksums and wrong contents is refused, with the cause" {
    wrong() { reseal "$STORED/fast-$1.tpk" "$2" | tilepack -t; }
    wrong photo pass
    fails 1 'bounds that the format does not allow' wrong photo 'head[21] = 25'
    fails 1 'bounds that the format does not allow' wrong photo 'head[18] = 1'
    fails 1 'invalid size' wrong photo 'payload[0] = 0'
    fails 1 'invalid size' wrong stored 'payload[1] += 1; payload.append(0)'
    fails 1 'stored band has the wrong size' wrong stored 'payload[1] -= 1'
    fails 1 'larger than the maxval' wrong stored 'head[6] = 100'
    fails 1 'the method 8' wrong stored 'payload[2] = 8'
    fails 1 'invalid palette' wrong palette 'head[7] = 1'
    fails 1 'larger than the maxval' wrong palette 'head[6] = 200'
    fails 1 'not one zstd frame' wrong zstd-palette 'head[8] += 4'
    fails 1 'the method 7' wrong insets 'payload[7] = 7'
    fails 1 'inset lies outside its band' wrong insets 'payload[7 + payload[5] % 128 + 128 * payload[6]] = 127'
    fails 1 'not one zstd frame' wrong zstd-med 'head[8] += 1'
    fails 1 'wrong final rANS state' wrong photo 'payload[-1] ^= 1'
    fails 1 'damaged' wrong screen 'payload[100] ^= 1'
}

@test "a grid of tiles is found behind dither" {
    python3 -c 'import random, sys
random.seed(1)
tiles = [[random.choices(range(256), k=16) if y < 4 else [y, 200] * 8 for y in range(16)] for _ in range(12)]
rows = [random.choices(tiles, k=30) for _ in range(20)]
sys.stdout.buffer.write(bytes(value for row in rows for y in range(16) for tile in row for value in tile[y]))' >picture
    tilepack -b mix --raw 480x320x1 picture >packed
    same "$(byte 20 packed)" 16
    # The tiles have 768 random bytes, and the map 600 choices of 12.
    bytes=$(size --raw 480x320x1 picture)
    ((bytes < 1600))
}
