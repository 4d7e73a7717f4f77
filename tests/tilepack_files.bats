#!/usr/bin/env bats
# tilepack's metadata, output files and folders.
load support/common
load support/tilepack

pngs() {
    python3 -BS "$ROOT/tests/support/pngs.py" "$@"
}

PALETTE=PLTE:ff000000ff000000ff090909

# Three images, one of them with a palette, and two other files.
make_folder() {
    mkdir -p in/deep/er in/empty
    pngs make 3 2 0 gAMA:000186a0 $PALETTE >'in/a b.PNG'
    pngs make 2 8 0 tEXt:610062 >in/deep/er/c.png
    scene photo 30x20x1 1000 >in/deep/d.pgm
    echo words >in/notes.png
    mkfifo in/pipe
}

@test "--metadata gives back the palette, the indexes and each chunk in its place, under each profile" {
    pngs make 3 2 0 gAMA:000186a0 $PALETTE tRNS:0080 bKGD:03 IDAT tEXt:610062 prIv:00ff >image.png
    for profile in fast balanced maximum; do
        tilepack -p $profile --metadata image.png 2>err >packed
        silent cat err
        tilepack -d --png packed >back.png
        same "$(pngs chunks back.png)" "$(pngs chunks image.png)"
        same "$(pngs pixels back.png)" "$(pngs pixels image.png)"
        tilepack -d packed | cmp - <(medpred -p none image.png)
        tilepack -t packed
    done
}

@test "--metadata keeps the depth, the interlacing, a transparent colour and an animation" {
    for spec in "3 4 1 $PALETTE" '3 8 0 PLTE:010203' '0 2 1 tRNS:0001' '0 16 0 tRNS:0002' '2 8 0 tRNS:000000010002' \
        '6 16 1' '4 8 0 acTL:0000000100000000 IDAT fcTL:00 fdAT:0000000178'; do
        # shellcheck disable=SC2086 # a list of words
        pngs make $spec >image.png
        tilepack --metadata image.png | tilepack -d --png >back.png
        same "$(pngs chunks back.png)" "$(pngs chunks image.png)"
        medpred -p none back.png | cmp - <(medpred -p none image.png)
    done
}

