"""usage: scenes.py KIND WxHxC MAXVAL. Writes a PAM image that depends on nothing else.

The files in tests/stored were packed from these, so what a kind draws must never change."""

import struct
import sys


def chance(*place):
    """A repeatable number below 2^32 for each place."""
    value = 0
    for number in place:
        value = (value ^ number) * 0x9E3779B1 + 0x7F4A7C15 & 0xFFFFFFFF
        value ^= value >> 15
    return value


# Each kind gives a sample from 0 to 65535.


def photo(x, y, channel):
    hill = abs((5 * x + 3 * y) % 128 - 64) * 700 + channel * (1500 + 20 * (x % 100))
    return hill + chance(x, y) % 3000 + chance(x, y, channel) % 800


def widened(x, y, channel):
    return photo(x, y, channel) // 1024 * 1040


def screen(x, y, channel):
    """Lines of a few soft glyphs, at uneven distances, on a flat ground."""
    shifted = x + y // 13 * 3
    glyph = chance(shifted // 7, y // 13) % 9
    if glyph > 5 or y % 13 > 7 or shifted % 7 > 4 or y // 13 % 40 > 3 or x > 200:
        return 60000 - 4000 * channel
    return chance(glyph, shifted % 7, y % 13) % 4 * (15000 - 1000 * channel)


def stamps(x, y, channel):
    return photo((x + y // 9 * 4) % 11, y % 9, channel)


def tiles(x, y, channel):
    return chance(chance(x // 12, y // 12) % 4, x % 12, y % 12, channel) % 6 * 13000


def tiles40(x, y, channel):
    return photo(x % 40 + 50 * (chance(x // 40, y // 40) % 6), y % 40, channel)


def opaque(x, y, channel):
    """Grey in four channels."""
    return 65535 if channel == 3 else photo(x, y, 0)


def noise(x, y, channel):
    return chance(chance(x, y), channel) % 65536


def phrase(x, y, channel):
    """Noise that repeats along the samples, out of step with the pixels."""
    return noise((3 * x + channel + 5 * y) % 31, 0, 0)


def specks(x, y, channel):
    return noise(x, y, channel) if chance(x, y) % 23 == 0 else photo(x, y, channel)


def ramp(x, y, channel):
    return (700 * x + 300 * y + 9000 * channel) % 65536


def window(x, y, channel):
    """A photograph in a screen."""
    return photo(x, y, channel) if 20 <= x < 50 and 10 <= y < 30 else screen(x, y, channel)


def quantized(x, y, channel):
    """A photograph in 100 colours."""
    level = photo(x, y, 0) // 500
    return 500 * level + chance(level, channel) % 9000


def sprite(x, y, channel):
    """A ruled disc in about 500 colours, on a blank background."""
    if (x - 80) ** 2 + (y - 80) ** 2 > 4000:
        return 65535
    level = photo(x, y, 0) // 100
    return 0 if y % 16 == 0 else 100 * level + chance(level, channel) % 15000


def confetti(x, y, channel):
    """Noise in four colours."""
    return noise(noise(x, y, 0) % 4, 0, channel)


def page(x, y, channel):
    """A photograph that is large enough to be coded apart, in a screen."""
    if 30 <= x < 162 and 27 <= y < 130:
        return photo(x, y, channel) // 2 + noise(x, y, channel) // 24
    return screen(x, y, channel)


def banded(x, y, channel):
    return tiles(x, y, channel) if y < 390 else photo(x, y, channel)


def main(kind, shape, maxval):
    width, height, channels = map(int, shape.split("x"))
    draw, top = globals()[kind], int(maxval) + 1
    out = sys.stdout.buffer
    out.write(f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {maxval}\nENDHDR\n".encode())
    for y in range(height):
        row = [draw(x, y, channel) * top >> 16 for x in range(width) for channel in range(channels)]
        out.write(struct.pack(f">{len(row)}{'H' if top > 256 else 'B'}", *row))


main(*sys.argv[1:])
