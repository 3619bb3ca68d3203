"""Pixel loops of the published segmenters. In a label array, -1 is outside and 0 unlabelled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def grow_from_seeds(
    labels: np.ndarray, colors: np.ndarray, seeds: np.ndarray, threshold: float
) -> int:
    """Flood from each seed still unlabelled, over colours near its own. Returns the count.

    The arrays are framed by outside pixels, and ``seeds`` are flat indices.
    """
    width = labels.shape[1]
    flat, color = labels.reshape(-1), colors.reshape(-1, 3)
    stack = np.empty(len(flat), np.int32)
    count = 0
    for seed in seeds:
        if flat[seed] != 0:
            continue
        count += 1
        flat[seed], stack[0], depth = count, seed, 1
        red, green, blue = color[seed, 0], color[seed, 1], color[seed, 2]
        while depth:
            depth -= 1
            pixel = stack[depth]
            for step in (-width, width, -1, 1):
                to = pixel + step
                if flat[to] == 0:
                    a, b, c = color[to, 0] - red, color[to, 1] - green, color[to, 2] - blue
                    if a * a + b * b + c * c <= threshold * threshold:
                        flat[to], stack[depth] = count, to
                        depth += 1
    return count


@njit(cache=True, nogil=True)
def erode_unlabelled(labels: np.ndarray, spare: np.ndarray) -> None:
    """Spread labels into unlabelled pixels, nearest first. Any out of reach take ``spare``'s."""
    width = labels.shape[1]
    flat = labels.reshape(-1)
    unlabelled = np.flatnonzero(flat == 0)
    queue = np.empty(5 * len(unlabelled), np.int32)
    head = tail = 0
    for pixel in unlabelled:
        for step in (-width, width, -1, 1):
            if flat[pixel + step] > 0:
                queue[tail] = pixel + step
                tail += 1
    while head < tail:
        pixel = queue[head]
        head += 1
        for step in (-width, width, -1, 1):
            if flat[pixel + step] == 0:
                flat[pixel + step], queue[tail] = flat[pixel], pixel + step
                tail += 1
    for pixel in unlabelled:
        if flat[pixel] == 0:
            flat[pixel] = spare[pixel]


@njit(cache=True, nogil=True)
def _root(owner: np.ndarray, label: int) -> int:
    while owner[label] != label:
        owner[label] = owner[owner[label]]
        label = owner[label]
    return label


@njit(cache=True, nogil=True)
def _join(owner: np.ndarray, sums: np.ndarray, label: int, other: int) -> None:
    label, other = _root(owner, label), _root(owner, other)
    if label != other:
        owner[label] = other
        for column in range(4):
            sums[other, column] += sums[label, column]


@njit(cache=True, nogil=True)
def _contrast(sums: np.ndarray, label: int, other: int) -> float:
    total = 0.0
    for channel in range(3):
        step = sums[label, channel] / sums[label, 3] - sums[other, channel] / sums[other, 3]
        total += step * step
    return total


