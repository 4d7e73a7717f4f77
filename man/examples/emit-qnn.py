#!/usr/bin/env python3
"""An emitter for container.mk: a QNN context binary for Hexagon V73, compiled ahead of time on
x86-64. It needs the onnx package and Qualcomm's onnxruntime-qnn, which has its own licence.

usage: emit-qnn.py ops COUNT
       emit-qnn.py tensors COUNT ELEMENTS
       emit-qnn.py shape COUNT SHAPE       the graphs of emit-onnx.py
       emit-qnn.py model FILE              an ONNX model of your own, with fixed shapes
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import onnxruntime
    import onnxruntime_qnn
except ImportError as error:
    sys.exit(f"emit-qnn.py: {error}; install it with `pip install onnx onnxruntime-qnn`")


def compile_context(model: str, folder: Path) -> bytes:
    onnxruntime.register_execution_provider_library(onnxruntime_qnn.EP_NAME, onnxruntime_qnn.get_library_path())
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == onnxruntime_qnn.EP_NAME]
    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.add_provider_for_devices(
        devices,
        {
            "backend_path": onnxruntime_qnn.get_qnn_htp_path(),
            "htp_arch": "73",
            "soc_model": "43",  # SM8550; fp16 is refused unless a chip is named
            "enable_htp_fp16_precision": "1",
        },
    )
    options.add_session_config_entry("ep.context_enable", "1")
    options.add_session_config_entry("ep.context_embed_mode", "0")
    options.add_session_config_entry("ep.context_file_path", str(folder / "context.onnx"))
    # An op left to the CPU would make the context smaller without a word.
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    onnxruntime.InferenceSession(model, options)
    (context,) = folder.glob("*.bin")
    return context.read_bytes()


def main(arguments: list[str]) -> None:
    # The compiler chatters on standard output, where the context has to go.
    with os.fdopen(os.dup(1), "wb") as output, tempfile.TemporaryDirectory() as name:
        os.dup2(2, 1)
        folder = Path(name)
        if len(arguments) == 2 and arguments[0] == "model":
            model = arguments[1]
        else:
            model = str(folder / "sweep.onnx")
            with open(model, "wb") as file:
                command = [sys.executable, str(Path(__file__).with_name("emit-onnx.py")), *arguments]
                if status := subprocess.run(command, stdout=file).returncode:
                    sys.exit(status)
        output.write(compile_context(model, folder))


main(sys.argv[1:])
