"""usage: tensors.py FUNCTION ARGUMENT... Models with known values, and strict readers of safetensors and GGUF."""

import hashlib
import io
import itertools
import json
import math
import random
import struct
import sys
import zipfile

from quantize import q4_0_block, q8_0_block

WIDTHS = {"F64": 8, "I64": 8, "C64": 8, "F32": 4, "I32": 4, "F16": 2, "BF16": 2, "I16": 2, "U8": 1, "I8": 1, "BOOL": 1}
STORAGES = {"F64": "Double", "F32": "Float", "F16": "Half", "U8": "Byte"}
GGML_BLOCKS = {0: (1, 4), 1: (1, 2), 2: (32, 18), 8: (32, 34), 12: (256, 144), 30: (1, 2)}
GGUF_NUMBERS = {2: "H", 4: "I", 5: "i", 6: "f"}


def line(name, dtype, shape, data):
    """What the readers print of a tensor."""
    shown = data.hex() if len(data) <= 32 else hashlib.sha1(data).hexdigest()
    return f"{json.dumps(name)[1:-1]} {dtype} {'x'.join(map(str, shape)) or 'scalar'} {shown or '-'}"


def write(path, data):
    with open(path, "wb") as file:
        file.write(data)


def read(path):
    with open(path, "rb") as file:
        return file.read()


# safetensors


def safetensors(path, metadata, *tensors):
    """A tensor is a Python tuple: a name, a dtype, a shape, a format of struct, and the values."""
    header, data = {"__metadata__": json.loads(metadata)}, b""
    for name, dtype, shape, code, values in map(eval, tensors):
        packed = struct.pack(f"<{len(values)}{code}", *values)
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(packed)]}
        data += packed
    text = json.dumps(header).encode()
    write(path, struct.pack("<Q", len(text)) + text + data)


def parse_safetensors(path):
    data = read(path)
    start = 8 + struct.unpack_from("<Q", data)[0]
    header, end, tensors = json.loads(data[8:start].decode()), 0, {}
    metadata = header.pop("__metadata__")
    assert all(isinstance(value, str) for value in metadata.values())
    for name, facts in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        width, (first, last) = WIDTHS[facts["dtype"]], facts["data_offsets"]
        assert first == end and (start + first) % width == 0 and last - first == width * math.prod(facts["shape"])
        tensors[name], end = (facts["dtype"], facts["shape"], data[start + first : start + last]), last
    assert start + end == len(data)
    return metadata, tensors


def show(path):
    """The tensors by name, with those that the metadata ties."""
    metadata, tensors = parse_safetensors(path)
    tensors |= {name: tensors[target] for name, target in metadata.items() if target in tensors}
    print(*sorted(line(name, *tensor) for name, tensor in tensors.items()), sep="\n")


def metadata(path):
    print(*(f"{key}={value}" for key, value in sorted(parse_safetensors(path)[0].items())))


# PyTorch


def pickled(thing):
    if isinstance(thing, str):
        return b"X" + struct.pack("<I", len(thing.encode())) + thing.encode()
    if isinstance(thing, int):
        return b"\x8a\x08" + struct.pack("<q", thing)
    return thing if isinstance(thing, bytes) else b"(" + b"".join(map(pickled, thing)) + b"t"


