"""usage: skewed.py KIND PIECES EVERY. Pieces of 64K, of which one in EVERY packs unlike the rest."""

import random
import struct
import sys

PIECE = 65536
draw = random.Random(1)


def noise():
    return draw.randbytes(PIECE)


def vocabulary(words, length):
    return b"".join(draw.choices([draw.randbytes(length) for _ in range(words)], k=PIECE // length + 1))[:PIECE]


def quarters():
    """Each quarter has its own alphabet, so the whole has the entropy of noise."""
    return b"".join(bytes(64 * quarter + byte % 64 for byte in draw.randbytes(PIECE // 4)) for quarter in range(4))


def patched():
    """Noise with one repeat of 3K."""
    piece = bytearray(noise())
    piece[20000:23000] = piece[1000:4000]
    return piece


POOL = struct.pack("<4096e", *(draw.gauss(0, 0.02) for _ in range(4096)))


def halves(distinct):
    values = [POOL[2 * i : 2 * i + 2] for i in range(distinct)]
    return b"".join(draw.choices(values, k=PIECE // 2))


KINDS = {
    "words": (noise, lambda: vocabulary(1024, 4)),
    "triples": (noise, lambda: vocabulary(1024, 3)),
    "phrases": (noise, lambda: vocabulary(2000, 12)),
    "quarters": (noise, quarters),
    "patched": (noise, patched),
    "palette": (lambda: halves(4096), lambda: halves(200)),
    "zeros": (lambda: bytes(PIECE), noise),
}

if __name__ == "__main__":
    kind, pieces, every = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for number in range(pieces):
        sys.stdout.buffer.write(KINDS[kind][number % every == every // 3]())
