"""A made-up COCO data set with the proportions of the real one."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 480, 640


def make_coco(folder: Path, annotations: int, seed: int = 0) -> Path:
    """Write ten annotations an image: polygons of 6 to 50 corners, and 1% crowds.

    Sizes are log-normal around COCO's median, and objects gather near the middle, so they overlap.
    """
    random = np.random.default_rng(seed)
    photos = folder / "images" / "train"
    photos.mkdir(parents=True)
    photo = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT), "gray").save(photo, "JPEG")
    images = [
        {"id": number, "file_name": f"{number:012}.jpg", "height": HEIGHT, "width": WIDTH}
        for number in range(1, annotations // 10 + 1)
    ]
    for image in images:
        (photos / str(image["file_name"])).write_bytes(photo.getvalue())
    records = [
        {
            "id": number,
            "image_id": int(random.integers(1, len(images) + 1)),
            "category_id": int(random.integers(1, 81)),
            **(_crowd(random) if number % 100 == 0 else _polygon(random)),
        }
        for number in range(1, annotations + 1)
    ]
    categories = [{"id": n, "name": f"class {n}", "supercategory": ""} for n in range(1, 81)]
    path = folder / "annotations" / "instances_train.json"
    path.parent.mkdir()
    content = {"info": {}, "licenses": [], "images": images, "categories": categories}
    path.write_text(json.dumps({**content, "annotations": records}))
    return path


def _polygon(random: np.random.Generator) -> dict:
    corners = int(random.integers(6, 51))
    angles = np.sort(random.uniform(0, 2 * np.pi, corners))
    radii = min(random.lognormal(3.3, 0.95), 280) * random.uniform(0.8, 1.2, corners)
    x = np.clip(random.normal(WIDTH / 2, 130) + radii * np.cos(angles), 0, WIDTH)
    y = np.clip(random.normal(HEIGHT / 2, 90) + radii * np.sin(angles), 0, HEIGHT)
    return {
        "segmentation": [np.column_stack([x, y]).round(2).ravel().tolist()],
        "bbox": np.round([x.min(), y.min(), np.ptp(x), np.ptp(y)], 2).tolist(),
        "area": round(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2, 2),
        "iscrowd": 0,
    }


def _crowd(random: np.random.Generator) -> dict:
    left, top = int(random.integers(0, 400)), int(random.integers(0, 400))
    lengths = random.integers(20, 60, 200)
    starts = (left + np.arange(200)) * HEIGHT + top
    edges = np.column_stack([starts, starts + lengths]).ravel()
    counts = np.diff(edges, prepend=0, append=HEIGHT * WIDTH).tolist()
    return {
        "segmentation": {"size": [HEIGHT, WIDTH], "counts": counts},
        "bbox": [left, top, 200, int(lengths.max())],
        "area": int(lengths.sum()),
        "iscrowd": 1,
    }
