"""The section on partfind, at the scale of a real context binary."""

import json
import os
import struct

from harness import peak_mib, race, table, verdict

ROWS, COLUMNS, TILE = 1024, 2048, 32
TENSORS = 103  # of 4 MiB, so 432 MB


def write_files(in_pieces):
    """f16 tensors in tiles with their rows in pairs, whole or interleaved four at a time."""
    import numpy

    size = 2 * ROWS * COLUMNS
    header = json.dumps(
        {
            f"layer{i}": {"dtype": "F16", "shape": [ROWS, COLUMNS], "data_offsets": [i * size, (i + 1) * size]}
            for i in range(TENSORS)
        }
    ).encode()
    generator = numpy.random.default_rng(0)
    with open("source.safetensors", "wb") as source, open("context.bin", "wb") as context:
        source.write(struct.pack("<Q", len(header)) + header)
        for first in range(0, TENSORS, 4):
            shape = min(4, TENSORS - first), ROWS, COLUMNS
            values = (generator.standard_normal(shape, numpy.float32) / 30).astype("<f2")
            source.write(values.tobytes())
            # The axes are the tensor, a tile's row, a pair of rows, a row, a tile's column and a column.
            values = values.reshape(-1, ROWS // TILE, TILE // 2, 2, COLUMNS // TILE, TILE)
            context.write(values.transpose(*((1, 0) if in_pieces else (0, 1)), 4, 2, 5, 3).tobytes())


def partfind():
    try:
        import numpy  # noqa: F401
    except ImportError:
        print("\npartfind skipped: it needs numpy")
        return
    command = "partfind --source source.safetensors context.bin"
    for in_pieces in False, True:
        write_files(in_pieces)
        size = os.path.getsize("context.bin")
        race(
            f"{size / 1e6:.0f} MB of f16 in tiles, each tensor in {'32 pieces' if in_pieces else 'one piece'}",
            [("gzip -6", "gzip -6 <context.bin"), ("partfind", command, 0.5), ("partfind -j 1", f"{command} -j 1")],
            rounds=3,
        )
        peak = peak_mib(command)
        print(f"  peak memory: {peak:.0f} MiB, {verdict(peak, round(64 + size / 2**21), ' MiB')}")
        error = max(abs(int(row["bytes"]) / int(row["dense"]) - 1) for row in table(f"{command} -s"))
        print(f"  the largest error in a tensor's bytes: {100 * error:.4f}%, {verdict(100 * error, 0.1, '%')}")


SECTIONS = (partfind,)
