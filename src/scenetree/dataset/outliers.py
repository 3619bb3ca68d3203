"""Mistakes that the annotations show by themselves, against what is usual in their folder.

The folder's table of regions picks the suspects, so only their images' masks are read.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas
from scipy import ndimage
from scipy.spatial import KDTree

from scenetree.dataset.mistakes import LEAST_WEIGHT, Kind, Mistake
from scenetree.dataset.table import RegionTable, regions_table, shown_name
from scenetree.formats.report import counted
from scenetree.scene import Mask, edits
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage.class_list import ClassList

_EDGES = ["top", "left", "bottom", "right"]
_LEAST_DUPLICATE_IOU = 0.7
_LEAST_IOU_UNDER_TWO_NAMES = 0.9
_NEAREST_BOXES = 4
# Half weight, as shares of the usual area in its class and of the image.
_SPECK_OF_CLASS, _SPECK_OF_IMAGE = 0.04, 2e-4
_SPECK_PIXELS = 25
_LEAST_TO_JUDGE_BY = 3
_MOST_USUAL_GAP = 0.05
_MOST_GAPS_AN_IMAGE = 10
# What this share of a class does is a habit, and is weighed at half.
_HABIT = 0.3


class Outliers:
    """Judges each image by all of the folder's."""

    def __init__(self, contents: RegionTable, classes: ClassList) -> None:
        self._classes = classes
        rows = regions_table(contents, list(contents.summaries))
        self._pixels = {name: each.height * each.width for name, each in contents.summaries.items()}
        rows["box_area"] = (rows.bottom - rows.top) * (rows.right - rows.left)
        rows["image_area"] = rows.image.map(self._pixels)
        self._real = real = rows[~rows.virtual]
        self._drawn, self._uses = real[real.area > 0], Counter(real.name)
        covered = rows[rows.parent.isna()].groupby("image").visible_area.sum().to_dict()
        self._gap_shares = {
            name: 1 - covered.get(name, 0) / self._pixels[name]
            for name, each in contents.summaries.items()
            if each.done
        }

    def mistakes(
        self, images: Collection[str], tree_of: Callable[[str], Tree | None]
    ) -> list[Mistake]:
        """Those of some images, in no order."""
        if self._real.empty:
            return []
        suspects: dict[str, list[Callable[[Tree], Iterator[Mistake]]]] = {}
        tests = (
            self._empty(),
            self._unnamed(),
            self._specks(),
            self._misplaced(),
            self._duplicates(),
            self._scattered(),
            self._gaps(),
        )
        for image, examine in (suspect for test in tests for suspect in test):
            if image in images:
                suspects.setdefault(image, []).append(examine)
        found = [
            mistake
            for image, examiners in suspects.items()
            if (tree := tree_of(image))
            for examine in examiners
            for mistake in examine(tree)
        ]
        return self._without_habits(found, images)

    def _without_habits(self, found: list[Mistake], images: Collection[str]) -> list[Mistake]:
        """Crumbs are normal in a class whose regions often have them, such as foliage."""
        specks = Counter(each.name for each in found if each.kind == "speck")
        uses = Counter(self._real.name[self._real.image.isin(list(images))])
        return [
            replace(
                each, weight=round(each.weight * _rarity(specks[each.name], uses[each.name]), 3)
            )
            if each.kind == "speck"
            else each
            for each in found
        ]

    def _empty(self) -> "_Suspects":
        rows = self._real[self._real.area == 0]
        return _certain(rows.assign(weight=0.99), "empty", lambda _: "It has no pixels.")

    def _unnamed(self) -> "_Suspects":
        """Some folders name nothing, or only their wholes."""
        rows = self._drawn.assign(is_blank=self._drawn.name.str.strip() == "")
        blank = rows.groupby(rows.level.clip(upper=2)).is_blank
        weights = 0.95 * _rarity(blank.transform("sum"), blank.transform("size")) * rows.is_blank
        return _certain(rows.assign(weight=weights), "unnamed", lambda _: "It has no name.")

    def _specks(self) -> "_Suspects":
        """In a rare class nothing is usual, so only a handful of pixels is suspect."""
        rows = self._drawn
        is_common = (rows.name.map(self._uses) >= _LEAST_TO_JUDGE_BY) & (rows.name != "")
        usual = rows.groupby("name").area.transform("median").where(is_common, rows.area.median())
        most = (_SPECK_OF_IMAGE * rows.image_area * is_common).clip(lower=_SPECK_PIXELS)
        weights = _smallness(rows.area / usual / _SPECK_OF_CLASS) * _smallness(rows.area / most)
        return _certain(
            rows.assign(weight=0.97 * weights, usual=usual),
            "speck",
            lambda row: f"It has {counted(row.area, 'pixel')}, where {row.usual:,.0f} are usual.",
        )

    def _misplaced(self) -> "_Suspects":
        """Parts outside the whole that their class has, by the class list or by habit."""
        rows = self._drawn[(self._drawn.name != "") & (self._drawn.parent_name != "")]
        rows = rows.assign(whole=rows.parent_name.fillna(""))
        verdicts = {}
        for name, wholes in rows.groupby("name").whole:
            counts, listed = Counter(wholes), self._classes.by_name.get(str(name))
            usual, most = counts.most_common(1)[0]
            for whole, count in counts.items():
                if listed and listed.wholes:
                    weight = 0 if whole in listed.wholes else 0.9
                    usual = " or ".join(listed.wholes)
                else:
                    # A class may well be a part of several wholes, but seldom of one only once.
                    exceptions = counts.total() - most if whole else count
                    weight = (whole != usual) * most / (most + 3 * exceptions)
                    weight *= 0.8 / count if whole else 1
                right, wrong = (f"in “{each}”" if each else "on its own" for each in (usual, whole))
                verdicts[name, whole] = weight, f"It belongs {right}, not {wrong}."
        found = [verdicts[pair] for pair in zip(rows.name, rows.whole, strict=True)]
        rows = rows.assign(weight=[w for w, _ in found], message=[text for _, text in found])
        rows = rows[rows.weight >= LEAST_WEIGHT]
        # If many parts of one whole look misplaced, it is rather the whole's name that is wrong.
        together = rows.groupby(["image", "parent"]).id.transform("size").fillna(1).astype(float)
        rows = rows.assign(weight=rows.weight / together)
        return _certain(rows, "misplaced", lambda row: row.message)

    def _duplicates(self) -> "_Suspects":
        rows = self._drawn
        if len(rows) < 2:
            return
        boxes = rows[_EDGES].to_numpy(float)
        points = np.column_stack([boxes, 1e6 * pandas.factorize(rows.image)[0]])
        distances, near = KDTree(points).query(points, _NEAREST_BOXES + 1, p=np.inf)
        reach = 0.3 * (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True)
        ones, ranks = np.nonzero(distances <= reach)
        others = near[ones, ranks]
        images, ids, areas = (rows[key].to_numpy() for key in ("image", "id", "area"))
        ratios = areas[ones] / areas[others]
        is_pair = (ids[ones] > ids[others]) & (
            np.minimum(ratios, 1 / ratios) >= _LEAST_DUPLICATE_IOU
        )
        pairs: dict[str, list[tuple[int, int]]] = {}
        for one, other in zip(ones[is_pair], others[is_pair], strict=True):
            pairs.setdefault(images[one], []).append((int(ids[one]), int(ids[other])))
        for image, own in pairs.items():
            yield image, partial(_duplicates_among, image, own)

    def _scattered(self) -> "_Suspects":
        """Regions that fill less of their box than their class does may have a far piece."""
        rows = self._drawn
        fill = rows.area / rows.box_area
        usual = fill.groupby(rows.name).transform("median")
        spread = (fill - usual).abs().groupby(rows.name).transform("median")
        is_common = rows.name.map(self._uses) >= _LEAST_TO_JUDGE_BY
        rows = rows[fill < (usual - 2 * spread).where(is_common, 0.9)]
        for image, id in zip(rows.image, rows.id, strict=True):
            yield image, partial(_far_pieces, image, id)

    def _gaps(self) -> "_Suspects":
        shares = np.sort(list(self._gap_shares.values()))
        is_usual = len(shares) >= _LEAST_TO_JUDGE_BY and np.median(shares) <= _MOST_USUAL_GAP

        def rarity(share: float) -> float:
            """How many of the other images leave much less than this unlabelled in all."""
            fuller = np.searchsorted(shares, share / 3)
            return 1 if self._classes.every_pixel else float(fuller / (len(shares) - 0.75)) ** 3

        for image, share in self._gap_shares.items():
            if share and (self._classes.every_pixel or is_usual) and rarity(share) >= LEAST_WEIGHT:
                yield image, partial(_gaps_in, image, rarity)


