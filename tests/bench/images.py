"""tilepack against the image codecs, on a folder of PNG files named CLASS-ANYTHING.png."""

import glob
import os
import shlex
import shutil
import statistics

from harness import installed, race, run, table, verdict

HERE = os.path.abspath(os.path.dirname(__file__))
CORPUS = os.environ.get("BYTECOST_CORPUS")
FOLDER = os.environ.get("IMAGES") or (CORPUS and os.path.join(CORPUS, "images"))
FOLDER = FOLDER and os.path.abspath(FOLDER)

# In the order of lib/mix/ablation.h.
IDEAS = ["nothing", "run mode", "colour statistics", "the match model", "the tile grid", "the palette", "subtract green"]
IDEAS += ["least squares", "the predictor blend", "error contexts", "cross-channel contexts"]
GENERAL = "zstd-19,zstd-22-ldm,brotli-11,xz-6,xz-9e"
ONE_CORE = f"taskset -c {min(os.sched_getaffinity(0))} " if shutil.which("taskset") else ""


def prepare():
    """Links the images into this folder, each with its Netpbm twin, and returns their names."""
    names = [os.path.basename(path)[:-4] for path in sorted(glob.glob(glob.escape(FOLDER or "") + "/*-*.png"))]
    if not FOLDER or not names:
        print("\ntilepack skipped: IMAGES does not name a folder of CLASS-NAME.png files")
        return []
    for number, name in enumerate(names):
        if not os.path.exists(f"{number}.png"):
            os.symlink(os.path.join(FOLDER, name + ".png"), f"{number}.png")
            run(f"medpred -p none {number}.png >{number}.pnm")
    return [name.split("-")[0] for name in names]


def each(classes, command):
    return "set -e; " + "; ".join(ONE_CORE + command.replace("@", str(number)) for number in range(len(classes)))


def sizes(classes, suffix):
    return [os.path.getsize(f"{number}.{suffix}") for number in range(len(classes))]


def by_class(classes, these, those):
    """The geometric mean of the ratios in each class."""
    ratios = {}
    for name, this, that in zip(classes, these, those):
        ratios.setdefault(name, []).append(this / that)
    return {name: statistics.geometric_mean(values) for name, values in ratios.items()}


def show(label, means, note=""):
    print(f"  {label:34}", *(f"{mean:8.3f}" for mean in means.values()), f" {note}".rstrip())


def least(forms, backends):
    return min(int(row["packed"]) for form in forms for row in table(f"{form} | becost -b {backends}"))


def tilepack():
    classes = prepare()
    if not classes:
        return
    cjxl = installed("cjxl", each(classes, "cjxl --num_threads=1 -d 0 -e 9 @.pnm @.jxl 2>/dev/null"))
    maximum = [("maximum", each(classes, "tilepack -j 1 -p maximum @.pnm >@.maximum"), *([1] if cjxl else []))]
    balanced = [("balanced", each(classes, "tilepack -j 1 @.pnm >@.balanced"))]
    race("Encoding on one core", ([("cjxl -e 9", cjxl)] if cjxl else []) + maximum + balanced, rounds=1)
    if cjxl:
        djxl = each(classes, "djxl --num_threads=1 @.jxl out.ppm 2>/dev/null")
        race("Decoding on one core", [("djxl", djxl), ("maximum", each(classes, "tilepack -d @.maximum >out.ppm"), 2)], rounds=5)
    race("Decoding on one core", [("libpng", each(classes, "libpng @.png")), ("balanced", each(classes, "tilepack -d @.balanced"), 1)])
    run(each(classes, "tilepack -d @.maximum | cmp - @.pnm; tilepack -d @.balanced | cmp - @.pnm"))
    if not shutil.which("cwebp") or not cjxl:
        print("\nSizes skipped: cwebp and cjxl are not both installed")
        return
    run(each(classes, "cwebp -quiet -z 9 -exact @.png -o @.webp"))
    webp, ours = sizes(classes, "webp"), sizes(classes, "maximum")
    forms = [[f"{tool} {number}.pnm" for tool in ("tilestream -m literal", "tilestream", "cat", "medpred")] for number in range(len(classes))]
    general, mix = [least(four, GENERAL) for four in forms], [least(four[:1], "mix") for four in forms]
    print(f"\n{'Sizes against cwebp -z 9':36}", *(f"{name:>8}" for name in dict.fromkeys(classes)))
    for label, these in ("balanced", sizes(classes, "balanced")), ("best general backend", general), ("cjxl -e 9", sizes(classes, "jxl")):
        show(label, by_class(classes, these, webp))
    show("mix, on the tile stream", by_class(classes, mix, webp))
    for label, those, limit in ("", webp, 0.95), (" against the best general", general, 0.92), (" against cjxl", sizes(classes, "jxl"), 1):
        means = by_class(classes, ours, those)
        show("maximum" + label, means, verdict(max(means.values()), limit))


def codecs():
    """The README's table, by backends.mk, with the libjxl that is installed under the prefix JXL."""
    if not prepare():
        return
    prefix = shlex.quote(os.environ.get("JXL", "/usr"))
    examples = shlex.quote(os.path.join(HERE, "..", "..", "man", "examples"))
    run(f"cc -O2 -o jxl {shlex.quote(HERE)}/jxl.c -I{prefix}/include -L{prefix}/lib -Wl,-rpath,{prefix}/lib -ljxl")
    run(f"cp {examples}/codecs.tsv .; printf 'libjxl\\t%s -e\\t%s -d\\n' \"$PWD/jxl\" \"$PWD/jxl\" >>codecs.tsv")
    run("printf 'tilepack-balanced\\ttilepack -j 1\\ttilepack -d\\n' >>codecs.tsv; printf '\\nlibjxl '; ./jxl -V")
    run(f"MAKEFLAGS= MAKELEVEL= make -f {examples}/backends.mk codecs IMAGES={shlex.quote(FOLDER)} CODECS=codecs.tsv BASELINE=cwebp"
        " ONLY=libjxl,tilepack,tilepack-balanced REPEAT=3 && tabfmt backends.out/summary.tsv")


def ideas():
    classes = prepare()
    if not classes:
        return
    print(f"\n{'Size under mix without':36}", *(f"{name:>8}" for name in dict.fromkeys(classes)))
    decoding = []
    for number, idea in enumerate(IDEAS):
        run(each(classes, f"env LEFT_OUT={number} ablation -b mix @.pnm >@.mix{number}").replace(ONE_CORE, ""))
        decoding.append(each(classes, f"env LEFT_OUT={number} ablation -d @.mix{number} | cmp - @.pnm"))
        run(decoding[-1])
        show(idea, by_class(classes, sizes(classes, f"mix{number}"), sizes(classes, "mix0")))
    race("Decoding on one core", [("with all", decoding[0]), ("without run mode", decoding[1])], rounds=3)
