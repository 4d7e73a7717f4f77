"""Peers of weightpack and quantcost, on a safetensors file.

usage: weight_peers.py pcodec FILE           the size of the file with each tensor under pcodec
       weight_peers.py openzl FILE           the same under OpenZL
       weight_peers.py zipnn FILE THREADS PACK UNPACK
                                             the seconds of ZipNN to pack and to unpack, then of the commands
       weight_peers.py zipnn_delta OLD NEW   the size of NEW under ZipNN, given OLD
       weight_peers.py relatives FILE        writes relatives of an f32 model: bf16, f16, transposed and stepped;
                                             prints the size of that step as index gaps and values under zstd -3
       weight_peers.py scale FACTOR          multiplies, in place, the f32 tensors that rows of partls -R name
       weight_peers.py quantize FILE ...     the error of each tensor in each of quantcost's formats
"""

import csv
import json
import statistics
import subprocess
import sys
import time

import numpy as np
from harness import seconds

FLOATS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


def tensors(path):
    """Yields the type, the shape and the bytes of each."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            yield entry["dtype"], entry["shape"], np.array(data[start + first : start + end])


def pcodec(path):
    """pcodec has no bf16, which it packs best as f16 or as integers."""
    from pcodec import ChunkConfig, standalone

    size = np.memmap(path, np.uint8, "r").size
    for dtype, _, data in tensors(path):
        views = {"BF16": ["<u2", "<f2"], "F32": ["<f4"], "F16": ["<f2"], "I64": ["<i8"]}.get(dtype)
        if views and data.size:
            size += min(len(standalone.simple_compress(data.view(v), ChunkConfig())) for v in views) - data.size
    print(size)


def openzl(path: str) -> None:
    """Floats are split by OpenZL's own nodes, and the exponents get FSE. The fractions are stored, or entropy-coded
    byte by byte where that is smaller, as for f16 values held in f32."""
    from openzl import ext as zl

    def packed(values: np.ndarray, split: type, by_byte: bool) -> int:
        compressor, context = zl.Compressor(), zl.CCtx()
        fractions = zl.nodes.TransposeSplit()(compressor, zl.graphs.Entropy()) if by_byte else zl.graphs.Store()
        compressor.select_starting_graph(split()(compressor, fractions, zl.graphs.Fse()))
        context.ref_compressor(compressor)
        context.set_parameter(zl.CParam.FormatVersion, zl.MAX_FORMAT_VERSION)
        return len(context.compress([zl.Input(zl.Type.Numeric, values)]))

    nodes, size = zl.nodes, np.memmap(path, np.uint8, "r").size
    splits = {"F32": nodes.Float32Deconstruct, "F16": nodes.Float16Deconstruct, "BF16": nodes.BFloat16Deconstruct}
    for dtype, _, data in tensors(path):
        if dtype in splits and data.size:
            values = data.view("<u4" if dtype == "F32" else "<u2")
            size += min(packed(values, splits[dtype], own) for own in (False, dtype == "F32")) - data.size
    print(size)


def zipnn_for(path, **settings):
    import torch

    torch.jit.script = lambda function: function  # ZipNN compiles helpers that this does not use
    from zipnn import ZipNN

    dtype = max(tensors(path), key=lambda tensor: tensor[2].size)[0]
    name = {"F32": "float32", "F16": "float16", "BF16": "bfloat16"}[dtype]
    return ZipNN(input_format="byte", bytearray_dtype=name, **settings)


def whole_floats(path):
    """ZipNN 0.5.4 can crash on any other length."""
    with open(path, "rb") as file:
        data = file.read()
    return data[len(data) % 4 :]


def zipnn_delta(old, new):
    coder = zipnn_for(new, delta_compressed_type="byte")
    print(len(coder.compress(bytearray(whole_floats(new)), delta_second_data=bytearray(whole_floats(old)))))


def zipnn(path, threads, pack, unpack):
    """All four take turns, so that they meet the same noise, and the times are medians. ZipNN's leave out
    starting Python and reading the file."""
    data, times = whole_floats(path), []
    for _ in range(9):
        coder, copy = zipnn_for(path, threads=int(threads)), bytearray(data)
        start = time.perf_counter()
        packed = coder.compress(copy)
        middle = time.perf_counter()
        unpacked = coder.decompress(packed)
        times.append((middle - start, time.perf_counter() - middle, seconds(pack), seconds(unpack)))
        assert unpacked == data
    print(*map(statistics.median, zip(*times, strict=True)))


def in_steps(values, steps):
    scale = np.abs(values).max(axis=-1, keepdims=True) / steps
    return np.rint(values / np.where(scale, scale, 1)) * scale


def with_mantissa(values, bits):
    dropped, words = 23 - bits, values.view(np.uint32)
    return ((words + (1 << dropped - 1) - 1 + (words >> dropped & 1)) >> dropped << dropped).view(np.float32)


def save(path, dtype, arrays):
    ends = np.cumsum([0] + [array.nbytes for array in arrays]).tolist()
    header = {f"t{i}": dict(dtype=dtype, shape=a.shape, data_offsets=ends[i : i + 2]) for i, a in enumerate(arrays)}
    text = json.dumps(header).encode()
    with open(path, "wb") as file:
        file.writelines([len(text).to_bytes(8, "little"), text, *(array.tobytes() for array in arrays)])


def relatives(path):
    """The step moves the f32 weights by normal noise, which changes about 1% of them as bf16."""
    arrays = [data.view("<f4").reshape(shape) for dtype, shape, data in tensors(path) if dtype == "F32"]
    noise = np.random.default_rng(1).standard_normal

    def as_bf16(values):
        return (with_mantissa(values, 7).view("<u4") >> 16).astype("<u2")

    old, new = [as_bf16(a) for a in arrays], [as_bf16(a + 5e-7 * noise(a.shape, "f4")) for a in arrays]
    save("bf16", "BF16", old)
    save("stepped", "BF16", new)
    save("f16", "F16", [array.astype("<f2") for array in arrays])
    save("transposed", "F32", [array.T for array in arrays])
    old, new = (np.concatenate([array.ravel() for array in own]) for own in (old, new))
    places = np.flatnonzero(old != new)
    streams = np.diff(places, prepend=0).astype("<u4"), new[places]
    print(sum(len(subprocess.check_output(["zstd", "-3"], input=stream.tobytes())) for stream in streams))


def scale(factor: str) -> None:
    for row in csv.DictReader(sys.stdin, dialect="excel-tab"):
        if row["dtype"] == "f32" and int(row["bytes"]):
            values = np.memmap(row["name"], "<f4", "r+", int(row["offset"]), int(row["bytes"]) // 4)
            values *= np.float32(factor)


def narrowed(values, shape):
    """Yields the values as each format gives them back."""
    yield values.astype(np.float16).astype(np.float32)
    yield with_mantissa(values, 7)
    scale = np.abs(values).max() / 448 or np.float32(1)
    yield with_mantissa(values / scale, 3) * scale
    yield in_steps(values, 127)
    if len(shape) > 1:
        yield in_steps(values.reshape(shape[0], -1), 127).ravel()
    if values.size % 32 == 0:
        yield in_steps(values.reshape(-1, 32), 127).ravel()
        yield in_steps(values.reshape(-1, 32), 8).ravel()


def quantize(*paths):
    """This does a little less than quantcost: the scales are not rounded, and fp8 has no subnormals."""
    for path in paths:
        for dtype, shape, data in tensors(path):
            if dtype in FLOATS and data.size:
                values = data.view(FLOATS[dtype])
                values = (values.astype(np.uint32) << 16).view("<f4") if dtype == "BF16" else values.astype("<f4")
                size = np.linalg.norm(values) or 1
                for back in narrowed(values, shape):
                    error = values - back
                    print(100 * np.linalg.norm(error) / size, np.abs(error).max())


COMMANDS = pcodec, openzl, zipnn, zipnn_delta, relatives, scale, quantize
{own.__name__: own for own in COMMANDS}[sys.argv[1]](*sys.argv[2:])