# An image, and what finds the mistakes that are suspected in its tree.
_Suspects = Iterator[tuple[str, Callable[[Tree], Iterator[Mistake]]]]


def _certain(rows: pandas.DataFrame, kind: Kind, message: Callable[[Any], str]) -> _Suspects:
    """Rows whose weight needs no look at the masks."""

    def describe(row: Any, tree: Tree) -> Iterator[Mistake]:
        yield Mistake.at(tree[row.id], kind, row.weight, row.image, message(row))

    for row in rows[rows.weight >= LEAST_WEIGHT].itertuples():
        yield str(row.image), partial(describe, row)


def _smallness(ratio: Any) -> Any:
    return 1 / (1 + ratio**2)


def _rarity(count: Any, among: Any) -> Any:
    return 1 / (1 + ((count - 1) / among / _HABIT) ** 4)


def _duplicates_among(image: str, pairs: list[tuple[int, int]], tree: Tree) -> Iterator[Mistake]:
    """The later of each pair. A whole that was copied stands for its parts."""
    found: dict[int, Mistake] = {}
    for one, other in ((tree[later], tree[earlier]) for later, earlier in pairs):
        iou, is_nested = one.mask.iou(other.mask), one.id == other.parent or other.id == one.parent
        if one.name == other.name and iou >= _LEAST_DUPLICATE_IOU:
            weight = np.interp(iou, [_LEAST_DUPLICATE_IOU, 0.85, 1], [0.7, 0.95, 0.99])
        elif one.parent == other.parent and iou >= _LEAST_IOU_UNDER_TWO_NAMES:
            weight = np.interp(iou, [_LEAST_IOU_UNDER_TWO_NAMES, 1], [0.3, 0.7])
        else:
            continue
        weight *= 0.6 if is_nested else 1
        if one.id not in found or found[one.id].weight < weight:
            message = f"It overlaps region {other.id}, “{shown_name(other.name)}”, by {iou:.0%}."
            found[one.id] = Mistake.at(one, "duplicate", float(weight), image, message)
    return (each for id, each in found.items() if tree[id].parent not in found)


