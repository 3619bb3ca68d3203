"""How the detectors hold up on pictures unlike the ones that the network learned from.

    python benchmarks/segments_robustness.py DATA [--every 8]

DATA holds bsds500/. Its test photos are degraded and scored against the unchanged truth. The
aerial and microscope pictures are drawn here, so their truth is exact but they are not real.
"""

import argparse
import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from scipy.io import loadmat

import scenetree as st

SHAPE = (321, 481)


def as_pixels(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def compressed(image, random):
    Image.fromarray(image).save(file := io.BytesIO(), "jpeg", quality=10)
    return np.asarray(Image.open(file))


DEGRADATIONS = {
    "unchanged": lambda image, random: image,
    "dark (× 0.1, noise sigma 1)": lambda image, random: as_pixels(random.normal(image * 0.1, 1)),
    "shadowed (gamma 3)": lambda image, random: as_pixels(255 * (image / 255) ** 3),
    "grey": lambda image, random: np.asarray(Image.fromarray(image).convert("L")),
    "blurred (sigma 2)": lambda image, random: ndimage.gaussian_filter(image, (2, 2, 0)),
    "noisy (sigma 20)": lambda image, random: as_pixels(random.normal(image, 20)),
    "JPEG quality 10": compressed,
    "negative": lambda image, random: 255 - image,
}


def smooth_noise(random, sigma):
    noise = ndimage.gaussian_filter(random.normal(size=SHAPE), sigma)
    return noise / noise.std()


def fields(random):
    """Farmland from above: plots of like colours, each ploughed in its own direction."""
    rows, columns = np.indices(SHAPE)
    centres = random.uniform(0, SHAPE, (25, 2))
    labels = np.argmin([np.hypot(rows - row, columns - column) for row, column in centres], 0)
    colours = random.normal([115, 120, 80], [22, 14, 12], (25, 3))
    angles, depths = random.uniform(0, np.pi, 25)[labels], random.uniform(0, 14, 25)[labels]
    furrows = depths * np.sin(1.1 * (rows * np.cos(angles) + columns * np.sin(angles)))
    texture = furrows + 5 * smooth_noise(random, 1) + 4 * smooth_noise(random, 15)
    return as_pixels(colours[labels] + texture[..., None]), [labels]


def nuclei(random):
    """Fluorescent nuclei, some touching: grainy, out of focus, unevenly lit, with shot noise."""
    rows, columns = np.indices(SHAPE)
    distances = []
    for row, column in random.uniform(0, SHAPE, (35, 2)):
        turned = (rows - row + 1j * (columns - column)) * np.exp(1j * random.uniform(0, np.pi))
        radii = random.uniform(12, 24, 2)
        distances.append(np.hypot(turned.real / radii[0], turned.imag / radii[1]))
    nearest = np.min(distances, 0)
    labels = (np.argmin(distances, 0) + 1) * (nearest < 1)
    glow = random.uniform(40, 140, 36)[labels] * (labels > 0) * (1.2 - 0.5 * nearest**2)
    glow = ndimage.gaussian_filter(glow * (1 + 0.2 * smooth_noise(random, 1.5)), 1.3)
    return as_pixels(random.poisson((glow + 15 + 3 * smooth_noise(random, 60)).clip(0))), [labels]


def scores(pictures):
    images, truths = zip(*pictures, strict=True)
    row = {}
    for detector in ("network", "gradient"):
        hierarchies = list(map(partial(st.segment, detector=detector), images))
        report = st.bench.evaluate(hierarchies, truths, progress=False)
        row |= {f"{detector} ODS": report.ods, f"{detector} covering": report.covering}
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=8, help="use every n-th test photo")
    args = parser.parse_args()
    bsds, random = args.data / "bsds500" / "data", np.random.default_rng(0)
    photos = []
    for path in sorted((bsds / "images" / "test").glob("*.jpg"))[:: args.every]:
        truth = loadmat(bsds / "groundTruth" / "test" / f"{path.stem}.mat")["groundTruth"][0]
        photos.append((st.read_image(path), [each["Segmentation"][0, 0] for each in truth]))
    rows = {
        name: scores((degrade(image, random), truth) for image, truth in photos)
        for name, degrade in DEGRADATIONS.items()
    }
    rows["upside down"] = scores(
        (image[::-1], [labels[::-1] for labels in truth]) for image, truth in photos
    )
    rows["drawn aerial"] = scores(fields(random) for _ in range(8))
    rows["drawn microscope"] = scores(nuclei(random) for _ in range(8))
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
