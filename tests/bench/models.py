"""The sections on real models. They are those of the corpus's hub.tsv, and download by name."""

import functools
import os
import shlex
import shutil
import statistics
import sys

from harness import installed, make, output, peak_mib, python_with, race, run, seconds, table, verdict

HERE = os.path.abspath(os.path.dirname(__file__))
CORPUS = os.path.abspath(os.environ.get("BYTECOST_CORPUS", "."))
BEFORE = os.environ.get("BEFORE") and os.path.abspath(os.environ["BEFORE"])
MORE = [os.path.abspath(path) for path in shlex.split(os.environ.get("MORE_MODELS", ""))]
PEERS = shlex.quote(os.path.join(HERE, "weight_peers.py"))


@functools.cache
def hub():
    """The rows of hub.tsv, each with the path of its model."""
    python = python_with("huggingface_hub")
    if not python or not os.path.exists(f"{CORPUS}/hub.tsv"):
        sys.exit("bench: real models need BYTECOST_CORPUS, and the Python package huggingface_hub")
    rows = table(f"cat {shlex.quote(CORPUS)}/hub.tsv")
    fetch = "import sys, huggingface_hub; print(huggingface_hub.hf_hub_download(*sys.argv[1:]))"
    for row in rows:
        row["path"] = os.path.realpath(output(f"{python} -c '{fetch}' {row['model']} {row['file']}").strip())
    return rows


def model(word):
    return next(row["path"] for row in hub() if word in row["model"])


def five_models():
    """GPT-2 and the fine-tune would repeat themselves."""
    return " ".join(model(word) for word in ("SmolLM2", "whisper", "resnet", "distilbert", "t5-small"))


def gibibyte():
    """A tar of 0.96 GiB."""
    return make("models.tar", f"tar -chf - {five_models()} 2>/dev/null")


def tenfold():
    """Ten times as long and with no repeat, since each copy has its bytes turned by another amount."""
    turned = r"tr '\0-\377' " + "\"$(printf '\\\\%o-\\\\377\\\\0-\\\\%o' $i $((i - 1)))\""
    return make("tenfold.bin", f"{{ cat {gibibyte()}; for i in $(seq 9); do {turned} <{gibibyte()}; done; }}")


def earlier(command):
    return BEFORE and f"{shlex.quote(BEFORE)}/{command}"


def race_with_earlier(title: str, entries: list[tuple], command: str, limit: float, rounds: int = 11) -> None:
    """The earlier build runs `command`, and the limit is for the last entry against that."""
    times = race(title, [*entries, ("the earlier build", earlier(command))], rounds)
    if BEFORE:
        ratio = times[entries[-1][0]] / times["the earlier build"]
        print(f"  against the earlier build: {ratio:.3f}x, {verdict(ratio, limit)}")


def size(command):
    return int(output(f"{command} | wc -c"))


def levers():
    data = gibibyte()
    parts, numpy = make("parts.tsv", f"partls -R {data}"), python_with("numpy")
    entries = [
        ("wc -l", f"wc -l {data}"),
        ("dupcost", f"dupcost {data}", 4),
        ("quantcost -f f16,bf16", f"quantcost -r {parts} -f f16,bf16", 4),
        ("quantcost", f"quantcost -r {parts}"),
        ("numpy, all formats", numpy and f"{numpy} -B {PEERS} quantize {five_models()}"),
    ]
    race("Levers, on real models", entries)


def report():
    data = gibibyte()
    opaque = make("opaque.bin", f"tail -c +4097 {data}")
    small = make("small.safetensors", f"partls -R {model('resnet')} | grep -e ^name -e layer1 | partcat")
    untyped = make("untyped.bin", "bytecost-sample artifact --size 100000000")
    archive = make("models.tar.gz", f"tar -czhf - {model('resnet')} 2>/dev/null")
    # The limits on the earlier build are against 8bb670c.
    for label, path, on_wc, on_earlier in (
        ("1 GB of models", data, (8,), 1.05),
        ("1 GB with no type", opaque, (), 1.05),
        ("100 MB with no type", untyped, (), 0.4),
        ("a tar.gz", archive, (), 0.9),
        ("1 MB", small, (), 1.25),
    ):
        entries = [("wc -l", f"wc -l {path}"), ("bytecost", f"bytecost {path}", *on_wc)]
        race_with_earlier(f"The report, on {label}", entries, f"bytecost {path}", on_earlier)


