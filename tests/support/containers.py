"""Containers for the tests, from Python's own writers or straight from the specifications.
A tensor's bytes are its name, repeated, so that a test can tell whether a row points at them."""

import io
import json
import lzma
import random
import struct
import subprocess
import sys
import tarfile
import warnings
import zipfile
import zlib
from struct import pack

warnings.simplefilter("ignore")


def fill(name, size):
    return (name.encode() * size)[:size]


def noise(size):
    return random.Random(size).randbytes(size)


# zip


def zipped(members, comment=b"", method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.comment = comment
        for name, data in members:
            archive.writestr(name, data)
    return file.getvalue()


def sample_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("unet.bin", noise(300000) + bytes(300000), zipfile.ZIP_DEFLATED)
        archive.writestr("notes\t.txt", fill("notes", 1000))
        archive.writestr("empty", b"")
    return file.getvalue()


def tiny_zip():
    return zipped([("a", fill("a", 5))])


def many_zip(count):
    return zipped((f"folder/member{i}", b"") for i in range(int(count)))


def commented_zip(kind):
    comments = {"longest": b"x" * 65535, "empty": zipped([]), "zip": zipped([("fake", b"fake")]), "bare": b"PK\5\6" * 9}
    return zipped([("real", fill("real", 9))], comments[kind])


def nested_zip():
    return zipped([("inner.zip", tiny_zip()), ("after", noise(2000))])


def streamed_zip():
    """Data descriptors, and a zip64 field in the local header alone."""
    with zipfile.ZipFile(sys.stdout.buffer, "w") as archive:
        for name in "first", "second":
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(fill(name, 50))
    return b""


def zip_records(name, method, crc, packed, unpacked, offset, flags=0):
    """A local header and a directory entry, both with zip64 sizes."""
    shared = pack("<HHHIIIIH", 45, flags, method, 0, crc, 2**32 - 1, 2**32 - 1, len(name))
    local = b"PK\3\4" + shared + pack("<H", 20) + name + pack("<HHQQ", 1, 16, unpacked, packed)
    extra = pack("<HH", 0x7777, 0) + pack("<HHQQQ", 1, 24, unpacked, packed, offset)
    return local, b"PK\1\2\x2d\0" + shared + pack("<HHHHII", len(extra), 0, 0, 0, 0, 2**32 - 1) + name + extra


def zip_end(entries, offset):
    count, size = len(entries), sum(map(len, entries))
    end64 = b"PK\6\6" + pack("<QHHIIQQQQ", 44, 45, 45, 0, 0, count, count, size, offset)
    locator = b"PK\6\7" + pack("<IQI", 0, offset + size, 1)
    return b"".join(entries) + end64 + locator + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2)


def method_zip(kind):
    """One member, whose name is in CP437 and whose content is 'member' repeated."""
    data = fill("member", 700000)

    def zstd(piece):
        return subprocess.run(["zstd", "-c"], input=piece, stdout=subprocess.PIPE, check=True).stdout

    deflated = zlib.compress(data)[2:-4]
    method, packed = {
        "zstd": lambda: (93, zstd(data[:1000]) + zstd(data[1000:])),
        "xz": lambda: (95, lzma.compress(data)),
        "bzip2": lambda: (12, b"BZh"),
        "cut": lambda: (8, deflated[:-9]),
    }.get(kind, lambda: (8, deflated))()
    crc, size = zlib.crc32(data) ^ (kind == "crc"), 1000 if kind == "bomb" else len(data)
    local, entry = zip_records(b"caf\x82", method, crc, len(packed), size, 0, kind == "encrypted")
    return local + packed + zip_end([entry], len(local + packed))


def hollow_zip(path, *members):
    """Deflated members given as NAME:UNPACKED:PACKED, whose data is a hole."""
    entries = []
    with open(path, "wb") as file:
        for name, unpacked, packed in (member.split(":") for member in members):
            local, entry = zip_records(name.encode(), 8, 0, int(packed), int(unpacked), file.tell())
            entries.append(entry)
            file.write(local)
            file.seek(int(packed), 1)
        file.write(zip_end(entries, file.tell()))
    return b""


def claiming_zip(path, count, size):
    """An end record for a directory that is a hole but for its signature."""
    with open(path, "wb") as file:
        file.write(b"PK\1\2")
        file.seek(int(size))
        end = bytearray(zip_end([], int(size)))
        end[24:56] = pack("<QQQQ", int(count), int(count), int(size), 0)
        file.write(end)
    return b""


