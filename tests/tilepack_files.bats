#!/usr/bin/env bats
# tilepack's metadata, output files and folders.
load support/common
load support/tilepack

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

@test "the palette, the indexes and each chunk come back in their places, under each profile" {
    pngs make 3 2 0 gAMA:000186a0 $PALETTE tRNS:0080 bKGD:03 IDAT tEXt:610062 prIv:00ff >image.png
    for profile in fast balanced maximum; do
        tilepack -p $profile image.png 2>err >packed
        silent cat err
        tilepack -d --png packed >back.png
        same "$(pngs chunks back.png)" "$(pngs chunks image.png)"
        same "$(pngs pixels back.png)" "$(pngs pixels image.png)"
        tilepack -d packed | cmp - <(medpred -p none image.png)
        tilepack -t packed
    done
}

@test "the depth, the interlacing, a transparent colour and an animation are kept" {
    for spec in "3 4 1 $PALETTE" '3 8 0 PLTE:010203' '0 2 1 tRNS:0001' '0 16 0 tRNS:0002' '2 8 0 tRNS:000000010002' \
        '6 16 1' '0 1 1' "3 2 0 acTL:0000000100000000 $PALETTE fcTL:00 IDAT fcTL:01 fdAT:0000000278" \
        '4 8 0 acTL:0000000100000000 IDAT fcTL:00 fdAT:0000000178'; do
        # shellcheck disable=SC2086 # a list of words
        pngs make $spec >image.png
        tilepack image.png | tilepack -d --png >back.png
        same "$(pngs chunks back.png)" "$(pngs chunks image.png)"
        medpred -p none back.png | cmp - <(medpred -p none image.png)
    done
}

