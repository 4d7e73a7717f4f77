"""The fast coders of a .tpk file, as bytecost-formats(5) has them. It shares no code with tilepack."""

from collections import defaultdict

import tpk_reference as tpk
from tpk_reference import GUESS as CANDIDATE
from tpk_reference import SAMPLE as RESIDUAL
from tpk_reference import bits, clamp


def varint(reader):
    value = shift = 0
    while True:
        byte = reader.number(1)
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value


def unzigzag(v):
    return -(v + 1) // 2 if v % 2 else v // 2


def is_difference(channel, channels):
    return channels >= 3 and channel in (1, 2)


class Decisions:
    """Binary decisions under weights that start new. A weight is a tuple of its table's name and its indexes."""

    def __init__(self, coder):
        self.coder = coder
        self.weights = tpk.Votes(coder)

    def decide(self, schedule, *weights):
        return self.weights.decide(schedule, weights)

    def coin(self):
        return self.coder.answer(32768)

    def number(self, *name):
        n, v = 0, 1
        while n < 20 and self.decide(CANDIDATE, (*name, "LONGER", n)):
            n += 1
        for _ in range(n):
            v = 2 * v + self.decide(CANDIDATE, (*name, "BIT", n, v if v < 4 else 0))
        return v - 1


# A photograph


def wrap(v):
    return (v + 32768) % 65536 - 32768


def mul(a, b):
    return (a * b + 16384) >> 15