# npy and safetensors


def npy(descr, shape, size, version="1", fortran="False"):
    header = f"{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}".encode()
    length = "<H" if version == "1" else "<I"
    header += b" " * (-(len(header) + 9 + struct.calcsize(length)) % 64) + b"\n"
    return b"\x93NUMPY" + bytes([int(version), 0]) + pack(length, len(header)) + header + fill("array", int(size))


def npz(method="0"):
    return zipped([("w.npy", npy("'<f2'", (2, 3), 12)), ("bad.npy", b"not an array at all")], method=int(method))


def safetensors(header, data=""):
    return pack("<Q", len(header.encode())) + header.encode() + data.encode()


def sample_model():
    """The data starts at an odd offset, and the header's order is not the file's."""
    header, data = {"__metadata__": {"format": "pt"}}, ""
    for name, dtype, shape, size in ("w", "F16", [3, 4], 24), ("none", "F32", [0, 2], 0), ("one", "BF16", [], 2):
        header = {name: {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + size]}, **header}
        data += fill(name, size).decode()
    text = json.dumps(header)
    return safetensors(text + " " * (len(text) % 2 == 0), data)


# GGUF


def gguf(alignment="32", order="<", words="3", depth="2"):
    def string(text):
        return pack(order + "Q", len(text)) + text.encode()

    nested = pack(order + "IQ", 9, 1) * (int(depth) - 1) + pack(order + "IQh", 3, 1, -5)
    metadata = [
        string("words") + pack(order + "IIQ", 9, 8, int(words)) + string("a word") * int(words),
        string("nested") + pack(order + "I", 9) + nested,
        string("general.alignment") + pack(order + "II", 4, int(alignment)),
    ][: 2 if alignment == "32" else 3]
    table = data = b""
    for name, kind, shape, size in ("h", 1, [5, 3], 30), ("q", 12, [256, 2], 288), ("new", 999, [7], 256), ("z", 8, [32], 34):
        data += bytes(-len(data) % int(alignment))
        table += string(name) + pack(f"{order}I{len(shape)}QIQ", len(shape), *shape, kind, len(data))
        data += fill(name, size)
    head = b"GGUF" + pack(order + "IQQ", 3, 4, len(metadata)) + b"".join(metadata) + table
    return head + bytes(-len(head) % int(alignment)) + data


# ONNX


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, *values):
    if isinstance(values[0], int):
        return b"".join(varint(number << 3) + varint(value) for value in values)
    body = b"".join(value.encode() if isinstance(value, str) else value for value in values)
    return varint(number << 3 | 2) + varint(len(body)) + body


def tensor(name, kind, shape, data):
    return (field(1, *shape) if shape else b"") + field(2, kind) + field(8, name) + data


def node(output, operator, attribute):
    return field(1, field(5, field(1, "value"), attribute), field(2, output), field(4, operator))


def onnx_model(graph, rest=b""):
    return field(1, 9) + field(2, "tests") + field(7, graph) + rest + field(8, field(2, 18))


def onnx():
    branch = field(5, tensor("inner", 10, [2], field(9, fill("inner", 4))))
    sparse = field(1, tensor("sparse", 1, [1], field(9, fill("sparse", 4))))
    sparse += field(2, tensor("", 7, [1], field(9, fill("sparse.indices", 8))))
    graph = node("constant", "Constant", field(5, tensor("ignored", 16, [], field(9, fill("constant", 2)))))
    graph += node("choice", "If", field(6, branch)) + node("context", "EPContext", field(4, fill("context", 5000)))
    graph += field(5, tensor("raw", 3, [2, 3], field(9, fill("raw", 6))))
    graph += field(5, field(1, b"\2\1") + tensor("floats", 1, [], field(4, fill("floats", 8))))
    graph += field(5, tensor("nothing", 1, [0], b"")) + field(15, sparse)
    function = field(5, field(5, tensor("", 2, [3], field(9, fill("local", 3))))) + field(2, "local")
    return onnx_model(graph, field(25, field(7, function)))


def varint_onnx():
    return onnx_model(field(5, tensor("halves", 10, [3], field(5, varint(0x6261), varint(0x6463), varint(-1)))))


def external_onnx(location):
    entries = b"".join(field(13, field(1, key), field(2, value)) for key, value in (("location", location), ("offset", "4")))
    return onnx_model(field(5, tensor("far", 1, [2], entries + field(14, 1))))


