"""A made-up compiler for partfind: writes `source`, a safetensors file, and `compiled`, and prints
the bytes that each tensor has in the latter.

usage: compiler.py SOURCE_TYPE FILE_TYPE LAYOUT[:ORDER] SHAPE... [KEY=VALUE...]
FILE_TYPE is a float type, or the constant that is added to integers. The keys are those of SETTINGS.
ORDER is touching, woven, split or copied; without one, records lie between the tensors.
"""

import itertools
import json
import math
import random
import struct
import sys

SETTINGS = {"seed": 0, "pruned": 0, "spread": 25, "changed": 0}


def encode(dtype, value):
    if dtype == "bf16":
        (bits,) = struct.unpack("<I", struct.pack("<f", value))
        return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return struct.pack({"f32": "<f", "f16": "<e"}[dtype], value)


def decode(dtype, value):
    return struct.unpack("<e", value)[0] if dtype == "f16" else struct.unpack("<f", value.rjust(4, b"\0"))[0]


def draw(dtype):
    value = 0 if random.random() * 100 < SETTINGS["pruned"] else random.gauss(0, SETTINGS["spread"])
    if dtype.endswith("8"):
        return bytes([max(-120, min(120, round(value))) + 121 * (dtype == "u8") & 255])
    return encode(dtype, value / 1000)


def convert(source, target, value):
    return bytes([value[0] + int(target) & 255]) if source.endswith("8") else encode(target, decode(source, value))


def tiles(values, shape, side, together=1, padded=False):
    """Square tiles, in which the values of `together` rows alternate."""
    rows, columns, zero = shape[0], len(values) // shape[0], bytes(len(values[0]) * padded)
    return [
        b"".join(
            values[(row + step) * columns + column] if row + step < rows and column < columns else zero
            for row in range(top, top + side, together)
            for column in range(left, left + side)
            for step in range(together)
        )
        for top in range(0, rows, side)
        for left in range(0, columns, side)
    ]


def permuted(values, shape, axes):
    steps = [[index * math.prod(shape[axis + 1 :]) for index in range(shape[axis])] for axis in axes]
    return [values[sum(offsets)] for offsets in itertools.product(*steps)]


def channels_padded(values, shape):
    last = permuted(values, shape, (0, 2, 3, 1))
    return [b"".join(last[at : at + 3]) + bytes(len(last[0])) for at in range(0, len(last), 3)]


LAYOUTS = {
    "plain": lambda values, shape: values,
    "reversed": lambda values, shape: permuted(values, shape, reversed(range(len(shape)))),
    "tiles": lambda values, shape: tiles(values, shape, 8),
    "pairs": lambda values, shape: tiles(values, shape, 32, 2, padded=True),
    "fours": lambda values, shape: tiles(values, shape, 32, 4, padded=True),
    "slots": lambda values, shape: [value + bytes(3 * len(value)) for value in values],
    "channels": channels_padded,
}


def records(size):
    return b"\7" + struct.pack(f"<{size // 4}I", *random.choices(range(300), k=size // 4)) + b"\7\7"


def ordered(order, pieces):
    """The pieces of all tensors as the file has them, each with its owner, and what lies between."""
    if order == "woven":
        most = max(map(len, pieces.values()))
        return [(name, b"".join(some[i : i + 1])) for i in range(most) for name, some in pieces.items()]
    if order == "split":
        stretches = [(name, some[: len(some) // 2]) for name, some in pieces.items()]
        stretches += [(name, some[len(some) // 2 :]) for name, some in pieces.items()]
    else:
        stretches = list(pieces.items()) * (2 if order == "copied" else 1)
    between = {"touching": b"", "copied": bytes(9000)}.get(order, records(500))
    return [piece for name, some in stretches for piece in ((name, b"".join(some)), (None, between))]


def write_source(dtype, shapes, tensors):
    header, offset = {}, 0
    for name, values in tensors.items():
        end = offset + len(values) * len(values[0])
        header[name], offset = {"dtype": dtype.upper(), "shape": shapes[name], "data_offsets": [offset, end]}, end
    text = json.dumps(header).encode()
    with open("source", "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + b"".join(map(b"".join, tensors.values())))


def main(source, target, way, *words):
    SETTINGS.update((word.split("=")[0], int(word.split("=")[1])) for word in words if "=" in word)
    random.seed(SETTINGS["seed"])
    shapes = {f"t{i}": list(map(int, word.split("x"))) for i, word in enumerate(words) if "=" not in word}
    tensors = {name: [draw(source) for _ in range(math.prod(shape))] for name, shape in shapes.items()}
    if SETTINGS["changed"]:
        tensors["t1"] = [draw(source) if random.random() * 100 < SETTINGS["changed"] else old for old in tensors["t0"]]
    write_source(source, shapes, tensors)

    layout, _, order = way.partition(":")
    converted = {name: [convert(source, target, value) for value in values] for name, values in tensors.items()}
    pieces = ordered(order, {name: LAYOUTS[layout](converted[name], shapes[name]) for name in tensors})
    with open("compiled", "wb") as file:
        file.write(records(1000) + b"".join(piece for _, piece in pieces))
    for name in tensors:
        print(name, sum(len(piece) for owner, piece in pieces if owner == name))


main(*sys.argv[1:])
