"""Looks into .wpk files of version 2 or 3, and writes some that weightpack would not.

usage: wpk_craft.py records FILE.wpk    position, record size and body size of each segment
       wpk_craft.py updates COUNT NAME  a chain of updates 0.wpk, 1.wpk and so on; NAME % i names base i
       wpk_craft.py KIND                a file with sound checksums, of a kind named below
"""

import random
import sys
from pathlib import Path

from wpk_reference import Reader, read_record, xxh3

COPY, ZEROS, CAST, IN_BASE, TRANSPOSED, SIZE = 1, 2, 11, 16, 64, 4096


def records(path):
    data = Path(path).read_bytes()
    start = len(data) - 4 - int.from_bytes(data[-4:], "little")
    index, header = read_record(Reader(data[start:]))[2], read_record(Reader(data[5:]))[2]
    index.take(len(header.data))
    sizes = []
    while not index.ended():
        sizes.append([index.number() for _ in range(3)][1:])
    position = start - sum(map(sum, sizes))
    for record, body in sizes:
        print(position, record, body)
        position += record + body
    return b""


def numbers(*values):
    def varint(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)

    return b"".join(map(varint, values))


def checksum(data):
    return (xxh3(data) % 2**32).to_bytes(4, "little")


def digest(data: bytes) -> bytes:
    return xxh3(data).to_bytes(8, "little")


def file_of(segments, size=SIZE, base=b"", declared=0, version=2, original=None):
    """A segment is its wait and its commands. The original is all zeros, unless it is given."""
    total = size * len(segments)
    flags = bool(base) * (2 if version == 2 else 4)
    header = bytes([flags]) + numbers(declared or total) + digest(original or bytes(total)) + base

    def record(kind, payload):
        start = b"\x89W" + kind + checksum(header) + len(payload).to_bytes(4, "little") + payload
        return start + checksum(start)

    own = [record(b"S", numbers(i * size, wait, 0, len(c)) + b"".join(c)) for i, (wait, c) in enumerate(segments)]
    index = record(b"I", header + b"".join(numbers(size, len(one), 0) for one in own))
    start = b"\x89WPK" + bytes([version]) + record(b"H", header)
    return start + b"".join(own) + index + len(index).to_bytes(4, "little")


def copy(back):
    """Of the bytes so far before the segment."""
    return [numbers(COPY, SIZE, 2 * back - 1 if back > 0 else -2 * back)]


def chain(depth):
    waits = [SIZE] * int(depth) + [0]
    return file_of([(wait, copy(SIZE) if i else [numbers(ZEROS, SIZE)]) for i, wait in enumerate(waits)])


def loop():
    return file_of([(0, [numbers(ZEROS, SIZE)]), (0, copy(0))])


def ahead():
    return file_of([(0, copy(-SIZE)), (0, [numbers(ZEROS, SIZE)])])


def overlap():
    return file_of([(SIZE, [numbers(ZEROS, SIZE)]), (0, copy(1))])


def dropped():
    return file_of([(0, [numbers(ZEROS, SIZE)]), (0, copy(SIZE))])


def fan():
    """Each of 256 commands at each of 8 levels needs all the level before: 256^8 blocks, if none is kept."""
    size, part = 2**16, 2**8
    level = [numbers(CAST + TRANSPOSED, part, 0, 2 * size - 1, part, part, i * part) for i in range(part)]
    return file_of([(size, [numbers(ZEROS, size)]), *[(size, level)] * 7, (0, level)], size)


def huge(bits):
    return file_of([(0, [numbers(ZEROS, SIZE)])], declared=2 ** int(bits))


def named(name):
    """Its base is one zero byte, of that name."""
    base = numbers(1) + digest(b"\0") + bytes([len(name)]) + name.encode()
    return file_of([(0, [numbers(ZEROS, SIZE)])], base=base)


def updates(count: str, name: str) -> bytes:
    """Each moves the first byte of its base to the end. The first base is `plain`. Returns the last original."""
    old = random.Random(1).randbytes(16384)
    Path("plain").write_bytes(old)
    for i in range(int(count)):
        own, size, new = (name % (i - 1) if i else "plain").encode(), len(old), old[1:] + old[:1]
        base = numbers(size, 0) + digest(old) + b"\0\0" + numbers(0) + bytes(8) + bytes([len(own)]) + own
        commands = [numbers(COPY + IN_BASE, size - 1, 2), numbers(COPY + IN_BASE, 1, 2 * size - 1)]
        Path(f"{i}.wpk").write_bytes(file_of([(0, commands)], size, base, version=3, original=new))
        old = new
    return old


sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]))