def deep_onnx(depth):
    graph = b""
    for _ in range(int(depth)):
        graph = node("o", "If", field(6, graph))
    return onnx_model(graph)


def spaced_onnx(count):
    return onnx_model(b"".join(field(5, tensor(f"t{i}", 2, [500000], field(9, bytes(500000)))) for i in range(int(count))))


# TFLite


def flatbuffer(root, start=b"\0\0\0\0TFL3"):
    """A dict is a table by field number, a list a vector of tables, a tuple one of int32, and a
    bytearray a scalar."""
    out = bytearray(start)

    def link(at, value):
        out[at : at + 4] = pack("<I", place(value) - at)

    def place(value):
        if isinstance(value, dict):
            slots = [8 * number + 4 if number in value else 0 for number in range(max(value, default=-1) + 1)]
            vtable = pack(f"<{len(slots) + 2}H", 2 * len(slots) + 4, 8 * len(slots) + 4, *slots)
            start = len(out) + len(vtable)
            out.extend(vtable + pack("<i", len(vtable)) + bytes(8 * len(slots)))
            for number, item in value.items():
                if isinstance(item, bytearray):
                    out[start + slots[number] : start + slots[number] + len(item)] = item
                else:
                    link(start + slots[number], item)
            return start
        start = len(out)
        items = pack(f"<{len(value)}{'q' if isinstance(value, Longs) else 'i'}", *value) if isinstance(value, tuple) else value
        out.extend(pack("<I", len(value)) + (bytes(4 * len(value)) if isinstance(value, list) else items))
        for i, item in enumerate(value if isinstance(value, list) else []):
            link(start + 4 + 4 * i, item)
        return start

    link(0, root)
    return bytes(out)


def tflite():
    def number(value, size):
        return bytearray(value.to_bytes(size, "little"))

    def described(name, kind, buffer, *shape):
        return {0: shape, 1: number(kind, 1), 2: number(buffer, 4), 3: name}

    first = [described(b"input", 0, 0, 1), described(b"w", 9, 1, 2, 3), described(b"twin", 9, 1, 6), described(b"idle", 0, 2, 9)]
    buffers = [{}, {0: fill("w", 6)}, {}, {1: number(700, 8), 2: number(2, 8)}]
    return flatbuffer({2: [{0: first}, {0: [described(b"after", 1, 3)]}], 4: buffers}).ljust(700, b"\0") + fill("after", 2)


def scalar(value, size):
    return bytearray(value.to_bytes(size, "little"))


def compiled_tflite():
    """A custom operator, metadata, a buffer that nothing uses, scales, and an external buffer."""
    scaled = {0: (2,), 1: scalar(9, 1), 2: scalar(3, 4), 3: b"w", 4: {2: (0,) * 16}}
    outside = {0: (2,), 3: b"far", 10: scalar(77, 4)}
    graph = {0: [scaled, outside], 3: [{5: b"small"}, {5: fill("npu.1", 5000)}]}
    buffers = [{}, {0: fill("(metadata vocabulary)", 6000)}, {0: fill("buffer.2", 7000)}, {0: b"ww"}]
    external = {0: scalar(77, 4), 2: scalar(4, 8), 3: scalar(8, 8)}
    model = {1: [{1: b"npu"}], 2: [graph], 4: buffers, 6: [{0: b"vocabulary", 1: scalar(1, 4)}], 8: [{0: b"weights"}], 9: [external]}
    return flatbuffer(model) + zipped([("labels", fill("labels", 4100))])


def pte():
    """Two methods that share a constant, a delegate in a segment and one inline, and named data."""
    constant = {0: scalar(5, 1), 1: {0: scalar(5, 1), 2: (2, 3), 5: scalar(1, 4)}}
    delegates = [{0: b"Qnn", 1: {0: scalar(1, 1), 1: scalar(1, 4)}}, {0: b"Inline", 1: {}}]
    plans = [{0: b"forward", 2: [{0: scalar(2, 1), 1: {}}, constant], 7: delegates}, {0: b"other", 2: [constant]}]
    data = [fill("forward.constant.1", 12), fill("forward.Qnn.0", 100), fill("key", 5), fill("segment.3", 9)]
    segments = [{0: scalar(128 * i, 8), 1: scalar(len(piece), 8)} for i, piece in enumerate(data)]
    root = {1: plans, 3: [{0: fill("forward.Inline.1", 7)}], 4: segments, 5: {1: Longs((0, 0))}, 7: [{0: b"key", 1: scalar(2, 4)}]}
    program = bytearray(flatbuffer(root, bytes(4) + b"ET12eh00" + bytes(20)))
    program[12:32] = pack("<IQQ", 24, len(program), 1024)
    return program.ljust(1024, b"\0") + b"".join(piece.ljust(128, b"\0") for piece in data)


