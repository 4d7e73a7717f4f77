"""usage: bench.py BUILD [section ...]. bytecost-bench(7) explains the figures."""

import os
import shlex
import shutil
import sys
import tempfile
import time

from harness import GNU_TIME, installed, make, output, peak_mib, python_with, race, run, table, verdict
from images import codecs, ideas, smallest, tilepack
import convert
import deflate
import finding
import models
import modes
import packing

NUMPY = python_with("numpy")
HERE = os.path.abspath(os.path.dirname(__file__))
PEERS = shlex.quote(os.path.join(HERE, "numpy_peers.py"))
CORES = len(os.sched_getaffinity(0))


def numpy_peer(arguments):
    return NUMPY and f"{NUMPY} {PEERS} {arguments}"


def artifact():
    return make("artifact.bin", "bytecost-sample artifact --size 1G")


def picture(height=6000):
    return make(f"plaid{height}.ppm", f"bytecost-sample plaid --width 8000 --height {height}")


def winent():
    data = artifact()
    race(
        "Entropy by window, 1 GiB file",
        [
            ("wc -l", f"wc -l {data}"),
            ("winent", f"winent {data}", 1.5),
            ("winent -s", f"winent -s {data}"),
            ("winent -j 1", f"winent -j 1 {data}"),
            ("winent, portable kernel", f"BYTECOST_CPU=portable winent {data}"),
            ("one-table C loop", f"onetable {data}"),
            ("binwalk -E", installed("binwalk", f"rm -f *.png; binwalk -q -E {data}")),
            ("numpy", numpy_peer(f"winent {data}")),
            ("ent (one figure for the file)", installed("ent", f"ent -t {data}")),
        ],
    )
    race("The same through a pipe", [("cat | wc -l", f"cat {data} | wc -l"), ("cat | winent", f"cat {data} | winent")])


def fp16split():
    data = artifact()
    entries = [("winent", f"winent {data}")]
    for options in "", " -w 64K", " -t f32", " -t f64":
        entries.append((f"fp16split{options}", f"fp16split{options} {data}", 2))
    entries.append(("fp16split --fields", f"fp16split --fields {data}", 2.5))
    entries.append(("fp16split --emit planes", f"fp16split --emit planes {data}"))
    race("Byte lanes, 1 GiB file", entries)


def medpred():
    image = picture()
    residuals = make("residuals.ppm", f"medpred {image}")
    if NUMPY:
        run(f"{numpy_peer(f'medpred {image}')} | cmp - <(medpred --bare {image})")
    race(
        "MED residuals, 48 megapixels of RGB",
        [
            ("medpred", f"medpred {image}"),
            ("medpred, portable kernel", f"BYTECOST_CPU=portable medpred {image}"),
            ("numpy", numpy_peer(f"medpred {image}")),
            ("tilestream", f"tilestream {image}"),
            ("medpred -d", f"medpred -d {residuals}"),
        ],
    )


def tilestream():
    def command(megapixels, backend):
        image = make(f"tall{megapixels}.ppm", f"bytecost-sample plaid --width 1000 --height {1000 * megapixels}")
        return f"tilestream -m literal,med,ref,geom --select tile -b {backend} {image}"

    entries = [(f"{size} megapixels, {backend}", command(size, backend)) for backend in ("zstd-19", "zstd-1") for size in (1, 10)]
    race("Selecting tile by tile", entries, rounds=3)
    times = []
    for backend in "zstd-19", "zstd-1":
        before = sum(os.times()[2:4])
        run(f"{command(1, backend)} >/dev/null")
        times.append(sum(os.times()[2:4]) - before)
    # All but the backend's work is in the second run too, so this is a lower bound.
    share = 100 * (1 - times[1] / times[0])
    print(f"  CPU {times[0]:.2f} s against {times[1]:.2f} s: at least {share:.0f}% is inside zstd-19; the rest, {verdict(100 - share, 25, '%')}")
    if shutil.which(GNU_TIME):
        weigh("peak MiB at 1 and 10 megapixels", [(command(size, "zstd-1"),) for size in (1, 10)])


