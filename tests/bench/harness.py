"""Timing and weighing shell commands, side by side."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time

GNU_TIME = "/usr/bin/time"


def run(command, **options):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, **options)


def output(command):
    return run(command, stdout=subprocess.PIPE, text=True).stdout


def table(command):
    header, *rows = (line.split("\t") for line in output(command).splitlines())
    return [dict(zip(header, row)) for row in rows]


def seconds(command):
    start = time.perf_counter()
    run(command, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def peak_mib(command, feed=None):
    """Peak resident memory of one program, perhaps at the end of a pipe."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = f"{GNU_TIME} -f %M -o {report.name} {command}"
        seconds(f"{feed} | {timed}" if feed else timed)
        return int(report.read()) / 1024


def installed(program, command):
    return command if shutil.which(program) else None


def python_with(module):
    for python in "python3", "/usr/bin/python3":
        if shutil.which(python):
            if subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode == 0:
                return python
    return None


def verdict(value, limit, unit="x"):
    return f"target {limit}{unit}: {'met' if value <= limit else 'MISSED'}"


def race(title, entries, rounds=11):
    """Prints median wall times against the first entry's. An entry is a label, a command or None,
    and perhaps a limit on that ratio. Commands take turns, so that all meet the same noise; a slow
    one stops once it has had ten seconds. Returns the medians by label."""
    times = {entry[0]: [] for entry in entries}
    for _ in range(rounds):
        for label, command, *_ in entries:
            if command and sum(times[label]) < 10:
                times[label].append(seconds(command))
    print(f"\n{title}")
    medians = {label: statistics.median(taken) for label, taken in times.items() if taken}
    base = medians[entries[0][0]]
    for label, command, *limit in entries:
        if not command:
            print(f"  {label:34} skipped: not installed")
            continue
        median = medians[label]
        note = verdict(median / base, limit[0]) if limit else ""
        print(f"  {label:34} {median:8.3f} s {median / base:8.3f}x  {note}".rstrip())
    return medians


def make(path, command):
    """Generates a file once in a run, and leaves it in the page cache."""
    if not os.path.exists(path):
        run(f"{command} >{path}; sync {path}; cat {path} >/dev/null")
    return path
