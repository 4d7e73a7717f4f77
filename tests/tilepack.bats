#!/usr/bin/env bats
load support/common
load support/tilepack

@test "every stored file opens, whole" {
    count=0
    while read -r file kind shape maxval backend layout _; do
        tilepack -d "$STORED/$file" | cmp - <(scene "$kind" "$shape" "$maxval")
        tilepack -s "$STORED/$file" | gives backend,layout,packed "$backend $layout $(wc -c <"$STORED/$file")"
        count=$((count + 1))
    done < <(sed 1d "$STORED/index.tsv")
    same $count "$(find "$STORED" -name '*.tpk' | wc -l)"
}

# bats test_tags=no-tools
@test "the stored files cover each kind of mix" {
    kind() {
        local window
        window=$(byte 21 "$STORED/mix-$1.tpk")
        echo "$(byte 18 "$STORED/mix-$1.tpk") $(byte 20 "$STORED/mix-$1.tpk") $((window > 0))"
    }
    same "$(kind spelled), $(kind spelled-deep), $(kind ranked)" '0 0 0, 0 0 0, 2 0 0'
    for name in guessed narrow bilevel; do same "$name $(kind $name)" "$name 0 0 1"; done
    same "$(kind grid), $(kind guessed-deep), $(kind guessed-grey)" '0 12 1, 0 11 1, 0 11 1'
    [ "$(byte 21 "$STORED/mix-long.tpk")" -lt 16 ]
    same "$(kind quick) $(byte 22 "$STORED/mix-quick.tpk")" '0 0 0 1'
}

# A file without options is of a variant that is not chosen for its image.
@test "mix and fast write the stored bytes again, with any kernels and any number of threads" {
    while read -r file kind shape maxval _ _ flags; do
        scene "$kind" "$shape" "$maxval" >picture
        # shellcheck disable=SC2086 # a list of words
        {
            tilepack -j 3 $flags picture | cmp - "$STORED/$file"
            BYTECOST_CPU=portable tilepack -j 1 $flags picture | cmp - "$STORED/$file"
        }
    done < <(grep -E '^(mix|fast)' "$STORED/index.tsv" | grep -Ev '^(mix-long|fast-zstd)|NA$')
}

@test "the specification is enough to decode the stored files" {
    need zstd && need brotli
    if is_slow || [ -n "${BYTECOST_CPU-}" ]; then skip 'this tests no C'; fi
    for file in "$STORED"/*.tpk; do
        [[ ${file##*/} != mix-long.tpk ]] || continue
        tilepack -d --bare "$file" >samples
        [ -s samples ]
        reference "$file" | cmp - samples
    done
    for file in "$STORED"/{png-*,fast-metadata.tpk}; do
        tilepack -d --png "$file" >ours.png
        reference "$file" --metadata >theirs.png
        same "$(pngs chunks ours.png)" "$(pngs chunks theirs.png)"
    done
    bytecost-sample noise --width 150 --height 150 >picture
    tilepack -p balanced picture >chunked.tpk
    reference chunked.tpk | cmp - <(medpred -p none --bare picture)
}

@test "an image of even values is within 1% of the same image halved" {
    scene photo 120x90x1 127 | tail -c $((120 * 90)) >halved
    python3 -c 'import sys; sys.stdout.buffer.write(bytes(2 * v for v in sys.stdin.buffer.read()))' <halved >even
    tilepack -p maximum --raw 120x90x1 even >packed
    tilepack -d --bare packed | cmp - even
    even=$(wc -c <packed) halved=$(size -p maximum --raw 120x90x1 halved)
    ((even * 100 <= halved * 101))
}

