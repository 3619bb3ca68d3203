"""Remake the weightless graphs in src/scenetree/models/graphs, and check them against PyTorch.

pip install . torch transformers onnx
python training/export_graphs.py [sam] [dino]
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import onnx
import torch
import transformers
from sam_graphs import Decoder, Encoder
from torch import Tensor, nn

from scenetree.models.weights import DINO, FILE_NAME, GRAPHS, SAM, Weights


class FusedAttention(torch.autograd.Function):
    """onnxruntime's own attention, which never holds all the scores in memory."""

    @staticmethod
    def forward(context, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        split = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (query, key, value))
        return nn.functional.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph, query, key, value, heads):
        node = graph.op("com.microsoft::MultiHeadAttention", query, key, value, num_heads_i=heads)
        return node.setType(query.type())


def fused_attention(module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_, **__):
    heads = int(query.shape[1])
    merged = [x.transpose(1, 2).flatten(2) for x in (query, key, value)]
    output = FusedAttention.apply(*merged, heads)
    return output.reshape(query.shape[0], -1, heads, int(query.shape[3])), None


class PatchFeatures(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor) -> Tensor:
        return self.model(pixels).last_hidden_state[0]


def load(kind: type, weights: Weights, attention: str) -> nn.Module:
    model = kind.from_pretrained(
        weights.repository, revision=weights.revision, attn_implementation=attention
    )
    return model.eval()


def tensor_offsets(contents: bytes) -> dict[bytes, int]:
    """Where each tensor lies in a safetensors file, by value, as transformers renames some."""
    start = 8 + int.from_bytes(contents[:8], "little")
    header = json.loads(contents[8:start])
    spans = (entry["data_offsets"] for name, entry in header.items() if name != "__metadata__")
    return {contents[start + first : start + last]: start + first for first, last in spans}


def export(
    name: str,
    module: nn.Module,
    weights: Weights,
    inputs: dict[str, Tensor],
    outputs: list[str],
    free_axes: dict[str, list[int]] | None = None,
) -> None:
    exported = io.BytesIO()
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        exported,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=free_axes,
        opset_version=20,
        do_constant_folding=False,  # Folding would bake weights into the graph.
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    offsets = tensor_offsets(weights.read())
    for tensor in model.graph.initializer:
        data = tensor.raw_data
        onnx.external_data_helper.set_external_data(tensor, FILE_NAME, offsets[data], len(data))
        tensor.ClearField("raw_data")
    shorten_names(model.graph, {"": ""})
    path = Path(__file__).parents[1] / "src/scenetree/models" / GRAPHS.name / f"{name}.onnx"
    path.write_bytes(model.SerializeToString())
    print(f"{path.name}: {path.stat().st_size / 1000:.0f} kB")


def shorten_names(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    """Number the inner values, whose names are most of a weightless file."""
    names.update((x.name, x.name) for x in (*graph.input, *graph.output, *graph.initializer))
    for node in graph.node:
        node.ClearField("name")
        for values in (node.input, node.output):
            values[:] = [names.setdefault(value, f"v{len(names)}") for value in values]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                shorten_names(attribute.g, names)
    graph.ClearField("value_info")


def compare(what: str, ours: np.ndarray, theirs: Tensor) -> None:
    difference = np.abs(ours - theirs.numpy()).max()
    print(f"{what}: within {difference:.1e} of PyTorch")
    assert difference < 2e-3


def export_sam() -> None:
    pixels = nn.functional.interpolate(torch.randn(1, 3, 12, 12), size=1024, mode="bicubic")
    encoder = Encoder(load(transformers.Sam2Model, SAM, "fused"))
    levels = ["coarse", "middle", "fine"]
    export("sam_encoder", encoder, SAM, {"pixels": pixels}, levels)
    session = SAM.session("sam_encoder")
    features = dict(zip(levels, session.run(None, {"pixels": pixels.numpy()}), strict=True))

    model = load(transformers.Sam2Model, SAM, "eager")
    prompt = {
        "points": torch.rand(4, 2),
        "labels": torch.tensor([1, 0, 1, -1]),
        "previous": torch.randn(256, 256),
        "has_previous": torch.ones(1),
    }
    inputs = {name: torch.from_numpy(array) for name, array in features.items()} | prompt
    free_axes = {"points": [0], "labels": [0]}
    export("sam_decoder", Decoder(model), SAM, inputs, ["logits", "scores"], free_axes)
    session = SAM.session("sam_decoder")
    embeddings = model.get_image_embeddings(pixels)
    for has_previous in (0, 1):
        feed = inputs | {"has_previous": torch.tensor([float(has_previous)])}
        logits, scores = session.run(None, {name: x.numpy() for name, x in feed.items()})
        expected = model(
            image_embeddings=embeddings,
            input_points=prompt["points"][None, None, :-1] * 1024 - 0.5,
            input_labels=prompt["labels"][None, None, :-1],
            input_masks=prompt["previous"][None, None] if has_previous else None,
        )
        compare("SAM's logits", logits[1:], expected.pred_masks[0, 0])
        compare("SAM's scores", scores[1:], expected.iou_scores[0, 0])


def export_dino() -> None:
    module = PatchFeatures(load(transformers.Dinov2Model, DINO, "fused"))
    inputs = {"pixels": torch.randn(1, 3, 56, 84)}
    export("dino", module, DINO, inputs, ["tokens"], {"pixels": [2, 3], "tokens": [0]})
    session = DINO.session("dino")
    pixels = torch.randn(1, 3, 336, 224)
    expected = PatchFeatures(load(transformers.Dinov2Model, DINO, "eager"))(pixels)
    compare("DINOv2's tokens", session.run(None, {"pixels": pixels.numpy()})[0], expected)


if __name__ == "__main__":
    transformers.AttentionInterface.register("fused", fused_attention)
    torch.manual_seed(0)
    exports = {"sam": export_sam, "dino": export_dino}
    with torch.no_grad():
        for network in sys.argv[1:] or exports:
            exports[network]()
