"""Looks into .wpk files of version 2, and writes some that weightpack would not.

usage: wpk_craft.py records FILE.wpk    position, record size and body size of each segment
       wpk_craft.py KIND                a file with sound checksums, of a kind named below
"""

import sys
from pathlib import Path

from wpk_reference import Reader, read_record, xxh3

COPY, ZEROS, CAST, TRANSPOSED, SIZE = 1, 2, 11, 64, 4096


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


def file_of(segments, size=SIZE, base=b"", declared=0):
    """A segment is its wait and its commands. The original is all zeros."""
    total = size * len(segments)
    header = bytes([2 * bool(base)]) + numbers(declared or total) + xxh3(bytes(total)).to_bytes(8, "little") + base

    def record(kind, payload):
        start = b"\x89W" + kind + checksum(header) + len(payload).to_bytes(4, "little") + payload
        return start + checksum(start)

    own = [record(b"S", numbers(i * size, wait, 0, len(c)) + b"".join(c)) for i, (wait, c) in enumerate(segments)]
    index = record(b"I", header + b"".join(numbers(size, len(one), 0) for one in own))
    return b"\x89WPK\2" + record(b"H", header) + b"".join(own) + index + len(index).to_bytes(4, "little")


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
    base = numbers(1) + xxh3(b"\0").to_bytes(8, "little") + bytes([len(name)]) + name.encode()
    return file_of([(0, [numbers(ZEROS, SIZE)])], base=base)


sys.stdout.buffer.write(globals()[sys.argv[1]](*sys.argv[2:]))
