"""A decoder of .tpk files, written from bytecost-formats(5) alone."""

import struct
import subprocess
import sys
import zlib
from collections import defaultdict, namedtuple
from operator import mul

ZLIB, ZSTD, BROTLI, MIX, FAST = range(5)
INTERLEAVED, PLANAR, RANKED = range(3)
NONE, SUBGREEN, YCOCG = range(3)


# THE TPK FILE

Header = namedtuple(
    "Header", "magic version channels maxval width height backend level layout transform side window_bits table_bits")
HEADER = struct.Struct("<4sBBHII7B")


def read_header(data):
    h = Header(*HEADER.unpack_from(data))
    assert h.magic == b"\x89TPK" and h.version in (1, 2), "not a .tpk file of version 1 or 2"
    assert 1 <= h.channels <= 4 and h.maxval >= 1 and 1 <= h.width <= 2**20 and 1 <= h.height < 2**31
    h = h._replace(layout=h.layout % 128)
    if h.backend == FAST:
        assert h.layout == h.transform == h.side == h.table_bits == 0 and 14 <= h.window_bits <= 24
    elif h.backend == MIX:
        assert h.layout in (INTERLEAVED, RANKED) and h.transform == NONE
        if h.window_bits:
            assert 10 <= h.window_bits <= 26 and 10 <= h.table_bits <= 24
        else:
            assert h.side == 0 and h.table_bits <= 1
    else:
        least, most = {ZLIB: (15, 15), ZSTD: (10, 27), BROTLI: (18, 24)}[h.backend]
        assert h.layout in (INTERLEAVED, PLANAR) and h.transform in (NONE, SUBGREEN, YCOCG)
        assert h.side >= 1 and least <= h.window_bits <= most and h.table_bits == 0
    return h


class Reader:
    def __init__(self, data):
        self.data = data
        self.position = 0

    def take(self, n):
        self.position += n
        assert self.position <= len(self.data), "the data ends too soon"
        return self.data[self.position - n:self.position]

    def number(self, n, order="little"):
        return int.from_bytes(self.take(n), order)

    def finish(self):
        assert self.position == len(self.data), "bytes are left over"


def read_payload(data):
    file = Reader(data)
    checksum = zlib.crc32(file.take(HEADER.size))
    chunks = []
    while not chunks or len(chunks[-1]) == 65535:
        length = file.take(2)
        chunks.append(file.take(int.from_bytes(length, "little")))
        checksum = zlib.crc32(length + chunks[-1], checksum)
        assert file.number(4) == checksum, "wrong checksum"
    file.finish()
    return b"".join(chunks)


def sample_bytes(maxval):
    return 2 if maxval > 255 else 1


# Under zlib, zstd and brotli

def zstd_frame_length(payload):
    """Walk one frame of RFC 8878, because the zstd command would go on to a second without complaint."""
    frame = Reader(payload)
    assert frame.number(4) == 0xFD2FB528, "not a zstd frame"
    flags = frame.number(1)
    single_segment = flags >> 5 & 1
    frame.take(1 - single_segment + (0, 1, 2, 4)[flags & 3] + (single_segment, 2, 4, 8)[flags >> 6])
    while True:
        block = frame.number(3)
        frame.take(1 if block >> 1 & 3 == 1 else block >> 3)
        if block & 1:
            return frame.position + (4 if flags & 4 else 0)


def unpack(backend, payload):
    if backend == ZLIB:
        stream = zlib.decompressobj()
        tiles = stream.decompress(payload)
        assert stream.eof and not stream.unused_data, "the payload is not exactly one zlib stream"
        return tiles
    if backend == ZSTD:
        assert zstd_frame_length(payload) == len(payload), "the payload is not exactly one zstd frame"
    command = ["zstd" if backend == ZSTD else "brotli", "-dc"]
    return subprocess.run(command, input=payload, stdout=subprocess.PIPE, check=True).stdout


def median_prediction(rows, x, y, channel):
    if y == 0:
        return rows[0][x - 1][channel] if x else 0
    if x == 0:
        return rows[y - 1][0][channel]
    a, b, c = rows[y][x - 1][channel], rows[y - 1][x][channel], rows[y - 1][x - 1][channel]
    return sorted((a, b, a + b - c))[1]


