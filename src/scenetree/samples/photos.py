"""The sample photos. They come with scikit-image, whose documentation credits each."""

import shutil
from importlib.resources import files
from os import PathLike
from pathlib import Path

from scenetree.scene import SceneError

PHOTOS = {
    "astronaut": "astronaut.png",
    "chelsea": "chelsea.png",
    "coffee": "coffee.png",
    "coins": "coins.png",
    "motorcycle_left": "motorcycle_left.png",
    "motorcycle_right": "motorcycle_right.png",
    "rocket": "rocket.jpg",
}


def photo(name: str) -> Path:
    """The file of a sample photo. It is not yours to annotate in place; see :func:`copy_photos`."""
    if name not in PHOTOS:
        raise SceneError(f"There is no sample {name!r}. Choose from {', '.join(PHOTOS)}.")
    return Path(str(files("skimage") / "data" / PHOTOS[name]))


def copy_photos(folder: str | PathLike[str], *names: str) -> Path:
    """Copy the named sample photos, or all, into a folder. Files already there are kept."""
    target = Path(folder).expanduser()
    target.mkdir(parents=True, exist_ok=True)
    for source in map(photo, names or PHOTOS):
        if not (target / source.name).exists():
            shutil.copyfile(source, target / source.name)
    return target
