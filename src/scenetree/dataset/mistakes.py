"""What may be wrong in an annotation, and saying for good that it is not."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from scenetree._support.errors import printable
from scenetree.scene import Mask, review
from scenetree.scene.mask import Box
from scenetree.scene.review import Dismissal
from scenetree.scene.tree import ROOT, Node
from scenetree.storage.folder import Folder

Kind = Literal[
    "duplicate", "empty", "speck", "unnamed", "misplaced", "gap", "omission", "wrong name"
]

LEAST_WEIGHT = 0.2
PROBABLE = 0.5


@dataclass(frozen=True, repr=False)
class Mistake:
    """Something that looks wrong in an annotation.

    Attributes
    ----------
    kind : str
        ``"duplicate"``, ``"empty"``, ``"speck"``, ``"unnamed"``, ``"misplaced"``, ``"gap"``,
        ``"omission"`` or ``"wrong name"``.
    weight : float
        How surely it is one, from 0 to 1. It ranks, and is no measured probability.
    image, name, message : str
    region : int or None
        The region's id. A gap and an omission have none.
    mask : Mask
        The region's pixels, or those that lack a region.
    """

    kind: Kind
    weight: float
    image: str
    region: int | None
    name: str
    message: str
    mask: Mask
    whole: int = ROOT
    dismissal: Dismissal = field(kw_only=True, compare=False)

    @staticmethod
    def at(node: Node, kind: Kind, weight: float, image: str, message: str) -> "Mistake":
        """:meta private:"""
        fields = kind, round(float(weight), 3), image, node.id, node.name, message, node.mask
        return Mistake(*fields, dismissal=Dismissal.of(kind, node))

    @staticmethod
    def lacking(
        mask: Mask, kind: Kind, weight: float, image: str, message: str, name: str, whole: int
    ) -> "Mistake":
        """:meta private:"""
        fields = kind, round(float(weight), 3), image, None, name, message, mask, whole
        return Mistake(*fields, dismissal=Dismissal.of(kind, mask.box))

    @property
    def box(self) -> Box:
        """(top, left, bottom, right), as `Mask.box`."""
        return self.mask.box

    @property
    def code(self) -> str:
        """What ``scenetree check --dismiss`` calls it."""
        return hashlib.sha256(ascii((self.image, self.dismissal)).encode()).hexdigest()[:7]

    def __repr__(self) -> str:
        top, left, bottom, right = self.box
        place = f"x {(left + right) // 2}, y {(top + bottom) // 2}"
        what = f"region {self.region} {self.name!r}" if self.region else place
        return printable(
            f"{self.code} {self.weight:4.0%} {self.kind}: {self.image}, {what}. {self.message}"
        )


def set_dismissed(folder: Folder, mistakes: Iterable[Mistake], is_dismissed: bool) -> None:
    """It is an edit of each image's live scene, so it is merged, undone and moved with the rest."""
    for image, group in groupby(sorted(mistakes, key=lambda m: m.image), lambda m: m.image):
        annotation, own = folder.open(image), [mistake.dismissal for mistake in group]
        annotation.sync()
        with annotation.scene.history.edit("dismiss" if is_dismissed else "restore"):
            tree = annotation.scene.tree
            kept = [d for d in review.dismissals(tree) if not any(map(d.covers, own))]
            review.set_dismissals(tree, kept + own * is_dismissed)
        annotation.flush()
