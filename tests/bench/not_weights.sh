#!/usr/bin/env bash
# Fills a folder with real data that is not weights, one file a kind, from Debian 12's packages. It
# needs apt-get and Netpbm.
# usage: not_weights.sh FOLDER
set -euo pipefail
# shellcheck source=tests/bench/debian.sh
. "$(dirname "$0")/debian.sh"

mkdir -p "$1"
folder=$(cd "$1" && pwd)
enter_packages debian-reference-{en,ja,zh-cn} fortunes-ru libjxl-testdata \
    alsa-utils libsqlite3-0 proj-data fonts-dejavu-core

for language in en ja zh-cn; do gunzip <debian-reference/debian-reference.$language.txt.gz >$language; done
cat games/fortunes/ru/*.u8 >ru
cat en ja zh-cn ru | tee "$folder/text-utf8" | iconv -c -f UTF-8 -t UTF-16 >"$folder/text-utf16"
for pair in ja:SHIFT_JIS ja:EUC-JP zh-cn:GB18030 ru:KOI8-R ru:CP1251; do
    iconv -f UTF-8 -t "${pair#*:}//TRANSLIT" "${pair%:*}"
done >"$folder/text-older"

# In both byte orders.
{ cat libjxl-testdata/jxl/flower/flower_small.{g,rgb}.depth{10,12,16}.p?m && pngtopnm libjxl-testdata/jxl/hdr_room.png; } >images
{ cat images && dd conv=swab status=none <images; } >"$folder/images-16bit"
cat sounds/alsa/*.wav >"$folder/audio"
cat ../lib/*/libsqlite3.so.0 ../sbin/alsactl ../bin/{aplay,amixer,alsamixer} >"$folder/code"
cat fonts/truetype/dejavu/*.ttf >"$folder/fonts"
cp proj/proj.db "$folder/database"
