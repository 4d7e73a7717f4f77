"""A .wpk decoder that follows bytecost-formats(5), and shares no code with weightpack.

usage: wpk_reference.py FILE.wpk [BASE]

BASE is a plain file or a folder.
It writes the original, and on standard error the features of the format that the file used.
"""

import ctypes
import functools
import io
import itertools
import re
import struct
import sys
import tarfile
from ctypes import c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path

SIZES = [1, 2, 4, 8, 1, 1, 2, 2, 4, 18, 20, 22, 24, 34, 144, 176, 210]
SIDES = ["", "0", "012", "0123456", *[None] * 5, "01", "0123", "01", "0123", "01"]
SIDES += ["0123444455556666", "0123444455556666", "000000000000000012"]
F16, BF16, F32, Q5_0, Q5_1, Q8_0, Q4_K, Q5_K, Q6_K = 6, 7, 8, 11, 12, 13, 14, 15, 16
MANTISSA = {F16: 10, BF16: 7, F32: 23}
used = set()


@functools.cache
def function(library, name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.CDLL(library)))


def xxh3(data, seed=0):
    hasher = function("libxxhash.so.0", "XXH3_64bits_withSeed", c_uint64, c_char_p, c_size_t, c_uint64)
    return hasher(bytes(data), len(data), seed)


def unzstd(frame, size, dictionary=b""):
    context, out = function("libzstd.so.1", "ZSTD_createDCtx", c_void_p)(), ctypes.create_string_buffer(size)
    decompress = function("libzstd.so.1", "ZSTD_decompress_usingDict", c_size_t, c_void_p, *[c_char_p, c_size_t] * 3)
    assert decompress(context, out, size, frame, len(frame), dictionary, len(dictionary)) == size
    return out.raw