@njit(cache=True, nogil=True)
def merge_small(
    labels: np.ndarray, count: int, colors: np.ndarray, smallest: float, rim: float, pool: bool
) -> np.ndarray:
    """Merge small regions into the neighbour closest in colour, and number the rest from 1.

    A region's size leaves out a ``rim`` along its boundary, so the long thin bands that
    smoothing puts between two surfaces count as small. With ``pool``, small regions that
    touch first join one another. Returns the mean colour of each label.
    """
    width = labels.shape[1]
    flat, color = labels.reshape(-1), colors.reshape(-1, 3)
    sums = np.zeros((count + 1, 4))
    pairs, length = np.empty((2 * len(flat), 2), np.int32), 0
    for pixel in range(len(flat)):
        label = flat[pixel]
        if label > 0:
            for channel in range(3):
                sums[label, channel] += color[pixel, channel]
            sums[label, 3] += 1
            for other in (flat[pixel + 1], flat[pixel + width]):
                if other > 0 and other != label:
                    pairs[length, 0], pairs[length, 1] = label, other
                    length += 1

    owner = np.arange(count + 1)
    size, least = np.empty(count + 1), np.empty(count + 1)
    closest = np.zeros(count + 1, np.int64)
    merging = True
    while merging:
        kept = 0
        for label in range(count + 1):
            size[label], least[label], closest[label] = sums[label, 3], np.inf, 0
        for index in range(length):
            label, other = _root(owner, pairs[index, 0]), _root(owner, pairs[index, 1])
            if label != other:
                pairs[kept, 0], pairs[kept, 1] = label, other
                kept += 1
                size[label] -= rim
                size[other] -= rim
        length, merging = kept, pool
        for index in range(length):
            for side in range(2):
                label, other = int(pairs[index, side]), int(pairs[index, 1 - side])
                if size[label] >= smallest or closest[label] == other:
                    continue
                if pool:
                    if size[other] < smallest:
                        _join(owner, sums, label, other)
                elif _contrast(sums, label, other) < least[label]:
                    least[label], closest[label] = _contrast(sums, label, other), other
        for label in range(count + 1):
            if closest[label]:
                _join(owner, sums, label, closest[label])
                merging = True
        pool = False

    # What is still small has no neighbour: it is an island of the subset being segmented.
    large = [each for each in range(1, count + 1) if owner[each] == each and size[each] >= smallest]
    number, means, regions = np.zeros(count + 1, np.int32), np.zeros((count + 1, 3)), 0
    for label in range(1, count + 1):
        if owner[label] == label and 0 < size[label] < smallest:
            if not large:
                large.append(label)
            best = large[0]
            for other in large:
                if _contrast(sums, label, other) < _contrast(sums, label, best):
                    best = other
            _join(owner, sums, label, best)
    for label in range(1, count + 1):
        if owner[label] == label and sums[label, 3]:
            regions += 1
            number[label] = regions
            for channel in range(3):
                means[regions, channel] = sums[label, channel] / sums[label, 3]
    for label in range(1, count + 1):
        number[label] = number[_root(owner, label)]
    for pixel in range(len(flat)):
        if flat[pixel] > 0:
            flat[pixel] = number[flat[pixel]]
    return means


@njit(cache=True, nogil=True)
def settle_boundaries(
    labels: np.ndarray, colors: np.ndarray, means: np.ndarray, rounds: int
) -> None:
    """Give each boundary pixel to whichever region beside it is closest to its colour."""
    width = labels.shape[1]
    flat, color = labels.reshape(-1), colors.reshape(-1, 3)
    for _ in range(rounds):
        before = flat.copy()
        for pixel in range(width, len(flat) - width):
            own = before[pixel]
            choices = (
                before[pixel - width],
                before[pixel + width],
                before[pixel - 1],
                before[pixel + 1],
            )
            if own < 0 or own == choices[0] == choices[1] == choices[2] == choices[3]:
                continue
            least = np.inf
            for label in (own, choices[0], choices[1], choices[2], choices[3]):
                if label > 0:
                    distance = 0.0
                    for channel in range(3):
                        distance += (color[pixel, channel] - means[label, channel]) ** 2
                    if distance < least:
                        least, flat[pixel] = distance, label


@njit(cache=True, nogil=True)
def trim_whiskers(labels: np.ndarray) -> None:
    """Give pixels that lie in no 3 × 3 block of their own region to the nearest that do."""
    width = labels.shape[1]
    flat = labels.reshape(-1)
    across = np.zeros(len(flat), np.bool_)
    for pixel in range(1, len(flat) - 1):
        across[pixel] = (flat[pixel - 1] == flat[pixel]) & (flat[pixel] == flat[pixel + 1])
    core = np.zeros(len(flat) + 2, np.bool_)
    for pixel in range(width, len(flat) - width):
        above, below = pixel - width, pixel + width
        level = (flat[above] == flat[pixel]) & (flat[pixel] == flat[below])
        core[pixel + 1] = level & across[above] & across[pixel] & across[below]
    for pixel in range(len(flat)):
        across[pixel] = core[pixel] | core[pixel + 1] | core[pixel + 2]
    before = flat.copy()
    for pixel in range(width, len(flat) - width):
        if flat[pixel] > 0 and not (across[pixel - width] | across[pixel] | across[pixel + width]):
            flat[pixel] = 0
    erode_unlabelled(labels, before)
