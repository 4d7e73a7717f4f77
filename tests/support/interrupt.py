"""Sends each fatal signal to a tilepack that is writing under a temporary name, with and without a terminal."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
folder = Path("interrupted")
folder.mkdir()
for errors in subprocess.DEVNULL, pty.openpty()[1]:
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGPIPE:
        signal.signal(number, signal.SIG_DFL)
        with subprocess.Popen(["tilepack", "-o", folder / "out.tpk"], stdin=subprocess.PIPE, stderr=errors,
                              env={**os.environ, "LD_PRELOAD": sys.argv[1]}) as tool:
            while not (files := list(folder.iterdir())):
                assert tool.poll() is None
                time.sleep(0.005)
            assert files[0].stat().st_mode & 0o077 == 0
            tool.send_signal(number)
            assert tool.wait(30) == -number
        assert not list(folder.iterdir()), number
