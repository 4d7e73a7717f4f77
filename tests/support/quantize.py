"""usage: quantize.py DTYPE ROW FILE. What quantcost should say, from struct's own rounding."""

import math
import struct
import sys


def single(value):
    return struct.unpack("<f", struct.pack("<f", value))[0]


def half(value):
    return struct.unpack("<e", struct.pack("<e", value))[0]


def with_bits(value, mantissa, least_exponent):
    step = 2.0 ** (max(math.frexp(value)[1] - 1, least_exponent) - mantissa)
    return round(value / step) * step


def scaled(values, top, rounding):
    largest = max(map(abs, values))
    return [single(rounding(value / largest * top) / top * largest) for value in values]


def q8_0_block(block):
    step = single(max(map(abs, block)) / 127)
    codes = (single(value * single(1 / step)) if step else 0 for value in block)
    return struct.pack("<e32b", step, *(int(math.copysign(math.floor(abs(code) + 0.5), code)) for code in codes))


def q4_0_block(block):
    step = single(max(block, key=abs) / -8)
    codes = [min(15, int(single(single(value * single(1 / step)) + 8.5))) if step else 8 for value in block]
    return struct.pack("<e16B", step, *(codes[i] | codes[i + 16] << 4 for i in range(16)))


def q8_0(block):
    step, *codes = struct.unpack("<e32b", q8_0_block(block))
    return [code * step for code in codes]


def q4_0(block):
    step, *pairs = struct.unpack("<e16B", q4_0_block(block))
    return [((pair >> shift & 15) - 8) * step for shift in (0, 4) for pair in pairs]


def by(values, size, function):
    return [value for at in range(0, len(values), size) for value in function(values[at : at + size])]


def main():
    dtype, row = sys.argv[1], int(sys.argv[2])
    with open(sys.argv[3], "rb") as file:
        data = file.read()
    if dtype == "bf16":
        data = b"".join(bytes(2) + data[at : at + 2] for at in range(0, len(data), 2))
    values = [value for (value,) in struct.iter_unpack({"f16": "<e", "f64": "<d"}.get(dtype, "<f"), data)]
    for name, rounded in {
        "f16": map(half, values),
        "bf16": (with_bits(value, 7, -126) for value in values),
        "f8_e4m3": scaled(values, 448, lambda value: with_bits(value, 3, -6)),
        "i8": scaled(values, 127, round),
        "i8-row": by(values, row, lambda piece: scaled(piece, 127, round)),
        "q8_0": by(values, 32, q8_0),
        "q4_0": by(values, 32, q4_0),
    }.items():
        errors = [abs(a - b) for a, b in zip(values, rounded, strict=True)]
        print(f"{name} {100 * math.hypot(*errors) / math.hypot(*values):.4f} {max(errors):.6g}")


if __name__ == "__main__":
    main()
