"""The seeded inputs of the sweep. Each kind fills a folder; the usual size is scale 1."""

from pathlib import Path

import numpy as np
from dataset_evaluate import make_results
from editor_scenes import fill, mosaic
from PIL import Image

import scenetree as st
from scenetree.scene.native import SUFFIX

SEED = 33550


def scene(folder: Path, scale: float, rng: np.random.Generator) -> None:
    """One photo of 1.2 megapixels with 100 regions, and a second annotation of it."""
    shape = tuple(round(side * scale**0.5) for side in (950, 1265))
    path = folder / "photos" / "0.jpg"
    mosaic(shape, rng).save(path, quality=92)
    drawn, other = st.Scene(path), st.Scene(path)
    fill(drawn, round(100 * scale), rng)
    drawn.save(f"{path}{SUFFIX}")
    copies = {None: None}
    for region in drawn.regions:
        moved = st.Mask.from_crop(region.extent.crop(), np.add(region.extent.box[:2], 3), shape)
        whole = copies[region.parent and region.parent.id]
        copies[region.id] = other.add(region.name, moved, whole, index=-1, clip=True)
    other.save(folder / "other.json")


def folder(folder: Path, scale: float, rng: np.random.Generator) -> None:
    """200 finished photos of 640 × 480 with 20 regions each, their COCO export, and results."""
    photos = [mosaic((480, 640), rng) for _ in range(10)]
    drawings = [st.Scene(shape=(480, 640)) for _ in range(20)]
    for drawn in drawings:
        fill(drawn, 20, rng)
        drawn.done = True
    for number in range(round(200 * scale)):
        _save(photos[number % 10], drawings[number % 20], folder / "photos" / f"{number}.jpg")
    st.Dataset(folder / "photos").export(folder / "coco", progress=False)
    st.Dataset(folder / "photos").export(folder / "truth.json", polygons=False, progress=False)
    make_results(folder / "truth.json", None)


def streets(folder: Path, scale: float, rng: np.random.Generator) -> None:
    """Three drawn streets that are finished, their UCMs, and three more without annotations."""
    for name in ("new", "ucms"):
        (folder / name).mkdir()
    for number in range(max(round(3 * scale), 1)):
        drawn, new = (st.samples.synthetic.draw("streets", int(rng.integers(2**31))) for _ in "ab")
        drawn.done = True
        _save(Image.fromarray(drawn.image), drawn, folder / "photos" / f"{number}.png")
        Image.fromarray(new.image).save(folder / "new" / f"{number}.png")
        np.save(folder / "ucms" / f"{number}.npy", st.segment(drawn.image).ucm(double=True))


def taught(folder: Path, scale: float, rng: np.random.Generator) -> None:
    """The streets, and a knowledge base of the finished ones."""
    streets(folder, scale, rng)
    st.Learner(folder / "photos", knowledge=folder / "taught.json").learn(progress=False)


def _save(photo: Image.Image, drawn: st.Scene, path: Path) -> None:
    photo.save(path)
    scene = st.Scene(path)
    scene.replace(drawn)
    scene.save(f"{path}{SUFFIX}")


def make(kind: str, scale: float, target: Path) -> None:
    (target / "photos").mkdir(parents=True)
    globals()[kind](target, scale, np.random.default_rng([SEED, round(100 * scale)]))
