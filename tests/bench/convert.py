"""The sections on writing a model, and on finding transposes."""

import shlex

from harness import make, peak_mib, race
from models import model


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


SECTIONS = partcat, transposed
