"""What `Mask` does for one mask, for all the masks of a scene in one compiled call."""

from collections.abc import Sequence, Sized
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import accumulate, pairwise
from types import ModuleType

import numpy as np

from scenetree._support.errors import SceneError
from scenetree.scene.coco_counts import decode_together
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.order import Layer
from scenetree.scene.runs import stack
from scenetree.scene.tree import ROOT, Tree

# Loading numba takes as long as numpy takes for this many steps, each on one mask.
_STEPS_WORTH_LOADING = 15_000


class _Compiled:
    """A process works in numpy until the compiled loops would have paid for their loading."""

    steps_until_worthwhile = _STEPS_WORTH_LOADING

    def expect(self, steps: int) -> None:
        """A job that is known to be long need not wait to find that out."""
        if steps >= _STEPS_WORTH_LOADING:
            self.steps_until_worthwhile = 0

    def kernels(self, masks: Sized) -> ModuleType | None:
        """The loops, if they should do one step on these masks."""
        self.steps_until_worthwhile -= len(masks)
        if self.steps_until_worthwhile > 0 or not len(masks):
            return None
        return import_module(f"{__package__}.kernels")


compiled = _Compiled()


class Undecoded(Mask):
    """Sound run-length text, decoded on first use. An import only passes the text on."""

    def __init__(self, text: str, area: int, shape: Shape) -> None:
        self.counts_text, self.area, self.shape = text, area, shape

    @cached_property
    def edges(self) -> np.ndarray:  # type: ignore[override]
        return Mask.from_coco(self.to_coco()).edges

    def __bool__(self) -> bool:
        return self.area > 0


def read_counts(counts: Sequence[str | list[int]], shape: Shape) -> list[Mask]:
    """`Mask.from_coco` for the counts of several masks of one size."""
    if (kernels := compiled.kernels(counts)) is None:
        with suppress(SceneError):
            texts = [each for each in counts if isinstance(each, str)]
            if len(texts) == len(counts) > 1 and (masks := _read_together(texts, shape)):
                return masks
        return [Mask.from_coco({"size": shape, "counts": each}) for each in counts]
    encoded = [each.encode(errors="replace") if isinstance(each, str) else b"" for each in counts]
    edges, ends, regular = kernels.decode(
        np.frombuffer(b"".join(encoded), np.uint8),
        _ends(encoded),
        shape[0] * shape[1],
    )
    masks = [Mask(edges[start:end], shape) for start, end in pairwise([0, *ends.tolist()])]
    for index, (given, is_regular) in enumerate(zip(counts, regular.tolist(), strict=True)):
        if is_regular:
            masks[index].counts_text = str(given)
        else:
            masks[index] = Mask.from_coco({"size": shape, "counts": given})
    return masks


def _read_together(texts: Sequence[str], shape: Shape) -> list[Mask] | None:
    """None unless all are well formed, with no empty run but the first."""
    pixels = shape[0] * shape[1]
    runs, firsts = decode_together(texts)
    is_regular = runs.min() >= 0 and len(runs) - np.count_nonzero(runs) == (runs[firsts] == 0).sum()
    if not is_regular or (np.add.reduceat(runs, firsts) != pixels).any():
        return None
    odd = runs.copy()
    odd[::2] = 0
    odd_sums = np.add.reduceat(odd, firsts)
    areas = np.where(firsts % 2, pixels - odd_sums, odd_sums).tolist()
    runs[firsts[1:]] -= pixels
    edges, masks = runs.cumsum().astype(np.int32), []
    bounds = pairwise([*firsts.tolist(), len(edges)])
    for (start, end), text, area in zip(bounds, texts, areas, strict=True):
        masks.append(mask := Mask(edges[start : end - (end - start) % 2], shape))
        mask.counts_text, mask.area = text, area
    return masks


def measure(masks: Sequence[Mask]) -> None:
    """Work out `area` and `box` of masks of one size ahead of their use."""
    if kernels := compiled.kernels(masks := _lacking("box", masks)):
        rows = kernels.measure(*pack(masks), masks[0].shape[0]).tolist()
        for mask, (area, top, left, bottom, right) in zip(masks, rows, strict=True):
            mask.area, mask.box = area, (top, left, bottom, right)


def encode(masks: Sequence[Mask]) -> None:
    """Work out the run-length text of masks of one size ahead of its use."""
    if kernels := compiled.kernels(masks := _lacking("counts_text", masks)):
        height, width = masks[0].shape
        texts = kernels.encode(*pack(masks), height * width).tobytes().decode().split()
        for mask, text in zip(masks, texts, strict=True):
            mask.counts_text = text


def visible_extents(tree: Tree, layers: Sequence[Layer]) -> dict[int, Mask]:
    """`Region.visible_extent` of each region that is not virtual."""
    if not layers:
        return {}
    nodes, nearest_first = tree.nodes, layers[::-1]
    uncovered = _uncovered([nodes[layer.region].mask for layer in nearest_first], tree.shape)
    pieces: dict[int, list[Mask]] = {}
    for (_, id), piece in zip(nearest_first, uncovered, strict=True):
        while id != ROOT:
            pieces.setdefault(id, []).append(piece)
            id = nodes[id].parent
    return {
        id: own[0] if len(own) == 1 else Mask.union(own, tree.shape)
        for id, own in pieces.items()
        if not nodes[id].virtual
    }


def _uncovered(masks: list[Mask], shape: Shape) -> list[Mask]:
    """Each mask without the ones before it."""
    if (kernels := compiled.kernels(masks)) is None:
        on_top, nothing = stack(masks[::-1], shape).masks(), Mask.empty(shape)
        pieces = [on_top.get(label, nothing).edges for label in range(len(masks), 0, -1)]
    else:
        edges, ends = pack(masks)
        seen, seen_ends = kernels.uncover(edges, ends, shape[0] * shape[1], 2 * len(edges))
        if seen_ends[-1] > len(seen):
            seen, seen_ends = kernels.uncover(edges, ends, shape[0] * shape[1], seen_ends[-1])
        pieces = [seen[start:end] for start, end in pairwise([0, *seen_ends.tolist()])]
    # A mask that nothing covers is reused, with all that is already known of it.
    return [
        mask if piece.tobytes() == mask.edges.tobytes() else Mask(piece, shape)
        for mask, piece in zip(masks, pieces, strict=True)
    ]


def _lacking(fact: str, masks: Sequence[Mask]) -> list[Mask]:
    return list({id(mask): mask for mask in masks if fact not in mask.__dict__}.values())


def pack(masks: Sequence[Mask]) -> tuple[np.ndarray, np.ndarray]:
    """The edges of all the masks in one array, and where those of each end."""
    undecoded = _lacking("edges", masks)
    decoded = read_counts([mask.counts_text for mask in undecoded], masks[0].shape)
    for mask, twin in zip(undecoded, decoded, strict=True):
        mask.edges = twin.edges
    edges = [mask.edges for mask in masks]
    return np.concatenate(edges), _ends(edges)


def _ends(pieces: Sequence[Sized]) -> np.ndarray:
    return np.fromiter(accumulate(map(len, pieces)), np.int64, len(pieces))
