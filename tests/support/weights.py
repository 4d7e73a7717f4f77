"""Small seeded models. usage: weights.py KIND [ARGUMENT ...]"""

import json
import os
import random
import struct
import sys

from wpk_reference import Q5_0, Q5_1, Q5_K, Q6_K, Q8_0, SIDES, SIZES, block_of, convert

draw = random.Random(1)
FORMS = {"F64": "d", "F32": "f", "F16": "e", "I8": "b", "U8": "B", "I16": "h", "I32": "i", "I64": "q"}
ORDINALS = "first", "second", "third"
TYPES = {"F16": 6, "BF16": 7}


def encode(dtype, values):
    if dtype == "BF16":
        return b"".join(struct.pack("<f", value)[2:] for value in values)
    return struct.pack(f"<{len(values)}{FORMS[dtype]}", *values)


def rounded(dtype, values):
    """The values as that 16-bit type holds them."""
    data = encode(dtype, values)
    if dtype == "F16":
        return [value for (value,) in struct.iter_unpack("<e", data)]
    return [struct.unpack("<f", b"\0\0" + data[i : i + 2])[0] for i in range(0, len(data), 2)]


def safetensors(*tensors):
    """A tensor is a name, a type, a shape, and values or bytes."""
    header, body = {}, b""
    for name, dtype, shape, values in tensors:
        data = values if isinstance(values, bytes) else encode(dtype, values)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(body), len(body) + len(data)]}
        body += data
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body


def normal(count, deviation=0.02):
    return [draw.gauss(0, deviation) for _ in range(count)]


def scaled(rows, columns):
    """Each row and each column has a size of its own."""
    sizes = [2 ** draw.uniform(-2, 2) for _ in range(columns)]
    return [
        draw.gauss(0, 0.01 * own * size) for _ in range(rows) for own in [2 ** draw.uniform(-2, 2)] for size in sizes
    ]


def bounded(values, low, high, zero=0):
    return [min(max(round(value) + zero, low), high) for value in values]


def floats():
    odd = normal(3001)
    odd[5], odd[700], odd[900] = float("inf"), 1e-30, 0.0
    return safetensors(
        ("scaled", "BF16", [130, 128], scaled(130, 128)),
        ("half", "F16", [700], normal(700)),
        ("odd", "F32", [3001], odd),
        ("widened", "F32", [1500], rounded("F16", normal(1500))),
        ("pruned", "F32", [1500], [value * (abs(value) > 0.015) for value in normal(1500)]),
    )


def large():
    return safetensors(("scaled", "BF16", [512, 512], scaled(512, 512)))


def integers():
    steps = normal(20)
    return safetensors(
        ("i8", "I8", [64, 96], bounded([1000 * value for value in scaled(64, 96)], -127, 127)),
        ("u8", "U8", [2000], bounded(normal(2000, 9), 0, 255, 120)),
        ("bytes", "F8_E4M3", [2000], encode("U8", bounded(normal(2000, 9), 0, 255, 120))),
        *((dtype, dtype, [1500], [round(v) for v in normal(1500, 900)]) for dtype in ("I16", "I32", "I64")),
        ("quantized", "F32", [1500], draw.choices(steps, k=1500)),
    )


def int8(scale="1"):
    """A tensor for each number of raw bits. The first two have values far from the rest."""
    tensors = []
    for bits in range(5):
        dtype, low, count = *(("U8", 0) if bits % 2 else ("I8", -128)), 4000 * int(scale) + bits
        sizes = [size for _ in range(count) for size in [2 ** draw.uniform(-2, 0)] * 512][:count]
        values = bounded([draw.gauss(0, 2.6 * size * 2**bits) for size in sizes], low, low + 255, low + 128)
        if bits < 2:
            values[0], values[1], values[-2] = low, low + 255, low + 3
        tensors.append((f"bits{bits}", dtype, [count], values))
    return safetensors(*tensors)


def gguf(size, make_block):
    """A tensor of each quantized type that .wpk knows."""
    table = data = b""
    for number, kind in enumerate([2, 3, 6, 7, 8, 12, 13, 14], 9):
        count, values = size // SIZES[number], 256 if kind >= 12 else 32
        table += struct.pack("<Q3sIQIQ", 3, b"t%02d" % kind, 1, count * values, kind, len(data))
        for _ in range(count):
            data += make_block(number, bytes(draw.choices([1, 2, 3], k=len(SIDES[number]))), values)
        data += bytes(-len(data) % 32)
    head = b"GGUF" + struct.pack("<IQQ", 3, 8, 0) + table
    return head + bytes(-len(head) % 32) + data


