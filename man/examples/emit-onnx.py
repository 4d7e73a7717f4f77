#!/usr/bin/env python3
"""An emitter for container.mk: an fp16 ONNX model. It needs the onnx package.

usage: emit-onnx.py ops COUNT               chained multiplies over [1,64,64]
       emit-onnx.py tensors COUNT ELEMENTS  chained adds, each with a static tensor of its own
"""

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


def tensors(count: int, elements: int) -> ModelProto:
    # Random values, since a compiler may share or fold equal ones.
    draws = numpy.random.default_rng(0).normal(size=(count, 1, elements)).astype(numpy.float16)
    weights = [numpy_helper.from_array(values, f"tensor{i:05}") for i, values in enumerate(draws)]
    return chain("Add", [1, elements], [weight.name for weight in weights], weights)


def main(sweep: str = "", *numbers: str) -> None:
    if (sweep, len(numbers)) not in (("ops", 1), ("tensors", 2)) or not all(map(str.isdigit, numbers)):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    sizes = [int(number) for number in numbers]
    model = ops(*sizes) if sweep == "ops" else tensors(*sizes)
    sys.stdout.buffer.write(model.SerializeToString())


main(*sys.argv[1:])
