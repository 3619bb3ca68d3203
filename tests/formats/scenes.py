"""Small scenes and files for the tests of formats and data sets."""

import json
from itertools import groupby

import msgspec
import numpy as np
from hypothesis import strategies as some
from PIL import Image

import scenetree as st
from scenetree.scene import Mask
from tests.scene.test_random_edits import SHAPE, random_scene

seeds = some.integers(0, 2**32)


def box(top, left, bottom, right, shape=(20, 30)):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def save_photo(path, shape=(20, 30), orientation=None, shade=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.full((*shape, 3), shade, np.uint8)
    pixels[: shape[0] // 2, : shape[1] // 2] = 255
    exif = Image.Exif()
    if orientation:
        exif[274] = orientation
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def save_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    return path


def save_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def brush_rle(mask):
    """A mask as Label Studio's brush stores it: repeated zeros, and its pixels one by one."""
    values = (mask[..., None] * np.uint8([200, 30, 90, 255])).ravel()
    bits = f"{len(values):032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16))
    for is_painted, run in groupby(values.tolist(), bool):
        run = list(run)
        bits += f"{not is_painted:d}11{len(run) - 1:016b}"
        bits += "".join(f"{value:08b}" for value in (run if is_painted else [0]))
    return np.packbits(list(map(int, bits))).tolist()


def areas(path, *arguments, **options):
    """The name and the area of each region that is read, by image."""
    scenes = st.formats.read(path, *arguments, **options)
    return {scene.name: sorted((r.name, r.extent.area) for r in scene) for scene in scenes}


def street(image=None):
    """A car with two wheels, one of them three quarters behind a person."""
    scene = st.Scene(image, shape=(20, 30), name=None if image else "street.png")
    car = scene.add("car", box(4, 2, 16, 26), attributes={"colour": "red"})
    scene.add("wheel", box(12, 4, 16, 8), car)
    scene.add("wheel", box(12, 20, 16, 24), car)
    scene.add("person", box(2, 21, 20, 28))
    return scene


def street_folder(folder, *names, done=True):
    """A data set with that street in each of these photos."""
    for shade, name in enumerate(names):
        scene = street(save_photo(folder / name, shade=shade))
        scene.done = done
        scene.save(folder / f"{name}.scenetree.json")
    return st.Dataset(folder)


def files_in(folder):
    """The content of each file that is not hidden."""
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: (folder / name).read_bytes() for name in sorted(found) if "/." not in f"/{name}"}


def ragged_scene(seed):
    """A random tree whose masks have holes, separate pieces and corners that only touch."""
    tree = random_scene(seed, 30).tree.copy()
    holes = Mask.from_array(np.random.default_rng(seed).random(SHAPE) < 0.25)
    for node in list(tree.descendants()):
        tree.update(node.id, mask=node.mask - holes)
    scene = st.Scene(np.zeros((*SHAPE, 3), np.uint8), name="scene.png")
    scene.adopt(tree)
    return scene


def regions_of(scene):
    """Names and pixels, whatever the ids and the order."""
    return sorted((region.name, region.extent.edges.tolist()) for region in scene.regions)


def nodes_of(scene):
    """The whole tree, without the keys that tell regions apart between editors."""
    return {id: msgspec.structs.replace(node, key="") for id, node in scene.tree.nodes.items()}


def overlap(one, other):
    return (one & other).sum() / (one | other).sum()


def names_in(data):
    return data.regions["name"].value_counts().to_dict()