@test "the chunks and pixels of all of PngSuite are kept" {
    need_corpus
    mkdir in
    cp "$CORPUS"/formats/pngsuite/[!x]*.png in
    tilepack -o packed in
    tilepack -d -o back packed
    same "$(pngs chunks back/*)" "$(pngs chunks in/*)"
    medpred -p none back/* 2>/dev/null | cmp - <(medpred -p none in/* 2>/dev/null)
}

@test "stored metadata opens, and Apple's offsets into the old pixels are not kept" {
    tilepack -d --png "$STORED/fast-metadata.tpk" >back.png
    same "$(pngs chunks back.png | cut -c-4 | xargs)" 'IHDR gAMA PLTE IDAT IEND'
    pngs make 0 8 0 iDOT:00 | tilepack | tilepack -d --png >back.png
    same "$(pngs chunks back.png | cut -c-4 | xargs)" 'IHDR IDAT IEND'
}

@test "indexes stay apart when they share a colour, or lie past the palette" {
    for spec in '2 0 PLTE:000000800000000000800000' '8 0 PLTE:090909090909090909090909 tRNS:ff00' '4 1 PLTE:ffffff000000' \
        '1 0 PLTE:050505050505010101 tRNS:000000'; do
        # shellcheck disable=SC2086 # a list of words
        pngs make 3 $spec >image.png
        pngs pixels image.png >indexes
        medpred -p none image.png >colours
        for flags in -pfast -bmix '-bzstd-3 -cycocg --layout=planar'; do
            # shellcheck disable=SC2086
            tilepack $flags image.png >packed
            tilepack -d -f -o back.png packed
            pngs pixels back.png | cmp - indexes
            tilepack -d packed | cmp - colours
        done
    done
}

@test "a photograph with a palette packs no larger than its colours and that palette" {
    need pnmquant && need pnmtopng
    scene photo 200x150x3 255 | pnmquant 200 | pnmtopng >image.png
    pngs chunks image.png | grep '^PLTE'
    kept=$(size image.png) stripped=$(size --strip image.png)
    ((kept <= stripped + 300))
}

@test "a chunk with a wrong CRC, and bytes after the end, come back as they were" {
    { pngs make 0 8 0 IDAT tEXt:610062 | head -c -13; printf '\0\0\0\0\0IEND\256B`\202and more'; } >image.png
    tilepack image.png 2>err | tilepack -d --png | tail -c 35 | cmp - <(tail -c 35 image.png)
    silent cat err
}

@test "a PNG with no ancillary chunks pays two bytes, and of --strip and --metadata the later wins" {
    pngs make 2 8 1 >plain.png
    stripped=$(size --strip plain.png)
    same "$(size plain.png)" $((stripped + 2))
    pngs make 3 2 0 $PALETTE tRNS:00 tEXt:610062 >image.png
    tilepack --metadata --strip image.png | cmp - <(medpred -p none image.png | tilepack)
    tilepack --strip --metadata image.png | cmp - <(tilepack image.png)
    fails 0 'is an animated PNG' tilepack --strip <(pngs make 0 8 0 acTL:0000000100000000)
}

@test "metadata that is damaged, or belongs to another image, is an error" {
    old() {
        reseal "$STORED/fast-metadata.tpk" "size = int.from_bytes(payload[:4], 'little') + 4
chunks = bytearray(zlib.decompress(payload[4:size])); $1
chunks = zlib.compress(chunks); payload[:size] = struct.pack('<I', len(chunks)) + chunks" | tilepack -d --png
    }
    old pass >/dev/null
    for change in 'chunks[11] = 8' 'chunks[16] = 16' 'chunks[17] = 0' 'chunks[49:58] = bytes(9)' 'del chunks[41:]'; do
        fails 1 'its metadata does not suit its pixels' old "$change"
    done
    fails 1 'its metadata ends within a chunk' old 'del chunks[40:]'
    pngs make 3 2 0 $PALETTE | tilepack >packed
    for change in 'payload[0] += 2' 'payload[0] = 0x11' 'payload[1:2 + payload[1]] = [0]' 'head[5] = 2'; do
        fails 1 'its metadata does not suit its pixels' tilepack -t < <(reseal packed "$change")
    done
    fails 1 'its metadata ends too soon' tilepack -t < <(reseal packed 'payload[1] -= 2')
}

@test "decoding to Netpbm names what that cannot hold" {
    pngs make 3 2 0 gAMA:0000b18f $PALETTE tRNS:00 IDAT prIv:00 | tilepack >packed
    fails 0 '' tilepack -d packed
    same "$(<err)" 'tilepack: packed: Netpbm cannot hold its gamma (gAMA), palette (PLTE) and prIv; --png keeps that'
    tilepack -s packed | gives channels 4
    silent tilepack -d -o back.apng packed
    fails 0 'cannot hold its gamma (gAMA) and palette' tilepack -d "$STORED/fast-metadata.tpk"
    pngs make 0 8 0 tRNS:0001 | tilepack | silent tilepack -d -o back.pam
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
    same "$(<err)" "tilepack: in: passed over 2 files that are not PNG or Netpbm"
    same "$(find packed -type f | LC_ALL=C sort)" "$(printf 'packed/%s.tpk\n' 'a b.PNG' deep/d.pgm deep/er/c.png)"
    tilepack in/deep/d.pgm | cmp - packed/deep/d.pgm.tpk
    silent tilepack -t packed
    tilepack -s packed/ | gives width 9 30 9
    touch packed/other
    fails 0 'passed over 1 file that is not named' tilepack -d -o back/new packed/
    cmp back/new/deep/d.pgm in/deep/d.pgm
    for name in 'a b.PNG' deep/er/c.png; do
        same "$(pngs chunks "back/new/$name")" "$(pngs chunks "in/$name")"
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

@test "in a folder, a PNG comes back as one under any name" {
    mkdir in
    pngs make 0 8 0 >in/blob
    tilepack -o packed in
    tilepack -d -o back packed
    same "$(pngs chunks back/blob)" "$(pngs chunks in/blob)"
}

@test "hard and symbolic links between a folder's images stay links, both ways" {
    mkdir -p in/C in/de/figures
    pngs make 0 8 0 | tee outside.png >in/C/a.png
    echo words >in/notes
    ln in/C/a.png in/de/hard.png
    ln -s ../../C/a.png in/de/figures/a.png
    ln -s de/figures/a.png in/A-chain.png
    ln -s hard.png in/de/to-hard.png
    ln -s "$PWD/in/C/a.png" in/absolute.png
    ln -s ../outside.png in/outside.png
    ln -s notes in/to-notes
    fails 0 'passed over 2 files' tilepack -j 3 -o packed in
    silent tilepack -d -o back packed
    for suffix in .tpk ''; do
        folder=${suffix:+packed}
        cd "$BATS_TEST_TMPDIR/${folder:-back}"
        same "$(readlink {de/figures/a,A-chain,de/to-hard,absolute}.png"$suffix")" \
            "$(printf "%s.png$suffix\n" ../../C/a de/figures/a hard C/a)"
        [ "C/a.png$suffix" -ef "de/hard.png$suffix" ]
        same "$(find . -type f -links 1)" "./outside.png$suffix"
    done
}

@test "a link is replaced only with -f, and is never written through" {
    mkdir in
    pngs make 0 8 0 >in/a.png
    ln -s a.png in/b.png
    tilepack -o packed in
    fails 1 'in/b.png: is a link to in/a.png, which failed' tilepack -o packed in
    rm packed/a.png.tpk
    fails 1 'b.png.tpk exists; -f replaces it' tilepack -o packed in
    silent tilepack -f -o packed in
    [ -L packed/b.png.tpk ]
    rm in/b.png
    pngs make 2 8 0 >in/b.png
    tilepack -f -o packed in
    tilepack -s packed | gives channels 1 3
}

@test "no file or folder is more open than its input" {
    umask 022
    mkdir -p in/private open/private
    pngs make 0 8 0 | tee in/private/a.png in/b.png >in/c.png
    chmod 700 in/private
    chmod 600 in/b.png
    tilepack -o packed in
    tilepack -d -o back packed
    tilepack -o open in
    tilepack -o both.tpk in/c.png in/b.png
    tilepack -d -o one.png packed/b.png.tpk
    same "$(stat -c %a back back/{private,private/a.png,b.png,c.png} open/private/a.png.tpk both.tpk one.png | xargs)" \
        '755 700 644 600 644 600 600 600'
}