def _pieces(mask: Mask, most: int) -> Iterator[Mask]:
    """The largest of a mask's connected pieces, in that order."""
    labels, _ = ndimage.label(mask.crop(), np.ones((3, 3)))
    windows, (top, left, _, _) = ndimage.find_objects(labels), mask.box
    for index in np.argsort(-np.bincount(labels.ravel())[1:], kind="stable")[:most]:
        rows, columns = window = windows[index]
        corner = top + rows.start, left + columns.start
        yield Mask.from_crop(labels[window] == index + 1, corner, mask.shape)


def _far_pieces(image: str, id: int, tree: Tree) -> Iterator[Mistake]:
    """A stray click leaves a speck, and a whole that grows to hold a stray part gains an island."""
    node = tree[id]
    body, *rest = _pieces(node.mask, 4)
    if not rest or body.area < 0.8 * node.mask.area:
        return
    parts = [tree[part] for part in node.children]
    # A whole that is only its parts put together may well be in pieces.
    has_own_body = 5 * edits.uncovered(tree, id).shared_area(body) > body.area
    for part in parts if has_own_body else ():
        if any(piece.iou(part.mask) > 0.9 for piece in rest):
            message = f"It lies apart from the rest of its “{shown_name(node.name)}”."
            yield Mistake.at(part, "misplaced", 0.8, image, message)
    stray = node.mask - body
    sides = np.diff(np.reshape(body.box, (2, 2)), axis=0)
    reach = np.abs(np.subtract(node.mask.box, body.box)).max() / sides.max()
    most = max(_SPECK_PIXELS, _SPECK_OF_IMAGE * tree.shape[0] * tree.shape[1])
    weight = 0.95 * _smallness(stray.area / min(most, 0.1 * body.area)) * min(1, 2 * reach)
    message = f"It has {counted(stray.area, 'stray pixel')}, far from the rest."
    yield Mistake.at(node, "speck", weight, image, message)


def _gaps_in(image: str, rarity: Callable[[float], float], tree: Tree) -> Iterator[Mistake]:
    for piece in _pieces(edits.uncovered(tree, ROOT), _MOST_GAPS_AN_IMAGE):
        weight = rarity(piece.area / tree[ROOT].mask.area) * np.interp(
            piece.area, [1, 400], [0.6, 0.95]
        )
        message = f"No region has {counted(piece.area, 'pixel')} here."
        yield Mistake.lacking(piece, "gap", float(weight), image, message, "", ROOT)
