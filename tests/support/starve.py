"""usage: starve.py faulty_malloc.so STEPS COMMAND...

Fails one allocation of each command, or all from one on, at about STEPS places spread over its run."""

import os
import subprocess
import sys

library, steps, *commands = sys.argv[1:]


def run(command, fail_at):
    environment = {**os.environ, "LD_PRELOAD": library, "FAIL_AT": str(fail_at)}
    result = subprocess.run(command.split(), capture_output=True, env=environment, timeout=60)
    if command.startswith("becost"):
        result.stdout = [row.split(b"\t")[:5] for row in result.stdout.splitlines()]
    return result


faults = refusals = 0
for command in commands:
    sound = run(command, 0)
    assert sound.returncode == 0, (command, sound.stderr)
    with open("allocations") as file:
        count = int(file.read())
    for number in range(1, count + 1, count // int(steps) + 1):
        for fail_at in number, -number:
            result = run(command, fail_at)
            refused = result.returncode == 1 and b"memory" in result.stderr
            refusals += refused
            if not refused and (result.returncode, result.stdout) != (0, sound.stdout):
                print(f"{command}, FAIL_AT={fail_at}: status {result.returncode}, {result.stderr[:200]}")
                faults += 1
sys.exit(faults > 0 or refusals < len(commands))
