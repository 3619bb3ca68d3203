"""Write the graph of SAM's encoder whose matrix products are in 8 bits, from the exact one.

pip install . onnx
python training/eight_bit.py

The graph still holds no weights: onnxruntime rounds the publisher's as it loads them.
"""

import numpy as np
import onnx
from onnx.helper import make_node

from scenetree.models.weights import GRAPHS

LARGEST = 63
"""Of a rounded weight. With 127, pairs of products overflow on processors without VNNI."""


def rounded_product(inputs: str, weights: str, bias: str, output: str) -> list[onnx.NodeProto]:
    """Each column of the weights has a scale of its own."""
    sizes, peaks, scales, steps, nearest, whole = (f"{weights}{letter}" for letter in "abcdef")
    operands = [inputs, whole, scales, "", bias]
    return [
        make_node("Abs", [weights], [sizes]),
        make_node("ReduceMax", [sizes, "rows"], [peaks], keepdims=0),
        make_node("Div", [peaks, "largest"], [scales]),
        make_node("Div", [weights, scales], [steps]),
        make_node("Round", [steps], [nearest]),
        make_node("Cast", [nearest], [whole], to=onnx.TensorProto.INT8),
        make_node("DynamicQuantizeMatMul", operands, [output], domain="com.microsoft"),
    ]


def main() -> None:
    model = onnx.load(GRAPHS / "sam_encoder.onnx", load_external_data=False)
    graph, nodes = model.graph, []
    # Attention is one fused node, so every MatMul is a linear layer, and an Add gives its bias.
    products = {node.output[0]: node for node in graph.node if node.op_type == "MatMul"}
    for node in graph.node:
        if used := products.keys() & node.input:
            [product], [bias] = used, set(node.input) - used
            nodes += rounded_product(*products[product].input, bias, node.output[0])
        elif node.op_type != "MatMul":
            nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    for name, value in (("rows", np.array([0])), ("largest", np.float32(LARGEST))):
        graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    (GRAPHS / "sam_encoder_8_bit.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main()