def read_table(decisions):
    """Returns the token, size and start of each slot."""
    roots, r = [0] * 200, 0
    for i in range(min(decisions.number("LENGTH"), 200)):
        roots[i] = r = (r + unzigzag(decisions.number("STEP", bits(r, 7)))) % 65536
    spare, total = 2048 - sum(map(bool, roots)), sum(r * r for r in roots)
    sizes = [r and 1 + spare * r * r // total for r in roots]
    sizes[roots.index(max(roots))] += 2048 - sum(sizes)
    slots = []
    for token, size in enumerate(sizes):
        slots += [(token, size, len(slots))] * size
    return slots


class Residuals:
    def __init__(self, decisions, count):
        self.tables = [read_table(decisions) for _ in range(count)]
        decisions.coder.end_segment()
        self.words = decisions.coder.payload
        self.low = self.words.take(varint(self.words))
        self.low_used = 0
        self.states = [self.words.number(4) for _ in range(16)]

    def next(self, lane, table):
        x = self.states[lane]
        token, size, start = self.tables[table][x % 2048]
        x = size * (x // 2048) + x % 2048 - start
        self.states[lane] = x * 65536 + self.words.number(2) if x < 2**15 else x
        if token < 128:
            return unzigzag(token)
        n = token // 8 - 12
        low = int.from_bytes(self.low[self.low_used // 8 :][:3], "little") >> self.low_used % 8
        self.low_used += n
        return unzigzag((8 + token % 8) * 2**n + low % 2**n)

    def finish(self):
        assert self.states == [2**15] * 16 and (self.low_used + 7) // 8 == len(self.low)
        self.words.finish()


class Photograph:
    def __init__(self, decisions, width, height, channels, maxval):
        self.width, self.height, self.channels, self.maxval = width, height, channels, maxval
        self.depth = bits(maxval, 16)
        self.scale = clamp(14 - self.depth, 0, 6)
        self.levels = 2 * (16 - self.scale) + 1
        self.residuals = Residuals(decisions, self.levels * min(channels, 2))
        self.samples, self.values, self.errors = {}, {}, {}

    def value(self, x, y, c):
        if y < 0:
            return 0
        return self.value(x + 1, y - 1, c) if x < 0 else self.values[min(x, self.width - 1), y, c]

    def decode_sample(self, x, y, c, weights):
        """Returns the changes of the weights."""
        w, ww, n, nw, nww, ne, nn, nne = (
            self.value(x + i, y - j, c) for i, j in ((-1, 0), (-2, 0), (0, 1), (-1, 1), (-2, 1), (1, 1), (0, 2), (1, 2))
        )
        taps = [wrap(tap) for tap in (w - n, w + n - 2 * nw, ne - n, w - ww, n - nn, ne - nne, ww - nww)]
        taps += [self.errors[x, y, k] for k in range(c)]
        one = 2**self.scale

        green = self.values[x, y, 0] if is_difference(c, self.channels) else 0
        p = wrap(green + n + 2 * sum(map(mul, taps, weights)))
        if self.depth < 16:
            p = clamp(p, 0, self.maxval * one)
        centre = (p + one // 2) >> self.scale
        activity = min(sum(map(abs, taps)), 65535)
        noise = activity // 4 + (c > 0) * abs(taps[6 + c])
        for times, i, j in (2, -1, 0), (2, 0, 1), (1, 1, 1), (1, -2, 0):
            noise += times * abs(self.errors.get((x + i, y - j, c), 0))
        u = (min(noise, 65535) >> self.scale) + 1
        b = bits(u, 17) - 1
        r = self.residuals.next(y % 16, (c > 0) * self.levels + 2 * b + (2 * u >> b) % 2)
        sample = self.samples[x, y, c] = (centre + (r if p < centre * one else -r)) % 2**self.depth

        self.values[x, y, c] = wrap(sample * one - green)
        error = self.errors[x, y, c] = wrap(sample * one - p)
        k = 6 - self.scale
        step = mul(2**22 // (activity + 129), clamp(error, -(126 >> k), 126 >> k) * 2 ** (8 + k))
        return [mul(tap, step) for tap in taps]

    def decode(self):
        weights = [[[12288, 4096, 2048] + [0] * (4 + c)] * 16 for c in range(self.channels)]
        for top in range(0, self.height, 16):
            for t in range(self.width + 35):
                for c, old in enumerate(weights):
                    weights[c] = []
                    for lane, own in enumerate(old):
                        x, y = t - 3 - 2 * lane, top + lane
                        inside = 0 <= x < self.width and y < self.height
                        changes = self.decode_sample(x, y, c, own) if inside else [0] * len(own)
                        trios = zip(own, old[lane - 1], changes, strict=True)
                        weights[c].append([wrap(w + (wrap(above - w) >> 1) + 16 * d) for w, above, d in trios])
        self.residuals.finish()
        return [
            [self.samples[x, y, c] for c in range(self.channels)] for y in range(self.height) for x in range(self.width)
        ]


# Graphics

COSTS = [(i, j, cost) for j, first, costs in ((2, -1, "1211"), (1, -3, "11364211"), (0, -4, "1236"))
         for i, cost in enumerate(map(int, costs), first)]  # fmt: skip
VOTES = (0, 0, 0), (1, 2, 1), (3, 4, 3), (5, 6, 7), (5, 8, 9), (10, 11, 12)
NEXT = (1, 1, 1), (4, 2, 4), (4, 2, 4), (5, 3, 4), (5, 3, 4), (5, 4, 5)


def mix(h, c):
    return ((h << 13 | h >> 19) + c) * 0x9E3779B1 % 2**32


def size(v):
    return bits(abs(v), 7)


def sign(v):
    return (v > 0) - (v < 0)


def split(colour):
    return list(colour.to_bytes(4, "little"))


def hue(a, b):
    a, b = split(a), split(b)
    return size(sum(abs(a[k] - a[0] - b[k] + b[0]) for k in (1, 2)))


def leading(colours, colour):
    return next((i for i, other in enumerate(colours) if other != colour), len(colours))


class Entry:
    first = second = check = state = 0

    def rank(self, c):
        return 1 if c == self.first else 2 if c == self.second else 0

    def vote(self, c):
        return VOTES[self.state][self.rank(c)]

    def note(self, c):
        self.state = NEXT[self.state][self.rank(c)]
        if c != self.first:
            self.first, self.second = c, self.first


class Graphics:
    def __init__(self, coder, width, channels):
        decisions = Decisions(coder)
        self.decide, self.number, self.coin = decisions.decide, decisions.number, decisions.coin
        self.width, self.channels, self.S = width, channels, width + 8
        self.history = [0] * (3 * self.S)
        self.column = [(self.S, 0)] * (width + 3)
        self.entries, self.latest, self.known = defaultdict(Entry), {}, defaultdict(lambda: [0, 0])
        self.escapes = self.misses = 0

    def at(self, i, j, distance=0):
        return self.history[i - j * self.S - distance]

    def x(self):
        return len(self.history) % self.S - 4

    def decode_row(self, copies):
        """`copies` has the column, the side and the distance of each copied tile. Returns the row's colours."""
        self.history += [self.history[4 - self.S]] * 4
        self.D, self.streak = self.column[0]
        for x, side, distance in copies:
            self.stretch(x)
            for _ in range(side):
                self.history.append(self.history[-distance])
        self.stretch(self.width)
        self.history += [self.history[-1]] * 4
        return self.history[4 - self.S : -4]

    def stretch(self, end):
        while self.x() < end:
            W, left = self.at(-1, 0), end - self.x()
            span = max(leading(self.history[-self.S - 1 : left - self.S], W) - 1, 0)
            last = span == left
            span -= span > 0 and not last
            n = self.run(W, span, last) if span >= 2 else 0
            self.history += [W] * n
            if n < left:
                self.pixel(span >= 2 and n < span)

    def run(self, W, span, last):
        size, hint, kind = bits(span, 11), span, 0
        if self.D >= span and self.history[-self.D - 1] == W:
            hint = leading([self.history[i - self.D] for i in range(span)], W)
            kind = 1 + bits(self.streak, 5) // 2 + 3 * (hint < span)
        if self.decide(CANDIDATE, ("WHOLE", size, kind, self.at(0, 2) == W, last), ("AFTER", kind, self.escapes % 16)):
            return span
        if hint < span and self.decide(CANDIDATE, ("HINT", size, kind)):
            return hint
        return min(self.number("LENGTH", size), span - 1)

    def mismatch(self, distance):
        return sum(cost for i, j, cost in COSTS if self.at(i, j) != self.at(i, j, distance))

    def offer(self, match, limit):
        if match[0] != self.D and self.mismatch(match[0]) < limit:
            (self.D, self.streak), self.U = match, self.mismatch(match[0])

    def pixel(self, not_w):
        W, N = self.at(-1, 0), self.at(0, 1)
        self.U = self.mismatch(self.D)
        if self.U > 0:
            self.offer(self.column[self.x() + 3], self.U + 1)
        c = self.history[-self.D]
        exact = self.U == 0 and not (not_w and c == W)
        if not (exact and self.decide(CANDIDATE, ("EXACT", bits(self.streak, 8), not_w, c == N, c == W))):
            c = self.candidates(exact, not_w)
        self.streak = min(self.streak + 1, 255) if c == self.history[-self.D] else 0
        self.column[self.x()] = self.D, self.streak
        self.history.append(c)

    def find(self, table, h):
        entry, check = self.entries[table, h >> 19], (h >> 3) % 65536
        if entry.check != check:
            entry.state, entry.check = 0, check
        return entry

    def candidates(self, exact, not_w):
        W, N, NW, NE = self.at(-1, 0), self.at(0, 1), self.at(-1, 1), self.at(1, 1)
        h2 = mix(mix(0, W), N)
        h = mix(mix(mix(mix(h2, NW), NE), self.at(-2, 0)), self.at(0, 2)) >> 17
        one, two = self.find("ONE", mix(0, W)), self.find("TWO", h2)
        if h in self.latest and self.U > 3:
            self.offer((len(self.history) - self.latest[h], 0), self.U)
        self.latest[h] = len(self.history)
        colours = [self.history[-self.D], two.first if two.state > 0 else N, N]
        if self.escapes != 255:
            colours += [W, two.second if two.state > 2 else W]
            colours += [one.first if one.state > 0 else W, one.second if one.state > 2 else W]

        tries, accepted = 0, False
        for i, c in enumerate(colours):
            if c in colours[:i] or (not_w and c == W) or (i == 0 and exact):
                continue
            a = 3 * (exact or not_w) + min(tries, 2)
            tries += 1
            if accepted := self.decide(
                CANDIDATE,
                ("MATCH", a, self.U // 2, 1 + bits(self.streak, 6) if i == 0 else 0, c == N, c == W),
                ("VOTES", a, two.vote(c), one.vote(c), self.escapes % 4),
                ("SHAPE", a, W == NW, N == NW, W == N, N == NE, c == N, c == W, c == NE, c == NW),
            ):
                break
        self.escapes = (2 * self.escapes + (not accepted)) % 256
        if not accepted:
            c = self.escape(colours)
        two.note(c)
        if c != W:
            one.note(c)
        return c

    def corner(self, k):
        """Returns w, n and nw, the guess, and how busy it is."""
        pixels = (split(self.at(i, j)) for i, j in ((-1, 0), (0, 1), (-1, 1)))
        w, n, nw = (pixel[k] - is_difference(k, self.channels) * pixel[0] for pixel in pixels)
        return w, n, nw, sorted((w, n, w + n - nw))[1], size(abs(w - nw) + abs(n - nw))

    def green(self, guess, busy):
        if self.misses.bit_count() >= 7:
            return (guess + self.difference(0, 0)) % 256
        node, west = 1, mix(0, self.at(-1, 0)) >> 18
        for b in range(7, -1, -1):
            d = guess + 256 - (2 * node + 1) * 2**b
            weights = ("TREE", node), ("WEST", west ^ node), ("GUESS", b, d < 0, size(d + (d < 0)), busy)
            node = 2 * node + self.decide(RESIDUAL, *weights)
        return node - 256

    def escape(self, listed):
        *_, guess, busy = self.corner(0)
        g = self.green(guess, busy)
        if self.channels == 1:
            return g
        known = self.known[g]
        for i, c in enumerate(known):
            weights = ("KNOWN", i, busy, self.misses % 16), ("HUE", i, hue(c, self.at(-1, 0)), hue(c, self.at(0, 1)))
            if c % 256 == g and c not in listed and self.decide(CANDIDATE, *weights):
                break
        else:
            i, c, miss = 2, g, g - guess
            for k in range(1, self.channels):
                p = clamp(self.corner(k)[3] + is_difference(k, self.channels) * g, 0, 255)
                miss = self.difference(k, miss)
                c += (p + miss) % 256 * 256**k
        self.misses = (2 * self.misses + (i == 2)) % 256
        if i > 0:
            self.known[g] = [c, known[0]]
        return c

    def difference(self, k, miss):
        w, n, nw, _, busy = self.corner(k)

        def bit(*what):
            signs = "SIGNS", k, sign(w - nw), sign(n - nw), sign(miss), *what
            return self.decide(RESIDUAL, ("SIZE", k, busy, size(miss), *what), signs)

        if bit("zero"):
            return 0
        minus, b, v = bit("negative"), 0, 1
        while b < 7 and bit("longer", b, minus):
            b += 1
        for _ in range(b):
            v = 2 * v + (bit("top", b) if v == 1 else self.coin())
        return -v if minus else v


def read_copies(decisions, width, height):
    """Returns the copied tiles of each row."""
    copies, new = defaultdict(list), []
    if side := decisions.number("GRID"):
        assert 6 <= side <= min(128, width)
        tiles = Graphics(decisions.coder, width // side, 3)
        for top in range(decisions.number("GRID"), height - side + 1, side):
            for i, number in enumerate(tiles.decode_row([])):
                place = top * (width + 8) + i * side
                if not number:
                    new.append(place)
                for y in range(top, top + side) if number else ():
                    copies[y].append((i * side, side, place - new[number - 1]))
    return copies


def decode_graphics(decisions, width, height, channels, maxval):
    copies = read_copies(decisions, width, height)

    def plane():
        graphics = Graphics(decisions.coder, width, channels)
        return [split(colour)[:channels] for y in range(height) for colour in graphics.decode_row(copies[y])]

    pixels = plane()
    for pixel, lows in zip(pixels, plane(), strict=True) if maxval > 255 else ():
        pixel[:] = [256 * high + (high + low) % 256 for high, low in zip(pixel, lows, strict=True)]
    decisions.coder.finish()
    return pixels


# Bands


def decode_modelled(method, data, width, height, channels, maxval):
    decisions = Decisions(tpk.Answers(data))
    grey = channels >= 3 and decisions.coin()
    alpha = [maxval - decisions.number("REDUCTION")] if channels % 2 == 0 and decisions.coin() else []
    maxval = decisions.number("REDUCTION") or maxval
    values = tpk.read_values_in_use(decisions.weights, maxval) if decisions.coin() else range(maxval + 1)
    shape = width, height, channels - 2 * grey - len(alpha), len(values) - 1
    samples = []
    for pixel in Photograph(decisions, *shape).decode() if method == 3 else decode_graphics(decisions, *shape):
        pixel = [values[rank] for rank in pixel]
        if len(pixel) >= 3:
            pixel[:2] = pixel[1], pixel[0]
        samples += pixel[:1] * 2 * grey + pixel + alpha
    return samples


def decode_general(method, data, width, height, channels, maxval):
    stored = tpk.Reader(tpk.unpack(tpk.ZSTD, data) if method else data)
    rows = [[[0] * channels for _ in range(width)] for _ in range(height)]
    for y, row in enumerate(rows):
        for x, pixel in enumerate(row):
            for c in range(channels):
                value = stored.number(tpk.sample_bytes(maxval), "big")
                pixel[c] = (value + (tpk.median_prediction(rows, x, y, c) if method == 2 else 0)) % (maxval + 1)
    stored.finish()
    return [sample for row in rows for pixel in row for sample in pixel]


def read_palette(decisions, channels):
    colours, before = [], [0] * channels
    for _ in range(2 + decisions.number("COUNT")):
        colour = []
        for c in range(channels):
            green = colour[0] - before[0] if is_difference(c, channels) else 0
            colour.append((before[c] + green + unzigzag(decisions.number("CHANNEL", c))) % 256)
        colours.append(before := colour)
    return [[colour[1], colour[0], *colour[2:]] if channels >= 3 else colour for colour in colours]


def decode_indexed(method, data, width, height, channels, maxval):
    decisions = Decisions(tpk.Answers(data))
    colours = read_palette(decisions, channels)
    assert len(colours) <= 256 and maxval <= 255
    if method == 5:
        indexes = [index for (index,) in decode_graphics(decisions, width, height, 1, len(colours) - 1)]
    else:
        decisions.coder.end_segment()
        packed = tpk.Reader(tpk.unpack(tpk.ZSTD, data[decisions.coder.payload.position :]))
        size = next(size for size in (1, 2, 4, 8) if len(colours) <= 2**size)
        rows = [packed.number((width * size + 7) // 8) for _ in range(height)]
        indexes = [(row >> x * size) % 2**size for row in rows for x in range(width)]
        packed.finish()
    return [sample for index in indexes for sample in colours[index]]


def decode_insets(_, data, width, height, channels, maxval):
    reader = tpk.Reader(data)

    def part(*size):
        band = reader.take(varint(reader))
        return METHODS[:7][band[0]](band[0], band[1:], *size, channels, maxval)

    samples = part(width, height)
    while reader.position < len(data):
        left, across, top, down = (varint(reader) for _ in range(4))
        inset, size = part(across, down), across * channels
        for y in range(down):
            start = ((top + y) * width + left) * channels
            samples[start : start + size] = inset[y * size : (y + 1) * size]
    return samples


METHODS = [decode_general] * 3 + [decode_modelled] * 2 + [decode_indexed] * 2 + [decode_insets]


def read_bands(h, payload):
    """Yields the rows, the method and the bytes of each band."""
    reader, left = tpk.Reader(payload), h.height
    while left:
        rows = varint(reader)
        assert 1 <= rows <= min(left, clamp(2**h.window_bits // h.width, 1, 65536))
        band = reader.take(varint(reader))
        assert len(band) <= 1 + rows * h.width * h.channels * tpk.sample_bytes(h.maxval)
        yield rows, band[0], band[1:]
        left -= rows
    reader.finish()


def decode_bands(h, payload):
    samples = []
    for rows, method, data in read_bands(h, payload):
        samples += METHODS[method](method, data, h.width, rows, h.channels, h.maxval)
    return samples
