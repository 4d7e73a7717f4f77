#!/usr/bin/env bash
# Makes a folder of public images that mix was not tuned on, from Debian 12's packages. It needs
# apt-get, Netpbm, pdftoppm and tmxrasterizer.
# usage: held_out.sh FOLDER
set -euo pipefail
# shellcheck source=tests/bench/debian.sh
. "$(dirname "$0")/debian.sh"

mkdir -p "$1"
folder=$(cd "$1" && pwd)
enter_packages opencv-doc libjxl-testdata visp-images-data gimp-help-en \
    debian-reference-en developers-reference tiled

# keep NAME: Netpbm on standard input, as a PNG of the same type.
keep() {
    pnmtopng -force >"$folder/$1.png"
}

opencv=doc/opencv-doc/examples/data visp=visp-images-data/ViSP-images gimp=gimp/2.0/help/en/images
for name in rubberwhale1 graf1 smarties; do pngtopnm $opencv/$name.png | keep photo-$name; done
pngtopnm libjxl-testdata/jxl/flower/flower.png | pamcut 750 500 768 512 | keep photo-flower
keep photo-klimt <$visp/Klimt/Klimt.ppm
for name in basketball1 box_in_scene; do pngtopnm $opencv/$name.png | keep grey-$name; done
pngtopnm $visp/Solvay/Solvay_conference_1927_Version2_640x440.png | keep grey-solvay
anytopnm $visp/mbt/cube/image0000.p?? | keep grey-cube
for name in preferences/prefs-{import-export,color-management} using/{file-open,export-jpeg}-dialog; do
    pngtopnm "$gimp/$name.png" | keep "screen-${name#*/}"
done
for page in 40 60; do
    pdftoppm -r 100 -f $page -l $page debian-reference/debian-reference.en.pdf | keep document-reference$page
    pdftoppm -r 100 -gray -f $page -l $page developers-reference/developers-reference.pdf | keep document-developers$page
done
for map in rpg/island desert sewers hexagonal-mini; do
    QT_QPA_PLATFORM=offscreen tmxrasterizer doc/tiled/examples/$map.tmx map.png 2>/dev/null
    pngtopnm map.png | keep "tile-${map#*/}"
done
