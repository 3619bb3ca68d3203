"""More like this: the segments of a picture that match one example."""

import numpy as np

from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies, segment
from scenetree.scene import Mask

_LEAST_LIKENESS = 0.1


def find_like(
    picture: Picture, example: Mask, known: Mask, strategies: Strategies
) -> list[tuple[Mask, float]]:
    """The segments, by any of the segmenters, that match one example. Best first."""

    def measure(mask: Mask) -> np.ndarray:
        return strategies.unary.measure(picture, picture.outline(mask), None)

    matcher = next(iter(strategies.matchers.values()))(strategies.unary.features)
    matcher.learn(0, measure(example), True)
    masks = [
        mask
        for segmenter in strategies.segmenters
        for mask in segment(picture, picture.everything, segmenter)
        if example.area / 4 < mask.area < example.area * 4
    ]
    weights = matcher.match(np.array([*map(measure, masks)]), (0,))[:, 0].tolist() if masks else []
    found = []
    for mask, weight in sorted(zip(masks, weights, strict=True), key=lambda each: -each[1]):
        if weight >= _LEAST_LIKENESS and 5 * (mask & known).area < mask.area:
            found.append((mask - known, round(weight, 4)))
            known |= mask
    return found
