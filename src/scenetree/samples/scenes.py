"""Finished scenes for some of the sample photos. They are model-labelled, with SAM 2.1."""

from pathlib import Path

from scenetree.samples.photos import photo
from scenetree.scene import Scene, SceneError, load
from scenetree.scene.native import SUFFIX

_FOLDER = Path(__file__).with_name("labelled")
SCENES = ("astronaut", "coffee", "motorcycle_left")


def scene(name: str) -> Scene:
    """A finished, model-labelled scene of three levels on a sample photo.

    Parameters
    ----------
    name : {"astronaut", "coffee", "motorcycle_left"}

    Returns
    -------
    Scene
        Yours to edit: it has no file, so it does not save itself.
    """
    if name not in SCENES:
        raise SceneError(f"There is no sample scene {name!r}. Choose from {', '.join(SCENES)}.")
    labelled = Scene(photo(name))
    labelled.replace(load(_FOLDER / f"{name}{SUFFIX}"))
    labelled.done = True
    return labelled.copy()