def compressors():
    data, some = gibibyte(), make("128.bin", f"head -c 128M {model('SmolLM2')}")
    entries = [
        ("pigz -6", installed("pigz", f"pigz -6 <{some}") or f"gzip -6 <{some}"),
        ("deflratio --split 1M", f"deflratio --split 1M {some}", 1),
        ("winclass -s --split 1M", f"winclass -s --split 1M {some}", 1),
        ("deflratio -w 1M", f"deflratio -w 1M {some}"),
        ("deflratio -w 1M, from a pipe", f"cat {some} | deflratio -w 1M"),
        ("deflratio", f"deflratio {some} >exact.tsv"),
    ]
    race("Deflating 128 MiB of bf16 weights", entries, rounds=3)
    (exact,), (split,) = table("cat exact.tsv"), table(f"deflratio --split 1M {some}")
    print(f"  exact {exact['ratio_pct']}%, split {split['ratio_pct']}%")
    entries = [
        ("becost -e -b fast", f"becost -e -b fast {data} >fast.tsv"),
        ("becost -b fast", f"becost -b fast {data} >exact.tsv"),
        ("becost -e", f"becost -e {data}"),
    ]
    race("Every backend, on real models", entries, rounds=1)
    show_misses("cat fast.tsv", "cat exact.tsv")


def show_misses(estimate, exact):
    ratios = {row["backend"]: float(row["ratio_pct"]) for row in table(exact)}
    misses = [(row["backend"], float(row["ratio_pct"]) - ratios[row["backend"]]) for row in table(estimate)]
    print("  the estimate, in points from exact:", *(f"{backend} {miss:+.2f}" for backend, miss in misses))


def study():
    """All backends would take over an hour on the whole, so they get 8 MiB of each model."""
    data = make("slices.bin", f"for m in {five_models()}; do dd if=$m bs=8M skip=7 count=1 status=none; done")
    print(f"\nEvery backend on 40 MiB of real models takes {seconds(f'becost {data} >exact.tsv'):.0f} s")
    show_misses(f"becost -e {data}", "cat exact.tsv")


def coverage():
    """How often the estimate's 95% interval holds, at the smallest sample."""
    skewed = shlex.quote(os.path.join(HERE, "..", "support", "skewed.py"))
    kinds = "words", "quarters", "palette"
    files = [(row["model"], make(f"head{i}.bin", f"head -c 32M {row['path']}")) for i, row in enumerate(hub()[:3])]
    files += [(f"skewed, {kind}", make(f"{kind}.bin", f"python3 -B {skewed} {kind} 160 23")) for kind in kinds]
    print("\nIntervals that held, of 100 seeds at --sample 1M")
    for label, path in files:
        (exact,) = table(f"deflratio {path}")
        trials = [table(f"deflratio -e --sample 1M --seed {seed} {path}")[0] for seed in range(100)]
        misses = [100 * abs(int(row["packed"]) - int(exact["packed"])) / int(row["bytes"]) for row in trials]
        errors = [float(row["error_pct"]) for row in trials]
        print(f"  {label:40} {sum(map(float.__le__, misses, errors)):4}, +/- {statistics.mean(errors):.2f} points")


def classes():
    """What winclass makes of tensors, with the windows one byte out of step, and of other data."""
    for label, paths in ("hub.tsv", [row["path"] for row in hub()]), ("MORE_MODELS", MORE):
        if paths:
            print(f"\nClasses of the tensors of {label}")
            run(f"{shlex.quote(HERE)}/confusion.sh 1 {shlex.join(paths)} | tabfmt")
    if shutil.which("apt-get"):
        print("\nWindows of each class, in data that is not weights")
        run(f"{shlex.quote(HERE)}/not_weights.sh others")
        run("cd others; winclass -w 16K * | sumby -g name,class | tabfmt --pivot name,class,rows")


