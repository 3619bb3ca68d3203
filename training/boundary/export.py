"""Write the trained network as a compact ONNX file."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from network import BoundaryNetwork
from onnx import helper, numpy_helper

# Weights are stored small and widened again when the file loads. The few large tensors hold most
# of them, and 8 bits there cost no accuracy.
EIGHT_BITS_FROM = 100_000
SIXTEEN_BITS_FROM = 1_000


def export(network: BoundaryNetwork, path: Path) -> None:
    file, sides = io.BytesIO(), {2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, 64, 64),),
        file,
        dynamo=False,
        opset_version=20,
        input_names=["pixels"],
        output_names=["logits", "embedding"],
        dynamic_axes={"pixels": sides, "logits": sides, "embedding": {2: "rows", 3: "columns"}},
    )
    model = onnx.load_from_string(file.getvalue())
    stored, widening = [], []
    for tensor in model.graph.initializer:
        name, values = tensor.name, numpy_helper.to_array(tensor)
        if values.size >= EIGHT_BITS_FROM:
            # Output channels come last in a matrix, and first in a convolution.
            inputs = 0 if values.ndim == 2 else (1, 2, 3)
            step = np.abs(values).max(inputs, keepdims=True).clip(min=1e-12) / 127
            stored += [(f"{name}.short", np.rint(values / step).astype(np.int8))]
            stored += [(f"{name}.step", step)]
            widening += [_widen(name, f"{name}.steps")]
            widening += [helper.make_node("Mul", [f"{name}.steps", f"{name}.step"], [name])]
        elif values.size >= SIXTEEN_BITS_FROM:
            stored += [(f"{name}.short", values.astype(np.float16))]
            widening += [_widen(name, name)]
        else:
            stored += [(name, values)]
    nodes = [*widening, *model.graph.node]
    tensors = [numpy_helper.from_array(values, name) for name, values in stored]
    graph = helper.make_graph(nodes, "boundary", model.graph.input, model.graph.output, tensors)
    model.graph.CopyFrom(graph)
    onnx.checker.check_model(model)
    onnx.save(model, path)


def _widen(name: str, result: str) -> onnx.NodeProto:
    return helper.make_node("Cast", [f"{name}.short"], [result], to=onnx.TensorProto.FLOAT)
