"""tilepack against the image codecs, on a folder of PNG files named CLASS-ANYTHING.png."""

import filecmp
import functools
import glob
import os
import shlex
import shutil
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import plot
from harness import output, race, run, verdict

HERE = os.path.abspath(os.path.dirname(__file__))
CORPUS = os.environ.get("BYTECOST_CORPUS")
FOLDER = os.environ.get("IMAGES") or (CORPUS and os.path.join(CORPUS, "images"))
FOLDER = FOLDER and os.path.abspath(FOLDER)

PHOTO_CLASSES = "photo", "grey", "large"
ROUNDS, SECONDS = 15, 0.5  # for one command on one image, whichever ends first
SLOW_PIXELS = 2 << 20  # above which an image is left out of the sections with slow codecs

# In the order of lib/mix/ablation.h.
IDEAS = ["nothing", "run mode", "colour statistics", "the match model", "the tile grid", "the palette", "subtract green"]
IDEAS += ["least squares", "the predictor blend", "error contexts", "cross-channel contexts"]

# A codec is a command that encodes standard input. Unless it is told to buffer the whole image,
# libjxl streams it, and then finds no palettes or patches.
FAST, BALANCED, MAXIMUM = (f"tilepack -j 1 -p {profile}" for profile in ("fast", "balanced", "maximum"))
PNG = "pamtopng"
WEBP = {effort: f"cwebp -quiet -z {effort} -exact -o - -- -" for effort in (0, 1, 3, 6, 9)}
JXL = {effort: f"./jxl --buffering 0 -e {effort}" for effort in (1, 2, 3, 5, 7, 9)}
JXL_BEST = JXL[9], f"{JXL[9]} -g 3 -E 3", f"{JXL[9]} -g 3 -P 0 -I 0 --patches 0"
DECODERS = {"tilepack": "tilepack -j 1 -d", "./jxl": "./jxl -d", PNG: "libpng /dev/stdin"}


class Image(NamedTuple):
    kind: str
    png: str
    netpbm: str
    pixels: int


@functools.cache
def load() -> list[Image]:
    """Gives each image a Netpbm twin in this folder."""
    images = []
    for number, path in enumerate(sorted(glob.glob(glob.escape(FOLDER) + "/*-*.png")) if FOLDER else []):
        run(f"medpred -p none {shlex.quote(path)} >{number}.pnm")
        with open(path, "rb") as file:
            header = file.read(24)
        pixels = int.from_bytes(header[16:20], "big") * int.from_bytes(header[20:], "big")
        images.append(Image(os.path.basename(path).split("-")[0], path, f"{number}.pnm", pixels))
    if not images:
        print("\nImages skipped: IMAGES does not name a folder of CLASS-NAME.png files")
    return images


@functools.cache
def have_peers() -> bool:
    """Builds a command around the libjxl that is installed under the prefix JXL."""
    prefix = os.environ.get("JXL", "/usr")
    if not (shutil.which("cwebp") and shutil.which(PNG) and os.path.exists(f"{prefix}/include/jxl/encode.h")):
        print("\nImages skipped: they need cwebp, Netpbm, and libjxl under the prefix JXL")
        return False
    prefix = shlex.quote(prefix)
    run(f"cc -O2 -o jxl {shlex.quote(HERE)}/jxl.c -I{prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib -ljxl")
    print(f"\nlibjxl {output('./jxl -V').strip()}, libwebp {output('cwebp -version').split()[0]}")
    return True


def spawn(command: str, source: str, target: str = os.devnull) -> float:
    """The wall time of a whole command, with no shell around it."""
    words = command.split()
    files = [(os.POSIX_SPAWN_OPEN, 0, source, os.O_RDONLY, 0), (os.POSIX_SPAWN_OPEN, 1, target, os.O_WRONLY | os.O_CREAT, 0o644)]
    program, start = shutil.which(words[0]), time.perf_counter()
    if os.waitpid(os.posix_spawn(program, words, os.environ, file_actions=files), 0)[1]:
        raise SystemExit(f"bench: {command} failed on {source}")
    return time.perf_counter() - start