def read_tile(stream, maxval, rows, xs, ys, channels):
    mode = stream.number(1)
    assert mode in (0, 1), "a tile is neither literal nor med"
    for y in ys:
        for x in xs:
            for c in channels:
                value = stream.number(sample_bytes(maxval), "big")
                assert value <= maxval
                rows[y][x][c] = (value + (median_prediction(rows, x, y, c) if mode else 0)) % (maxval + 1)


def undo_transform(transform, pixel, m):
    if transform == NONE or len(pixel) < 3:
        return pixel

    def half(value):
        return value % m // 2 - m // 4

    u, v, w = pixel[:3]
    if transform == SUBGREEN:
        red, green, blue = u + v - m // 2, v, w + v - m // 2
    else:
        t = u - half(w)
        blue = t - half(v)
        red, green = v + blue - m // 2, w + t - m // 2
    return [red % m, green % m, blue % m] + pixel[3:]


def decode_tiles(h, payload):
    stream = Reader(unpack(h.backend, payload))
    planes = [[c] for c in range(h.channels)] if h.layout == PLANAR else [range(h.channels)]
    rows = []
    for top in range(0, h.height, h.side):
        ys = range(top, min(top + h.side, h.height))
        rows += [[[0] * h.channels for _ in range(h.width)] for _ in ys]
        for channels in planes:
            for left in range(0, h.width, h.side):
                read_tile(stream, h.maxval, rows, range(left, min(left + h.side, h.width)), ys, channels)
    stream.finish()
    return [sample for row in rows for pixel in row for sample in undo_transform(h.transform, pixel, h.maxval + 1)]


# THE MIXED CODER

def divide(a, b):
    """The specification's /, for b > 0. Python's // stands for it wherever a cannot be negative."""
    return a // b if a >= 0 else -(-a // b)


def clamp(v, a, b):
    return min(max(v, a), b)


def bits(v, m):
    return min(v.bit_length(), m)


def grade(v, m):
    s = bits(v >> 2, 32)
    return min(2 * s + (v >> s), m)


def signed(v):
    return (v + 2**31) % 2**32 - 2**31


def hashed(h, a, b=0):
    return ((h ^ (h >> 32)) + a + (b << 32) + 1) * 0x9e3779b97f4a7c15 % 2**64


def dot(a, b):
    return sum(map(mul, a, b))


