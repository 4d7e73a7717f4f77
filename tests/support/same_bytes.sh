#!/bin/sh
# Checks that several builds, and the first with its portable kernels, pack the same bytes.
# usage: same_bytes.sh BUILD BUILD ...
set -eu

# digest BUILD
digest() {
    {
        for profile in fast balanced maximum; do
            "$1/bin/tilepack" -p $profile "$pictures"
        done
        "$1/bin/bytecost-sample" artifact | "$1/bin/weightpack"
    } | sha256sum
}

pictures=$1/pictures.pnm
{
    sed 1d tests/stored/index.tsv | while read -r file _; do "$1/bin/tilepack" -d "tests/stored/$file"; done
    for kind in gradient noise repeat blob document plaid poster; do "$1/bin/bytecost-sample" $kind; done
    for name in photo-coast screen-plot tile-platformer; do
        [ -z "${BYTECOST_CORPUS-}" ] || "$1/bin/medpred" -p none "$BYTECOST_CORPUS/images/$name.png"
    done
} >"$pictures"

expected=$(BYTECOST_CPU=portable && export BYTECOST_CPU && digest "$1")
[ "$expected" != "$(sha256sum </dev/null)" ]
for build; do
    [ "$(digest "$build")" = "$expected" ] || { echo "$build packs other bytes" >&2; exit 1; }
done
echo "$# builds and the portable kernels write the same .tpk and .wpk files."
