"""The photos and scenes that the editor is timed on."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.draw import polygon2mask

import scenetree as st
from scenetree.scene.native import SUFFIX


class Size(NamedTuple):
    shape: tuple[int, int]
    regions: int
    images: int


SIZES = {"usual": Size((950, 1265), 100, 1000), "large": Size((3000, 4000), 1000, 10_000)}
DENSE_REGIONS = 2000


def mosaic(shape, rng):
    """Sample photos side by side, with sensor noise so that it compresses like a real one."""
    picture = Image.new("RGB", shape[::-1])
    names = ["astronaut", "chelsea", "coffee", "motorcycle_left", "rocket"]
    for top in range(0, shape[0], 750):
        for left in range(0, shape[1], 1000):
            photo = Image.open(st.samples.photo(rng.choice(names))).convert("RGB")
            size = min(1000, shape[1]), min(750, shape[0])
            picture.paste(photo.resize(size), (left, top))
    noisy = np.asarray(picture) + rng.integers(-4, 5, (*shape, 1), np.int16)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def blob(center, radius, shape, rng):
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    wobble = sum(rng.uniform(0, 0.15) * np.sin(k * angles + rng.uniform(0, 7)) for k in (2, 3, 7))
    reach = int(1.5 * radius) + 1
    outline = reach + (radius * (1 + wobble) * np.array([np.sin(angles), np.cos(angles)])).T
    crop = polygon2mask((2 * reach, 2 * reach), outline)
    return st.Mask.from_crop(crop, np.subtract(center, reach), shape)


def fill(scene, count, rng):
    """Overlapping objects of three parts, each of two parts, which cover most of the image."""
    objects = count // 10
    typical = np.sqrt(np.prod(scene.shape) / objects / 2)

    def add(name, center, radius, parent, counts):
        mask = blob(center, radius, scene.shape, rng)
        region = scene.add(name, mask, parent=parent, clip=True)
        for _ in range(counts[0] if counts else 0):
            near = center + rng.uniform(-0.5, 0.5, 2) * radius
            add(f"part of {name}", near, radius / 2, region, counts[1:])

    for number in range(objects):
        center = rng.uniform(0, 1, 2) * scene.shape
        add(f"thing {number}", center, typical * rng.uniform(0.4, 1.4), None, (3, 2))


def fill_with_cells(scene, count, rng):
    """Siblings of one class, many of them touching."""
    typical = np.sqrt(np.prod(scene.shape) / count / 5)
    for center in rng.uniform(0, 1, (count, 2)) * scene.shape:
        scene.add("cell thing", blob(center, typical * rng.uniform(0.6, 1.3), scene.shape, rng))


def make_dense_folder(folder, seed):
    """Two 12 MP photos of 2,000 regions each: three levels deep, and all of one class."""
    rng = np.random.default_rng(seed)
    folder.mkdir()
    for name, filler in DENSE.items():
        mosaic(SIZES["large"].shape, rng).save(folder / name, quality=92)
        drawn, scene = st.Scene(shape=SIZES["large"].shape), st.Scene(folder / name)
        filler(drawn, DENSE_REGIONS, rng)
        scene.replace(drawn)
        scene.save(folder / (name + SUFFIX))


DENSE = {"cells.jpg": fill_with_cells, "nested.jpg": fill}


def make_folder(folder, size, images, seed):
    """A folder of different photos, each with the same finished scene."""
    shape, regions, _ = SIZES[size]
    rng = np.random.default_rng(seed)
    folder.mkdir()
    drawn = st.Scene(shape=shape)
    fill(drawn, regions, rng)
    for number in range(images):
        path = folder / f"{number}.jpg"
        mosaic(shape, rng).save(path, quality=92)
        scene = st.Scene(path)
        scene.replace(drawn)
        scene.save(path.with_name(path.name + SUFFIX))


def pad_folder(folder, size):
    """Add links to the first photo until the folder has its size. One in ten is annotated."""
    for number in range(len(list(folder.glob("*.jpg"))), SIZES[size].images):
        for suffix in (".jpg", f".jpg{SUFFIX}")[: 1 + (number % 10 == 0)]:
            (folder / f"{number}{suffix}").hardlink_to(folder / f"0{suffix}")