@test "--map has a row for each tile, whose bits add up to the file but for its framing" {
    for spec in 'photo 100x70x3 255' 'screen 120x52x3 255' 'widened 40x32x3 65535' 'tiles 125x100x4 255'; do
        # shellcheck disable=SC2086 # three arguments
        scene $spec >picture
        tilepack -b mix --map picture >map
        has_header 'name x y width height bits' <map
        bytes=$(size -b mix picture) bits=$(total bits <map)
        ((bytes - bits / 8 >= 29 && bytes - bits / 8 <= 36))
        same "$(pick width,height <map | awk '{ area += $1 * $2 } END { print area }')" \
            "$(tilepack -b mix picture | tilepack -s | pick width,height | awk '{ print $1 * $2 }')"
    done
}

@test "--map puts the bits where the noise is" {
    python3 -c 'import random, sys
noise = random.Random(1)
sys.stdout.buffer.write(bytes(noise.randrange(256) if 32 <= x < 48 and 16 <= y < 32 else 7 for y in range(40) for x in range(70)))' >picture
    tilepack -b mix --map --raw 70x40x1 picture >map
    pickmin -k bits --where 'bits>1000' --all map | gives x,y,width,height '32 16 16 16'
    tail -n 1 map | cut -f 2-5 | cmp - <(tsv '64 32 6 8')
    entplot --heat --svg map | grep -q '</svg>'
}

@test "--map says when the backend cannot tell" {
    fails 2 'cannot tell the bits of a tile; give -p maximum or -b mix' tilepack --map /dev/null
    bytecost-sample noise --width 40 --height 40 >picture
    fails 1 'picture: is smallest under *, which cannot tell the bits of a tile' tilepack --map -p maximum picture
}

@test "-d --png gives the same samples, to Netpbm's reader too" {
    need pngtopam
    for spec in '9x5x1 1' '9x5x1 3' '9x5x1 15' '9x5x1 255' '9x5x2 255' '9x5x3 255' '9x5x4 255' '9x5x3 65535'; do
        # shellcheck disable=SC2086 # two arguments
        scene photo $spec >picture
        tilepack picture | tilepack -d --png >picture.png
        medpred -p none picture.png | cmp - picture
        [[ $spec = *x[24]\ * || $spec = *' 1' ]] || pngtopam picture.png | medpred -p none | cmp - picture
    done
    fails 1 'has samples of up to 1000, which no such PNG holds exactly' tilepack -d --png "$STORED/zlib-planar.tpk"
    [ ! -s out ]
    fails 2 '--png goes with -d' tilepack --png picture
}

@test "every depth, channel count and odd size comes back, under each backend" {
    for spec in '1x1x1 1' '1x40x2 3' '40x1x4 255' '2x33x3 15' '17x17x3 256' '33x18x4 65535' '9x20x1 1000' '16x32x2 255'; do
        # shellcheck disable=SC2086
        { oracle image $spec | medpred -p none; scene screen $spec; } >pictures
        [ -s pictures ]
        for flags in '' '-p balanced' '-p maximum' '-b mix' '-b brotli-1 --layout planar -c ycocg' '-b zlib-0 -c subgreen'; do
            # shellcheck disable=SC2086
            tilepack $flags pictures | tilepack -d | cmp - pictures
        done
    done
}

@test "every image of PngSuite comes back under each profile" {
    need_corpus
    medpred -p none "$CORPUS"/formats/pngsuite/[!x]*.png >pictures
    [ -s pictures ]
    tilepack -p balanced pictures | tilepack -d | cmp - pictures
    tilepack "$CORPUS"/formats/pngsuite/[!x]*.png | tilepack -d | cmp - pictures
    tilepack -b mix pictures | tilepack -d | cmp - pictures
    medpred -p none "$CORPUS"/formats/pngsuite/basn*.png >pictures
    tilepack -p maximum pictures | tilepack -d | cmp - pictures
}

@test "bare samples go in and come back" {
    artifact 1200 >raw
    [ -s raw ]
    tilepack --raw 20x10x3 --maxval 65535 raw | tilepack -d --bare | cmp - raw
    printf '\211TPK' >magic
    tilepack --raw 4x1x1 magic | tilepack -d --bare | cmp - magic
}