def ptd(form="new"):
    """A transposed tensor, a second name for its segment, and a blob. The old form packs two tensors in one."""
    turned, flat = {0: scalar(5, 1), 1: (2, 3), 2: bytes([1, 0])}, {0: scalar(5, 1), 1: (6,), 2: b"\0"}
    data = [fill("w", 12), fill("blob", 9)]
    named = [{0: b"w", 2: turned}, {0: b"tied", 2: flat}, {0: b"blob", 1: scalar(1, 4)}]
    if form == "old":
        data[0] = data[0].ljust(16, b"\0") + fill("b", 8)
    segments = [{0: scalar(128 * i, 8), 1: scalar(len(piece), 8)} for i, piece in enumerate(data)]
    tensors = [{0: b"w", 1: scalar(5, 1), 2: (2, 3), 3: bytes([1, 0])}, {0: b"b", 1: scalar(6, 1), 2: (2,), 5: scalar(16, 8)}]
    root = {1: scalar(16, 4), 2: tensors, 3: segments, 4: named[2:]} if form == "old" else {1: segments, 2: named}
    index = bytearray(flatbuffer(root, bytes(4) + b"FT01FH01" + bytes(36)))
    index[12:48] = pack("<IQQQQ", 40, 48, len(index) - 48, 1024, 137)
    return index.ljust(1024, b"\0") + data[0].ljust(128, b"\0") + data[1]


class Longs(tuple):
    pass


def coreml():
    out = pack("<II", 2, 2)
    for i, (kind, size) in enumerate([(1, 100), (8, 3)]):
        out += bytes(-len(out) % 64)
        out += pack("<IIQQQ", 0xDEADBEEF, kind, size, len(out) + 64, 4 * i).ljust(64, b"\0") + fill(f"blob.{i}", size)
    return out


def png(*chunks):
    """Each chunk is TYPE:SIZE, or TYPE:SIZE*COUNT."""
    out = b"\x89PNG\r\n\x1a\n"
    for chunk in chunks or ("IHDR:13", "iTXt:50", "IDAT:9*3", "IDAT:4", "IEND:0"):
        kind, size, count = f"{chunk}*1".replace("*", ":").split(":")[:3]
        body = kind.encode() + bytes(int(size))
        out += (pack(">I", int(size)) + body + pack(">I", zlib.crc32(body))) * int(count)
    return out


def skippable(*sizes):
    return b"".join(pack("<II", 0x184D2A50 + i % 16, int(size)) + bytes(int(size)) for i, size in enumerate(sizes))


def split_gguf(number, count):
    def text(words):
        return pack("<Q", len(words)) + words.encode()

    keys = text("split.no") + pack("<IH", 2, int(number)) + text("split.count") + pack("<IH", 2, int(count))
    head = b"GGUF" + pack("<IQQ", 3, 1, 2) + keys + text(f"w{number}") + pack("<IQIQ", 1, 8, 0, 0)
    return head + bytes(-len(head) % 32) + fill(f"w{number}", 32)


def bsd_ar():
    def member(name, data):
        return f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)

    return b"!<arch>\n" + member("__.SYMDEF", bytes(8)) + member("#1/12", b"long name\0\0\0" + fill("long name", 5)) + member("b", b"bb")


def listing_onnx():
    """Values that are not one plain array, a list of attribute values, and metadata."""
    graph = field(5, tensor("strings", 8, [2], field(6, "ab") + field(6, "cde")))
    graph += field(5, tensor("unpacked", 1, [2], b"\x25abcd\x25efgh")) + field(5, tensor("six", 27, [4], field(5, bytes([1, 2, 3, 63]))))
    graph += node("tree", "TreeEnsemble", field(8, *range(3000)))
    return onnx_model(graph, field(14, field(1, "vocabulary"), field(2, bytes(5000))))


def named_onnx(name):
    return onnx_model(field(5, tensor(name, 2, [4], field(9, "data"))))


def archive(method, *paths):
    return zipped(((path.split("=")[0], open(path.split("=")[-1], "rb").read()) for path in paths), method=int(method))


def unicode_zip(stale):
    member = zipfile.ZipInfo("old")
    member.extra = pack("<HHBI", 0x7075, 11, 1, zlib.crc32(b"old") + int(stale)) + "нов".encode()
    return zipped([(member, "")])


