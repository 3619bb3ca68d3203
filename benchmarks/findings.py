"""How many planted mistakes `check` lists among the first twice-as-many findings.

python benchmarks/findings.py DATA [--split val] [--kinds facades] [--seed 0]

Ten mistakes of each of seven kinds are planted in the trial photos, each on a region of its own.
The folder's knowledge base is then taught from all its photos, mistakes included. The makers' own
mistakes count as false findings. Settings are chosen on "val" alone.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from learning_data import photos
from PIL import Image

import scenetree as st
from scenetree.dataset.mistakes import Mistake
from scenetree.scene import Mask, Region, Scene, shaping

KINDS = ("duplicate", "empty", "speck", "unnamed", "misplaced", "wrong name", "omission")
EACH = 10
LESSONS, TRIALS = 10, 20


class Planted(NamedTuple):
    kind: str
    image: str
    regions: tuple[int, ...]
    mask: Mask

    def is_found_by(self, mistake: Mistake) -> bool:
        """An omission needs its outline at an IoU of 0.5, and the others their region."""
        if (mistake.image, mistake.kind) != (self.image, self.kind):
            return False
        return mistake.region in self.regions if self.regions else mistake.mask.iou(self.mask) > 0.5


def plant(kind: str, part: Region, names: Sequence[str], turn: int, rng: random.Random) -> Planted:
    scene, whole, mask, ids = part.scene, part.parent, part.extent, (part.id,)
    if kind == "duplicate":
        # Drawn twice by hand, the two differ by up to a twentieth of each side.
        top, left, bottom, right = mask.box
        offset = (round(rng.uniform(-0.05, 0.05) * side) for side in (bottom - top, right - left))
        ids += (scene.add(part.name, shaping.shifted(mask, *offset), whole, clip=True).id,)
    elif kind == "empty":
        ids = (scene.add(part.name, None, whole).id,)
    elif kind == "speck":
        corner = rng.choice(np.argwhere((whole.extent - mask).to_array()))
        speck = Mask.from_crop(np.ones((rng.randint(1, 5), rng.randint(1, 5))), corner, scene.shape)
        if turn % 2:
            scene.paint(part, speck, clip=True)
        else:
            ids = (scene.add(part.name, speck, whole, clip=True).id,)
    elif kind == "unnamed":
        scene.rename(part, "")
    elif kind == "misplaced":
        scene.move(part, None)
    elif kind == "wrong name":
        scene.rename(part, rng.choice([name for name in names if name != part.name]))
    else:
        scene.remove(part)
        ids = ()
    return Planted(kind, scene.name, ids, mask)


def spoiled_folder(data: Path, kind: str, split: str, seed: int, folder: Path) -> list[Planted]:
    source, rng = photos(data, kind, split), random.Random(seed)
    scenes = []
    for prefix, originals in (
        ("lesson", source.lessons[:LESSONS]),
        ("trial", source.trials[:TRIALS]),
    ):
        for number, original in enumerate(originals):
            Image.fromarray(original.image).save(path := folder / f"{prefix}{number:02}.png")
            scenes.append(scene := Scene(path))
            scene.replace(original)
            scene.done = True
    parts = [
        region
        for scene in scenes[LESSONS:]
        for region in scene.regions
        if region.parent and not region.children and region.visible_extent
    ]
    names = sorted({part.name for part in parts})
    planted = [
        plant(KINDS[at // EACH], part, names, at, rng)
        for at, part in enumerate(rng.sample(parts, EACH * len(KINDS)))
    ]
    for scene in scenes:
        scene.save(folder / f"{scene.name}.scenetree.json")
    return planted


def recall(planted: Sequence[Planted], mistakes: Sequence[Mistake]) -> list[str]:
    first = mistakes[: 2 * len(planted)]
    found = Counter(each.kind for each in planted if any(map(each.is_found_by, first)))
    counts = (f"{found[kind]}" for kind in KINDS)
    return [f"{found.total() / len(planted):.0%}", *counts, str(len(mistakes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test", choices=["val", "test"])
    parser.add_argument("--kinds", nargs="+", default=["facades", "cars"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    heading = ["", "Found", *KINDS, "Listed", "Seconds"]
    print("| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for kind in args.kinds:
        with tempfile.TemporaryDirectory() as folder:
            planted = spoiled_folder(args.data, kind, args.split, args.seed, Path(folder))
            st.Learner(folder).learn(progress=False)
            trials = st.Dataset(folder).filter(name="trial*")
            for title, knowledge in (f"{kind}, annotations alone", False), (kind, True):
                start = time.perf_counter()
                findings = trials.check(knowledge=knowledge, progress=False)
                seconds = f"{time.perf_counter() - start:.1f}"
                row = [title, *recall(planted, findings.mistakes), seconds]
                print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
