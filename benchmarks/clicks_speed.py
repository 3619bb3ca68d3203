"""Time to encode an image and to answer a click, beside SAM 2.1 tiny on PyTorch if installed.

python benchmarks/clicks_speed.py PHOTO

The photo is resized to each size. A click is timed up to its mask at the image's size.
The objects-first hierarchy is timed too, encoding included.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

import scenetree as st
from scenetree.models.pixels import network_input
from scenetree.models.sam import encode
from scenetree.models.weights import SAM
from scenetree.segmentation.prompts import ClickTool

SIZES = [(481, 321), (4000, 3000)]
OUTLINES, CLICKS = 12, 5


def timed(work: Callable, *arguments) -> tuple[float, object]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def ours(image: np.ndarray, places: np.ndarray) -> tuple[float, list[float]]:
    encoding_time, encoding = timed(encode, image)
    tool = ClickTool(encoding)

    def click(outline, place, positive):
        outline = outline.click(*place, positive)
        return outline, outline.mask

    times = []
    for clicks in places:
        outline = tool.start(np.ones(image.shape[:2], bool))
        for number, place in enumerate(clicks):
            seconds, (outline, _) = timed(click, outline, place, number % 3 < 2)
            times.append(seconds)
    return encoding_time, times


def pytorch(model, image: np.ndarray, places: np.ndarray) -> tuple[float, list[float]]:
    import torch

    def embed():
        pixels = network_input(image, (1024, 1024), Image.Resampling.BILINEAR)
        return model.get_image_embeddings(torch.from_numpy(pixels))

    def click(clicks):
        points = (clicks / image.shape[:2] * 1024)[:, ::-1].astype(np.float32)
        labels = (torch.arange(len(clicks)) % 3 < 2).long()
        output = model(
            image_embeddings=embeddings,
            input_points=torch.from_numpy(points)[None, None],
            input_labels=labels[None, None],
            multimask_output=False,
        )
        return (
            torch.nn.functional.interpolate(output.pred_masks[0], image.shape[:2], mode="bilinear")
            > 0
        )

    with torch.inference_mode():
        encoding_time, embeddings = timed(embed)
        times = [timed(click, clicks[: n + 1])[0] for clicks in places for n in range(CLICKS)]
    return encoding_time, times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    picture = Image.fromarray(st.read_image(parser.parse_args().photo))
    methods: dict[str, Callable] = {"scenetree": ours}
    if find_spec("transformers"):
        from transformers import Sam2Model

        model = Sam2Model.from_pretrained(SAM.repository, revision=SAM.revision).eval()
        methods["transformers on PyTorch"] = partial(pytorch, model)
    for method in methods.values():
        method(np.asarray(picture.resize((64, 64))), np.zeros((1, CLICKS, 2)))
    print("| Image | Runner | Encoding | Click, median | Click, p95 |\n|---|---|---|---|---|")
    notes = []
    for width, height in SIZES:
        image = np.asarray(picture.resize((width, height)))
        places = np.random.default_rng(0).random((OUTLINES, CLICKS, 2)) * (height, width)
        for name, method in methods.items():
            encoding_time, times = method(image, places)
            median, p95 = np.percentile(times, [50, 95]) * 1000
            print(
                f"| {width} × {height} | {name} | {encoding_time:.2f} s "
                f"| {median:.0f} ms | {p95:.0f} ms |"
            )
        seconds, _ = timed(partial(st.segment, order="objects"), image)
        notes.append(f"Objects first at {width} × {height}: {seconds:.1f} s")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
