"""SAM's decoder for many boxes at once, each of which attends only to the cells around it.

A box of a few cells then takes a twentieth of the time of :func:`scenetree.models.sam.decode`.
"""

import json
import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from scenetree.models.sam import BOTTOM_RIGHT, TOP_LEFT, Encoding
from scenetree.models.weights import SAM

GRID = 64
_MARGIN = 2
_SIDES = (8, 12, 16, 24, 32, 48, GRID)
"""Of a window, in cells. Boxes whose windows are of one size are decoded together."""
_CELLS_AT_ONCE = 2048
_HEADS = 8


class BoxAnswer(NamedTuple):
    """SAM's four readings of a box.

    Attributes
    ----------
    corner : (row, column)
        Where the logits begin, among the 256 × 256 that would span the encoding's window.
    logits : (4, rows, columns) array
    scores : (4,) array
        The IoU that SAM expects of each.
    """

    corner: tuple[int, int]
    logits: np.ndarray
    scores: np.ndarray


def window_shape(box: np.ndarray) -> tuple[int, int]:
    """The cells that a box attends to, down and across, which is what it costs."""
    down, across = (box[1] - box[0]) * GRID + 2 * _MARGIN + 1
    rows, columns = (next((s for s in _SIDES if s >= need), GRID) for need in (down, across))
    return rows, columns


