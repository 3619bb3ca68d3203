"""The boundary network, which ships with the package. docs/models.md describes it."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from scenetree.models.runtime import open_session, releasing_memory

FILE = Path(__file__).with_name("boundary.onnx")
STRIDE = 32
# The size of the photos that it learned from.
NATIVE_PIXELS = 481 * 321
MOST_ENLARGEMENT = 3
# Scale, relative to the native size, and whether to mirror. Seen small, objects stand out from
# their texture; seen large, outlines are sharp; mirrored, the errors differ.
VIEWS = [(0.6, True), (1.0, False), (1.5, True)]


def find_boundaries(image: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Run the network on several views of an RGB uint8 image.

    Returns
    -------
    strength : (height, width) array of float32
        From 0 to 1.
    embeddings : list of (rows, columns, 8) arrays
        One for each view, each covering the whole image.
    """
    picture = Image.fromarray(image)
    area = max(picture.width, STRIDE) * max(picture.height, STRIDE)
    to_native = min((NATIVE_PIXELS / area) ** 0.5, MOST_ENLARGEMENT)
    views = [(scale * to_native, mirror) for scale, mirror in VIEWS]
    # The largest view never drops detail.
    views[-1] = max(views[-1][0], 1), views[-1][1]
    # The smaller views run in the largest one's memory, which is given back after the last.
    options = [releasing_memory(), None, None]
    seen = [_view(picture, *views[at], options[at]) for at in (2, 1, 0)]
    logits, embeddings = zip(*seen[::-1], strict=True)
    # The mean of the logits keeps ridges narrower than the mean of the strengths would.
    return 0.5 + 0.5 * np.tanh(sum(logits) / len(views) / 2), list(embeddings)


def _view(
    picture: Image.Image, scale: float, mirror: bool, options: onnxruntime.RunOptions | None
) -> tuple[np.ndarray, np.ndarray]:
    width, height = (STRIDE * max(1, round(side * scale / STRIDE)) for side in picture.size)
    way = -1 if mirror else 1
    resized = np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC))
    pixels = np.divide(np.moveaxis(resized[:, ::way], 2, 0), 255, dtype=np.float32, order="C")
    logits, embedding = _session().run(None, {"pixels": pixels[None]}, options)
    on_boundary = Image.fromarray(logits[0, 0, :, ::way])
    return (
        np.asarray(on_boundary.resize(picture.size, Image.Resampling.BICUBIC)),
        np.moveaxis(embedding[0], 0, 2)[:, ::way],
    )


@cache
def _session() -> onnxruntime.InferenceSession:
    return open_session(FILE)
