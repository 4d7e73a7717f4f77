# shellcheck shell=bash
# What the tests of tilepack share.
export STORED=$ROOT/tests/stored

scene() {
    python3 -BS "$ROOT/tests/support/scenes.py" "$@" | medpred -p none
}

pngs() {
    python3 -BS "$ROOT/tests/support/pngs.py" "$@"
}

# A decoder that follows bytecost-formats(5), and shares no code with tilepack.
reference() {
    python3 -BS "$ROOT/tests/support/tpk_reference.py" "$@"
}

# methods FILE: the method of each band of a fast file.
methods() {
    PYTHONPATH=$ROOT/tests/support python3 -BS -c 'import sys, tpk_reference as tpk, tpk_fast_reference as fast
data = open(sys.argv[1], "rb").read()
names = "stored zstd zstd-med photo graphics palette palette-zstd insets".split()
print(*(names[band[1]] for band in fast.read_bands(tpk.read_header(data), tpk.read_payload(data))))' "$1"
}

size() {
    tilepack "$@" | wc -c
}

# byte OFFSET FILE
byte() {
    od -An -tu1 -j "$1" -N 1 "$2" | xargs
}

# reseal FILE STATEMENT: changes `head` or `payload` in Python, and makes the checksums fit again.
reseal() {
    python3 -S -c 'import struct, sys, zlib
data = open(sys.argv[1], "rb").read()
head, payload = bytearray(data[:23]), bytearray(data[25:-4])
exec(sys.argv[2])
data = head + struct.pack("<H", len(payload)) + payload
sys.stdout.buffer.write(data + struct.pack("<I", zlib.crc32(data)))' "$@"
}
