"""The right answers, worked out the slow and obvious way from the manual's definitions."""

import math
import os
import random
import struct
import sys
import time
import zlib
from collections import Counter

out = sys.stdout.buffer


def read(path="-"):
    if path == "-":
        return sys.stdin.buffer.read()
    with open(path, "rb") as file:
        return file.read()


def entropy(symbols):
    return sum(n / len(symbols) * math.log2(len(symbols) / n) for n in Counter(symbols).values())


def zero_pct(data):
    return 100 * data.count(0) / len(data)


def cut(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


def windows(path, size):
    for i, window in enumerate(cut(read(path), int(size))):
        print(i, i * int(size), len(window), f"{entropy(window):.4f} {zero_pct(window):.2f}")


def summary(path, size, low="6.5"):
    data, size = read(path), int(size)
    values = [entropy(window) for window in cut(data, size) if len(window) == size]
    ranked, lows = sorted(values), [i for i, value in enumerate(values) if value < float(low)]
    figures = []
    for share in 0.1, 0.5, 0.9:
        place = share * (len(ranked) - 1)
        below, above = ranked[math.floor(place)], ranked[math.ceil(place)]
        figures.append(below + (above - below) * (place % 1))
    figures.append(sum(values) / len(values))
    span = (lows[0] * size, (lows[-1] + 1) * size) if lows else ("NA", "NA")
    print(len(values), *(f"{figure:.4f}" for figure in figures), len(lows), *span, end=" ")
    print(f"{entropy(data):.4f} {zero_pct(data):.2f}")


FLOATS = {"f16": (2, 10), "bf16": (2, 7), "f32": (4, 23), "f64": (8, 52)}


def whole_values(data, dtype, phase):
    width = FLOATS[dtype][0]
    return data[phase : phase + (len(data) - phase) // width * width], width


def lanes(path, dtype, phase):
    data, width = whole_values(read(path), dtype, int(phase))
    costs = [entropy(data[lane::width]) for lane in range(width)]
    mean, bits = sum(costs) / width, FLOATS[dtype][1]
    values = [int.from_bytes(value, "little") for value in cut(data, width)]
    sign = entropy([value >> 8 * width - 1 for value in values])
    exponent = entropy([value % 2 ** (8 * width - 1) >> bits for value in values])
    low_bytes = 8 * (width - 2)
    mantissa = entropy([value % 2**bits >> low_bytes for value in values]) + sum(costs[:-2])
    print(f"{costs[-1]:.4f} {sum(costs[:-1]) / (width - 1):.4f} {mean * 12.5:.2f}", end=" ")
    print(f"{8 - mean:.4f} {sign:.4f} {exponent:.4f} {mantissa:.4f}")


def emit(path, form, dtype, phase):
    data, phase = read(path), int(phase)
    values, width = whole_values(data, dtype, phase)
    if form == "hi":
        out.write(values[width - 1 :: width])
    elif form == "lo":
        out.write(b"".join(value[:-1] for value in cut(values, width)))
    else:
        out.write(data[:phase])
        for block in cut(values, 1 << 20):
            out.write(b"".join(block[lane::width] for lane in range(width)))
        out.write(data[phase + len(values) :])


def floats(dtype, count, source=None):
    """Normally distributed weights, perhaps widened from a narrower type."""
    draw = random.Random(1)

    def pack(value, name):
        if name == "bf16":
            return struct.pack("<f", value)[2:]
        return struct.pack({"f16": "<e", "f32": "<f", "f64": "<d"}[name], value)

    for _ in range(int(count)):
        value = draw.gauss(0, 0.05) * draw.choice([1, 1, 8, 1 / 64])
        if source == "bf16":
            value = struct.unpack("<f", b"\0\0" + pack(value, source))[0]
        elif source:
            value = struct.unpack("<e" if source == "f16" else "<f", pack(value, source))[0]
        out.write(pack(value, dtype))


def deflate(path, level, size=None):
    data = read(path)
    for piece in cut(data, int(size)) if size else [data]:
        stream = zlib.compressobj(int(level), zlib.DEFLATED, -15)
        print(len(stream.compress(piece) + stream.flush()))


def delta(path, distance):
    data = read(path)
    out.write(bytes((a - b) % 256 for a, b in zip(data, bytes(int(distance)) + data)))


def dribble(path):
    """Writes a file in pieces of awkward sizes, with pauses, so that a reader gets short reads."""
    data, draw = read(path), random.Random(2)
    while data:
        data = data[os.write(1, data[: draw.choice([1, 7, 1000, 4097, 50001])]) :]
        time.sleep(0.001)


class Image:
    """A random image with flat, smooth and extreme stretches."""

    def __init__(self, shape, maxval):
        self.width, self.height, self.channels = map(int, shape.split("x"))
        self.maxval, draw = int(maxval), random.Random(shape + maxval)
        self.samples = []
        for _ in range(self.width * self.height * self.channels):
            near = min(self.samples[-1] + 1, self.maxval) if self.samples else 0
            self.samples.append(draw.choice([0, self.maxval, near, draw.randint(0, self.maxval)]))

    def pack(self, samples):
        return struct.pack(f">{len(samples)}{'H' if self.maxval > 255 else 'B'}", *samples)

    def predict(self, predictor, i):
        step, row = self.channels, self.width * self.channels
        if predictor == "none" or i < step:
            return 0
        if i < row or i % row < step:
            return self.samples[i - step if i < row else i - row]
        a, b, c = (self.samples[i - back] for back in (step, row, row + step))
        return {
            "med": sorted([a, b, a + b - c])[1],
            "left": a,
            "up": b,
            "avg": (a + b) // 2,
            "paeth": min([a, b, c], key=lambda value: abs(a + b - c - value)),
            "grad": sorted([0, a + b - c, self.maxval])[1],
        }[predictor]

    def residuals(self, predictor):
        return [
            (sample - self.predict(predictor, i)) % (self.maxval + 1)
            for i, sample in enumerate(self.samples)
        ]


def image(shape, maxval):
    picture = Image(shape, maxval)
    out.write(b"P7\nWIDTH %d\nHEIGHT %d\n" % (picture.width, picture.height))
    out.write(b"DEPTH %d\nMAXVAL %d\nENDHDR\n" % (picture.channels, picture.maxval))
    out.write(picture.pack(picture.samples))


def residuals(shape, maxval, *predictors):
    picture = Image(shape, maxval)
    for predictor in predictors:
        out.write(picture.pack(picture.residuals(predictor)))


def stats(shape, maxval, *predictors):
    picture = Image(shape, maxval)
    for predictor in predictors:
        for channel in range(picture.channels):
            values = picture.residuals(predictor)[channel :: picture.channels]
            distance = sum(min(value, picture.maxval + 1 - value) for value in values)
            print(predictor, channel, len(values), f"{entropy(values):.4f}", end=" ")
            print(f"{zero_pct(values):.2f} {distance / len(values):.2f}")


def tiles(shape, maxval, side, *modes):
    """A bare tile stream whose tiles take the modes in turn."""
    picture, side, count = Image(shape, maxval), int(side), 0
    bodies = {"literal": picture.samples, "med": picture.residuals("med")}
    for top in range(0, picture.height, side):
        for left in range(0, picture.width, side):
            mode, count = modes[count % len(modes)], count + 1
            out.write(bytes([list(bodies).index(mode)]))
            for y in range(top, min(top + side, picture.height)):
                start, end = (y * picture.width + x for x in (left, min(left + side, picture.width)))
                out.write(picture.pack(bodies[mode][start * picture.channels : end * picture.channels]))


def turn(rows, transform):
    """The transforms as bytecost-formats(5) numbers them."""
    rows = [row[::-1] if transform & 1 else row for row in rows][:: -1 if transform & 2 else 1]
    return [list(row) for row in zip(*rows)] if transform & 4 else rows


def symmetries(side):
    """A PPM of a random tile and its seven transforms, side by side."""
    draw, side = random.Random(4), int(side)
    tile = [[draw.randbytes(3) for _ in range(side)] for _ in range(side)]
    out.write(b"P6\n%d %d\n255\n" % (8 * side, side))
    for y in range(side):
        out.write(b"".join(b"".join(turn(tile, transform)[y]) for transform in range(8)))


def references(shape, maxval, side):
    """A bare stream in which each tile takes a random mode, and any reference that fits."""
    picture, side, draw, done = Image(shape, maxval), int(side), random.Random(5), []
    pixels = [cut(cut(values, picture.channels), picture.width) for values in (picture.samples, picture.residuals("med"))]
    for top in range(0, picture.height, side):
        for left in range(0, picture.width, side):
            tile = [[row[left : left + side] for row in rows[top : top + side]] for rows in pixels]
            mode, transform = draw.randrange(6), draw.randrange(8)
            base, transform = mode % 2, transform * (mode >= 4)
            turned = {i: turn(other[base], transform) for i, other in enumerate(done)}
            fitting = [i for i, rows in turned.items() if list(map(len, rows)) == list(map(len, tile[base]))]
            body = sum(sum(tile[base], []), [])
            if mode >= 2 and fitting:
                index = draw.choice(fitting)
                out.write(struct.pack("<BI", mode, index) + bytes([transform] * (mode >= 4)))
                body = [(a - b) % (picture.maxval + 1) for a, b in zip(body, sum(sum(turned[index], []), []))]
            else:
                out.write(bytes([base]))
            out.write(picture.pack(body))
            done.append(tile)


def shapes(count):
    """Writes small images in which blocks recur, and prints each one's name with random options."""
    draw = random.Random(6)
    for i in range(int(count)):
        width, height, channels = draw.randint(1, 24), draw.randint(1, 24), draw.randint(1, 4)
        picture, period = Image(f"{width}x{height}x{channels}", str(draw.choice([1, 9, 255, 256, 65535]))), draw.randint(1, 8)
        samples = [
            picture.samples[(min(y % (2 * period), ~y % (2 * period)) % height * width + x % period) * channels + c]
            if draw.random() < 0.995 else picture.maxval
            for y in range(height) for x in range(width) for c in range(channels)
        ]
        with open(f"shape{i}", "wb") as file:
            file.write(b"P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nENDHDR\n" % (width, height, channels, picture.maxval))
            file.write(picture.pack(samples))
        modes = ",".join(draw.sample(["literal", "med", "ref", "geom"], draw.randint(1, 4)))
        print(f"shape{i} -m {modes} -t {draw.choice([period, draw.randint(1, 9)])} --reach {draw.choice([1, 3, 128])}", end=" ")
        print(f"--select {draw.choice(['tile', 'stream'])} -b {draw.choice(['zlib-1', 'zstd-1', 'rice'])}", "--planar" * (i % 3 == 0))


def skewed(size, share):
    """Zeros, with that share of random bytes among them."""
    draw, data = random.Random(7), bytearray(int(size))
    for _ in range(int(int(size) * float(share))):
        data[draw.randrange(len(data))] = draw.randrange(256)
    out.write(data)


def entropy_bytes(path):
    data = read(path)
    print(math.ceil(entropy(data) * len(data) / 8))


def png(width, height, interlaced, rows, *extras):
    """An 8-bit grey PNG of zeros, with data for only so many rows. Extra chunks are TYPE:HEX."""

    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", int(width), int(height), 8, 0, 0, 0, int(interlaced))
    out.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header))
    for extra in extras:
        out.write(chunk(extra[:4].encode(), bytes.fromhex(extra[5:])))
    out.write(chunk(b"IDAT", zlib.compress(bytes((int(width) + 1) * int(rows)), 1)) + chunk(b"IEND", b""))


globals()[sys.argv[1]](*sys.argv[2:])