@functools.cache
def encoded(codec: str, image: Image) -> tuple[str, float]:
    """The file, and how long it took. Ours must give the image back."""
    path = f"{image.netpbm}.{codec.replace(' ', '').replace('/', '')}"
    seconds = spawn(codec, image.netpbm, path)
    if codec.startswith("tilepack"):
        spawn(DECODERS["tilepack"], path, f"{path}.back")
        if not filecmp.cmp(f"{path}.back", image.netpbm, shallow=False):
            raise SystemExit(f"bench: {codec} changed {image.png}")
    return path, seconds


def size(codec: str, image: Image) -> int:
    return os.path.getsize(encoded(codec, image)[0])


def take_turns(runs: dict[str, tuple[str, str]], times: dict[str, list[float]]) -> dict[str, float]:
    """The median time of each command on its input, with the times that it has had already."""
    for _ in range(ROUNDS):
        for name, (command, source) in runs.items():
            if sum(times[name]) < SECONDS:
                times[name].append(spawn(command, source))
    return {name: statistics.median(taken) for name, taken in times.items()}


@functools.cache
def encoding_times(codecs: tuple[str, ...], image: Image) -> dict[str, float]:
    return take_turns({codec: (codec, image.netpbm) for codec in codecs}, {codec: [encoded(codec, image)[1]] for codec in codecs})


@functools.cache
def decoding_times(codecs: tuple[str, ...], image: Image) -> dict[str, float]:
    runs = {codec: (DECODERS[codec.split()[0]], encoded(codec, image)[0]) for codec in codecs}
    return take_turns(runs, {codec: [] for codec in codecs})


def heading(title: str, images: list[Image]) -> None:
    print(f"\n{title:38}", *(f"{kind:>8}" for kind in [*dict.fromkeys(image.kind for image in images), "all"]))


def row(label: str, images: list[Image], value: Callable[[Image], float], limit: float | None = None) -> list[float]:
    """Prints and returns the geometric mean of each class, and last that of all, which the limit is for."""
    values = {image: value(image) for image in images}
    groups = [[image for image in images if image.kind == kind] for kind in dict.fromkeys(image.kind for image in images)]
    means = [statistics.geometric_mean(values[image] for image in group) for group in [*groups, images]]
    note = f" {verdict(means[-1], limit)}" if limit else ""
    print(f"  {label:36}", *(f"{mean:8.3f}" for mean in means), note)
    return means


def worst(label: str, values: list[float], limit: float) -> None:
    print(f"  {label:36} {max(values):8.3f}  {verdict(max(values), limit)}")


def size_against(codec: str, peer: str) -> Callable[[Image], float]:
    return lambda image: size(codec, image) / size(peer, image)


def time_against(times: Callable, codec: str, peer: str) -> Callable[[Image], float]:
    return lambda image: times((codec, peer), image)[codec] / times((codec, peer), image)[peer]


def split(images: list[Image]) -> tuple[list[Image], list[Image]]:
    """The photographs, and the graphics."""
    return [image for image in images if image.kind in PHOTO_CLASSES], [image for image in images if image.kind not in PHOTO_CLASSES]


def tilepack() -> None:
    """The targets of the fast profile."""
    if not load() or not have_peers():
        return
    photos, graphics = split(load())
    if photos:
        heading("fast, on photographs", photos)
        row("size, against JPEG XL effort 3", photos, size_against(FAST, JXL[3]), 1)
        row("size, against JPEG XL effort 7", photos, size_against(FAST, JXL[7]))
        row("encoding, against JPEG XL effort 3", photos, time_against(encoding_times, FAST, JXL[3]), 0.167)
        row("decoding, against libpng", photos, time_against(decoding_times, FAST, PNG), 0.833)
    if graphics:
        heading("fast, on graphics", graphics)
        worst("the worst class", row("size, against cwebp -z 9", graphics, size_against(FAST, WEBP[9]), 0.85), 1)
        row("encoding, against cwebp -z 0", graphics, time_against(encoding_times, FAST, WEBP[0]), 1)
        row("decoding, against JPEG XL effort 3", graphics, time_against(decoding_times, FAST, JXL[3]), 0.4)
    print("\nfast, on its worst image")
    worst("size, against balanced", list(map(size_against(FAST, BALANCED), load())), 1.25)
    worst("size, against the PNG", [size(FAST, image) / os.path.getsize(image.png) for image in load()], 1)