class Answers:
    def __init__(self, payload):
        self.payload = Reader(payload)
        self.x = 2**32  # As if a segment had just ended.
        self.count = 0

    def refill(self):
        while self.x < 2**32:
            self.x = 256 * self.x + self.payload.number(1)

    def end_segment(self):
        assert self.x == 2**32, "a segment ends in the wrong state"

    def answer(self, p):
        if self.count % 2**20 == 0:
            self.end_segment()
            self.x = 0
            self.refill()
        self.count += 1
        r, b = self.x % 65536, p * (self.x // 65536)
        yes = r < p
        self.x = b + r if yes else self.x - b - p
        self.refill()
        return yes

    def finish(self):
        self.end_segment()
        self.payload.finish()


def probabilities():
    table, odds = {}, 2**32
    for k in range(2817):
        table[k] = 2**48 // (2**32 + odds)
        table[-k] = 65536 - table[k]
        odds = odds * 4278222805 >> 32
    return table


P = probabilities()
Pace = namedtuple("Pace", "fall delay floor")
ALONE, GUESS, SAMPLE = Pace(65536, 3, 8192), Pace(24576, 6, 256), Pace(32768, 8, 128)


class Vote:
    logit = evidence = 0


class Votes:
    """All the tables of votes. A vote is named by a tuple of its table's name and its indexes."""

    def __init__(self, answers):
        self.answers = answers
        self.votes = defaultdict(Vote)

    def decide(self, pace, names):
        fall, delay, floor = pace
        votes = [self.votes[name] for name in names]
        p = P[clamp(signed(sum(vote.logit for vote in votes)) >> 8, -2816, 2816)]
        yes = self.answers.answer(p)
        e = 65536 * yes - p
        for vote in votes:
            rate = fall // ((vote.evidence >> 14) + delay) + floor
            vote.logit += (e * rate + 8192) >> 14
            vote.evidence = min(vote.evidence + (e * e >> 16), 2**24 - 1)
        return yes


# The image

BLACK = (0, 0, 0, 0)
NO_ERRORS = (0, 0, 0, 0, 0)


def read_values_in_use(votes, maxval):
    values, gap, previous = [], 0, 0
    for value in range(maxval + 1):
        if votes.decide(ALONE, [("GAPS", clamp(gap - previous, -3, 3))]):
            values.append(value)
            previous, gap = gap, 0
        gap += 1
    assert len(values) >= 2, "too few values are in use"
    return values


class Image:
    """The pixels so far, each with four channels in the coder's order, and the errors that they left."""

    def __init__(self, width, channels, maxval):
        self.width, self.channels, self.maxval = width, channels, maxval
        self.x = self.y = 0
        self.pixels = []
        self.errors = {}  # By row, then by the sample's place in the row.

    def add(self, pixel):
        assert max(pixel) <= self.maxval
        self.pixels.append(pixel)
        self.y, self.x = divmod(len(self.pixels), self.width)
        self.errors.pop(self.y - 3, None)

    def pixel(self, i, j):
        x, y = min(self.x + i, self.width - 1), self.y - j
        if x < 0:
            x, y = 0, y - 1
        return self.pixels[y * self.width + x] if y >= 0 else BLACK

    def leave_errors(self, c, errors):
        self.errors.setdefault(self.y, {})[self.x * self.channels + c] = errors

    def err(self, c, i, j):
        return self.errors.get(self.y - j, {}).get((self.x + i) * self.channels + c, NO_ERRORS)

    def before(self, c, n):
        return self.err(c - n, 0, 0)

    def near(self, c):
        places = (-1, 0), (0, 1), (-1, 1), (1, 1), (-2, 0), (0, 2), (-2, 1), (2, 1)
        by_number = zip(*(map(abs, self.err(c, i, j)) for i, j in places))
        return [2 * sum(e[:2]) + sum(e[2:4]) + sum(e[4:]) // 2 for e in by_number]


# Predicting a sample, and spelling it

NEIGHBOURS = (-1, 0), (0, 1), (-1, 1), (1, 1), (-2, 0), (0, 2), (1, 2), (-2, 1), (-1, 2), (2, 1), (2, 2), (-2, 2)


class Learner:
    """One channel's weights, products, batch and count."""

    def __init__(self):
        self.weight = [0] * 24
        self.Q = [[0] * 24 for _ in range(25)]
        self.batch = []
        self.count = 0

    def learn(self, tap, fuzz, period):
        self.count += 1
        m = max(map(abs, tap))
        if self.count % period != 0 or m == 0:
            return
        s = 2**30 // (max(16 * m, 8 * fuzz) + 48)
        self.batch.append([(t * s + 32768) >> 16 for t in tap])
        if len(self.batch) < 32:
            return
        Q, weight, u = self.Q, self.weight, list(zip(*self.batch))
        for i in range(25):
            for j in range(24):
                Q[i][j] += dot(u[i], u[j]) - (Q[i][j] >> 5)
        self.batch = []
        for i in range(24):
            r = 4096 * Q[24][i] - sum(Q[i][j] * weight[j] for j in range(24) if j != i)
            weight[i] = clamp(divide(r, Q[i][i] + 8192), -16384, 16384)


class Speller:
    def __init__(self, votes, image, guessing, quick):
        self.votes, self.image, self.quick = votes, image, quick
        self.learners = [Learner() for _ in range(image.channels)]
        self.sets = defaultdict(set) if guessing and image.maxval <= 255 else None

    def is_difference(self, c):
        return self.image.channels >= 3 and c in (1, 2)

    def spell_pixel(self, wrong_pixels=()):
        image = self.image
        neighbours = [image.pixel(i, j) for i, j in NEIGHBOURS]
        mean, A = [], []
        for c in range(4):
            v = [p[c] - p[0] for p in neighbours] if self.is_difference(c) else [p[c] for p in neighbours]
            mean.append((v[0] + v[1]) >> 1)
            A.append([value - mean[c] for value in v])

        pixel, h = (), 0
        for c in range(image.channels):
            base = mean[c] + (pixel[0] if self.is_difference(c) else 0)
            a, b = (1, 2) if c == 0 else (0, 2) if c == 1 else (0, 1)
            tap = A[c] + A[a][:6] + A[b][:6]
            near = image.near(c)
            part, fuzz = self.predict(c, base, tap, near)

            S = None
            if self.sets is not None:
                S = self.sets[h >> 50]
                if c == image.channels - 1:
                    S = S - {g[c] for g in wrong_pixels if g[:c] == pixel}
            sample = self.spell_sample(c, part, near[4], A[c], S)
            if self.sets is not None:
                self.sets[h >> 50].add(sample)
                h = hashed(h, sample)

            predictions = [part[0], sorted(part[1:4])[1], *part[2:]] if self.quick else part
            image.leave_errors(c, [16 * sample - p for p in predictions])
            tap.append(sample - base)
            self.learners[c].learn(tap, fuzz, 7 if self.quick else 3)
            A[c][5] = tap[24]
            pixel += (sample,)
        return pixel + BLACK[image.channels:]

    def predict(self, c, base, tap, near):
        part = [signed(dot(self.learners[c].weight, tap)) >> 8,
                16 * tap[0], 16 * tap[1], 16 * (tap[0] + tap[1] - tap[2])]
        part = [clamp(16 * base + p, 0, 16 * self.image.maxval) for p in part]
        before = self.image.before(c, 1)
        doubt = [near[k] + (c > 0) * 2 * abs(before[k]) + 24 for k in range(4)]
        fuzz = doubt[0] // 8
        if self.quick:
            own = (doubt[0] * 3 // 4)**2
            share = 256 * own // (own + doubt[1]**2)
            return part + [part[0] + ((sorted(part[1:])[1] - part[0]) * share >> 8)], fuzz
        doubt[0] -= doubt[0] * 3 // 8
        trust = [(64 * min(doubt) // d)**2 for d in doubt]
        T = sum(trust)
        return part + [(dot(trust, part) + T // 2) // T], fuzz

    def spell_sample(self, c, part, noise, A, S):
        image, maxval = self.image, self.image.maxval
        centre = (part[4] + 8) // 16
        way = 1 if part[4] >= 16 * centre else -1
        before = image.before(c, 1)[4]
        if c > 0:
            noise += abs(before) * min(c, 2) - noise // 4
        shift = bits(noise >> 9, 12) if self.quick else bits(noise >> 10, 12) if maxval > 255 else 0
        noise >>= shift
        level = grade(noise // 8, 15)

        def lean(e, n, m):
            size = bits(abs(e) >> (n + shift), m)
            return -size if way * e < 0 else size

        def off(k):
            return clamp((way * (part[k] // 16 - centre)) >> shift, -4, 4)

        older = abs(image.before(c, 2)[4]) >> shift
        if c == 0:
            last = grade(((abs(before) >> shift) + older) // 2, 15)
        else:
            last = 4 * lean(before, 2, 7) + (c > 1) * bits(older // 8, 3)
        edges = abs(A[0] - A[2]) + abs(A[1] - A[2]) + abs(A[1] - A[3])
        rows = [
            ("NOISE", c, grade(noise // 4, 23), abs(part[4] - 16 * centre) // 2, min(shift, 3)),
            ("CHANNELS", c, last, level),
            ("BESIDE", c, lean(image.err(c, -1, 0)[4], 3, 5), lean(image.err(c, 0, 1)[4], 3, 5), level // 2),
            ("SHAPE", c, off(1), off(2), off(3)),
            ("BRIGHTNESS", c, 16 * centre // (maxval + 1), grade(edges >> shift, 15), way),
        ]
        if self.quick:
            del rows[4 if c else 1]
        return self.narrow(c, rows, centre, way, shift, S)

    def narrow(self, c, rows, centre, way, shift, S):
        low, high = 0, self.image.maxval

        def past(kind, place, edge, d):
            nonlocal low, high
            up = d > 0
            cut = edge + up
            if cut <= low:
                return up
            if cut > high:
                return not up
            names = [row + (place,) for row in (rows[:1] if self.quick and place in (1, 4, 7) else rows)]
            if S is not None:
                under = grade(len(S.intersection(range(low, cut))), 15)
                over = grade(len(S.intersection(range(cut, high + 1))), 15)
                names.append(("SEEN", c, kind, under, over) if up else ("SEEN", c, kind, over, under))
            yes = self.votes.decide(SAMPLE, names)
            if yes == up:
                low = cut
            else:
                high = cut - 1
            return yes

        side = past(0, 0, centre, way)
        d, width = way if side else -way, 2**shift
        edge, place, n = centre + d * (width - 1 + side), 2, 0
        while past(1, place + side, edge, d):
            n += 1
            if n > 1:
                width *= 2
            edge += d * width
            place = 2 + 3 * min(n, 9)
        place += 2
        while low < high:
            width //= 2
            if not past(2, place, edge - d * width, d):
                edge -= d * width
            place = 1
        return low


# Colours and tallies

class Colours:
    """What colours stand for, and their history."""

    def __init__(self, image):
        self.width = image.width
        self.depth = 8 * sample_bytes(image.maxval)
        self.last_spelled = {} if image.maxval > 255 and image.channels >= 3 else None
        self.history = []

    def of_spelled(self, pixel):
        colour = sum(sample << (self.depth * c) for c, sample in enumerate(pixel))
        if self.last_spelled is not None:
            colour = hashed(0, colour) >> 46
            self.last_spelled[colour] = pixel
        return colour

    def stands_for(self, colour):
        if self.last_spelled is not None:
            return self.last_spelled.get(colour, BLACK)
        return tuple((colour >> (self.depth * c)) % 2**self.depth for c in range(4))

    def back(self, n):
        return self.history[-n] if 1 <= n <= len(self.history) else 0

    def at(self, i, j):
        return self.back(j * self.width - i)


class Tally:
    def __init__(self):
        self.reset(0)

    def reset(self, check):
        self.color, self.count = [0] * 4, [0] * 4
        self.check, self.streak, self.dropped = check, 0, 0

    def colours(self):
        return [c for c, n in zip(self.color, self.count) if n]

    def times(self, c):
        return sum(n for color, n in zip(self.color, self.count) if color == c)

    def teach(self, c):
        color, count = self.color, self.count
        i = next((i for i in range(3) if color[i] == c or count[i] == 0), 3)
        n = count[i] if color[i] == c else 0
        if n < count[i]:
            self.dropped = min(self.dropped + 1, 255)
        self.streak = 0 if i > 0 else min(self.streak + 1, 255)
        color[:i + 1] = [c] + color[:i]
        count[:i + 1] = [n] + count[:i]
        if n == 255:
            count[:] = [(each + 1) // 2 for each in count]
            self.dropped //= 2
        count[0] += 1


class Table:
    def __init__(self, table_bits):
        self.table_bits = table_bits
        self.tallies = defaultdict(Tally)

    def index(self, h):
        return h >> (64 - self.table_bits)

    def find(self, h):
        i, k = self.index(h), (h >> 24) % 65536
        tally, other = self.tallies[i], self.tallies[i ^ 1]
        if tally.check == k:
            return tally
        if other.check == k:
            return other
        if sum(other.count[:2]) < sum(tally.count[:2]):
            tally = other
        tally.reset(k)
        return tally


# Guessing a pixel, and further guesses

Match = namedtuple("Match", "D colour U")
COST = (
    (1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 8),
    (1, 1, 1, 1, 2, 2, 4, 8, 4, 3, 2, 2, 1, 1, 1, 1),
    (1, 1, 1, 1, 1, 2, 2, 4, 2, 2, 1, 1, 1, 1, 1, 1),
    (1,) * 16,
)


class Guesser:
    def __init__(self, header, votes, image, speller):
        self.votes, self.image, self.speller = votes, image, speller
        self.G, self.window = header.side, 2**header.window_bits
        self.colours = Colours(image)
        self.table = Table(header.table_bits)
        self.prefix, self.column, self.latest = defaultdict(int), defaultdict(int), defaultdict(int)
        self.left = self.run = self.luck = 0
        self.costs = [(max(r * image.width + 7, 16) - k, COST[r][k]) for r in range(4) for k in range(16)]

    def guess_pixel(self):
        x, y, G = self.image.x, self.image.y, self.G
        if G:
            if x % G == 0 and y % G == 0:
                self.prefix[x // G] = hashed(0, 0)
            t0 = self.table.find(self.prefix[x // G])
        else:
            t0 = Tally()

        colour, vote = self.run_layer(t0)
        if vote and self.votes.decide(ALONE, [vote]):
            self.run += 1
        else:
            self.run = 0
            colour = self.further_guesses(t0, [colour] if vote else [])

        if G:
            t0.teach(colour)
            self.prefix[x // G] = hashed(self.prefix[x // G], colour)
        self.colours.history.append(colour)
        return self.colours.stands_for(colour)

    def run_layer(self, t0):
        """Return the first guess and its vote, or None twice."""
        x, G, at, back = self.image.x, self.G, self.colours.at, self.colours.back
        gx, gy = (x % G, self.image.y % G) if G else (None, None)
        W, N = at(-1, 0), at(0, 1)
        if t0.count[0] > 0:
            c, n = t0.color[0], t0.count[0]
            if t0.count[1] == 0 and (gy > 0 or gx > 2 or n > 8):
                return c, ("TILE", bits(n, 7), bits(gy * G + gx, 15) // 2, c == W, c == N, W == N, gx == 0)
        elif (W == at(-2, 0) == at(-3, 0)
              and N == at(-2, 1) == at(-1, 1) == at(1, 1) == at(2, 1)
              and at(0, 2) == at(-1, 2) == at(1, 2)
              and (self.left == 0 or back(self.left) == W)
              and (self.column[x] == 0 or back(self.column[x]) == W)):
            return W, ("LEVEL", bits(self.run, 7), W == N, N == at(0, 2), N == at(3, 1) == at(4, 1),
                       x == 0 or G > 0 and (gx == 0 or gy == 0))
        return None, None

    def hashes(self):
        at = self.colours.at
        W, N = at(-1, 0), at(0, 1)
        h = {5: hashed(hashed(5, 0), W), 6: hashed(hashed(6, 0), N)}
        h[3] = hashed(h[5], at(-2, 0), at(-3, 0))
        h[4] = hashed(h[6], at(0, 2), at(1, 1))
        h[2] = hashed(hashed(0, W, N), at(-1, 1), at(1, 1))
        h[1] = hashed(h[2], at(-2, 0), at(-3, 0))
        h[1] = hashed(h[1], at(-2, 1), at(2, 1))
        h[1] = hashed(h[1], at(-1, 2), at(1, 2))
        h[1] = hashed(h[1], at(0, 2), at(0, 3))
        return h

    def find_matches(self, h):
        here = len(self.colours.history) % 2**32
        i, j = self.table.index(h[1]), self.table.index(h[2])
        p = self.latest[i] or self.latest[j]
        self.latest[i] = self.latest[j] = here
        d = (here - p) % 2**32
        return [self.match(D) for D in (self.left, self.column[self.image.x + 4], d if p and d <= self.window else 0)]

    def match(self, D):
        if D == 0:
            return Match(0, 0, 255)
        back = self.colours.back
        return Match(D, back(D), sum(cost for n, cost in self.costs if back(n) != back(n + D)))

    def candidates(self, t, matches, likest):
        yield from t[0].colours()
        if matches[likest].U < 12:
            yield matches[likest].colour
        yield from t[1].colours() + t[2].colours() + t[3].colours()
        yield from (match.colour for match in matches if match.U < 48)
        yield from (self.colours.at(-1, 0), self.colours.at(0, 1))
        yield from t[4].colours() + t[5].colours() + t[6].colours()

    def further_guesses(self, t0, wrong):
        h = self.hashes()
        t = [t0] + [self.table.find(h[n]) for n in range(1, 7)]
        matches = self.find_matches(h)
        likest = min(range(3), key=lambda n: matches[n].U)

        colour = None
        for c in self.candidates(t, matches, likest):
            if c in wrong or len(wrong) == 12:
                continue
            if self.votes.decide(GUESS, self.votes_on(c, t, matches, likest, wrong)):
                colour = c
                break
            wrong.append(c)
        self.luck += (0 if colour is None else 31) - self.luck // 8
        if colour is None:
            colour = self.colours.of_spelled(self.speller.spell_pixel([self.colours.stands_for(c) for c in wrong]))

        for tally in t[1:]:
            tally.teach(colour)
        self.left = self.column[self.image.x] = min(matches, key=lambda m: m.U + (0 if m.colour == colour else 16)).D
        return colour

    def votes_on(self, c, t, matches, likest, wrong):
        image, at = self.image, self.colours.at
        W, N = at(-1, 0), at(0, 1)
        tries = min(len(wrong), 3)
        for n, tally in enumerate(t):
            own = tally.times(c)
            rest = tally.dropped + sum(tally.count) - own - sum(map(tally.times, wrong))
            lead = 1 + (tally.streak > 0) + (tally.streak > 3) if own > 0 and tally.color[0] == c else 0
            yield "TALLY", n, grade(own, 11), grade(rest, 11), lead, tries > 0
        stance = [0 if m.D == 0 or m.colour in wrong else 2 if m.colour == c else 1 for m in matches]
        for n, match in enumerate(matches):
            yield "MATCH", n, grade(match.U, 15), stance[n], n == likest, c == W, c == N, tries > 0
        yield "AGREEMENT", stance[0] == 2, stance[1] == 2, stance[2] == 2, bits(matches[likest].U, 7), tries
        yield ("LIKENESS", c == W, c == N, c == at(-1, 1), c == at(1, 1), c == at(-2, 0), c == at(0, 2),
               W == at(-1, 1), N == at(-1, 1), N == at(1, 1), tries)
        far = steep = 0
        for g, w, n, nw in zip(self.colours.stands_for(c), image.pixel(-1, 0), image.pixel(0, 1), image.pixel(-1, 1)):
            far += abs(g - clamp(w + n - nw, 0, image.maxval))
            steep += abs(w - nw) + abs(n - nw)
        yield "SLOPE", bits(far, 9), bits(steep, 9), tries, self.luck // 32


def decode_mix(h, payload):
    answers = Answers(payload)
    votes = Votes(answers)
    values = read_values_in_use(votes, h.maxval) if h.layout == RANKED else range(h.maxval + 1)
    image = Image(h.width, h.channels, len(values) - 1)
    speller = Speller(votes, image, guessing=h.window_bits != 0, quick=h.table_bits == 1)
    next_pixel = Guesser(h, votes, image, speller).guess_pixel if h.window_bits else speller.spell_pixel
    for _ in range(h.width * h.height):
        image.add(next_pixel())
    answers.finish()
    order = ((1, 0, 2, 3) if h.channels >= 3 else (0, 1))[:h.channels]
    return [values[pixel[c]] for pixel in image.pixels for c in order]


# Metadata

def png_chunk(kind, body=b"", mask=0):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body) ^ mask)


def read_metadata(h, payload):
    """Return the PNG with an empty IDAT, and the colour of each rank if it has a palette."""
    if h.version == 1:
        return unpack(ZLIB, payload.take(payload.number(4))), None
    from tpk_fast_reference import varint
    form = payload.number(1)
    depth, colour_type = form % 16 + 1, form // 16 % 8
    deflated = payload.take(varint(payload))
    stream = Reader(zlib.decompress(deflated, -15) if deflated else b"")
    png = png_chunk(b"IHDR", struct.pack(">IIBBBBB", h.width, h.height, depth, colour_type, 0, 0, form // 128))
    kinds, colours, alphas = [], b"", b""
    while b"IEND" not in kinds and stream.position < len(stream.data):
        size, kind = stream.number(4, "big"), stream.take(4)
        body, mask = stream.take(size), stream.number(4, "big")
        png += png_chunk(kind, body, 0 if kind in (b"IDAT", b"IEND") else mask)
        kinds.append(kind)
        if b"IDAT" not in kinds and kind == b"PLTE":
            colours = colours or body[:3 * 2**depth]
        if b"IDAT" not in kinds and kind == b"tRNS" and size <= len(colours) // 3:
            alphas = alphas or body
    png += b"".join(png_chunk(kind) for kind in (b"IDAT", b"IEND") if kind not in kinds) + stream.data[stream.position:]
    if colour_type != 3:
        return png, None
    entries = list(zip(colours[::3], colours[1::3], colours[2::3], alphas.ljust(256, b"\xff")))
    entries.sort(key=lambda e: (e[3] // 16, 2 * e[0] + 4 * e[1] + e[2], e[3]))
    return png, [entry[:4 if alphas else 3] for entry in entries + [(0, 0, 0, 255)] * 256]


def decode(data, only_metadata=False):
    h = read_header(data)
    payload = Reader(read_payload(data))
    png, palette = read_metadata(h, payload) if data[18] >= 128 else (None, None)
    if only_metadata:
        return b"\x89PNG\r\n\x1a\n" + png
    if h.backend == FAST:
        from tpk_fast_reference import decode_bands as decoder
    else:
        decoder = decode_mix if h.backend == MIX else decode_tiles
    samples = decoder(h, payload.data[payload.position:])
    if palette:
        return bytes(sample for rank in samples for sample in palette[rank])
    return b"".join(sample.to_bytes(sample_bytes(h.maxval), "big") for sample in samples)


def main():
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--metadata"]):
        sys.exit("usage: tpk_reference.py FILE.tpk [--metadata]")
    with open(sys.argv[1], "rb") as file:
        sys.stdout.buffer.write(decode(file.read(), only_metadata=len(sys.argv) > 2))


if __name__ == "__main__":
    main()
