# shellcheck shell=bash
# What the tests of weightpack share.
export STORED=$ROOT/tests/stored

# A decoder that was written from bytecost-formats(5) alone.
reference() {
    python3 -BS "$ROOT/tests/support/wpk_reference.py" "$@"
}

size() {
    weightpack "$@" | wc -c
}

# noise BYTES [SEED]
noise() {
    python3 -c 'import random, sys
sys.stdout.buffer.write(random.Random(sys.argv[2]).randbytes(int(sys.argv[1])))' "$1" "${2-1}"
}

# round_trip FILE [OPTION ...]: leaves the packed file in `packed`.
round_trip() {
    weightpack "${@:2}" "$1" >packed
    weightpack -d "${@:2}" packed | cmp - "$1"
}

# restores PACKED FOLDER [OPTION ...]
restores() {
    rm -rf back
    mkdir back
    weightpack -d "${@:3}" "$1" | tar -xp -C back
    diff -r "back/$2" "$2"
}

# flip FILE OFFSET: changes one byte in place.
flip() {
    tail -c +$(($2 + 1)) "$1" | { head -c 1 && cat >/dev/null; } | tr '\0-\377' '\1-\377\0' >byte
    dd if=byte of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# records FILE: the position of each segment, and the sizes of its record and its body.
records() {
    craft records "$1"
}

craft() {
    python3 -BS "$ROOT/tests/support/wpk_craft.py" "$@"
}