@test "-s gives a row for each file of a stream" {
    scene photo 30x20x3 255 | tilepack -b zstd-3 >a
    scene screen 70x50x1 255 | tilepack -p maximum >b
    cat a b | tilepack -s >table
    has_header 'name width height channels backend layout packed dec_mem' <table
    gives width,height,channels,backend,packed "30 20 3 zstd-3 $(wc -c <a)" "70 50 1 mix $(wc -c <b)" <table
}

@test "balanced takes MED for a photograph and literal tiles for a screen, and is never over zlib-9" {
    for pair in photo:med screen:literal; do
        scene "${pair%:*}" 200x64x3 255 >picture
        tilepack -b zlib-9 picture >control
        tail -c +26 control | python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' |
            cmp - <(tilestream --bare -m "${pair#*:}" picture)
    done
    for kind in gradient noise repeat solid blob document plaid; do
        bytecost-sample $kind --width 128 --height 96 >picture
        zlib=$(size -b zlib-9 picture)
        zstd=$(size -b zstd-19 picture)
        balanced=$(size -p balanced picture)
        same "$balanced" $((zlib < zstd ? zlib : zstd))
    done
}

@test "maximum is never over balanced or fast, and takes a general backend where that wins" {
    for kind in gradient noise repeat solid blob document poster; do
        bytecost-sample $kind --width 128 --height 96 >picture
        maximum=$(size -p maximum picture)
        balanced=$(size -p balanced picture)
        fast=$(size picture)
        ((maximum > 0 && maximum <= balanced && maximum <= fast))
    done
    bytecost-sample plaid >picture
    tilepack -p maximum -j 1 picture >packed
    [[ $(tilepack -s packed | pick backend,layout) = 'brotli-11 planar'* ]]
    tilepack -p maximum -j 5 picture | cmp - packed
}

@test "maximum finds a repeat that its sample cannot see" {
    scene photo 256x181x3 255 | medpred -p none --bare >half
    once=$(size -p maximum --raw 256x181x3 half)
    twice=$(cat half half | size -p maximum --raw 256x362x3)
    ((twice < once * 11 / 10))
}

@test "a grid of 40 is found, with thousands of colours" {
    scene tiles40 400x280x3 255 >picture
    tilepack -b mix picture >packed
    same "$(byte 20 packed)" 40
    mix=$(wc -c <packed)
    xz=$(tilestream -t 40 -m med picture | becost -b xz-6 | pick packed)
    ((mix < xz * 92 / 100))
}

@test "16 bits that were widened from 8 cost what the 8 did" {
    scene photo 100x100x3 255 | medpred -p none --bare >narrow
    python3 -c 'import sys; sys.stdout.buffer.write(bytes(b for b in sys.stdin.buffer.read() for _ in "hl"))' <narrow >wide
    wide=$(size -b mix --raw 100x100x3 --maxval 65535 wide)
    narrow=$(size -b mix --raw 100x100x3 narrow)
    ((wide < narrow + 200))
}

