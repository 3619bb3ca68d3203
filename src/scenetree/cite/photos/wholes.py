"""Cliques for photos: which of the parts that were found belong to which whole."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import expit

from scenetree.cite.parameters import Parameters
from scenetree.cite.photos.findings import Finding
from scenetree.cite.photos.forms import holding
from scenetree.cite.photos.kinds import Lineage
from scenetree.scene import Mask

_SURE, _LIKELY = 0.5, 0.25


def nest(found: Sequence[Finding], parameters: Parameters, level: int = 1) -> list[Finding]:
    """The findings at ``level``, with the others as their parts.

    Without cliques, a part goes to a whole that holds all but a sliver of it, and is otherwise
    left on its own. With them, parts divide a whole that has too many, a whole grows to hold its
    parts, and a doubtful part in no whole is dropped.
    """
    by_lineage: defaultdict[Lineage, list[Finding]] = defaultdict(list)
    for each in found:
        by_lineage[each.kind.lineage].append(each)
    top = []
    for lineage in sorted(by_lineage, key=len, reverse=True):
        parts = by_lineage[lineage]
        if parameters.cliques:
            parts = [_grown(piece) for each in parts for piece in _divided(each)]
        if len(lineage) <= level:
            top += parts
            continue
        wholes = by_lineage[lineage[:-1]]
        for part in parts:
            shares = [whole.extent.shared_area(part.mask) / part.mask.area for whole in wholes]
            if max(shares, default=0) > (0.25 if parameters.cliques else 0.9):
                wholes[int(np.argmax(shares))].parts.append(part)
            elif not parameters.cliques or expit(part.score) > _SURE:
                top.append(part)
    return top


def _grown(whole: Finding) -> Finding:
    if not whole.parts:
        return whole
    shape = whole.mask.shape
    mask = Mask.union([whole.mask, *(part.mask for part in whole.parts)], shape)
    extent = Mask.union([whole.extent, *(part.extent for part in whole.parts)], shape)
    return replace(whole, mask=mask, extent=holding(extent, whole.kind.form))


def _divided(whole: Finding) -> list[Finding]:
    """Two heads and four arms are two wholes, whatever shape they make together."""
    sure: defaultdict[Lineage, list[Finding]] = defaultdict(list)
    for part in whole.parts:
        if expit(part.score) > _LIKELY and part.kind.is_single_part:
            sure[part.kind.lineage].append(part)
    counts = [math.ceil(len(parts) / parts[0].kind.most) for parts in sure.values()]
    # One part in two pieces may only have something in front of it, so others must agree.
    agreed = [
        parts
        for parts in sure.values()
        if len(parts) > 1 == parts[0].kind.most
        and sum(count >= len(parts) for count in counts) >= max(2, len(counts) / 3)
    ]
    if not agreed:
        return [whole]
    seeds = max(agreed, key=lambda parts: (len(parts), min(part.mask.area for part in parts)))
    groups = [[seed] for seed in seeds]
    middles = {part: np.reshape(part.mask.box, (2, 2)).mean(axis=0) for part in whole.parts}
    distances = {p: [math.dist(middles[p], middles[seed]) for seed in seeds] for p in whole.parts}
    for part in sorted(whole.parts, key=lambda part: min(distances[part])):
        if part not in seeds:
            full = [sum(p.kind is part.kind for p in group) >= part.kind.most for group in groups]
            groups[np.argmin(np.multiply(distances[part], np.add(full, 1)))].append(part)
    (top, left), inside = whole.mask.box[:2], whole.mask.crop()
    owners = np.zeros(inside.shape, int)
    for number, group in enumerate(groups, 1):
        held = Mask.union((part.mask for part in group), whole.mask.shape) & whole.mask
        first, start, last, stop = held.box
        owners[first - top : last - top, start - left : stop - left][held.crop()] = number
    nearest = ndimage.distance_transform_edt(owners == 0, return_indices=True)[1]
    owners = owners[tuple(nearest)] * inside
    masks = (
        Mask.from_crop(owners == n + 1, (top, left), whole.mask.shape) for n in range(len(groups))
    )
    return [
        replace(whole, mask=mask, extent=mask, parts=group)
        for mask, group in zip(masks, groups, strict=True)
    ]