def decode_boxes(encoding: Encoding, boxes: np.ndarray) -> list[BoxAnswer]:
    """``boxes`` is (n, 2, 2): rows and columns of two corners, as shares of the window."""
    alike, answers = defaultdict(list), {}
    for index, box in enumerate(boxes):
        alike[window_shape(box)].append(index)
    for shape, indices in alike.items():
        step = max(_CELLS_AT_ONCE // math.prod(shape), 1)
        for chosen in (indices[at : at + step] for at in range(0, len(indices), step)):
            corners = boxes[chosen].mean(axis=1) * GRID - np.divide(shape, 2)
            corners = corners.round().astype(int).clip(0, np.subtract(GRID, shape))
            logits, scores = _decode(encoding, boxes[chosen], corners, shape)
            for index, (top, left), *answer in zip(chosen, corners, logits, scores, strict=True):
                answers[index] = BoxAnswer((4 * int(top), 4 * int(left)), *answer)
    return [answers[index] for index in range(len(boxes))]


@cache
def _weights() -> dict[str, np.ndarray]:
    """The prompt encoder's and the mask decoder's, by their names without that prefix."""
    contents = SAM.read()
    start = 8 + int.from_bytes(contents[:8], "little")
    weights = {}
    for name, entry in json.loads(contents[8:start]).items():
        if name.startswith(("mask_decoder.", "prompt_encoder.", "shared_image_embedding.")):
            first, last = entry["data_offsets"]
            array = np.frombuffer(contents[start + first : start + last], "<f4")
            weights[name.partition(".")[2]] = array.reshape(entry["shape"])
    return weights


def _linear(name: str, inputs: np.ndarray) -> np.ndarray:
    weight = _weights()[f"{name}.weight"]
    outputs = inputs.reshape(-1, weight.shape[1]) @ weight.T
    outputs += _weights()[f"{name}.bias"]
    return np.asarray(outputs.reshape(*inputs.shape[:-1], -1))


def _perceptron(name: str, inputs: np.ndarray) -> np.ndarray:
    for layer in ("proj_in", "layers.0"):
        if f"{name}.{layer}.weight" in _weights():
            inputs = np.maximum(_linear(f"{name}.{layer}", inputs), 0)
    return _linear(f"{name}.proj_out", inputs)


def _normalized(name: str, inputs: np.ndarray) -> np.ndarray:
    centered = inputs - inputs.mean(axis=-1, keepdims=True)
    variances = np.einsum("...i,...i->...", centered, centered) / inputs.shape[-1]
    centered /= np.sqrt(variances + 1e-5)[..., None]
    centered *= _weights()[f"{name}.weight"]
    centered += _weights()[f"{name}.bias"]
    return np.asarray(centered)


def _attention(name: str, queries: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    def by_head(kind: str, inputs: np.ndarray) -> np.ndarray:
        outputs = _linear(f"{name}.{kind}_proj", inputs)
        return outputs.reshape(*inputs.shape[:2], _HEADS, -1).swapaxes(1, 2)

    queries, keys, values = by_head("q", queries), by_head("k", keys), by_head("v", values)
    scale = 1 / math.sqrt(keys.shape[3])
    # A softmax is slow along a short last axis.
    if keys.shape[2] < queries.shape[2]:
        shares = softmax(keys @ queries.swapaxes(2, 3) * scale, axis=2).swapaxes(2, 3)
    else:
        shares = softmax(queries @ keys.swapaxes(2, 3) * scale, axis=3)
    mixed = (shares @ values).swapaxes(1, 2)
    return _linear(f"{name}.o_proj", mixed.reshape(*mixed.shape[:2], -1))


def _gelu(inputs: np.ndarray) -> np.ndarray:
    return np.asarray(
        0.5 * inputs * (1 + np.tanh(inputs * (0.797885 + 0.035677 * inputs * inputs)))
    )


def _upscaled(name: str, inputs: np.ndarray) -> np.ndarray:
    """A 2 × 2 transposed convolution of stride 2, with each cell's four pixels side by side."""
    weight = _weights()[f"{name}.weight"]
    outputs = inputs.reshape(-1, len(weight)) @ weight.transpose(0, 2, 3, 1).reshape(
        len(weight), -1
    )
    return np.asarray(
        outputs.reshape(len(inputs), -1, weight.shape[1]) + _weights()[f"{name}.bias"]
    )


def _placed(points: np.ndarray, name: str) -> np.ndarray:
    angles = (2 * points[..., ::-1] - 1) @ _weights()[name] * 2 * math.pi
    return np.concatenate((np.sin(angles), np.cos(angles)), axis=-1, dtype=np.float32)


@cache
def _cell_places() -> np.ndarray:
    cells = np.indices((GRID, GRID)).reshape(2, -1).T
    return _placed((cells + 0.5) / GRID, "positional_embedding")


def _prompt(boxes: np.ndarray) -> np.ndarray:
    weights = _weights()
    outputs = [
        weights[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")
    ]
    corners = weights["point_embed.weight"][[TOP_LEFT, BOTTOM_RIGHT]]
    tokens = np.concatenate([*outputs, corners, weights["not_a_point_embed.weight"]])
    tokens = np.tile(tokens, (len(boxes), 1, 1))
    tokens[:, -3:-1] += _placed(boxes, "shared_embedding.positional_embedding")
    return tokens


def _decode(
    encoding: Encoding, boxes: np.ndarray, corners: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    count, offsets = len(boxes), (np.arange(shape[0])[:, None] * GRID + np.arange(shape[1])).ravel()
    cells = (corners @ (GRID, 1))[:, None] + offsets
    coarse, middle, fine = (
        each.reshape(GRID**2, -1)[cells].reshape(count, -1, each.shape[1])
        for each in (encoding.features[name] for name in ("coarse", "middle", "fine"))
    )
    image, places = coarse + _weights()["no_mask_embed.weight"], _cell_places()[cells]
    tokens = prompt = _prompt(boxes)
    for layer in ("transformer.layers.0", "transformer.layers.1"):
        is_first = tokens is prompt
        queries = tokens if is_first else tokens + prompt
        update = _attention(f"{layer}.self_attn", queries, queries, tokens)
        tokens = _normalized(f"{layer}.layer_norm1", update if is_first else tokens + update)
        placed = image + places
        update = _attention(f"{layer}.cross_attn_token_to_image", tokens + prompt, placed, image)
        tokens = _normalized(f"{layer}.layer_norm2", tokens + update)
        tokens = _normalized(f"{layer}.layer_norm3", tokens + _perceptron(f"{layer}.mlp", tokens))
        update = _attention(f"{layer}.cross_attn_image_to_token", placed, tokens + prompt, tokens)
        image = _normalized(f"{layer}.layer_norm4", image + update)
    final = "transformer.final_attn_token_to_image"
    update = _attention(final, tokens + prompt, image + places, image)
    tokens = _normalized("transformer.layer_norm_final_attn", tokens + update)
    image = _gelu(_normalized("upscale_layer_norm", _upscaled("upscale_conv1", image) + middle))
    image = _gelu(_upscaled("upscale_conv2", image) + fine)
    heads = [_perceptron(f"output_hypernetworks_mlps.{at}", tokens[:, 2 + at]) for at in range(4)]
    logits = (np.stack(heads, axis=1) @ image.swapaxes(1, 2)).reshape(count, 4, *shape, 2, 2, 2, 2)
    logits = logits.transpose(0, 1, 2, 4, 6, 3, 5, 7).reshape(count, 4, 4 * shape[0], -1)
    return logits, expit(_perceptron("iou_prediction_head", tokens[:, 1]))
