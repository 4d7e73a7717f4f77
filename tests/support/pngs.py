"""usage: pngs.py make TYPE DEPTH INTERLACED [CHUNK:HEX ...] | chunks FILE | pixels FILE

`make` writes a PNG of 9 by 7 pixels; the chunks after a word IDAT follow the pixels. `chunks` lists all but IDAT,
having checked each CRC. `pixels` prints the values as they are stored, which for a palette are its indexes."""

import struct
import sys
import zlib

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
ADAM7 = (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)


def scanlines(width, height, interlaced):
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for y in range(top, height if left < width else 0, down):
            yield y, range(left, width, across)


def make(kind, depth, interlaced, *extras):
    kind, depth, interlaced = int(kind), int(depth), int(interlaced)
    data = b""
    for y, xs in scanlines(9, 7, interlaced):
        bits = "".join(f"{(x * y + c) % min(2**depth, 4):0{depth}b}" for x in xs for c in range(CHANNELS[kind]))
        bits += "0" * (-len(bits) % 8)
        data += b"\0" + int(bits, 2).to_bytes(len(bits) // 8, "big")
    bodies = {"IHDR": struct.pack(">IIBBBBB", 9, 7, depth, kind, 0, 0, interlaced), "IDAT": zlib.compress(data)}
    sys.stdout.buffer.write(b"\x89PNG\r\n\x1a\n")
    for extra in "IHDR", *extras, *([] if "IDAT" in extras else ["IDAT"]), "IEND":
        chunk = extra[:4].encode() + bodies.get(extra, bytes.fromhex(extra[5:]))
        sys.stdout.buffer.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


def read(path):
    with open(path, "rb") as file:
        assert file.read(8) == b"\x89PNG\r\n\x1a\n"
        while length := file.read(4):
            chunk = file.read(4 + int.from_bytes(length, "big"))
            assert int.from_bytes(file.read(4), "big") == zlib.crc32(chunk)
            yield chunk[:4].decode(), chunk[4:]


def chunks(*paths):
    for path in paths:
        before = None
        for name, body in read(path):
            if name != "IDAT" or before != name:
                print(name, "" if name == "IDAT" else body.hex())
            before = name


def pixels(path):
    """Reads only rows that are not filtered."""
    parts = list(read(path))
    width, height, depth, kind, _, _, interlaced = struct.unpack(">IIBBBBB", parts[0][1])
    data = zlib.decompress(b"".join(body for name, body in parts if name == "IDAT"))
    for _, xs in scanlines(width, height, interlaced):
        count = len(xs) * CHANNELS[kind] * depth
        row, data = data[: 1 + (count + 7) // 8], data[1 + (count + 7) // 8 :]
        assert row[0] == 0
        print("".join(f"{byte:08b}" for byte in row[1:])[:count])


globals()[sys.argv[1]](*sys.argv[2:])