def compare_efforts(title: str, images: list[Image]) -> plot.Panel:
    series = {
        "tilepack": {"fast": FAST, "balanced": BALANCED, "maximum": MAXIMUM},
        "WebP, -z": WEBP,
        "JPEG XL, effort": JXL,
        "PNG": {"": PNG},
    }
    everything = tuple(codec for points in series.values() for codec in points.values())
    labels = {codec: f"{name} {point}" for name, points in series.items() for point, codec in points.items()}
    heading(f"{title}: size against cwebp -z 9", images)
    sizes = {codec: row(labels[codec], images, size_against(codec, WEBP[9]))[-1] for codec in everything}

    def per_megapixel(times: Callable, among: tuple[str, ...], codec: str) -> float:
        return row(labels[codec], images, lambda image: 1e6 * times(among, image)[codec] / image.pixels)[-1]

    heading("Encoding, seconds per megapixel", images)
    seconds = {codec: per_megapixel(encoding_times, everything, codec) for codec in everything}
    heading("Decoding, seconds per megapixel", images)
    for codec in (decoded := (FAST, BALANCED, MAXIMUM, JXL[3], JXL[9], PNG)):
        per_megapixel(decoding_times, decoded, codec)
    lines = {name: [(str(point), seconds[codec], sizes[codec]) for point, codec in points.items()] for name, points in series.items()}
    return plot.Panel(f"{title} ({len(images)})", lines)


def codecs() -> None:
    """Each profile among the peers' efforts, and the plot of them that man/codecs.svg is a copy of."""
    if not load() or not have_peers():
        return
    groups = zip(("Photographs", "Graphics"), split([image for image in load() if image.pixels <= SLOW_PIXELS]), strict=True)
    panels = [compare_efforts(title, images) for title, images in groups if images]
    path = os.path.normpath(f"{shutil.which('tilepack')}/../../codecs.svg")
    with open(path, "w") as file:
        file.write(plot.draw(panels, "encoding time, seconds per megapixel", "size against cwebp -z 9"))
    print(f"\nThe plot is {path}")


def smallest() -> None:
    """The maximum profile against JPEG XL at the best of three settings for each image."""
    if not load() or not have_peers():
        return
    images = [image for image in load() if image.pixels <= SLOW_PIXELS]

    def best_jxl(image: Image) -> int:
        return min(size(codec, image) for codec in JXL_BEST)

    heading("Size against cwebp -z 9", images)
    row("JPEG XL at its best", images, lambda image: best_jxl(image) / size(WEBP[9], image))
    worst("its worst class", row("maximum", images, size_against(MAXIMUM, WEBP[9])), 0.95)
    worst("its worst class", row("maximum, against that JPEG XL", images, lambda image: size(MAXIMUM, image) / best_jxl(image)), 1)
    others = [size_against(MAXIMUM, other)(image) for image in images for other in (FAST, BALANCED)]
    worst("maximum, against another profile", others, 1)


def ideas() -> None:
    """What each technique of mix saves."""
    if not (images := load()):
        return
    heading("Size under mix without", images)
    decoding = {}
    for number, idea in enumerate(IDEAS):
        codec = f"env LEFT_OUT={number} ablation -b mix"
        row(idea, images, size_against(codec, "env LEFT_OUT=0 ablation -b mix"))
        checks = [f"LEFT_OUT={number} ablation -d {encoded(codec, image)[0]} | cmp - {image.netpbm}" for image in images]
        decoding[idea] = " && ".join(checks)
        run(decoding[idea])
    race("Decoding", [("with all", decoding["nothing"]), ("without run mode", decoding["run mode"])], rounds=3)
