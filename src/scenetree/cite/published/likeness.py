"""More like this: the segments of a picture that match some examples."""

from collections.abc import Sequence

import numpy as np

from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies, segment
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask

_LEAST_LIKENESS = 0.1


def find_like(
    strategies: Strategies,
    picture: Picture,
    examples: Sequence[Mask],
    *,
    rejected: Sequence[Mask] = (),
    known: Mask | None = None,
) -> list[tuple[Mask, float]]:
    """The segments, by any of the segmenters, that match the examples. Best first.

    Masks are at the size of ``picture.source``.
    """

    def measure(mask: Mask) -> np.ndarray:
        return strategies.unary.measure(picture, picture.outline(mask), None)

    shape = picture.source.shape[0], picture.source.shape[1]
    viewport = Viewport(picture, (0, 0, *shape), shape)
    known = Mask.union([*examples, *filter(None, [known])], shape)
    seen = [viewport.enter(mask, keep_small=True) for mask in examples if mask]
    refused = [inside for mask in rejected if (inside := viewport.enter(mask))]
    matcher = next(iter(strategies.matchers.values()))(strategies.unary.features)
    for mask in seen:
        matcher.learn(0, measure(mask), True)
    masks = [
        mask
        for segmenter in strategies.segmenters
        for mask in segment(picture, picture.everything, segmenter)
        if any(each.area / 4 < mask.area < each.area * 4 for each in seen)
        and not any(mask.iou(each) > 0.5 for each in refused)
    ]
    weights = matcher.match(np.array([*map(measure, masks)]), (0,))[:, 0].tolist() if masks else []
    found = []
    for mask, weight in sorted(zip(masks, weights, strict=True), key=lambda each: -each[1]):
        if weight < _LEAST_LIKENESS:
            break
        if 5 * (full := viewport.leave(mask)).shared_area(known) < full.area:
            found.append((full - known, round(weight, 4)))
            known |= full
    return found