class Reader:
    def __init__(self, data):
        self.data, self.bit = data, 0

    def get(self, count):
        field = int.from_bytes(self.data[self.bit // 8 : self.bit // 8 + 6], "little") >> self.bit % 8
        self.bit += count
        return field % 2**count

    def take(self, size):
        start = (self.bit + 7) // 8
        self.bit = 8 * (start + size)
        assert start + size <= len(self.data)
        return self.data[start : start + size]

    def fixed(self, size):
        return int.from_bytes(self.take(size), "little")

    def number(self):
        byte = self.fixed(1)
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def ended(self):
        return (self.bit + 7) // 8 == len(self.data)


def read_table(coded):
    """The symbol, start and slots that each of the 4096 places has."""
    if not coded.get(1):
        return None
    first, last, root, roots = coded.get(8), coded.get(8), 0, [0] * 256
    for symbol in range(first, last + 1):
        k = 0
        while not coded.get(1):
            k += 1
        v = 2**k + coded.get(k)
        roots[symbol] = root = root + (-(v // 2) if v % 2 else v // 2)
    total = sum(r * r for r in roots)
    slots = [max((4096 * r * r + total // 2) // total, r > 0) for r in roots]
    while sum(slots) != 4096:
        slots[slots.index(max(slots))] += 1 if sum(slots) < 4096 else -1
    return [place for symbol, n in enumerate(slots) for place in [(symbol, sum(slots[:symbol]), n)] * n]


def stream(coded, count, table_count=1, table_of=lambda i: 0):
    tables = [read_table(coded) for _ in range(table_count)]
    word_count = coded.number()
    states = [coded.fixed(4) for _ in range(64 if count >= 16384 else 2)]
    words, symbols = Reader(coded.take(2 * word_count)), []
    used.add(f"states-{len(states)}")
    for i in range(count):
        x = states[i % len(states)]
        symbol, start, slots = tables[table_of(i)][x % 4096]
        x = slots * (x // 4096) + x % 4096 - start
        states[i % len(states)] = x if x >= 65536 else 65536 * x + words.fixed(2)
        symbols.append(symbol)
    assert words.ended() and set(states) == {65536}
    return symbols


def scales(coded, count):
    shape, base = coded.number(), coded.number()
    row = shape // 4
    rows = stream(coded, (count + row - 1) // row) if shape & 1 else [0] * count
    columns = stream(coded, row) if shape & 2 else [0] * row
    used.update(["rows"] * (shape & 1) + ["columns"] * (shape & 2))
    return [(base + rows[i // row] + columns[i % row]) % 65536 for i in range(count)]


def joined(values, size):
    return b"".join(value.to_bytes(size, "little") for value in values)


def read_raws(coded, n, width):
    raws, shift = [0] * n, 0
    for b in [8] * (width // 8) + [b for b in (4, 2, 1) if width & b]:
        plane = coded.take((n * b + 7) // 8)
        for k in range(n):
            raws[k] |= (plane[k % len(plane)] >> k // len(plane) * b) % 2**b << shift
        shift += b
    return raws


def floats(coded, number, count, _):
    raw_bits = MANTISSA[number] - 2
    level_bits = 8 * SIZES[number] - 1 - raw_bits
    sparse, expected = coded.number(), scales(coded, count)
    widths = stream(coded, (count + 127) // 128)
    symbols = stream(coded, count, 4, lambda i: expected[i] % 4)
    levels = [s // 2 and (s // 2 + e // 4 * 4 - 96) % 2**level_bits for s, e in zip(symbols, expected, strict=True)]
    raws, place = [0] * count, 0
    used.update(["sparse"] * sparse + ["narrow"] * (max(widths) < raw_bits))
    for group, width in enumerate(widths):
        places = [i for i in range(128 * group, min(128 * group + 128, count)) if symbols[i] > 1 or not sparse]
        for i, raw in zip(places, read_raws(coded, len(places), width), strict=True):
            raws[i] = raw << raw_bits - width
    while not coded.ended():
        place += coded.number() + 1
        levels[place - 1] = coded.number()
        used.add("exceptions")
    values = [(symbols[i] % 2 << level_bits | levels[i]) << raw_bits | raws[i] for i in range(count)]
    return joined(values, SIZES[number])


def palette(coded, number, count, _):
    values = [coded.take(SIZES[number]) for _ in range(coded.number())]
    return b"".join(values[symbol] for symbol in stream(coded, count))


def block_of(number, side, values):
    b = bytearray(SIZES[number] - len(side))
    for place, value in enumerate(values):
        n, i = divmod(place, 32)
        if number == Q5_K:
            low, low_bit, high, high_bit = 32 + n // 2 * 32 + i, n % 2 * 4, i, n
        elif number == Q6_K:
            low, low_bit, high, high_bit = (
                n // 4 * 64 + n % 2 * 32 + i,
                n // 2 % 2 * 4,
                128 + n // 4 * 32 + i,
                n % 4 * 2,
            )
        else:
            low, low_bit, high, high_bit = 4 + i % 16, i // 16 * 4, i // 8, i % 8
        b[low] |= value % 16 << low_bit
        b[high] |= value // 16 << high_bit
    return b + side if number == Q6_K else side + b


def fields(coded, number, count, _):
    side = [int(digit) for digit in SIDES[number]]
    spread = {Q5_0: 32, Q5_1: 32, Q5_K: 256, Q6_K: 256}.get(number)
    tables = side + [side[-1] + 1 if side else 0] * (spread or SIZES[number] - len(side))
    symbols = Reader(bytes(stream(coded, count * len(tables), tables[-1] + 1, lambda i: tables[i % len(tables)])))
    if not spread:
        return symbols.data
    return b"".join(block_of(number, symbols.take(len(side)), symbols.take(spread)) for _ in range(count))


def steps(coded, _number, count, _):
    expected = scales(coded, count)
    return bytes(stream(coded, count, 16, lambda i: 0 if expected[i] >= 32768 else min(expected[i], 31) // 2))


def pairs(coded, number, count, _):
    least, width, last = coded.fixed(1), coded.fixed(1), coded.take(count % 2)
    classes = [half for symbol in steps(coded, number, count // 2, None) for half in (symbol % 16, symbol // 16)]
    raws = [raw for i in range(0, len(classes), 128) for raw in read_raws(coded, min(len(classes) - i, 128), width)]
    values = bytearray((least + (own << width) + raw) % 256 for own, raw in zip(classes, raws, strict=True)) + last
    place = 0
    used.update([f"raw-bits-{width}"] + ["odd"] * len(last))
    while not coded.ended():
        place += coded.number() + 1
        values[place - 1] = coded.fixed(1)
        used.add("outliers")
    return values


# The raw bytes of a record, and its symbols in each plane.
RECORDS = {
    Q5_0: (16, [1, 1, 4]),
    Q5_1: (16, [1, 1, 1, 1, 4]),
    Q8_0: (217, [8, 8, 8, 8, 31]),
    Q4_K: (96, [1, 1, 1, 1, 4, 4, 4, 32]),
    Q5_K: (128, [1, 1, 1, 1, 4, 4, 4, 32]),
    Q6_K: (160, [16, 1, 1, 32]),
}


def rows_of(w, raw, mask):
    n, m = len(mask), w - 2
    rows = [bytearray(raw[i : i + n]) for i in range(0, len(raw), n)]
    rows.insert(m, bytearray(mask))
    for i, f in itertools.product(range(n), range(0, 8, w)):
        for j in range(w):
            if (rows[j][i] >> f + m ^ rows[m][i] >> f + j) & 1:
                rows[j][i] ^= 1 << f + m
                rows[m][i] ^= 1 << f + j
        for row in rows:
            row[i] ^= (row[i] >> f + m + 1 & 1) << f + m
    return rows


def record_of(number, raw, planes, mask):
    side = b"".join(planes)
    if number == Q8_0:
        blocks = b""
        for low, high, place, peak, values in zip(*planes, rows_of(8, raw, mask), strict=True):
            values.append(0)
            values[31] = values[place % 32]
            values[place % 32] = peak
            blocks += bytes([low, high]) + values
        return blocks
    if number == Q4_K:
        return side + b"".join(rows_of(4, raw, mask))
    if number == Q6_K:
        return raw[:128] + b"".join(rows_of(2, raw[128:], mask)) + side
    tops = bytearray(mask)
    for n, i in itertools.product(range(len(mask) // 4), range(32)):
        if number == Q5_K:
            tops[i] ^= (raw[n // 2 * 32 + i] >> n % 2 * 4 + 3 & 1) << n
        else:
            tops[i // 8] ^= (raw[i % 16] >> i // 16 * 4 + 3 & 1) << i % 8
    return side + tops + raw


def masks(coded, number, count, _):
    raw_size, sizes = RECORDS[number]
    records, over = divmod(count, 8 if number == Q8_0 else 1)
    raws = [coded.take(raw_size) for _ in range(records)]
    tables = [plane for plane, size in enumerate(sizes) for _ in range(records * size)]
    symbols = Reader(bytes(stream(coded, len(tables), len(sizes), tables.__getitem__)))
    planes = [[symbols.take(size) for _ in range(records)] for size in sizes]
    used.update(["blocks-over"] * bool(over))
    whole = [record_of(number, raw, own, mask) for raw, *own, mask in zip(raws, *planes, strict=True)]
    return b"".join(whole) + coded.take(over * SIZES[number])


def delta(coded, number, count, base):
    m, z, expected = MANTISSA[number], coded.number(), scales(coded, count)
    sign, values = 2 ** (8 * SIZES[number] - 1), []
    olds = [base.fixed(SIZES[number]) for _ in range(count)]

    def table_of(i):
        exponent = (olds[i] % sign >> m) + (112 if number == F16 else 0)
        return min(max(expected[i] // 4 - exponent + m - z + 3, 0), m - z + 6)

    for old, symbol in zip(olds, stream(coded, count, 32, table_of), strict=True):
        k = max(symbol // 2 // 4, 1) - 1
        change = (symbol // 2 - 4 * k) * 2**k + coded.get(k)
        n = (old % sign >> z) + (-change if symbol % 2 else change)
        values.append(n << z | old & sign if n >= 0 else -n - 1 << z | ~old & sign)
    return joined(values, SIZES[number])


def changes(coded, number, count, base):
    m, z, least, counts = MANTISSA[number], coded.number(), coded.number(), [coded.number() for _ in range(16)]
    sign, values = 2 ** (8 * SIZES[number] - 1), [base.fixed(SIZES[number]) for _ in range(count)]
    groups = [min(max((old % sign >> m) - least, 0), 15) for old in values]
    tables = [group + half for group, n in enumerate(counts) for _ in range(n) for half in (0, 16)]
    lengths = iter(stream(coded, len(tables), 32, tables.__getitem__))

    def gamma(length):
        return length and 2 ** (length - 1) + coded.get(length - 1)

    for group, total in enumerate(counts):
        places, at = [i for i in range(count) if groups[i] == group], -1
        for _ in range(total):
            at += gamma(next(lengths)) + 1
            step, old = gamma(next(lengths)), values[places[at]]
            n = (old >> z if old < sign else -(old % sign >> z) - 1) + (-step if coded.get(1) else step)
            values[places[at]] = n << z if n >= 0 else -n - 1 << z | sign
    return joined(values, SIZES[number])


CODINGS = {3: floats, 4: palette, 5: fields, 6: steps, 7: delta, 8: masks, 9: pairs, 10: changes}
PLAIN_KINDS = {0: "literal", 1: "copy", 2: "zeros", 11: "cast", 12: "patch"}


def read_command(payload, ends):
    tag, size, source, number, coded = payload.fixed(1), payload.number(), 0, 0, 0
    kind = tag % 16
    if kind in (1, 2, 7):
        j = payload.number()
        source = ends[kind != 1] + (-(j + 1) // 2 if j % 2 else j // 2)
        ends[kind != 1] = source + size
    if kind >= 3:
        number, coded = payload.fixed(1), payload.number()
    if tag & 128:
        payload.take(payload.take(3)[2])
    return kind, size, source, number, coded


def segments(payload, total, base):
    kept, end, ends, out, before = [], 0, [0, 0], bytearray(), b""
    for _ in range(payload.number()):
        start = end + payload.number()
        kept.append((start, end := start + payload.number()))
    while len(out) < total:
        commands, start = [read_command(payload, ends) for _ in range(payload.number())], len(out)
        length = sum(size for kind, size, *_ in commands if kind == 0)
        literals = Reader(length and unzstd(payload.take(payload.number()), length, before))
        used.update(["dictionary"] * bool(length and before))
        for kind, size, source, number, coded_size in commands:
            used.add(f"{CODINGS[kind].__name__}-{number}" if kind >= 3 else ["literal", "copy", "base"][kind])
            assert kind != 1 or any(low <= source and source + size <= high for low, high in kept)
            if kind < 3:
                out += literals.take(size) if kind == 0 else (out if kind == 1 else base)[source : source + size]
                continue
            coded = Reader(payload.take(coded_size))
            out += CODINGS[kind](coded, number, size // SIZES[number], Reader(base[source : source + size]))
            assert coded.ended()
        before = bytes(out[start:]) if len(out) - start <= 4194304 else b""
    return out


def decode_version_1(data, base):
    file = Reader(data)
    assert file.take(5) == b"\x89WPK\1"
    flags, size, _, _, base_size, base_digest = (file.fixed(n) for n in (1, 8, 8, 4, 8, 8))
    assert not flags & 2 or (base_size, base_digest) == (len(base), xxh3(base))
    checksum, payload, length = xxh3(data[:42]) % 2**32, b"", 65535
    while length == 65535:
        chunk = file.take(length := file.fixed(2))
        checksum = xxh3(chunk, xxh3(length.to_bytes(2, "little"), checksum) % 2**32) % 2**32
        assert checksum == file.fixed(4)
        payload += chunk
    body = Reader(payload[:-8])
    used.update(["plain"] * (flags & 1))
    out = unzstd(body.take(len(body.data)), size) if flags & 1 else segments(body, size, base)
    assert file.ended() and body.ended() and len(out) == size and xxh3(out) == Reader(payload[-8:]).fixed(8)
    return out


def convert(data, old, new):
    """By way of Python's own floats, which hold each value exactly."""
    bits, sign = int.from_bytes(data, "little"), 2 ** (8 * SIZES[new] - 1)
    negative, fraction = bits >> 8 * SIZES[old] - 1, bits % 2 ** MANTISSA[old]
    infinity = sign - 2 ** MANTISSA[new]
    size = abs(struct.unpack("<e", data)[0] if old == F16 else struct.unpack("<f", data.rjust(4, b"\0"))[0])
    if size != size:
        result = infinity + ((fraction << MANTISSA[new] >> MANTISSA[old]) or 2 ** (MANTISSA[new] - 1))
    elif new == F16:
        result = infinity if size >= 65520 else int.from_bytes(struct.pack("<e", size), "little")
    else:
        result = int.from_bytes(struct.pack("<f", size), "little")
        result = round(result / 65536) if new == BF16 else result
    return (negative * sign + result).to_bytes(SIZES[new], "little")


def read_reference(payload, tag, number, count, ends):
    """Whether it is in the base, the type there, the bytes that it needs, and where each value is."""
    in_base, j = tag >> 4 & 1, payload.number()
    source = ends[in_base] + (-(j + 1) // 2 if j % 2 else j // 2)
    old = payload.fixed(1) if tag & 32 else number
    places, total = range(count), count
    if tag & 64:
        rows, columns, first = payload.number(), payload.number(), payload.number()
        places, total = [i % rows * columns + i // rows for i in range(first, first + count)], rows * columns
    ends[in_base] = source + total * SIZES[old]
    used.update(["base"] * in_base + ["transposed"] * (tag >> 6) + [f"{old}-as-{number}"] * (old != number))
    return in_base, old, range(source, ends[in_base]), places


class Original:
    """The bytes so far, and how deep each lies and when it is last used."""

    def __init__(self):
        self.data, self.depths, self.last_uses = bytearray(), bytearray(), []

    def use(self, needed, user):
        """Returns the depth of what refers to these bytes."""
        assert 0 <= needed.start < needed.stop <= len(self.data)
        assert all(user <= last for start, end, last in self.last_uses if start < needed.stop and needed.start < end)
        return max(self.depths[needed.start : needed.stop]) + 1

    def add(self, data, depth):
        assert depth <= 8
        self.data += data
        self.depths += bytes([depth]) * len(data)


def read_commands(payload, offset):
    ends = [offset, offset]
    for _ in range(payload.number()):
        tag, size = payload.fixed(1), payload.number()
        kind = tag % 16
        number = payload.fixed(1) if 3 <= kind <= 11 else 0
        coded = payload.number() if kind in CODINGS or kind == 12 else 0
        count = size // SIZES[number]
        old_count = payload.number() if kind == 12 else count
        assert kind != 12 or (tag == 28 and old_count <= 2**24)
        reference = read_reference(payload, tag, number, old_count, ends) if kind in (1, 7, 10, 11, 12) else None
        yield kind, number, count, coded, reference


def decode_segment(payload, file, out, base):
    """Returns the size of its body."""
    offset, wait, dictionary = payload.number(), payload.number(), payload.number()
    commands = list(read_commands(payload, offset))
    body = Reader(file.take(sum(coded for *_, coded, _ in commands)))
    assert offset == len(out.data) and (not body.data or payload.fixed(4) == xxh3(body.data) % 2**32)
    length, frame = sum(count for kind, _, count, *_ in commands if kind == 0), payload.data[payload.bit // 8 :]
    literals = Reader(length and unzstd(frame, length, bytes(out.data[offset - dictionary :])))
    frame_depth = dictionary and out.use(range(offset - dictionary, offset), offset)
    used.update(["dictionary"] * bool(dictionary))
    for kind, number, count, coded_size, reference in commands:
        data, depth = bytes(count), 0
        if reference:
            in_base, old, needed, places = reference
            there, width = (base if in_base else out.data)[needed.start : needed.stop], SIZES[old]
            depth = 0 if in_base else out.use(needed, offset)
            values = [there] if kind in (1, 12) else [there[place * width : (place + 1) * width] for place in places]
            data = b"".join(value if old == number else convert(value, old, number) for value in values)
        if kind == 0:
            data, depth = literals.take(count), frame_depth
        if kind == 12:
            data = unzstd(body.take(coded_size), count, bytes(data))
        if kind in CODINGS:
            coded = Reader(body.take(coded_size))
            data = CODINGS[kind](coded, number, count, Reader(data))
            assert coded.ended()
        used.add(f"{CODINGS[kind].__name__}-{number}" if kind in CODINGS else PLAIN_KINDS[kind])
        out.add(data, depth)
    out.last_uses.append((offset, len(out.data), offset + wait))
    return len(body.data)


def read_record(file):
    start = file.bit // 8
    assert file.take(2) == b"\x89W"
    kind, tag, payload = file.take(1), file.fixed(4), file.take(file.fixed(4))
    assert file.fixed(4) == xxh3(file.data[start : start + 11 + len(payload)]) % 2**32
    return kind, tag, Reader(payload)


def identity(files):
    """The size and the digest of a base, and its contents. A plain file has the name None."""
    names = b"".join(name + b"\0" + len(data).to_bytes(8, "little") for name, data in files if name)
    contents = b"".join(data for _, data in files)
    return (len(contents), xxh3(contents, 0 if files and not files[0][0] else xxh3(names))), contents


def files_of_tar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return [(own.name.split("/", 1)[1].encode(), tar.extractfile(own).read()) for own in tar if own.isreg()]


def read_files(payload, with_names):
    """Yields the offset, the size, the digest and the name of each."""
    end, name = 0, b""
    while size := payload.number():
        offset, digest = end + payload.number(), payload.fixed(8)
        if with_names:
            name = name[: payload.fixed(1)] + b"".join(iter(lambda: payload.take(1), b"\0"))
        end = offset + size
        yield offset, size, digest, name


def needed_contents(header, base_files):
    contents, by_name = bytearray(), {name or b"": data for name, data in base_files}
    for offset, size, digest, name in read_files(header, True):
        assert (len(by_name[name]), xxh3(by_name[name])) == (size, digest)
        contents += bytes(offset - len(contents)) + by_name[name]
    used.add("base-files")
    return contents


def check_files(payload, original):
    with tarfile.open(fileobj=io.BytesIO(original)) as tar:
        files = [(own.offset_data, own.size, xxh3(tar.extractfile(own).read()), b"") for own in tar if own.size]
    assert list(read_files(payload, False)) == files and payload.ended()
    used.add("own-files")


def decode_records(data, base_files):
    file, out, sizes = Reader(data), Original(), []
    assert file.take(5) in (b"\x89WPK\2", b"\x89WPK\3")
    kind, tag, header = read_record(file)
    assert kind == b"H" and tag == xxh3(header.data) % 2**32
    flags, size, digest = header.fixed(1), header.number(), header.fixed(8)
    folder = flags & 1 and (header.fixed(8), header.take(header.fixed(1)))
    facts, base = identity(base_files)
    if flags & 2:
        assert (header.number(), header.fixed(8)) == facts
    if flags & 4:
        base, _ = needed_contents(header, base_files), header.fixed(8)
    if flags & 6:
        header.take(header.fixed(1))
    own_files = folder and data[4] == 3 and read_record(file)
    while (record := read_record(file))[0] != b"I":
        kind, own_tag, payload = record
        assert own_tag == tag and (kind == b"S" or (kind == b"N" and not sizes))
        if kind == b"S":
            start, body_size = len(out.data), decode_segment(payload, file, out, base)
            sizes += [len(out.data) - start, len(payload.data) + 15, body_size]
    index = record[2]
    assert index.take(len(header.data)) == header.data and [index.number() for _ in sizes] == sizes
    assert header.ended() and index.ended() and file.fixed(4) == len(index.data) + 15 and file.ended()
    assert len(out.data) == size and xxh3(out.data) == digest
    assert not folder or identity(files_of_tar(out.data))[0][1] == folder[0]
    if own_files:
        assert own_files[:2] == (b"F", tag)
        check_files(own_files[2], out.data)
    used.update(["folder"] * (flags & 1))
    return out.data


def version_order(path):
    """Right for names whose numbers have no leading zeros."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(30), piece) for piece in path.parts]


def files_of(path):
    if not path.is_dir():
        return [(None, path.read_bytes())]
    files = sorted((own for own in path.rglob("*") if own.is_file()), key=version_order)
    return [(bytes(own.relative_to(path)), own.read_bytes()) for own in files]


if __name__ == "__main__":
    packed, base = Path(sys.argv[1]).read_bytes(), files_of(Path(sys.argv[2])) if sys.argv[2:] else []
    original = decode_version_1(packed, identity(base)[1]) if packed[4] == 1 else decode_records(packed, base)
    sys.stdout.buffer.write(original)
    print(*sorted(used), sep="\n", file=sys.stderr)
