"""Inputs for the tests of the report. usage: report_inputs.py KIND"""

import gzip
import hashlib
import io
import json
import random
import struct
import sys
import tarfile
import zipfile
import zlib

random.seed(1)


def floats(count, form="f"):
    """With the form "e", they are f32 values that f16 holds exactly."""
    values = struct.pack(f"<{count}{form}", *(random.gauss(0, 0.02) for _ in range(count)))
    return struct.pack(f"<{count}f", *struct.unpack(f"<{count}{form}", values))


def safetensors(tensors, dtype="F32"):
    header, data = {}, b""
    for name, (shape, values) in tensors.items():
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def checkpoint(tensors):
    """Each tensor is a count of values, and that of its storage."""

    def text(word):
        return b"X" + struct.pack("<I", len(word)) + word.encode()

    def number(value):
        return b"J" + struct.pack("<i", value)

    pickle, file = b"\x80\2}", io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for key, (name, (used, stored)) in enumerate(tensors.items()):
            storage = b"(" + text("storage") + b"ctorch\nFloatStorage\n" + text(str(key)) + text("cpu") + number(stored)
            view = number(0) + number(used) + b"\x85" + number(1) + b"\x85\x89ccollections\nOrderedDict\n)R"
            pickle += text(name) + b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + b"tQ" + view + b"tRs"
            archive.writestr(f"archive/data/{key}", floats(stored))
        archive.writestr("archive/data.pkl", pickle + b".")
    return file.getvalue()


def trained():
    names = "model.fc.weight", "model.step.weight", "optimizer.fp32_flat_groups.0"
    names += "optimizer.state.0.exp_avg", "optimizer.state.0.exp_avg_sq"
    return checkpoint({**dict.fromkeys(names, (8000, 8000)), "optimizer.state.0.step": (1, 1)})


def optimizer():
    return checkpoint(dict.fromkeys(("state.0.exp_avg", "state.0.exp_avg_sq"), (9000, 9000)))


def saved_slice():
    return checkpoint({"rows": (2000, 100000)})


def transposed():
    plain = floats(256 * 128)
    words = memoryview(plain).cast("I")
    turned = b"".join(words[column::128].tobytes() for column in range(128))
    return safetensors({"embed": ([256, 128], plain), "head": ([128, 256], turned)})


def masks():
    mask = struct.pack("<4096f", *(column <= row for row in range(64) for column in range(64)))
    return safetensors({"w": ([64, 64], floats(4096)), **{f"h.{i}.attn.bias": ([64, 64], mask) for i in range(3)}})


def gptq():
    return safetensors({"proj.qweight": ([64, 64], random.randbytes(16384))}, "I32")


def shards():
    """Writes them, and their index, to the current folder."""
    for name in "ab":
        with open(f"{name}.safetensors", "wb") as file:
            file.write(safetensors({name: ([128, 128], floats(16384, "e"))}))
    with open("model.safetensors.index.json", "w") as file:
        json.dump({"weight_map": {name: f"{name}.safetensors" for name in "ab"}}, file)
    return b""


def gguf():
    tensors = {"token_embd.weight": (64, 100), "blk.0.attn_norm.weight": (64,), "blk.0.ffn_up.weight": (64, 300)}
    head, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), 0), b""
    for name, shape in tensors.items():
        head += struct.pack("<Q", len(name)) + name.encode()
        head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        data += floats(shape[0] * (shape + (1,))[1])
    return head + bytes(-len(head) % 32) + data


def tar(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def image():
    """An OCI image whose blobs are not in the order of its layers. The third layer hides 70,000 bytes."""
    noise = random.randbytes
    layers = [
        gzip.compress(tar({"srv/app": noise(9000), "tmp/.wh.later": b""})),
        tar({"tmp/cache/big": noise(40000), "var/log/old": noise(20000), "./etc/conf": noise(10000)}),
        gzip.compress(tar({"tmp/.wh.cache": b"", "var/.wh..wh..opq": b"", "etc/conf": b"x", "tmp/later": noise(5000)})),
    ]
    digests = [hashlib.sha256(layer).hexdigest() for layer in layers]
    manifest = json.dumps({"layers": [{"digest": f"sha256:{digest}"} for digest in digests]}).encode()
    blobs = {f"blobs/sha256/{hashlib.sha256(blob).hexdigest()}": blob for blob in [*reversed(layers), manifest]}
    return tar({**blobs, "oci-layout": b"{}"})


def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    chunks = chunk(b"IHDR", struct.pack(">2I5B", 8, 8, 8, 0, 0, 0, 0)), chunk(b"gAMA", struct.pack(">I", 45455))
    chunks += chunk(b"tEXt", b"Comment\0" + random.randbytes(10000).hex().encode()),
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks) + chunk(b"IDAT", zlib.compress(bytes(72))) + chunk(b"IEND", b"")


KINDS = {kind.__name__: kind for kind in (trained, optimizer, transposed, masks, gptq, shards, gguf, image, png)}
sys.stdout.buffer.write({**KINDS, "slice": saved_slice}[sys.argv[1]]())
