"""usage: not_weights.py KIND. About 256K of something that a classifier might take for weights."""

import bisect
import math
import random
import sqlite3
import struct
import sys

COUNT = 131072
draw = random.Random(1)

# The first and the last letter of each script, and the length of its words; 0 if it has no spaces.
SCRIPTS = {
    "latin": (0x61, 0x7A, 6),
    "greek": (0x3B1, 0x3C9, 6),
    "cyrillic": (0x430, 0x44F, 7),
    "arabic": (0x627, 0x63A, 5),
    "devanagari": (0x915, 0x939, 5),
    "thai": (0xE01, 0xE2E, 0),
    "kana": (0x3042, 0x3092, 0),
    "han": (0x4E00, 0x9FA5, 0),
    "hangul": (0xAC00, 0xD7A3, 3),
}


def text(script, encoding):
    first, last, word = SCRIPTS[script]
    letters = [chr(code) for code in range(first, last + 1) if chr(code).encode(encoding, "ignore")]
    drawn = draw.choices(letters, k=COUNT)
    return "".join(" " if word and draw.randrange(word) == 0 else letter for letter in drawn).encode(encoding)


def image(bits, level, order="<"):
    """A smooth field around `level`, a share of the range, with sensor noise."""
    top = 2 ** int(bits) - 1
    field = (float(level) + 0.1 * math.sin(i % 512 / 40) * math.cos(i / 9000) for i in range(COUNT))
    return struct.pack(f"{order}{COUNT}H", *(round(top * (value + draw.gauss(0, 0.01))) for value in field))


def audio(loudness):
    waves = (math.sin(i / 9) * math.sin(i / 3000) + draw.gauss(0, 0.2) for i in range(COUNT))
    return struct.pack(f"<{COUNT}h", *(round(float(loudness) * wave) for wave in waves))


def database():
    connection = sqlite3.connect("not_weights.db")
    connection.execute("create table t (id integer primary key, name text, price real, stamp integer)")
    rows = ((f"item {draw.randrange(10**6)}", draw.random() * 100, 1700000000 + 37 * i) for i in range(8000))
    connection.executemany("insert into t (name, price, stamp) values (?, ?, ?)", rows)
    connection.commit()
    with open("not_weights.db", "rb") as file:
        return file.read()


def blocks(kind):
    """Gaussian weights in ggml's blocks of 32."""
    out = bytearray()
    for _ in range(COUNT // 16):
        values = [draw.gauss(0, 0.05) for _ in range(32)]
        largest = max(values, key=abs)
        if kind == "q8_0":
            out += struct.pack("<e32b", abs(largest) / 127, *(round(value * 127 / abs(largest)) for value in values))
        else:
            steps = [min(15, int(value * -8 / largest + 8.5)) for value in values]
            out += struct.pack("<e", largest / -8) + bytes(steps[i] | steps[i + 16] << 4 for i in range(16))
    return out


def fp8(dtype, scale):
    """Real weights, for contrast: Gaussian values, rounded to the nearest fp8."""
    bits, bias = (3, 7) if dtype == "f8_e4m3" else (2, 15)
    steps = 1 << bits
    values = [(code % steps / steps + (code >= steps)) * 2.0 ** (max(code >> bits, 1) - bias) for code in range(124)]
    middles = [(a + b) / 2 for a, b in zip(values, values[1:], strict=False)]
    drawn = (draw.gauss(0, float(scale) * 0.7) for _ in range(COUNT))
    return bytes(bisect.bisect(middles, abs(value)) | 128 * (value < 0) for value in drawn)


if __name__ == "__main__":
    sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]))
