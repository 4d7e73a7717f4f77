#!/usr/bin/env bats
# The studies in man/examples.
# shellcheck disable=SC2016 # dollars that must reach their command unexpanded
load support/common

study() {
    make -j 3 -f "$ROOT/man/examples/$1.mk" "${@:2}"
}

AWKWARD=('a b' "it's" '$(touch pwned)' '-x;#%:*')

small_images() {
    mkdir -p "$1"
    for name in "${@:2}"; do
        bytecost-sample plaid --width 40 --height 30 >"$1/$name.ppm"
    done
}

@test "backends.mk studies ten synthetic images in four arms" {
    study backends stage1 BACKENDS=fast >report
    grep -q Synthetic report
    grep -q 'All 160 round trips were exact' report
    same "$(wc -l <backends.out/winners.tsv)" 41
    same "$(pick wins <backends.out/wins.tsv | paste -sd + | xargs -I % bash -c 'echo $((%))')" 40
    pickmin --where name=solid.ppm --where arm=literal backends.out/costs.tsv | gives baseline 512
    same "$(grep -e ^name -e literal backends.out/winners.tsv | pick name,bytes | xargs)" "blob.ppm 107660 blocks.ppm 73824 document.ppm 168234 \
gradient.ppm 230700 noise.ppm 196864 plaid.ppm 110736 poster.ppm 89973 repeat.ppm 196864 screenshot.ppm 769000 solid.ppm 196864"
}

@test "backends.mk uses the ten backends, and a delta of one pixel" {
    need_classic_zlib
    mkdir images
    oracle image 20x20x2 65535 >images/deep.PAM
    echo notes >images/README.txt
    study backends stage1 IMAGES=images | grep 'All 40 round trips'
    oracle tiles 20x20x2 65535 16 literal | oracle delta - 4 >stream
    raw=$(oracle deflate stream 9)
    pickmin --where arm=delta backends.out/costs.tsv | gives baseline $((raw + 6))
}

@test "backends.mk takes any file name" {
    small_images "my \$HOME's" "${AWKWARD[@]}"
    study backends stage1 IMAGES="my \$HOME's" BACKENDS=zstd-1 >/dev/null
    same "$(pick name <backends.out/best.tsv | sort)" "$(printf '%s.ppm\n' "${AWKWARD[@]}" | sort)"
    [ ! -e pwned ]
}

