"""weightpack against its peers: on single models, and on families.

FAMILY may name the folder of a training run with checkpoint-N/model.safetensors, as Trainer writes it.
ZIPNN_PYTHON may name a Python that has zipnn. zstd and lmz are the first on PATH.
"""

import glob
import os
import re
import shlex
import shutil
import statistics
import time

from harness import output, peak_mib, python_with, race, run, table, verdict
from models import BEFORE, MORE, PEERS, earlier, hub, model, race_with_earlier, size

FAMILY = os.environ.get("FAMILY") and os.path.abspath(os.environ["FAMILY"])
ZIPNN = os.environ.get("ZIPNN_PYTHON") or python_with("zipnn")


def print_versions():
    print("  zstd", re.search(r"v([\d.]+)", output("zstd -V"))[1], end="")
    if ZIPNN:
        ask = "import importlib.metadata as m; print(m.version('zipnn'))"
        print(", ZipNN", output(f'{ZIPNN} -c "{ask}"').strip(), end="")
    print()


def weightpack():
    print("\nSizes in percent: weightpack, ZipNN, pcodec, zstd -3; and weightpack against the better of the first two")
    ratios = []
    for row in hub():
        run(f"weightpack {row['path']} | tee model.wpk | weightpack -d | cmp - {row['path']}")
        sizes = [os.path.getsize("model.wpk"), *(int(row[peer]) for peer in list(row)[3:6])]
        ratios.append(sizes[0] / min(sizes[1:3]))
        print(
            f"  {row['model'][-34:]:34}", *(f"{100 * n / int(row['bytes']):6.2f}" for n in sizes), f"{ratios[-1]:.4f}"
        )
    mean = statistics.geometric_mean(ratios)
    print(f"  geometric mean {mean:.4f}, {verdict(mean, 0.99)}")
    pcodec = python_with("pcodec")
    for path in MORE:
        quoted, whole = shlex.quote(path), os.path.getsize(path) / 100
        peer = pcodec and path.endswith(".safetensors") and int(output(f"{pcodec} -B {PEERS} pcodec {quoted}"))
        sizes = size(f"weightpack {quoted}"), peer, size(f"zstd -3 <{quoted}")
        cells = (f"{n / whole:6.2f}" if n else "    NA" for n in sizes)
        print(f"  {os.path.basename(path):34} ours, pcodec, zstd -3:", *cells)
    tuned = model("sst-2")
    update = size(f"weightpack --base {model('distilbert')} {tuned}") / os.path.getsize(tuned)
    print(f"  the fine-tune against its base {100 * update:.2f}%, {verdict(100 * update, 55, '%')}")


def other_peers() -> None:
    openzl = python_with("openzl")
    print("\nSizes in percent: weightpack, OpenZL, lmz")
    for row in hub():
        path = shlex.quote(row["path"])
        sizes = (
            size(f"weightpack {path}"),
            openzl and int(output(f"{openzl} -B {PEERS} openzl {path}")),
            shutil.which("lmz") and size(f"lmz compress -q -f {path} model.lmz && cat model.lmz"),
        )
        cells = (f"{100 * n / int(row['bytes']):6.2f}" if n else "    NA" for n in sizes)
        print(f"  {row['model'][-34:]:34}", *cells)


def packing():
    print_versions()
    for row in hub():
        weightpack_speed(row["model"], shlex.quote(row["path"]), ZIPNN)
    for path in MORE:
        weightpack_speed(os.path.basename(path), shlex.quote(path), path.endswith(".safetensors") and ZIPNN)


def weightpack_speed(name, path, zipnn):
    run(f"weightpack {path} >model.wpk; zstd -3 <{path} >model.zst")
    if BEFORE:
        run(f"{earlier('weightpack')} {path} >earlier.wpk")
        ratio = os.path.getsize("model.wpk") / os.path.getsize("earlier.wpk")
        print(f"\nThe size of {name} against the earlier build: {ratio:.4f}x, {verdict(ratio, 1.002)}")
    for threads, flag in (1, "--single-thread"), (2, "-T2"):
        ours = f"weightpack -j {threads}"
        pack, unpack = f"{ours} {path}", f"{ours} -d model.wpk"
        entries = [(f"zstd -3 {flag}", f"zstd -3 {flag} <{path}"), (ours, pack, 1)]
        race_with_earlier(f"Packing {name}", entries, pack, 1.25, rounds=5)
        entries = [("zstd -d", "zstd -dc model.zst"), (ours, unpack, 0.7)]
        race_with_earlier(f"Unpacking {name}", entries, f"{ours} -d earlier.wpk", 1.25, rounds=21)
        if zipnn:
            command = f"{zipnn} -B {PEERS} zipnn {path} {threads} {shlex.join([pack, unpack])}"
            times = [float(word) for word in output(command).split()]
            for task, theirs, own in zip(("packs", "unpacks"), times[:2], times[2:], strict=True):
                print(f"  ZipNN {task} in {theirs:.3f} s, in memory: {own / theirs:.3f}x, {verdict(own / theirs, 1)}")