def small_gguf(version, kind):
    count = "<I" if version == "1" else "<Q"
    head = b"GGUF" + pack("<I", int(version)) + pack(count, 1) + pack(count, 0) + pack(count, 1) + b"t"
    head += pack("<I", 1) + pack(count, 256) + pack("<IQ", int(kind), 0)
    return head + bytes(-len(head) % 32) + fill("t", 288)


# ELF and tar


def elf(bits="64", order="<", form="plain"):
    word, names = "Q" if bits == "64" else "I", b"\0.text\0.bss\0.debug\0.names\0"
    header_format, section_format = f"{order}HHI3{word}I6H", f"{order}II4{word}II2{word}"
    start, entry = 16 + struct.calcsize(header_format), struct.calcsize(section_format)
    debug = pack(f"{order}I{'4x' if bits == '64' else ''}2{word}", 1, 600, 1) + zlib.compress(fill(".debug", 600))
    if form == "gnu":
        names, debug = names.replace(b".debug\0.", b".zdebug\0"), b"ZLIB" + pack(">Q", 600) + zlib.compress(fill(".debug", 600))
    body, table = b"", [(0, 0, 0, 0, 0, *((5, 4) if form == "extended" else (0, 0)))]
    for name, kind, flags, data in (1, 1, 0, fill(".text", 11)), (7, 8, 0, b""), (12, 1, 0x800 * (form != "gnu"), debug), (19, 3, 0, names):
        table.append((name, kind, flags, 0, start + len(body), len(data) or 10**9, 0))
        body += data
    sections = b"".join(pack(section_format, *row, 0, 1, 0) for row in table)
    places = (0, start + len(body), 0, start, 0, 0, entry, *((0, 0xFFFF) if form == "extended" else (5, 4)))
    if form == "segments":
        sections = pack(f"{order}II6Q", 1, 5, start, 0, 0, 11, 11, 1)
        places = (start + len(body), 0, 0, start, 56, 1, 0, 0, 0)
    identity = b"\x7fELF" + bytes([int(bits) // 32, 1 if order == "<" else 2, 1]) + bytes(9)
    return identity + pack(header_format, 3, 62, 1, 0, *places) + body + sections


def tar(form="PAX"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=getattr(tarfile, f"{form}_FORMAT")) as archive:
        for name, size in ("é", 513), ("d/" * 60 + "long", 1), ("link", 0):
            member = tarfile.TarInfo(name)
            member.size = size
            if not size:
                member.type, member.linkname = tarfile.SYMTYPE, "t" * (99 if form == "USTAR" else 200)
            archive.addfile(member, io.BytesIO(fill(name, size)))
    return file.getvalue()


def hollow_tar(path, form, size):
    member = tarfile.TarInfo("huge")
    member.size = int(size)
    with open(path, "wb") as file:
        file.write(member.tobuf(getattr(tarfile, f"{form}_FORMAT")))
        file.seek(member.size, 1)
        file.write(tarfile.TarInfo("last").tobuf() + bytes(1024))
    return b""


def claiming_tar(path, size):
    member = tarfile.TarInfo("header")
    member.type, member.size = tarfile.XHDTYPE, int(size)
    with open(path, "wb") as file:
        file.write(member.tobuf(tarfile.USTAR_FORMAT))
        file.truncate(2 * member.size)
    return b""


# Checks


def check_rows(path):
    """Prints the part of each row on standard input whose extent holds its name."""
    with open(path, "rb") as file:
        data = file.read()
    rows = [line.split("\t") for line in sys.stdin.read().splitlines()[1:]]
    good = [row[1] for row in rows if data[int(row[2]) :][: int(row[3])] == fill(row[1], int(row[3]))]
    return " ".join(good).encode()


def damage(folder, count, *paths):
    """Writes copies with a few bytes changed, or cut short."""
    draw = random.Random(3)
    for path in paths:
        with open(path, "rb") as file:
            original = file.read()
        for i in range(int(count)):
            data = bytearray(original[: draw.randrange(len(original))] if i % 4 == 0 else original)
            for _ in range(draw.randint(1, 3) if i % 4 else 0):
                data[draw.randrange(min(len(data), 3000))] = draw.choice([0, 1, 127, 128, 255, draw.randrange(256)])
            with open(f"{folder}/{path}.{i}", "wb") as file:
                file.write(data)
    return b""


sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]))
