"""The section on choosing the modes of a tile stream."""

import glob
import os
import shlex

from harness import make, table, verdict
from images import FOLDER
from models import earlier


def cost(command: str) -> tuple[float, int]:
    """The CPU seconds of tilestream -s, and its packed size."""
    start = sum(os.times()[2:4])
    packed = int(table(command)[0]["packed"])
    return sum(os.times()[2:4]) - start, packed


def modes() -> None:
    """--select stream against the build in BEFORE, or else against --select tile."""
    paths = sorted(glob.glob(f"{glob.escape(FOLDER)}/*.png"))[::3] if FOLDER else []
    images = [shlex.quote(path) for path in paths] or [make("poster.ppm", "bytecost-sample poster")]
    other = earlier("tilestream")
    for backend in "zlib-9", "zstd-19":
        print(f"\nChoosing modes under {backend}, against {'the earlier build' if other else '--select tile'}")
        for image in images:
            options = f"-s -j 1 -m literal,med,ref,geom -b {backend} {image}"
            seconds, packed = cost(f"tilestream {options}")
            other_seconds, other_packed = cost(f"{other or 'tilestream --select tile'} {options}")
            ratio, change = seconds / max(other_seconds, 0.01), 100 * (packed / other_packed - 1)
            notes = f"  {verdict(ratio, 0.7)}, {verdict(change, 0.5, '%')}" if other else ""
            name = os.path.basename(image)
            print(f"  {name:26} {seconds:6.2f} s {ratio:5.2f}x {packed:8} bytes {change:+6.2f}%{notes}")


SECTIONS = (modes,)