def update(label, old, new):
    """zstd gets the settings that its manual gives for large patches, and ZipNN its delta mode."""
    run(f"weightpack --base {old} {new} | tee update.wpk | weightpack -d --base {old} | cmp - {new}")
    same_size = os.path.getsize(old) == os.path.getsize(new)
    sizes = (
        os.path.getsize("update.wpk"),
        size(f"zstd -q -3 --long=31 --patch-from={old} -c {new}"),
        ZIPNN and same_size and int(output(f"{ZIPNN} -B {PEERS} zipnn_delta {old} {new}")),
    )
    print(f"  {label:34}", *(f"{100 * n / os.path.getsize(new):8.3f}" if n else "      NA" for n in sizes))
    return sizes[0]


def relatives():
    numpy, source = python_with("numpy"), model("distilbert")
    print("\nA file given its relative, in percent: weightpack, zstd -3 --patch-from, ZipNN's delta")
    print_versions()
    update("a fine-tune", source, model("sst-2"))
    if not numpy:
        return
    sent_now = int(output(f"{numpy} -B {PEERS} relatives {source}"))
    update("a cast to bf16", source, "bf16")
    update("a cast to f16", source, "f16")
    update("every matrix transposed", source, "transposed")
    ratio = update("a bf16 step, 1% of the values", "bf16", "stepped") / sent_now
    print(f"  that step against its index gaps and values under zstd -3: {ratio:.3f}x, {verdict(ratio, 0.4)}")
    run("rm bf16 f16 transposed stepped")


def family():
    if not FAMILY:
        print("\nA training run skipped: it needs FAMILY")
        return
    top, folder = os.path.basename(FAMILY), shlex.quote(FAMILY)
    peer, ours = f"tar -c -C {folder} . | zstd -3 --long=31 -T2", f"weightpack -j 2 {folder}"
    lmz = shutil.which("lmz") and f"lmz compress -q -f -j 2 {folder} run.lmz"
    entries = [("tar | zstd -3 --long=31 -T2", f"{peer} >run.zst"), ("lmz", lmz), (ours, f"{ours} >run.wpk", 1)]
    race("Packing a run", entries, 3)
    (estimate,), packed = table(f"weightpack -e {folder}"), os.path.getsize("run.wpk")
    print(f"  of {int(estimate['bytes']) / 1e6:.1f} MB: weightpack {packed / 1e6:.1f}", end=", ")
    print(f"its estimate {int(estimate['packed']) / 1e6:.1f}, zstd {os.path.getsize('run.zst') / 1e6:.1f}")
    if lmz:
        print(f"  lmz {os.path.getsize('run.lmz') / 1e6:.1f}")
    unpack = "weightpack -j 2 -d run.wpk"
    entries = [("zstd -d", "zstd -dc --long=31 run.zst"), ("lmz verify", lmz and "lmz verify -j 2 run.lmz")]
    race("Unpacking it", [*entries, ("weightpack -d", unpack)], rounds=3)
    print(f"  peak MiB: packing {peak_mib(ours):.0f}, unpacking {peak_mib(unpack):.0f}")
    paths = glob.glob(f"{glob.escape(FAMILY)}/checkpoint-*/model.safetensors")
    *_, before, last = sorted(paths, key=lambda path: (len(path), path))
    print("\nIn percent: weightpack, zstd -3 --patch-from, ZipNN's delta")
    update("a checkpoint, given the one before", before, last)
    tensors = [row for row in table("weightpack -s update.wpk") if int(row["bytes"]) <= 1 << 20]
    costliest = max(tensors, key=lambda row: int(row["packed"]))["part"]
    part = f"{top}.tar::{top}/{os.path.relpath(last, FAMILY)}::{costliest}"
    race(
        "One tensor of the last checkpoint",
        [("-d", unpack), ("partls -x", f"partls -x {shlex.quote(part)} run.wpk", 0.02)],
    )
    run("rm -f run.wpk run.zst run.lmz")


def ten_runs() -> str:
    """Ten copies with the same names, in each of which the f32 values are scaled by another factor."""
    os.mkdir("runs")
    for i in range(10):
        run(f"cp -R {shlex.quote(FAMILY)} runs/{i}")
        run(f"partls -R runs/{i} | {python_with('numpy')} -B {PEERS} scale {1.37**i}")
    return "runs"


def long_run() -> None:
    if not FAMILY or not python_with("numpy"):
        print("\nTen times a run skipped: it needs FAMILY and numpy")
        return
    print("\nA run and ten times that: MB packed; seconds and peak MiB to pack, and to unpack")
    for folder in shlex.quote(FAMILY), ten_runs():
        figures = []
        run(f"weightpack {folder} >run.wpk; sync")
        for command in f"weightpack -j 2 {folder}", "weightpack -j 2 -d run.wpk":
            start = time.perf_counter()
            peak = peak_mib(command)
            figures += time.perf_counter() - start, peak
        print(*(f"{figure:9.1f}" for figure in (os.path.getsize("run.wpk") / 1e6, *figures)))
    run("rm -r runs run.wpk")


SECTIONS = weightpack, other_peers, packing, relatives, family, long_run
