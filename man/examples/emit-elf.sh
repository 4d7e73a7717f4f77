#!/bin/sh
# An emitter for container.mk: a stripped shared object, with an exported function for each op, or
# an exported array of 16-bit values for each tensor.
# usage: emit-elf.sh ops COUNT
#        emit-elf.sh tensors COUNT ELEMENTS
set -eu

case ${1-}:$# in
ops:2) line='void op%05g(float *x) { for (int i = 0; i < 64 * 64; i++) x[i] *= x[i]; }' ;;
tensors:3) line="const unsigned short tensor%05g[$(($3))] = {1};" ;;
*) grep '^#.*emit-.*COUNT' "$0" | cut -c 3- >&2 && exit 2 ;;
esac
object=$(mktemp)
trap 'rm -f "$object"' EXIT
trap 'exit 1' HUP INT TERM PIPE

seq -f "$line" "$2" | ${CC:-cc} -O1 -shared -fPIC -s -x c -o "$object" -
cat "$object"
