#!/usr/bin/env python3
"""An emitter for container.mk: an fp16 ONNX model. It needs the onnx package.

usage: emit-onnx.py ops COUNT               chained multiplies over [1,64,64]
       emit-onnx.py tensors COUNT ELEMENTS  chained adds, each with a static tensor of its own
       emit-onnx.py shape COUNT SHAPE       the same, with tensors of a shape such as 1x64x64
"""

import re
import sys

try:
    import numpy
    from onnx import ModelProto, TensorProto, helper, numpy_helper
except ImportError as error:
    sys.exit(f"emit-onnx.py: {error}; install it with `pip install onnx`")


def chain(operator: str, shape: list[int], operands: list[str], weights: list[TensorProto]) -> ModelProto:
    values = ["input", *(f"value{i:05}" for i in range(len(operands)))]
    nodes = [
        helper.make_node(operator, [values[i], operand], [values[i + 1]], name=f"op{i:05}")
        for i, operand in enumerate(operands)
    ]
    first, last = (helper.make_tensor_value_info(values[i], TensorProto.FLOAT16, shape) for i in (0, -1))
    graph = helper.make_graph(nodes, "sweep", [first], [last], weights)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


def ops(count: int) -> ModelProto:
    return chain("Mul", [1, 64, 64], ["input"] * count, [])


def tensors(count: int, shape: list[int]) -> ModelProto:
    # Random values, since a compiler may share or fold equal ones.
    draws = numpy.random.default_rng(0).normal(size=(count, *shape)).astype(numpy.float16)
    weights = [numpy_helper.from_array(values, f"tensor{i:05}") for i, values in enumerate(draws)]
    return chain("Add", shape, [weight.name for weight in weights], weights)


def main(sweep: str = "", *numbers: str) -> None:
    if not re.fullmatch(r"ops \d+|tensors \d+ \d+|shape \d+ \d+(x\d+)*", " ".join([sweep, *numbers])):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    count, *shape = map(int, "x".join(numbers).split("x"))
    model = ops(count) if sweep == "ops" else tensors(count, shape if sweep == "shape" else [1, *shape])
    sys.stdout.buffer.write(model.SerializeToString())


main(*sys.argv[1:])