def blocks():
    """The values use little of their range."""

    def make_block(number, side, count):
        if number in (Q5_0, Q5_1, Q5_K, Q6_K):
            return block_of(number, side, bounded(normal(count, 2), 0, 31, 16))
        return side + bytes(bounded(normal(SIZES[number] - len(side), 4), 0, 255, 128))

    return gguf(3000, make_block)


def quantized(size="6000"):
    """The values fill their range, as a quantizer leaves them. A few blocks of q8_0 reach neither 127 nor -127."""

    def make_block(number, side, count):
        values, bits = normal(count), {Q5_0: 5, Q5_1: 5, Q5_K: 5, Q6_K: 6, Q8_0: 8}.get(number, 4)
        if number == Q8_0:
            step = max(map(abs, values)) / (127 if draw.random() < 0.95 else 100)
            return side + encode("I8", [round(value / step) for value in values])
        values = bounded([value * 11 * 2**bits - 0.5 for value in values], 0, 2**bits - 1, 2**bits // 2)
        if bits > 4:
            return block_of(number, side, values)
        return side + bytes(low + 16 * high for low, high in zip(values[::2], values[1::2], strict=True))

    return gguf(int(size), make_block)


def tuned(change="0", prefix="", scale="1"):
    """With a change of 0 it is the base of those with others."""
    count = 1500 * int(scale)
    tensors = [(dtype.lower(), dtype, normal(count)) for dtype in ("F32", "F16", "BF16")]
    tensors += [("widened", "F32", normal(count)), ("frozen", "F32", normal(count))]
    for name, _, values in tensors[:-1]:
        values[:] = [value + float(change) * step for value, step in zip(values, normal(count), strict=True)]
        values[:] = rounded("F16", values) if name == "widened" else values
    return safetensors(*((prefix + name, dtype, [count], values) for name, dtype, values in tensors))


def repeats():
    """The zeros fill a segment, so that the words after them are in the next."""
    tied, words = normal(1000), " ".join(draw.choices(["weight", "bias", "layer", "norm"], k=5000)).encode()
    parts = [("in", "F32", [1000], tied), ("words", "STRING", [], words), ("zeros", "F32", [1 << 19], bytes(2 << 20))]
    return safetensors(
        *parts,
        ("more", "STRING", [], words[7:]),
        ("more values", "F32", [3000], normal(3000)),
        ("out", "F32", [1000], tied),
    )


def patterns():
    """Every 16-bit pattern, NaN payloads too, among ordinary weights so that they are coded as floats."""
    tensors = []
    for dtype in "F16", "BF16", "F32":
        size = 4 if dtype == "F32" else 2
        values = [(i * 0x10001 % 256**size).to_bytes(size, "little") for i in range(0, 65536, 1 if size == 2 else 3)]
        draw.shuffle(values)
        values += [encode(dtype, [value]) for value in normal(980000 if size == 2 else 450000)]
        tensors.append((dtype, dtype, [len(values)], b"".join(values)))
    return safetensors(*tensors)


def transformer(layers="4"):
    """f32 that is all exact f16, with its embedding stored twice."""
    embedding, tensors = rounded("F16", scaled(512, 64)), []
    for layer in range(int(layers)):
        for name, rows in ("attention.q", 64), ("attention.k", 64), ("mlp.up", 256):
            tensors.append((f"layers.{layer}.{name}.weight", "F32", [rows, 64], rounded("F16", scaled(rows, 64))))
    return safetensors(
        ("embed.weight", "F32", [512, 64], embedding), *tensors, ("head.weight", "F32", [512, 64], embedding)
    )


def stripes(count):
    """No model: stretches of 16K, each of sixteen byte values of its own."""
    return b"".join(bytes(draw.choices(draw.sample(range(256), 16), k=16384)) for _ in range(int(count)))


def drifting(count):
    """No model: a record, half letters and half high bytes, of which a little changes each time."""
    halves, records = (range(97, 123), range(128, 256)), []
    record = bytearray(draw.choice(half) for half in halves for _ in range(8192))
    for _ in range(int(count)):
        for place in draw.sample(range(len(record)), 400):
            record[place] = draw.choice(halves[place // 8192])
        records.append(bytes(record))
    return b"".join(records)


def cast(dtype, values):
    """The bytes of f32 values, rounded to the nearest with ties to even."""
    data = encode("F32", values)
    if dtype == "F32":
        return data
    return b"".join(convert(data[i : i + 4], 8, TYPES[dtype]) for i in range(0, len(data), 4))


def moved(values, step):
    return [value + draw.gauss(0, step) for value in values]


def write_models(folder, models):
    for name, tensors in models.items():
        os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
        with open(f"{folder}/{name}", "wb") as file:
            file.write(safetensors(*tensors))
    return b""


def family(folder, rows="48", columns="40"):
    """A folder with one matrix, `a`, and each kind of relative of it."""
    rows, columns = int(rows), int(columns)
    values = normal(rows * columns)
    values[3:8] = 1e-7, -3e-5, 70000.0, float("-inf"), float("nan")
    step, finite = moved(values, 1e-6), normal(rows * columns)
    transposed = [values[row * columns + column] for column in range(columns) for row in range(rows)]

    def model(name, dtype, own, shape=(rows, columns)):
        return [(name, dtype, list(shape), cast(dtype, own))]

    return write_models(
        folder,
        {
            "a": model("w", "F32", values),
            "cast-bf16": model("w", "BF16", values),
            "cast-f16": model("other name", "F16", values),
            "export": model("MatMul_7", "F32", transposed, (columns, rows)),
            "export-f16": model("MatMul_8", "F16", transposed, (columns, rows)),
            "grown": model("model.w", "F32", moved(values, 1e-5) + normal(3 * columns), (rows + 3, columns)),
            "renamed": model("unheard of", "F32", moved(values, 1e-4)),
            "step-bf16": model("w", "BF16", step),
            "twin": [("zeros", "F32", [5000], bytes(20000)), *model("v", "F32", values)],
            "x-narrow": model("x", "BF16", finite),
            "x-wide": model("x", "F32", finite),
        },
    )


def sparse(dtype, share="0"):
    """The same weights, which every type holds exactly, but for a share that have moved."""
    values = rounded("F16", rounded("BF16", normal(4000)))
    values = [value * 1.02 if draw.random() < float(share) else value for value in values]
    return safetensors(("w", dtype, [4000], cast(dtype, values)))


def quick_normal(count):
    """The bytes of f32 values whose top bytes are as those of weights."""
    data = bytearray(draw.randbytes(4 * count))
    data[3::4] = data[3::4].translate(bytes(top & 128 | 58 + top % 128 % 5 // 2 for top in range(256)))
    return bytes(data)


def high_halves(data):
    narrow = bytearray(len(data) // 2)
    narrow[::2], narrow[1::2] = data[2::4], data[3::4]
    return bytes(narrow)


def trio(folder, count="150000"):
    """Three tensors in one file, and in another a cast of the second and a fourth."""
    count = int(count)
    first, second, third, last = (bytearray(quick_normal(count)) for _ in range(4))
    second[1::4] = second[1::4].translate(bytes(range(128)) * 2)  # so that rounding is cutting
    tensors = [(name, "F32", [count], bytes(data)) for name, data in zip(ORDINALS, (first, second, third), strict=True)]
    others = [("cast", "BF16", [count], high_halves(second)), ("last", "F32", [count], bytes(last))]
    return write_models(folder, {"a": tensors, "b": others})


def tall(rows, columns, transposed=""):
    """A large matrix, or its transpose."""
    rows, columns = int(rows), int(columns)
    data = quick_normal(rows * columns)
    if not transposed:
        return safetensors(("w", "F32", [rows, columns], data))
    values = memoryview(data).cast("I")
    return safetensors(("t", "F32", [columns, rows], b"".join(values[i::columns].tobytes() for i in range(columns))))


def run(folder, steps, count, dtype="F32", step="1e-5"):
    """A folder of checkpoints, each a small step from the one before."""
    values, models = normal(int(count)), {}
    for number in range(int(steps)):
        models[f"step-{number}/model"] = [("w", dtype, [len(values)], values := moved(values, float(step)))]
    return write_models(folder, models)


def many(count):
    """Names that do not fold into kinds."""
    names = [f"{draw.getrandbits(200):x}.weight" for _ in range(int(count))]
    header = {n: {"dtype": "F16", "shape": [8], "data_offsets": [16 * i, 16 * i + 16]} for i, n in enumerate(names)}
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + encode("F16", normal(8 * len(names)))


sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]))