@test "--metadata keeps the chunks and pixels of all of PngSuite" {
    need_corpus
    mkdir in
    cp "$CORPUS"/formats/pngsuite/[!x]*.png in
    tilepack --metadata -o packed in
    tilepack -d -o back packed
    same "$(pngs chunks back/*)" "$(pngs chunks in/*)"
    medpred -p none back/* 2>/dev/null | cmp - <(medpred -p none in/* 2>/dev/null)
}

@test "stored metadata opens, and Apple's offsets into the old pixels are not kept" {
    tilepack -d --png "$STORED/fast-metadata.tpk" >back.png
    same "$(pngs chunks back.png | cut -c-4 | xargs)" 'IHDR gAMA PLTE IDAT IEND'
    pngs make 0 8 0 iDOT:00 | tilepack --metadata | tilepack -d --png >back.png
    same "$(pngs chunks back.png | cut -c-4 | xargs)" 'IHDR IDAT IEND'
}

@test "metadata that is damaged, or belongs to another image, is an error" {
    pngs make 3 2 0 $PALETTE | tilepack --metadata >packed
    other() {
        reseal packed "size = payload[0] + 4; chunks = bytearray(zlib.decompress(payload[4:size])); $1
chunks = zlib.compress(chunks); payload[:size] = struct.pack('<I', len(chunks)) + chunks" | tilepack -d --png
    }
    other pass >/dev/null
    for change in 'chunks[11] = 8' 'chunks[16] = 16' 'chunks[17] = 0' 'chunks[33] = 1' 'del chunks[40:]'; do
        fails 1 'its metadata does not suit its pixels' other "$change"
    done
    fails 1 'tilepack: -: ' tilepack -t < <(reseal packed 'payload[20] ^= 1')
}

@test "without --metadata, one notice names what is left out" {
    pngs make 3 2 0 gAMA:0000b18f $PALETTE tRNS:00 IDAT prIv:00 >image.png
    fails 0 '' tilepack image.png
    same "$(<err)" 'tilepack: image.png: leaves out its palette (PLTE), gamma (gAMA) and prIv; --metadata keeps that'
    pngs make 0 8 0 tRNS:0001 | tilepack 2>err | tilepack -s | gives channels 2
    silent cat err
}

@test "-o writes a whole file or none, and replaces one only with -f" {
    scene photo 30x20x3 255 >picture
    silent tilepack -o packed picture
    tilepack picture | cmp - packed
    echo precious >kept
    fails 1 'kept exists; -f replaces it' tilepack -o kept picture
    head -c -1 picture >short
    fails 1 truncated tilepack -f -o kept picture short
    fails 1 truncated tilepack -d -o new < <(head -c -1 packed)
    shopt -s dotglob
    same "$(<kept) $(echo *)" 'precious err kept out packed picture short'
    tilepack -d -f -o kept packed
    cmp kept picture
}

@test "an output that is an input is refused" {
    scene photo 30x20x3 255 | tee copy >picture
    ln picture link
    fails 1 'picture: is the output too' tilepack -f -o link picture
    fails 1 'picture: is the output too' bash -c 'tilepack picture >>picture'
    cmp picture copy
}

@test "-d gives PNG to a name that ends in .png, and a notice for several in one stream" {
    scene photo 30x20x3 255 | tee picture | tilepack >packed
    tilepack -d -o back.png packed
    tilepack -d --png packed 2>err | cmp - back.png
    silent cat err
    fails 0 'a viewer shows only the first' tilepack -d --png < <(cat packed packed packed)
    same "$(wc -l <err)" 1
    cat back.png back.png back.png | cmp - out
}

@test "-t decodes everything and writes nothing" {
    silent tilepack -t "$STORED"/{zlib,mix-quick,fast-bands}.tpk
    reseal "$STORED/fast-screen.tpk" 'payload[100] ^= 1' >damaged
    tilepack -s damaged | gives backend fast
    fails 1 'damaged: is damaged' tilepack -t damaged "$STORED/zlib.tpk"
    [ ! -s out ]
}

@test "a folder becomes a folder of .tpk files, and comes back" {
    make_folder
    fails 0 '' tilepack -j 3 -o packed in
    same "$(<err)" "tilepack: in: passed over 2 files that are not PNG or Netpbm
tilepack: in: leaves out 2 images' palette (PLTE), gamma (gAMA) and text (tEXt); --metadata keeps that"
    same "$(find packed -type f | LC_ALL=C sort)" "$(printf 'packed/%s.tpk\n' 'a b.PNG' deep/d.pgm deep/er/c.png)"
    tilepack in/deep/d.pgm | cmp - packed/deep/d.pgm.tpk
    silent tilepack -t packed
    tilepack -s packed/ | gives width 9 30 9
    touch packed/other
    fails 0 'passed over 1 file that is not named' tilepack -d -o back/new packed/
    cmp back/new/deep/d.pgm in/deep/d.pgm
    for name in 'a b.PNG' deep/er/c.png; do
        pngs chunks "back/new/$name" >/dev/null
        medpred -p none "back/new/$name" | cmp - <(medpred -p none "in/$name" 2>/dev/null)
    done
}

@test "in a folder, a bad image or an existing output fails alone" {
    make_folder
    head -c 50 in/deep/d.pgm >in/bad.pgm
    mkdir -p packed/deep
    echo precious >packed/deep/d.pgm.tpk
    fails 1 'in/bad.pgm: *truncated' tilepack -o packed in
    grep -q 'd.pgm.tpk exists; -f replaces it' err
    same "$(<packed/deep/d.pgm.tpk) $(find packed -type f | wc -l)" 'precious 3'
    fails 1 'd.pgm.tpk: is not a .tpk file' tilepack -t packed
    rm in/bad.pgm
    tilepack -f -o packed in
    tilepack -t packed
}

@test "a folder needs an output folder outside it, and an image inside" {
    make_folder
    fails 1 'in: is a folder; -o must name a folder' tilepack in
    fails 1 'would lie in this folder' tilepack -o in/deep/packed in
    [ ! -e in/deep/packed ]
    touch file
    fails 1 'the output file is not a folder' tilepack -f -o file in
    fails 2 'a folder goes with no other operand' tilepack -o packed in file
    fails 1 'has no PNG or Netpbm images' tilepack -o packed in/empty
    fails 1 'has no .tpk files' tilepack -t in
}
