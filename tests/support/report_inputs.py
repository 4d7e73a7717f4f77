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


def checkpoint(tree):
    """Of nested dicts, with texts and tensors. A tensor is a count of values, and that of its storage.

    One and the same list stands for one storage."""
    storages = {}

    def number(value):
        return b"J" + struct.pack("<i", value)

    def put(value):
        if isinstance(value, str):
            return b"X" + struct.pack("<I", len(value)) + value.encode()
        if isinstance(value, dict):
            return b"}(" + b"".join(put(key) + put(item) for key, item in value.items()) + b"u"
        used, stored = value
        key = storages.setdefault(id(value), (str(len(storages)), floats(stored, "e")))[0]
        storage = b"(" + put("storage") + b"ctorch\nFloatStorage\n" + put(key) + put("cpu") + number(stored)
        view = number(0) + number(used) + b"\x85" + number(1) + b"\x85\x89ccollections\nOrderedDict\n)R"
        return b"ctorch._utils\n_rebuild_tensor_v2\n(" + storage + b"tQ" + view + b"tR"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", b"\x80\2" + put(tree) + b".")
        for key, values in storages.values():
            archive.writestr(f"archive/data/{key}", values)
    return file.getvalue()


def tensors(*names, count=8000):
    return {name: [count, count] for name in names}


def trained():
    state = {"0": {**tensors("exp_avg", "exp_avg_sq"), "step": [1, 1]}}
    weights = tensors("module.model.fc.weight", "module.model.step.weight")
    return checkpoint({"state_dict": weights, "optimizer": {"state": state}, "rng": [9, 9], "note": "run 3"})


def two_models():
    state, head = {"0": tensors("sum", "state1")}, tensors("fc.weight", count=20)
    return checkpoint({"model": tensors("fc.weight"), "head": head, "optimizer": {"state": state}})


def tied():
    table = [9000, 9000]
    return checkpoint({"model.embed_tokens.weight": table, **tensors(*"abc"), "lm_head.weight": table})


def scheduler():
    return checkpoint({"kind": "linear"})


def labelled():
    return checkpoint({"labels": {"0": "tabby"}, "net": tensors("fc.weight")})


def optimizer():
    return checkpoint({"state": {"0": tensors("exp_avg", "exp_avg_sq", count=9000)}})


def saved_slice():
    return checkpoint({"rows": (2000, 100000)})


def transposed():
    plain = floats(256 * 128)
    words = memoryview(plain).cast("I")
    turned = b"".join(words[column::128].tobytes() for column in range(128))
    return safetensors({"embed": ([256, 128], plain), "head": ([128, 256], turned)})


def masks():
    mask = struct.pack("<4096f", *(column <= row for row in range(64) for column in range(64)))
    copies = {f"h.{i}.attn.bias": ([1, 1, 64, 64], mask) for i in range(3)}
    return safetensors({"w": ([64, 64], floats(4096)), **copies})


def gptq():
    return safetensors({"proj.qweight": ([64, 64], random.randbytes(16384))}, "I32")


def shards():
    """Writes them, and their index, to the current folder."""
    table = floats(16384, "e")
    names = {"a": "lm_head.weight", "b": "model.embed_tokens.weight"}
    for shard, name in names.items():
        with open(f"{shard}.safetensors", "wb") as file:
            file.write(safetensors({name: ([128, 128], table), shard: ([128, 128], floats(16384, "e"))}))
    places = {name: f"{shard}.safetensors" for shard in names for name in (shard, names[shard])}
    with open("model.safetensors.index.json", "w") as file:
        json.dump({"metadata": {"total_size": 4 * 65536}, "weight_map": places}, file)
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
    """A member is its bytes, or a type and the target of a link."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                (entry.type, entry.linkname), data = data, b""
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def image():
    """An OCI image whose blobs are not in the order of its layers. The third layer hides 73,000 bytes."""
    noise = random.randbytes
    first = {"srv/app": b"some code\n" * 900, "tmp/.wh.later": b"", "tmp/cache/lib": noise(7000)}
    second = {"tmp/cache/big": noise(40000), "var/log/old": noise(20000), "./etc/conf": noise(10000)}
    third = {"tmp/.wh.cache": b"", "var/.wh..wh..opq": b"", "etc/conf": b"x", "tmp/later": noise(5000)}
    layers = [
        gzip.compress(tar({**first, "lib": (tarfile.LNKTYPE, "tmp/cache/lib")}), 1),
        tar({**second, "was/folder": noise(1000), "file": noise(2000)}),
        gzip.compress(tar({**third, "was": (tarfile.SYMTYPE, "/mnt"), "file": (tarfile.DIRTYPE, "")})),
    ]
    digests = [hashlib.sha256(layer).hexdigest() for layer in layers]
    manifest = json.dumps({"layers": [{"digest": f"sha256:{digest}"} for digest in digests]}).encode()
    blobs = {f"blobs/sha256/{hashlib.sha256(blob).hexdigest()}": blob for blob in [*reversed(layers), manifest]}
    return tar({**blobs, "oci-layout": b"{}"})


def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    chunks = chunk(b"IHDR", struct.pack(">2I5B", 8, 8, 8, 0, 0, 0, 0)), chunk(b"gAMA", struct.pack(">I", 45455))
    chunks += chunk(b"tEXt", b"Comment\0" + random.randbytes(10000).hex().encode()), chunk(b"eXIf", bytes(900))
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks) + chunk(b"IDAT", zlib.compress(bytes(72))) + chunk(b"IEND", b"")


def compiled():
    """Writes a model to the current folder, and returns what a compiler made of it.

    Each row of `thin` has a tile of four times its size. `twice` is there twice, or as often as an argument says."""
    values = {name: floats(16384) for name in ("thin", "twice")}
    with open("source.safetensors", "wb") as file:
        file.write(safetensors({name: ([128, 128], data) for name, data in values.items()}))
    thin = b"".join(values["thin"][at : at + 512] + bytes(1536) for at in range(0, 65536, 512))
    descriptors = struct.pack("<8192I", *(random.randrange(200) for _ in range(8192)))
    return descriptors + thin + values["twice"] * int((sys.argv + [2])[2])


MAKERS = trained, two_models, tied, labelled, optimizer, scheduler, transposed, masks, gptq, shards, gguf
MAKERS += image, png, compiled
KINDS = {kind.__name__: kind for kind in MAKERS}
sys.stdout.buffer.write({**KINDS, "slice": saved_slice}[sys.argv[1]]())
