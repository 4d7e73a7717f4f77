"""Packs random folders full of links, and compares what comes back with what the file system says."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path


def build(rng):
    """Links lead only to what is there already, so that each has an end."""
    folders, paths = [Path("run")], []
    folders[0].mkdir()
    for number in range(rng.randrange(6, 30)):
        parent = rng.choice(folders)
        path = parent / f"{rng.choice('abx')}{number}"
        files = [old for old in paths if old.is_file() and not old.is_symlink()]
        kind = rng.choice(["folder", "file", "file", "hard", "relative", "relative", "absolute"])
        if kind == "folder":
            path.mkdir()
            folders.append(path)
        elif kind == "file" or not files:
            path.write_bytes(rng.randbytes(rng.randrange(2000)))
        elif kind == "hard":
            os.link(rng.choice(files), path)
        else:
            target = rng.choice(paths)
            if target.is_dir() and rng.random() < 0.5:
                target = rng.choice([target, *sorted(target.iterdir())])
            path.symlink_to(target.absolute() if kind == "absolute" else os.path.relpath(target, parent))
        paths.append(path)
    return paths


def restore(command):
    shutil.rmtree("back", ignore_errors=True)
    Path("back").mkdir()
    subprocess.run(["bash", "-o", "pipefail", "-c", f"{command} | tar -x -C back"], check=True)
    top = Path("back").resolve()
    for folder, inner, files in os.walk("back"):
        for name in inner + files:
            path = Path(folder, name)
            assert path.exists() and top in path.resolve().parents, f"{command}: {path} leads elsewhere"


def check_alike(path, depth):
    back = "back" / path
    if path.is_file():
        assert back.read_bytes() == path.read_bytes(), path
    else:
        assert back.is_dir(), path
        for inner in path.iterdir() if depth else []:
            if inner.is_file() or not inner.is_symlink():
                check_alike(inner, depth - 1)


def check(rng):
    paths = build(rng)
    subprocess.run(["weightpack", "-f", "-o", "run.wpk", "run"], check=True)
    restore("weightpack -d run.wpk")
    for path in paths:
        check_alike(path, 0)
        assert ("back" / path).is_symlink() == path.is_symlink()
        assert ("back" / path).lstat().st_nlink == path.lstat().st_nlink

    wanted = rng.sample(paths, rng.randrange(1, 4))
    restore("weightpack -d run.wpk" + "".join(f" --only {path}" for path in wanted))
    for path in wanted:
        check_alike(path, 3)

    restore("weightpack --exclude 'x*' run | weightpack -d")
    for path in paths:
        if "/x" in str(path):
            assert not os.path.lexists("back" / path)
        elif path.is_file():
            check_alike(path, 0)
    shutil.rmtree("run")


for seed in range(int(sys.argv[1])):
    print("seed", seed)
    check(random.Random(seed))