def becost():
    data = artifact()
    stream = make("stream.bin", "bytecost-sample screenshot --width 2560 --height 1440 | tilestream")
    print("\nbecost: wall time against the larger of its slowest backend and its CPU time a core")
    for label, arguments in [
        ("study, 8 MiB of the artifact", f"--length 8M {data}"),
        ("study, a tile stream of 11 MB", stream),
        ("fast, 1 GiB", f"-b fast {data}"),
    ]:
        start, before = time.perf_counter(), os.times()
        rows = table(f"becost {arguments}")
        wall, after = time.perf_counter() - start, os.times()
        cpu = sum(after[2:4]) - sum(before[2:4])
        slowest = max(float(row["enc_ms"]) + float(row["dec_ms"]) for row in rows) / 1000
        ratio = wall / max(slowest, cpu / CORES)
        print(f"  {label:34} {wall:8.3f} s {ratio:8.2f}x  {verdict(ratio, 1.2)}", end="")
        print(f" (slowest {slowest:.1f} s, CPU {cpu:.1f} s)")


def winclass():
    data = artifact()
    race("Classes by window, 1 GiB file", [("winent", f"winent {data}"), ("winclass", f"winclass {data}", 4)])


def entplot():
    rows = make("rows.tsv", f"winent -w 1K {artifact()}")
    entries = [("awk, summing one column", f"awk -F '\\t' '{{ sum += $5 }}' {rows}"), ("pickmin", f"pickmin -k entropy {rows}")]
    race("A million rows", entries + [(f"entplot{form}", f"entplot{form} {rows}") for form in ("", " --svg")])
    if shutil.which(GNU_TIME):
        weigh("entplot, peak MiB", [(f"entplot {rows}",)])


def estimate():
    data = models.gibibyte()
    entries = [("gzip -6", f"gzip -6 <{data}"), ("deflratio -e", f"deflratio -e {data}", 0.05)]
    entries += [("deflratio -e, from a pipe", f"cat {data} | deflratio -e", 0.05)]
    race("Estimating, on real models", entries, rounds=3)
    (exact,) = table(f"deflratio {data}")
    trials = [table(f"deflratio -e --seed {seed} {data}")[0] for seed in range(100)]
    misses = [100 * abs(int(row["packed"]) - int(exact["packed"])) / int(row["bytes"]) for row in trials]
    errors = [float(row["error_pct"]) for row in trials]
    print(f"  100 seeds against {exact['ratio_pct']}%: 95th percentile {sorted(misses)[94]:.2f} points, ", end="")
    print(f"worst {max(misses):.2f}, {verdict(max(misses), 0.5, '')}")
    print(f"  the interval, {sum(errors) / 100:.2f} on average, held {sum(map(float.__le__, misses, errors))} times")
    if shutil.which(GNU_TIME):
        weigh("peak MiB, from a pipe", [("deflratio -e", f"cat {data}")], 128)


def partls():
    maker = f"python3 -B {shlex.quote(os.path.join(HERE, '..', 'support', 'containers.py'))}"
    run(f"{maker} hollow_zip huge.zip " + " ".join(f"m{i}:{1 << 28}:{1 << 27}" for i in range(80)))
    run(f"{maker} hollow_tar huge.tar PAX {10 << 30}")
    entries = [("partls --version", "partls -V"), ("zip of 10 GiB", "partls huge.zip"), ("tar of 10 GiB", "partls huge.tar")]
    for count in 70000, 700000:
        entries.append((f"zip of {count:,} members", "partls 2>/dev/null " + make(f"many{count}.zip", f"{maker} many_zip {count}")))
    race("Listing containers", entries + [("  the same by unzip -l", installed("unzip", "unzip -l many700000.zip"))])
    if shutil.which(GNU_TIME):
        print("\nPeak memory in MiB")
        for label, command in entries:
            weigh(label, [(command,)])


def weigh(label, runs, limit=None):
    peaks = [peak_mib(*arguments) for arguments in runs]
    note = verdict(max(peaks), limit, " MiB") if limit else ""
    print(f"  {label:34}", *(f"{peak:8.1f}" for peak in peaks), f" {note}".rstrip())
    return max(peaks)