def checkpoint(path, storages, views, method=zipfile.ZIP_STORED):
    """A storage is a dtype and bytes. A view is a name, the number of its storage, an offset, a shape and strides."""
    items = b""
    for name, number, offset, shape, strides in views:
        dtype, data = storages[number]
        kind = f"ctorch\n{STORAGES[dtype]}Storage\n".encode()
        storage = pickled(("storage", kind, str(number), "cpu", len(data) // WIDTHS[dtype])) + b"Q"
        arguments = pickled((storage, offset, shape, strides, b"\x89", b"ccollections\nOrderedDict\n)R"))
        items += pickled(name) + b"ctorch._utils\n_rebuild_tensor_v2\n" + arguments + b"Rs"
    with zipfile.ZipFile(path, "w", int(method)) as archive:
        archive.writestr("archive/data.pkl", b"\x80\2}" + items + b".")
        for number, (_, data) in enumerate(storages):
            archive.writestr(f"archive/data/{number}", data)


def gathered(data, width, offset, shape, strides):
    if not math.prod(shape):
        return b""
    values = memoryview(data).cast({1: "B", 2: "H", 4: "I", 8: "Q"}[width])
    *outer, (size, stride) = list(zip(shape, strides, strict=True)) or [(1, 1)]
    starts = (offset + sum(steps) for steps in itertools.product(*([i * step for i in range(n)] for n, step in outer)))
    rows = (
        values[at : at + size * stride : stride].tobytes() if stride else values[at : at + 1].tobytes() * size
        for at in starts
    )
    return b"".join(rows)


def random_layout(draw):
    """Permuted, with holes, overlaps and repeats."""
    shape = [draw.choice((0, 1, 1, 2, 2, 3, 3, 5, 5, 8, 8, 33, 40)) for _ in range(draw.randrange(4))]
    strides, reach = [0] * len(shape), 1
    for axis in draw.sample(range(len(shape)), len(shape)):
        strides[axis] = draw.choice((reach, reach, reach, reach, reach + 3, 2 * reach, 1, 0))
        reach += max(shape[axis] - 1, 0) * strides[axis]
    return shape, strides


def views(path, seed, method="0"):
    """Writes a checkpoint of views, and prints what `show` should. The seed "large" gives those of several tiles."""
    draw, storages, found = random.Random(seed), [], []
    large = [((1100, 1030), (1, 1100)), ((3, 700, 601), (1, 1803, 3)), ((50, 3, 9), (30000, 1, 2000))]
    for number in range(len(large) if seed == "large" else 60):
        dtype = "F32" if seed == "large" else draw.choice(list(STORAGES))
        layouts = (
            [large[number]] if seed == "large" else [random_layout(draw) for _ in range(draw.choice((1, 1, 2, 3)))]
        )
        own = [(f"t{number}.{i}", number, draw.choice((0, 0, 1, 50)), *layout) for i, layout in enumerate(layouts)]
        found += own + [(f"alias{number}", *own[0][1:])] * (number % 5 == 4)
        count = max(
            offset + 1 + sum(max(n - 1, 0) * step for n, step in zip(shape, strides, strict=True))
            for _, _, offset, shape, strides in own
        )
        storages.append((dtype, draw.randbytes((count + draw.randrange(2)) * WIDTHS[dtype])))
    checkpoint(path, storages, found, method)
    lines = []
    for name, number, offset, shape, strides in found:
        dtype, data = storages[number]
        lines.append(line(name, dtype, shape, gathered(data, WIDTHS[dtype], offset, shape, strides)))
    print(*sorted(lines), sep="\n")


def bytes_checkpoint(path, *views):
    """Views, as Python tuples, of storages that hold the bytes 0 to 5, the same again, and those transposed."""
    found = list(map(eval, views))
    checkpoint(path, [("U8", bytes(data)) for data in (range(6), range(6), (0, 3, 1, 4, 2, 5))], found)


def npz(path, method):
    def npy(descr, fortran, shape, data):
        header = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
        return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data

    with zipfile.ZipFile(path, "w", int(method)) as archive:
        archive.writestr("fortran.npy", npy("|u1", True, (2, 3), bytes((0, 3, 1, 4, 2, 5))))
        archive.writestr("big.npy", npy(">f4", False, (2,), struct.pack(">2f", 1, -2)))
        archive.writestr("complex.npy", npy(">c8", False, (), struct.pack(">2f", 1, -2)))


# GGUF


def weights(name, count):
    """Among them a block of zeros, one with a tie for the largest, and one whose scale is 0 as an f16."""
    draw = random.Random(name)
    values = (
        [0.0] * 32 + [0.25, -0.25] * 16 + [1e-9 * i for i in range(32)] + [draw.gauss(0, 0.02) for _ in range(count)]
    )
    return struct.unpack(f"<{count}f", struct.pack(f"<{count}f", *values[-count:] if count < 96 else values[:count]))


GGUF_TENSORS = (
    ("token_embd.weight", (64, 5)),
    ("blk.0.attn_norm.weight", (64,)),
    ("blk.0.attn_q.weight", (64, 3)),
    ("blk.0.attn_k.weight", (32, 9)),
    ("odd.weight", (5, 3)),
)


def gguf(path, order="<", shard="0", shards="1"):
    """All f32. Of several shards the first has the keys, and no tensor."""
    shard, shards = int(shard), int(shards)

    def text(words):
        return struct.pack(order + "Q", len(words)) + words.encode()

    def number(key, kind, value):
        return text(key) + struct.pack(order + "I" + GGUF_NUMBERS[kind], kind, value)

    words = text("words") + struct.pack(order + "IIQ", 9, 8, 2) + text("a") + text("bc")
    scores = text("scores") + struct.pack(order + "IIQ2f", 9, 6, 2, 0.5, -1)
    keys = [number("general.alignment", 4, 64)] + ([] if shard else [words, scores, number("general.file_type", 4, 0)])
    own = GGUF_TENSORS
    if shards > 1:
        keys += [
            number("split.no", 2, shard),
            number("split.count", 2, shards),
            number("split.tensors.count", 5, len(own)),
        ]
        own = own[shard - 1 :: shards - 1] if shard else ()
    head, data = b"GGUF" + struct.pack(order + "IQQ", 3, len(own), len(keys)) + b"".join(keys), b""
    for name, shape in own:
        head += text(name) + struct.pack(f"{order}I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        data += struct.pack(f"{order}{math.prod(shape)}f", *weights(name, math.prod(shape)))
        data += bytes(-len(data) % 64)
    write(path, head + bytes(-len(head) % 64) + data)


def expect_gguf(*types):
    """What `show_gguf` should print of those tensors in these ggml types."""
    for (name, shape), kind in zip(GGUF_TENSORS, map(int, types), strict=True):
        values = weights(name, math.prod(shape))
        if kind < 2:
            data = struct.pack(f"<{len(values)}{'fe'[kind]}", *values)
        else:
            data = b"".join(
                (q8_0_block if kind == 8 else q4_0_block)(values[at : at + 32]) for at in range(0, len(values), 32)
            )
        print(line(name, kind, shape, data))


def show_gguf(path):
    """A line of keys, and then the tensors."""
    data = read(path)
    stream = io.BytesIO(data)

    def take(code):
        return struct.unpack("<" + code, stream.read(struct.calcsize(code)))[0]

    def value(kind):
        if kind == 9:
            inner = take("I")
            return ",".join(str(value(inner)) for _ in range(take("Q")))
        return stream.read(take("Q")).decode() if kind == 8 else take(GGUF_NUMBERS[kind])

    assert stream.read(4) == b"GGUF" and take("I") == 3
    count, keys = take("Q"), [(value(8), value(take("I"))) for _ in range(take("Q"))]
    print(*(f"{key}={text}" for key, text in keys))
    tensors = [(value(8), [take("Q") for _ in range(take("I"))], take("I"), take("Q")) for _ in range(count)]
    alignment, end = dict(keys).get("general.alignment", 32), 0
    start = stream.tell() + -stream.tell() % alignment
    for name, shape, kind, offset in tensors:
        size = math.prod(shape) // GGML_BLOCKS[kind][0] * GGML_BLOCKS[kind][1]
        assert offset == end
        end += size + -size % alignment
        print(line(name, kind, shape, data[start + offset : start + offset + size]))
    assert start + end == len(data)


globals()[sys.argv[1]](*sys.argv[2:])
