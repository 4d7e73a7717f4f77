#!/bin/sh
# Both analyses, on the user's files or on synthetic ones.
# usage: demo.sh OUT [FILE [IMAGE]]
set -eu

out=$1 file=${2-} image=${3-}
mkdir -p "$out"

printf '\n== What is this artifact made of?\n\n'
if [ -z "$file" ]; then
    printf 'This one is synthetic: descriptors and fp16 weights. FILE=path uses your own.\n\n'
    file=$out/synthetic.bin
    bytecost-sample artifact >"$file"
fi
bytecost -- "$file"

printf '\n== Which backend wins?\n\n'
if [ -z "$image" ]; then
    printf 'This image is synthetic. IMAGE=path uses your own.\n\n'
    image=$out/synthetic.ppm
    bytecost-sample screenshot >"$image"
fi
MAKEFLAGS='' make --no-print-directory -f "$(dirname "$0")/backends.mk" stage1 OUT="$out" IMAGES="$image"
