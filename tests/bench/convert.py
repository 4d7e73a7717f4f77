"""The sections on writing a model, on finding transposes, and on listing compressed archives."""

import shlex
import sysconfig

from harness import make, peak_mib, race, run
from models import BEFORE, earlier, model


def rows_of(word, plan="cat", name="rows"):
    return make(f"{word}-{name}.tsv", f"partls -R {shlex.quote(model(word))} | {plan}")


def partcat():
    for word, formats in ("gpt2", ("f16", "bf16")), ("SmolLM2", ("f16",)):
        commands = {"keep": f"partcat {rows_of(word)}"}
        commands |= {name: f"partcat {rows_of(word, f'quantcost -f {name} -r -', name)}" for name in formats}
        cat = f"cat {shlex.quote(model(word))}"
        for place, form in ("a new file", "rm -f written; {} >written"), ("/dev/null", "{}"):
            entries = [
                (f"partcat, {name}", form.format(command), 1.5 if name == "keep" else 2.5)
                for name, command in commands.items()
            ]
            race(f"{word}, to {place}", [("cat", form.format(cat)), *entries], rounds=5)
        print(f"  peak memory: {max(map(peak_mib, commands.values())):.1f} MiB")


def transposed():
    for word in "gpt2", "SmolLM2":
        rows = rows_of(word)
        race(
            word,
            [("dupcost", f"dupcost -r {rows}"), ("dupcost --transposed", f"dupcost --transposed -r {rows}", 3)],
            rounds=5,
        )


def archives() -> None:
    """partls -R against the earlier build, on many small files and on one large one."""
    if not BEFORE:
        print("\nListing archives skipped: it needs BEFORE")
        return
    library = shlex.quote(sysconfig.get_path("stdlib"))
    run(f"mkdir sources weights; cp {shlex.quote(model('resnet'))} weights/model.safetensors")
    run(f"tar -c -C {library} --exclude site-packages --exclude test --exclude __pycache__ . | tar -x -C sources")
    for folder in "sources", "weights":
        run(f"tar -czf {folder}.tar.gz {folder}; zip -qr {folder}.zip {folder}")
        for name in f"{folder}.tar.gz", f"{folder}.zip":
            command = f"partls -R {name}"
            race(command, [("the earlier build", earlier(command)), ("this one", command, 1.2)], rounds=5)


SECTIONS = partcat, transposed, archives
