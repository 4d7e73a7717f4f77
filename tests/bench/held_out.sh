#!/usr/bin/env bash
# Makes a folder of public images that tilepack was not tuned on, from Debian 12's packages and
# one of PyPI's. It needs apt-get, pip, Netpbm, pdftoppm and tmxrasterizer.
# usage: held_out.sh FOLDER
set -euo pipefail
# shellcheck source=tests/bench/debian.sh
. "$(dirname "$0")/debian.sh"

mkdir -p "$1"
folder=$(cd "$1" && pwd)
enter_packages python3-skimage libjxl-testdata gimp-help-en libtasn1-doc nettle-dev
python3 -m pip download --quiet --no-deps arcade==2.6.17
python3 -m zipfile -e arcade-*.whl .

# keep NAME: Netpbm on standard input, as a PNG of the same type.
keep() {
    pnmtopng -force >"$folder/$1.png"
}

skimage=../lib/python3/dist-packages/skimage/data gimp=gimp/2.0/help/en/images
for name in astronaut coffee chelsea motorcycle_left ihc; do pngtopnm $skimage/$name.png | keep photo-$name; done
for name in camera gravel coins; do pngtopnm $skimage/$name.png | keep grey-$name; done
pngtopnm libjxl-testdata/jxl/flower/flower.png | keep large-flower
for name in preferences/prefs-{default-new-image,image-window-appearance} using/image-window-single \
    tutorials/quickie-jpeg-dialog-preview dialogs/brushes-dialog; do
    pngtopnm "$gimp/$name.png" | keep "screen-${name#*/}"
done
gunzip doc/nettle-dev/nettle.pdf.gz
for page in 8 20; do
    pdftoppm -r 100 -f $page -l $page doc/nettle-dev/nettle.pdf | keep document-nettle$page
    pdftoppm -r 100 -gray -f $page -l $page doc/libtasn1-doc/libtasn1.pdf | keep document-libtasn$page
done
for map in level_2 map2_level_2 pymunk_test_map test_map_1; do
    QT_QPA_PLATFORM=offscreen tmxrasterizer --scale 0.5 arcade/resources/tiled_maps/$map.json map.png 2>/dev/null
    pngtopnm map.png | pamcut -pad -width 1024 -top -640 | keep tile-$map
done
