"""Proposed regions. They are kept apart from the annotation, and can be made or imported again."""

import hashlib
import threading
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from scenetree._support.files import HIDDEN_FOLDER, hidden_folder, write_atomically
from scenetree.scene import Mask, SceneError, native
from scenetree.storage.annotation import Annotation

# Region ids stay below this, so one number can stand for either.
FIRST_ID = 2**30


class Proposal(msgspec.Struct, frozen=True, omit_defaults=True):
    """A region that nobody has confirmed.

    Attributes
    ----------
    id : int
        Follows from the name and mask that it was first proposed with, so a decision about it
        holds if it is proposed again.
    name : str
        Empty for a clear thing that fits no class.
    weight : float
        The belief that it is right, from 0 to 1.
    mask : Mask
    parent : int
        Another proposal, a region, or 0 for the top level. Parents come first in a list of
        proposals, and siblings are nearest first.
    within : int or None
        The region whose parts were being looked for, 0 for the whole image, or None if it
        was learned from this image's own regions.
    extends : int
        The scribble that gains its pixels when it is accepted; 0 if it becomes a new region.
    source : str
        The function or the file that proposed it; empty for CITE.
    settled : bool
        Whether the thing was drawn or rejected before it came, so that it is only kept for scoring.
    """

    id: Annotated[int, msgspec.Meta(ge=FIRST_ID, lt=2 * FIRST_ID)]
    name: str
    weight: float
    parent: int
    within: int | None
    mask: Mask
    extends: int = 0
    source: str = ""
    settled: bool = False

    def __repr__(self) -> str:
        return f"<Proposal {self.name!r}: {self.weight:.0%}, {self.mask.area:,} pixels>"


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    """An image's proposals.

    Attributes
    ----------
    knowledge : str
        Identifies the knowledge base that last looked at the whole image.
    image : str or None
        Identifies the content of the image's file, also after a folder is copied or moved.
    renamed : dict
        For each renaming of classes, the names that proposals had before it, by id.
    latest : tuple of int or None
        The ids of the latest result of a function or a file; None if there has been none.
    """

    format: Literal["scenetree proposals"] = "scenetree proposals"
    version: Literal[1, 2] = 2
    knowledge: str = ""
    image: str | None = None
    proposals: tuple[Proposal, ...] = ()
    renamed: dict[str, dict[int, str]] = {}
    latest: tuple[int, ...] | None = None


def propose(
    name: str,
    mask: Mask,
    weight: float,
    parent: int,
    within: int | None,
    extends: int = 0,
    *,
    taken: dict[int, Mask] | None = None,
) -> Proposal:
    """``taken`` holds the mask of each of the image's proposals by id, and gains this one's."""
    digest = hashlib.sha256(name.encode() + mask.edges.tobytes()).digest()
    id = FIRST_ID + int.from_bytes(digest[:4]) % FIRST_ID
    # Among 10,000 ids, two are equal in one image of twenty.
    while taken is not None and taken.setdefault(id, mask) != mask:
        id = FIRST_ID + (id + 1) % FIRST_ID
    return Proposal(id, name, round(float(weight), 4), parent, within, mask, extends)


def combined(kept: Iterable[Proposal], new: Iterable[Proposal]) -> tuple[Proposal, ...]:
    """Both, once each. A kept part moves behind its whole, if that has been proposed anew."""
    pending = {each.id: each for each in (*kept, *new)}
    ordered: list[Proposal] = []
    while ready := [pending.pop(id) for id in list(pending) if pending[id].parent not in pending]:
        ordered += ready
    return tuple(ordered)


class LiveProposals:
    """The proposals of a live scene, which all its editors share. Get them from :meth:`of`."""

    def __init__(self, annotation: Annotation) -> None:
        self._annotation = weakref.proxy(annotation)
        self._lock = threading.Lock()
        self.stored = Stored()

    @staticmethod
    def of(annotation: Annotation) -> "LiveProposals":
        return _live.get(annotation) or _live.setdefault(annotation, LiveProposals(annotation))

    @property
    def all(self) -> tuple[Proposal, ...]:
        """Those that wait and those that were decided. It is another tuple after each change."""
        return self.stored.proposals

    def masks(self) -> dict[int, Mask]:
        return {each.id: each.mask for each in self.all}

    def update(self, change: Callable[[Stored], Stored], *, save: bool = True) -> None:
        """Show what ``change`` makes of them, and store that."""
        with self._lock:
            if (changed := change(self.stored)) == self.stored:
                return
            self.stored = changed
            for watcher in list(self._annotation.watchers):
                watcher()
            path, photo = self._annotation.path, self._annotation.scene.image_path
            # Writing where a photo was would make its folder again.
            if save and path and photo and photo.exists():
                write_proposals(proposals_path(path), changed, like=photo)


_live: weakref.WeakKeyDictionary[Annotation, LiveProposals] = weakref.WeakKeyDictionary()


def proposals_path(annotation_path: Path) -> Path:
    name = annotation_path.name.removesuffix(native.SUFFIX)
    return annotation_path.parent / HIDDEN_FOLDER / "proposals" / f"{name}.json"


def read_proposals(path: Path, shape: tuple[int, int] | None = None) -> Stored:
    """An image's stored proposals; none if the file is absent, damaged or for another size."""
    try:
        stored = msgspec.json.decode(native.read_bytes(path), type=Stored, dec_hook=_read_mask)
    except (SceneError, msgspec.DecodeError, KeyError, RecursionError):
        return Stored()
    place = {each.id: at for at, each in enumerate(stored.proposals)}
    fits = all(
        shape in (None, each.mask.shape) and place.get(each.parent, -1) < at == place[each.id]
        for at, each in enumerate(stored.proposals)
    )
    return msgspec.structs.replace(stored, version=2) if fits else Stored()


def write_proposals(path: Path, stored: Stored, like: Path | None = None) -> None:
    """They show a photo's outlines, so they are never more open than ``like``."""
    hidden_folder(path.parents[2], path.parent.name)
    write_atomically(
        path, msgspec.json.encode(stored, enc_hook=Mask.to_coco), durable=False, like=like
    )


def _read_mask(_: type, rle: Any) -> Mask:
    return Mask.from_coco(rle)