def flat():
    if shutil.disk_usage(".").free < 21 << 30:
        print("\nMemory on real models skipped: it needs 21 GiB in TMPDIR")
        return
    files = gibibyte(), tenfold()
    print("\nPeak MiB on two threads, for the real models and for ten times as much")
    commands = "dupcost", "quantcost -t f32 -f f16,bf16,i8,q4_0", "deflratio -e", "becost -e -b fast"
    for command in commands:
        print(f"  {command:40}", *(f"{peak_mib(f'{command} -j 2 {file}'):8.1f}" for file in files))
    for label, command in (
        ("weightpack", "weightpack -j 2 {0} >{0}.wpk"),
        ("weightpack -d", "weightpack -j 2 -d {0}.wpk"),
    ):
        print(f"  {label:40}", *(f"{peak_mib(command.format(file)):8.1f}" for file in files))
    run(f"rm {files[1]}*")
    rows = 'awk \'BEGIN {{ print "part\\tbytes"; for (i = 0; i < {}; i++) print "layer." i ".w" i % 9 "x\\t1" }}\''
    print(f"  {'sumby --fold, 1 and 10 million rows':40}", end="")
    print(*(f" {peak_mib('sumby --fold', rows.format(count)):8.1f}" for count in (10**6, 10**7)))


def leaves():
    path = model("resnet")
    packed = make("model.gz", f"gzip <{path}")
    entries = [
        ("gunzip", f"gunzip <{packed}"),
        ("partls -R | winent -s -r -", f"partls -R {packed} | winent -s -r -", 4),
    ]
    race("Every tensor of a gzipped resnet50", entries, rounds=5)
    race("Listing resnet50", [("partls", f"partls {path}"), ("partls -R", f"partls -R {path}", 2)])
    for count in 10000, 100000:
        run(f"mkdir files{count}; cd files{count}; seq {200 * count} | split -l 200 -a 6")
        run(f"tar -cf {count}.tar files{count}; zip -qr0 {count}.zip files{count}; zip -qr {count}z.zip files{count}")
        for label, name in ("tar", f"{count}.tar"), ("stored zip", f"{count}.zip"), ("deflated zip", f"{count}z.zip"):
            # Only -R inflates the start of each member, so a deflated zip has no limit.
            limit = () if "deflated" in label else (2,)
            entries = [("partls", f"partls {name}"), ("partls -R", f"partls -R {name}", *limit)]
            race(f"A {label} of {count:,} files", entries, rounds=5)
        print(f"  the folder itself: {seconds(f'partls -R files{count}'):.3f} s")


def before():
    """This build against the one whose tools are in the folder BEFORE."""
    if not BEFORE:
        return
    data, image = gibibyte(), make("before.ppm", "bytecost-sample plaid --width 4000 --height 3000")
    rows = make("before.tsv", f"winent -w 4K {data}")
    commands = [f"{tool} {data}" for tool in ("winent", "fp16split", "winclass", "deflratio -e", "partls")]
    commands += [f"{tool} --length 8M {data}" for tool in ("deflratio", "becost -b fast")]
    commands += [f"medpred {image}", f"tilestream {image}", f"pickmin -k entropy {rows}", f"entplot {rows}"]
    photos = f"{shlex.quote(CORPUS)}/images/photo-*.png"
    for command in commands:
        race(command, [("the earlier build", earlier(command)), ("this one", command)], rounds=7)
    run(f"{earlier('tilepack')} -p maximum {photos} >old.tpk; tilepack -p maximum {photos} >new.tpk")
    entries = [("the earlier build", earlier("tilepack -d old.tpk")), ("this one", "tilepack -d new.tpk", 0.67)]
    race("Decoding the corpus's photographs", entries)
    print(f"  their size: {os.path.getsize('new.tpk') / os.path.getsize('old.tpk'):.4f}x")


SECTIONS = levers, report, compressors, study, coverage, classes, leaves, flat, before
