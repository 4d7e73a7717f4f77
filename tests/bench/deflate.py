"""The counted deflate size against zlib, libdeflate and pigz, on real data."""

import shlex
import sys

from harness import installed, make, output, race, table
from models import CORPUS, model

SIZE = 32 << 20
ZLIB = f"{sys.executable} -S -c 'import sys, zlib; print(len(zlib.compress(sys.stdin.buffer.read(), 6)) - 6)'"


def end_of(name: str, command: str) -> str:
    return make(name, f"{command} | tail -c {SIZE}")


def repeated(name: str, command: str) -> str:
    """Each copy is longer than deflate's window, so the next gains nothing from it."""
    once = make(f"{name}.once", command)
    copies = SIZE // int(output(f"wc -c <{once}")) + 1
    return end_of(name, f"for _ in $(seq {copies}); do cat {once}; done")


def inputs() -> list[tuple[str, str, float]]:
    """Each has a title, a file, and how many times as fast as zlib we must be."""
    corpus, distilbert = shlex.quote(CORPUS), model("distilbert")
    screen = "bytecost-sample screenshot --width 2560 --height 1440 | medpred"
    return [
        ("bf16 weights", end_of("bf16.bin", f"cat {model('SmolLM2')}"), 6),
        ("f16 weights", end_of("f16.bin", f"partls -R {distilbert} | quantcost -f f16 -r - | partcat"), 3),
        ("f32 weights", end_of("f32.bin", f"cat {distilbert}"), 3),
        ("f16 values held in f32", end_of("widened.bin", f"cat {model('whisper')}"), 3),
        ("a program", repeated("program.bin", 'cat "$(gcc -print-prog-name=cc1)"'), 2),
        ("an 8-bit QNN context", repeated("context.bin", f"cat {corpus}/compiled/stem.u8.qnn.bin"), 2),
        ("text", repeated("text.bin", "cat /usr/include/*.h"), 0.6),
        ("a screenshot's residuals", repeated("residuals.bin", screen), 0.6),
        ("one line, repeated", end_of("lines.bin", f"{{ yes bytecost || true; }} | head -c {SIZE}"), 0.6),
    ]


def at_least(value: float, floor: float) -> str:
    return f"{value:.2f} times as fast, target {floor}: {'met' if value >= floor else 'MISSED'}"


def deflate() -> None:
    for title, path, floor in inputs():
        entries = [
            ("zlib", f"{ZLIB} <{path} >zlib.size"),
            ("deflratio -j 1", f"deflratio -j 1 {path}"),
            ("deflratio -j 2", f"deflratio -j 2 {path} >counted.tsv"),
            ("libdeflate-gzip -6", installed("libdeflate-gzip", f"libdeflate-gzip -6 <{path}")),
            ("pigz -6 -p 2", installed("pigz", f"pigz -6 -p 2 <{path}")),
        ]
        times = race(f"The deflate size of {SIZE >> 20} MiB: {title}", entries, rounds=3)
        one, two = times["deflratio -j 1"], times["deflratio -j 2"]
        exact = int(table("cat counted.tsv")[0]["packed"]) == int(output("cat zlib.size"))
        print(f"  one thread against zlib: {at_least(times['zlib'] / one, floor)}")
        print(f"  two threads against one: {at_least(one / two, 1.6)}")
        print(f"  the size {'is' if exact else 'IS NOT'} that of the system's zlib")


SECTIONS = (deflate,)