def memory():
    if not shutil.which(GNU_TIME):
        print("\nPeak memory skipped: GNU time is not installed")
        return
    files = artifact(), make("long.bin", f"cat {artifact()}")
    os.truncate(files[1], 10 << 30)

    def both(command):
        return [(f"{command} {file}",) for file in files]

    def piped(command):
        return [(command, f"cat {file}") for file in files]

    print("\nPeak memory in MiB on two threads, at 1 GiB and at 10 GiB")
    for command in "winent", "winent -s", "fp16split", "fp16split -w 64K", "deflratio", "deflratio -w 64K":
        weigh(command, both(f"{command} -j 2"), 32)
    weigh("winent -s, from a pipe", piped("winent -s -j 2"), 32)
    limit = None
    if shutil.which("zstd"):
        limit = 64 + round(weigh("zstd -3, the command", both("zstd -q -3 --single-thread -c")))
    weigh("becost -b zstd-3", both("becost -b zstd-3"), limit)
    if shutil.disk_usage(".").free > 11 << 30:
        weigh("becost -b zstd-3, from a pipe", piped("becost -b zstd-3"), limit)
    else:
        print("  becost from a pipe skipped: its spool needs 10 GiB in TMPDIR")
    os.remove(files[1])
    print("\nPeak memory in MiB, 8000 pixels wide, at 600 and at 6000 rows")
    for command in "medpred", "medpred --planar", "tilestream":
        weigh(command, [(f"{command} {picture(height)}",) for height in (600, 6000)])


def scale():
    """Every tool at a usual size and at ten times that. An input is a command with @ for the size."""
    if not shutil.which(GNU_TIME):
        print("\nScaling skipped: GNU time is not installed")
        return
    maker = f"python3 -B {shlex.quote(os.path.join(HERE, '..', 'support', 'containers.py'))}"
    data, image = ("bytecost-sample artifact --size @M", 32), ("bytecost-sample plaid --width 1000 --height @", 1000)
    screen = "bytecost-sample screenshot --width 1000 --height @", 1000
    table = "awk 'BEGIN { print \"offset,packed,part\"; for (i = 0; i < @; i++) print i \",\" int(i / 7) * 64 \",p\" int(i / 4) }'", 100000
    cases = [(command, *data) for command in ("winent", "fp16split", "deflratio", "winclass -s", "becost -b fast", "bytecost")]
    cases += [("paircost /bin/sh", *data), ("partls", f"{maker} many_zip @", 70000)]
    cases += [(command, *table) for command in ("pickmin", "pickmin -g part --all", "sizefit", "entplot -y packed")]
    cases += [(command, *image) for command in ("medpred", "tilestream")]
    cases += [(f"tilepack -p {profile}", *screen) for profile in ("fast", "balanced", "maximum")]
    cases += [(f"tilepack -d -L profile={profile}", f"{screen[0]} | tilepack -p {profile}", screen[1]) for profile in ("fast", "balanced", "maximum")]
    print(f"\n{'At the usual size and ten times that':36} {'seconds':>8} {'':8} {'MiB':>8}")
    for command, source, size in cases:
        times, peaks = [], []
        for line in source.replace("@", str(size)), source.replace("@", str(10 * size)):
            path = make(f"input{abs(hash(line))}", line)
            start = time.perf_counter()
            peaks.append(peak_mib(f"{command} {path}"))
            times.append(time.perf_counter() - start)
        print(f"  {command:34}", *(f"{seconds:8.2f}" for seconds in times), *(f"{peak:8.1f}" for peak in peaks))


SECTIONS = {section.__name__: section for section in (winent, fp16split, winclass, estimate, entplot, medpred, tilestream, becost, tilepack, codecs, smallest, ideas, partls, memory, scale, *models.SECTIONS, *packing.SECTIONS, *convert.SECTIONS, *finding.SECTIONS, *deflate.SECTIONS, *modes.SECTIONS)}


def main(build, *names):
    if not set(names) <= set(SECTIONS):
        sys.exit(f"bench: the sections are {' '.join(SECTIONS)}")
    build = os.path.abspath(build)
    os.environ["PATH"] = f"{build}/bin:{build}/bench:{os.environ['PATH']}"
    sys.stdout.reconfigure(line_buffering=True)
    cpu = output("sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo").strip()
    vectors = "with" if "avx512_vbmi2" in output("cat /proc/cpuinfo") else "without"
    print(f"{cpu or os.uname().machine}, {CORES} cores, {vectors} AVX-512")
    with tempfile.TemporaryDirectory(prefix="bytecost-bench.") as folder:
        os.chdir(folder)
        for name in names or SECTIONS:
            SECTIONS[name]()


main(*sys.argv[1:])