@test "backends.mk redoes only what has changed" {
    small_images images a b c
    stamps() { stat -c '%n %y' backends.out/links/*.med | sort; }
    study backends stage1 IMAGES=images BACKENDS=zstd-1 >first
    stamps >before
    study backends stage1 IMAGES=images BACKENDS=zstd-1 | cmp - first
    stamps | cmp - before
    rm images/a.ppm
    bytecost-sample blocks >images/c.ppm
    touch -d 2001-01-01 images/c.ppm
    study backends stage1 IMAGES=images BACKENDS=zstd-1 >/dev/null
    grep -e ^name -e literal backends.out/winners.tsv | gives name,bytes 'b.ppm 3606' 'c.ppm 73824'
    same "$(stamps | comm -13 before - | wc -l)" 1
    study backends stage1 IMAGES=images BACKENDS=xz-0 ARMS=med >/dev/null
    same "$(pick arm,backend <backends.out/costs.tsv | sort -u | xargs)" 'med xz-0 med zlib-9'
}

@test "backends.mk leaves no table behind a failure" {
    small_images images good
    head -c 2000 images/good.ppm >images/bad.ppm
    fails 2 'bad.ppm: the image is truncated' study backends stage1 -k IMAGES=images BACKENDS=zstd-1
    same "$(find backends.out -name '*.part' -o -name '*.tsv')" ''
    same "$(cat backends.out/links/*.{literal,med,delta} | cut -f 1 | sort -u | xargs)" 'good.ppm name'
    rm images/*
    fails 2 'has no PNG or Netpbm images' study backends stage1 IMAGES=images
    fails 2 'No such file' study backends stage1 IMAGES=missing
}

@test "artifact.mk makes the report's tables for a folder" {
    mkdir files
    for name in "${AWKWARD[@]}"; do artifact 1000 >"files/$name"; done
    artifact 1M >files/model
    : >files/empty
    study artifact FILES=files >/dev/null
    same "$(total bytes <artifact.out/ratios.tsv)" $((${#AWKWARD[@]} * 1000 + 1048576))
    same "$(sed 1d artifact.out/ratios.tsv | sort)" "$(cd files && deflratio -N -- * | sort)"
    same "$(sed 1d artifact.out/summary.tsv | sort)" "$(cd files && winent -sN -- * | sort)"
    same "$(sed 1d artifact.out/classes.tsv | sort)" "$(cd files && winclass -sN -- * | sort)"
    same "$(grep -E '^(name|model)' artifact.out/typical.tsv | pick kind,window)" \
        "$(bytecost files/model | grep -A 3 '^  lowest' | grep -oE '^[a-z ]+[0-9]+' | tr -s ' ' | cut -c 2-)"
    [ ! -e pwned ]
}

@test "artifact.mk runs on a synthetic sample, and follows its settings" {
    study artifact | grep synthetic
    gives windows 128 <artifact.out/summary.tsv
    study artifact WINDOW=1M >/dev/null
    gives windows 8 <artifact.out/summary.tsv
}

@test "artifact.mk leaves no table behind a failure" {
    mkdir files
    printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' >files/model.bin
    fails 2 'model.bin: is a Git LFS pointer' study artifact -k FILES=files
    same "$(find artifact.out -type f ! -name '*.name' ! -name files.mk)" ''
}

@test "artifact.mk has a row for every part" {
    need_classic_zlib
    mkdir files
    containers sample_zip >files/a.zip
    containers sample_model >'files/b c'
    echo 'not a container' >files/text
    study artifact FILES=files | grep unet.bin
    gives name,part,method,unpacked 'a.zip notes\t.txt store 1000' 'a.zip empty store 0' 'a.zip unet.bin deflate 600000' \
        'b c w store 24' 'b c none store 0' 'b c one store 2' <artifact.out/parts.tsv
    pickmin --where part=w artifact.out/parts.tsv | gives packed "$(partls -x w 'files/b c' | oracle deflate - 6)"
    head -c 5000 files/a.zip >files/cut.zip
    fails 2 'cut.zip: is damaged zip' study artifact FILES=files
}

@test "backends.mk gives stage 2, with the best of each image marked" {
    small_images images "${AWKWARD[@]}"
    set -- IMAGES=images BACKENDS=brotli-5 CHOOSERS='zlib-1 brotli-5'
    study backends "$@" >report
    packed=$(tilestream -s --bare -m literal,med,ref,geom --select tile -b brotli-5 'images/a b.ppm' | pick packed)
    pickmin --where 'name=a b.ppm' backends.out/selected.tsv | gives backend,packed "brotli-5 $packed"
    grep -Eq "^a b.ppm +[0-9]+ +\*$packed$" report
    grep -Eq '^brotli-5 +24 ' report
    for heading in 'Planar residuals' 'our own coders' 'Pareto set' 'gate was not run'; do grep -q "$heading" report; done
    gives backend,wins,with_dictionary 'brotli-5 16 0' 'zlib-9 0 16' <backends.out/wins.tsv
    [ ! -e pwned ]
}

@test "the gate passes a candidate only if it never loses on the held-out images" {
    small_images images a
    mkdir "held out's"
    bytecost-sample blocks >"held out's/blocks.ppm"
    study backends gate IMAGES=images HELDOUT="held out's" | grep 'The gate passes: zstd-19 never loses to zlib-9'
    bytecost-sample gradient >"held out's/gradient.ppm"
    fails 2 Error study backends gate IMAGES=images HELDOUT="held out's"
    grep -q 'The gate fails' out
    grep -q 'gradient.ppm::literal grew by' err
    fails 2 'needs HELDOUT' study backends gate IMAGES=images
}

@test "a study notices a file that was replaced by one of the same size and time" {
    need_classic_zlib
    mkdir files
    head -c 9000 /dev/zero >files/model
    touch -r files/model stamp
    study artifact FILES=files >/dev/null
    artifact 9000 >files/model
    touch -r stamp files/model
    study artifact FILES=files >/dev/null
    gives packed "$(oracle deflate files/model 6)" <artifact.out/ratios.tsv
}

@test "backends.mk takes lists with commas, and gives our own coders the geometry" {
    mkdir images
    oracle image 40x30x3 65535 >images/deep.ppm
    study backends stage1 IMAGES=images ARMS=literal BACKENDS=zstd-1,mix >/dev/null
    alone=$(tilestream -m literal images/deep.ppm | becost -b mix | pick packed)
    within_study=$(tabfmt --tsv --where backend=mix backends.out/costs.tsv | pick packed)
    ((within_study > alone - 32 && within_study < alone + 32))
    has_header 'backend packed dec_ms dec_mem pareto' <backends.out/decoders.tsv
}

@test "backends.mk sums up codecs by class, and gates on one" {
    small_images images photo-a photo-b
    bytecost-sample blocks >images/tile-c.ppm
    printf '%s\t%s\t%s\n' backend encode decode gz 'gzip -9n' 'gzip -d' copy cat cat >codecs.tsv
    study backends codecs IMAGES=images CODECS=codecs.tsv BASELINE=copy >report
    packed=$(gzip -9n <images/photo-a.ppm | wc -c) size=$(wc -c <images/photo-a.ppm)
    tabfmt --tsv --where backend=gz --where class=photo backends.out/summary.tsv | gives images,bits_per_pixel,against \
        "$(python3 -c "print(f'2 {8 * $packed / 1200:.4f} {$packed / $size:.3f}')")"
    grep -q 'log scale' report
    grep -q '</svg>' backends.out/pareto.svg
    study backends gate HELDOUT=images CODECS=codecs.tsv CANDIDATE=gz BASELINE=copy | grep 'The gate passes'
    fails 2 'tile-c.ppm::image grew' study backends gate HELDOUT=images CODECS=codecs.tsv CANDIDATE=copy
    printf 'lossy\tcat\thead -c 9\n' >>codecs.tsv
    fails 2 'a codec failed' study backends codecs IMAGES=images CODECS=codecs.tsv
    grep -Eq '^lossy +NA' out
}

@test "backends.mk runs coders of one's own on the streams, and gates on one" {
    small_images images a
    printf '#!/bin/sh\ngzip -1n\n' >coder
    chmod +x coder
    printf '%s\t%s\t%s\n' backend encode decode mine ./coder 'gzip -d' copy cat cat >"my \$HOME's.tsv"
    set -- IMAGES=images STREAM_CODECS="my \$HOME's.tsv" ARMS=med BACKENDS=zstd-1 CHOOSERS=zlib-1
    mine() { tabfmt --tsv --where backend=mine "backends.out/$1.tsv" | pick packed | xargs; }
    size() { tilestream "$@" images/a.ppm | ./coder | wc -c; }
    study backends "$@" | grep 'All 4 round trips'
    same "$(mine costs) $(mine decoders) $(mine coders)" "$(size --bare) $(size --bare) $(size)"
    same "$(mine layouts)" "$(size --bare) $(size --bare --planar)"
    grep ^mine backends.out/wins.tsv
    study backends stage1 "$@" BASELINE=copy >/dev/null
    gives baseline 3606 <backends.out/winners.tsv
    study backends gate "$@" HELDOUT=images CANDIDATE=mine BASELINE=copy | grep 'The gate passes: mine never loses to copy'
    printf '%s\t%s\t%s\n' backend encode decode whole cat cat >codecs.tsv
    fails 2 'a.ppm::med grew' study backends gate "$@" HELDOUT=images CANDIDATE=copy CODECS=codecs.tsv BASELINE=whole
    grep 'copy loses to zlib-9' out
    printf '#!/bin/sh\nhead -c 9 | gzip\n' >coder
    fails 2 'mine: is not lossless' study backends stage1 "$@" BASELINE=copy
}