@test "maximum meets its targets on the corpus, and mix beats the general backends" {
    need_corpus
    if is_slow; then skip 'sizes do not depend on the build'; fi
    for file in "$CORPUS"/images/*.png; do
        name=$(basename "$file" .png)
        tilepack -p maximum "$file" >packed
        tilepack -d packed | cmp - <(medpred -p none "$file")
        tsv "$name ${name%-*} maximum $(wc -c <packed)"
        mix=$(tilestream "$file" | becost -b mix | pick packed)
        tsv "$name ${name%-*} mix $mix"
    done >ours
    awk -F '\t' '$4 > 0 && NR > 1 { logs[$2, $3] += log($4) / 5; if ($3 == "mix") images[$2]++ }
        function ratio(class, a, b) { return exp(logs[class, a] - logs[class, b]) }
        END { for (c in images) print c, images[c], (ratio(c, "maximum", "webp") <= 0.95),
            (ratio(c, "maximum", "best-backend") <= 0.92), (ratio(c, "maximum", "jxl-e9") < 1),
            (ratio(c, "mix", "best-backend") < 1) }' "$CORPUS/images/peers.tsv" ours | sort >verdicts
    same "$(<verdicts)" "$(printf '%s 5 1 1 1 1\n' document photo screen tile)"
}

@test "every truncation and every flipped bit is an error, and writes nothing" {
    scene screen 20x9x1 255 >picture
    for backend in fast mix zstd-19; do
        if [ $backend = fast ]; then tilepack picture; else tilepack -b $backend picture; fi >packed
        mkdir $backend
        python3 -c 'import sys
data = open("packed", "rb").read()
for size in range(len(data)):
    open(f"{sys.argv[1]}/cut{size}", "wb").write(data[:size])
for bit in range(8 * len(data)):
    flipped = int.from_bytes(data, "little") ^ 1 << bit
    open(f"{sys.argv[1]}/flip{bit}", "wb").write(flipped.to_bytes(len(data), "little"))' $backend
        for flag in -d -Ns; do
            fails 1 'checksum*' tilepack $flag $backend/*
            bytes=$(wc -c <packed)
            same "$(wc -c <out) $(wc -l <err)" "0 $((9 * bytes))"
        done
    done
}

@test "a chunk that is damaged, dropped or moved is an error, after only right rows" {
    bytecost-sample noise --width 300 --height 300 >picture
    tilepack -b zlib-0 picture >packed
    chunk() { tail -c +$((24 + 65541 * $1)) packed | { head -c 65541; cat >/dev/null; }; }
    for order in '0 1 2 3' '0 1 3 4' '0 2 1 3 4' '0 1 1 2 3 4'; do
        { head -c 23 packed; for number in $order; do chunk "$number"; done; } >damaged
        fails 1 'damaged: ' tilepack -d damaged
        cmp -n "$(wc -c <out)" out picture
    done
    { head -c 23 packed; for number in 0 1 2 3 4; do chunk $number; done; } | cmp - packed
}

@test "a payload that fills its last chunk exactly is followed by an empty one" {
    # 64,710 samples and 809 mode bytes, and zlib-0 adds 16.
    head -c 64710 /dev/zero >raw
    tilepack -b zlib-0 --raw 5x12942x1 raw >packed
    [[ $(od -An -tu2 -j 23 -N 2 packed) = *65535 && $(wc -c <packed) -le $((23 + 65535 + 2 * 6)) ]] ||
        skip 'this zlib frames stored blocks otherwise'
    tilepack -d --bare packed | cmp - raw
    fails 1 truncated tilepack -d < <(head -c -6 packed)
}

@test "a file with right checksums and wrong contents is refused, with the cause" {
    wrong() { reseal "$STORED/$1.tpk" "$2" | tilepack -d; }
    wrong zstd 'head[17] = 1' >/dev/null
    fails 1 'version 3, and this release reads versions 1 to 2' wrong zstd 'head[4] = 3'
    fails 1 'backend 5' wrong zstd 'head[16] = 5'
    fails 1 'layout' wrong zstd 'head[19] = 3'
    fails 1 '5 channels' wrong zstd 'head[5] = 5'
    fails 1 'larger than the maxval' wrong zstd 'head[6] = 1'
    for change in 'head[21] = 28' 'head[20] = 0' 'head[18] = 2'; do
        fails 1 'bounds that the format does not allow' wrong zstd "$change"
    done
    fails 1 'bounds that the format does not allow' wrong mix-grid 'head[22] = 25'
    for file in zlib zstd brotli mix-spelled mix-guessed fast-photo fast-screen; do
        fails 1 'damaged' wrong $file 'head[12] += 16'
        fails 1 'damaged' wrong $file 'head[12] -= 1'
        fails 1 'damaged' wrong $file 'payload.pop()'
        fails 1 'tilepack: -: ' wrong $file 'payload.append(0)'
    done
    fails 1 'more bytes after its last chunk' tilepack -d < <(cat "$STORED/zlib.tpk"; echo)
    fails 1 'is not a .tpk file' tilepack -d < <(bytecost-sample solid --width 9 --height 9)
    fails 1 'is packed already' tilepack "$STORED/zlib.tpk"
}

@test "a stream may not use a larger window than the header declares" {
    bytecost-sample solid --width 600 --height 400 >picture
    for backend in zstd-3 brotli-5; do
        tilepack -b $backend picture >packed
        same "$(byte 21 packed)" 20
        fails 1 'tilepack: -: ' tilepack -d < <(reseal packed 'head[21] = 19')
        [[ $(<err) = *window* || $(<err) = *memory* ]]
    done
    # Behind one stray byte, the start of a frame of zstd 0.7 with a window of 128 MiB.
    fails 1 'Unknown frame descriptor' tilepack -d < <(reseal "$STORED/zstd.tpk" 'payload[:] = b"(\x27\xb5\x2f\xfd\0\x88" + bytes(40)')
}

@test "--max-memory refuses a file that needs more, and holds an encoder to it" {
    scene screen 300x200x3 255 >picture
    for backend in mix zstd-19 brotli-5; do
        tilepack -b $backend picture >packed
        needs=$(tilepack -s packed | pick dec_mem)
        tilepack -d --max-memory "$needs" packed | cmp - picture
        fails 1 "needs $needs bytes*--max-memory" tilepack -d --max-memory $((needs - 1)) packed
        same "$(wc -c <out)" 0
    done
    tilepack -p maximum --max-memory 6M picture | tee packed | tilepack -d --max-memory 6M | cmp - picture
    tilepack -s packed | gives backend mix
    tilepack -p maximum --max-memory 1M picture | tilepack -s | gives backend zlib-9
    fails 1 'cannot be decoded in 1024 bytes' tilepack --max-memory 1K picture
}

@test "a header that declares a huge model is refused before that is allocated" {
    need_plain_build
    reseal "$STORED/mix-grid.tpk" 'head[21:23] = 26, 24; head[8:12] = 0, 0, 16, 0' >huge
    fails 1 'needs * bytes of memory' within 32 tilepack -d huge
}

@test "decoding stays within dec_mem, however tall the image" {
    need_plain_build
    tall() { printf 'P5 512 60000 255\n'; head -c 30720000 /dev/zero; }
    # What the process needs to start at all.
    for ((floor = 4; floor < 64; floor++)); do
        if within $floor tilepack -V >/dev/null 2>&1; then break; fi
    done
    for flags in '-b zstd-3' '-b brotli-2' '-b zlib-1'; do
        # shellcheck disable=SC2086
        tall | tilepack $flags >packed
        needs=$(tilepack -s packed | pick dec_mem)
        same "$(within $((floor + needs / 2 ** 20 + 1)) tilepack -d --bare packed | wc -c)" 30720000
    done
    needs=$(tilepack -s "$STORED/mix-long.tpk" | pick dec_mem)
    same "$(within $((floor + needs / 2 ** 20 + 1)) tilepack -d --bare "$STORED/mix-long.tpk" | wc -c)" 1100000
    reseal "$STORED/mix-long.tpk" 'head[15] = 127' | tilepack -s | gives dec_mem "$needs"
}

@test "options that cannot be met are wrong usage" {
    fails 2 'cannot hold xz-6' tilepack -b xz-6
    fails 2 'cannot hold zstd-19-ldm' tilepack -b zstd-19-ldm
    fails 2 'mix has its own layout' tilepack -b mix --layout planar
    fails 2 '--bare goes with -d' tilepack --bare
    fails 2 '--decode*--profile' tilepack -d -p maximum
    fails 2 '-p fast has its own coder' tilepack -p fast -b zlib-9
    fails 2 '--test*--output' tilepack -t -o out
    fails 2 '--decode*--metadata' tilepack -d --metadata
    fails 2 '--decode*--strip' tilepack -d --strip
    fails 2 "'best' is not one of" tilepack -p best
}
