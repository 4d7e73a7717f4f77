#!/bin/sh
# An emitter for container.mk: an archive with a one-byte member for each op, or a member of fp16
# values for each tensor.
# usage: emit-archive.sh tar|zip ops COUNT
#        emit-archive.sh tar|zip tensors COUNT ELEMENTS
set -eu

case ${2-}:$# in
ops:3) bytes=1 ;;
tensors:4) bytes=$((2 * $4)) ;;
*) grep '^#.*emit-.*COUNT' "$0" | cut -c 3- >&2 && exit 2 ;;
esac
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM PIPE
cd "$work"

# Names of one length, so that every member costs the same.
for member in $(seq -f 'm%05g' "$3"); do
    head -c "$bytes" /dev/zero >"$member"
done
case $1 in
tar) tar --format=ustar -b 20 -cf - m* ;;
zip) zip -q -0 -X all.zip m* && cat all.zip ;;
*) echo "emit-archive.sh: '$1' is not tar or zip" >&2 && exit 2 ;;
esac
