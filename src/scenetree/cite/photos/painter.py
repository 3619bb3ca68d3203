"""Says of each patch of a picture what it is part of."""

from collections.abc import Callable, Sequence

import numpy as np

from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson
from scenetree.cite.photos.ridge import gaussian, solve
from scenetree.cite.photos.samples import codes, points, read_samples
from scenetree.cite.picture import Picture

Path = tuple[str, ...]
"""The families of a region's wholes, from the outside in, and then its own. () is background."""

_MOST_SAMPLES = 8000
_LANDMARKS = 1400
_REACH = 1.2
_THINNEST = 0.2
_PENALTY = 0.05


class Painter:
    """Kernel ridge regression from a patch to the share of it that each path has.

    The kernel is centred on a fixed number of the patches, so the time does not grow.
    """

    def __init__(self, paths: list[Path], patches: np.ndarray, shares: np.ndarray) -> None:
        self.paths = paths
        self._products, self._sums = shares.T @ shares, shares.sum(axis=0)
        vectors = points(patches) / _REACH
        self._landmarks = vectors[_balanced(shares, _LANDMARKS)]
        likeness = gaussian(vectors, self._landmarks)
        prior = gaussian(self._landmarks, self._landmarks)
        # Centred, so that single precision is enough for the products.
        self._usual, self._base = likeness.mean(axis=0), shares.mean(axis=0)
        likeness -= self._usual
        gram = (likeness.T @ likeness).astype(float) + _PENALTY * prior
        self._coefficients = solve(gram, likeness.T @ shares, 1e-3).astype(np.float32)

    @classmethod
    def taught(cls, lessons: Sequence[Lesson], family: Callable[[int], str]) -> "Painter | None":
        columns: dict[Path, int] = {(): 0}
        found = []
        for lesson in lessons:
            paths: list[Path] = []
            for each in lesson.examples:
                above = () if each.whole == NO_WHOLE else paths[each.whole]
                paths.append((*above, family(each.concept)) if each.positive else above)
            found.append([columns.setdefault(path, len(columns)) for path in paths])
        samples = [read_samples(lesson) for lesson in lessons]
        if not any(len(each.patches) for each in samples):
            return None
        to_columns = np.eye(len(columns), dtype=np.float32) / 255
        shares = np.concatenate(
            [each.shares @ to_columns[own] for each, own in zip(samples, found, strict=True)]
        )
        shares[:, 0] += (1 - shares.sum(axis=1)).clip(0)
        kept = _balanced(shares, _MOST_SAMPLES)
        patches = np.concatenate([each.patches for each in samples])
        return cls(list(columns), patches[kept], shares[kept])

    def fullness(self, grouping: np.ndarray) -> np.ndarray:
        """How much of a patch each group of paths has where it is present: little, if it is thin.

        ``grouping`` is (paths, groups), with 1 where a path is in a group.
        """
        squares = (grouping * (self._products @ grouping)).sum(axis=0)
        return np.asarray((squares / (self._sums @ grouping + 1e-6)).clip(_THINNEST, 1))

    def paint(self, picture: Picture) -> np.ndarray:
        """(patches, paths): shares that add up to about 1, and may stray below 0."""
        likeness = gaussian(points(codes(picture)) / _REACH, self._landmarks)
        return np.asarray((likeness - self._usual) @ self._coefficients + self._base)


def _balanced(shares: np.ndarray, count: int) -> np.ndarray:
    """At most ``count`` rows, in which a rare path loses less than a common one."""
    appeal = shares @ (shares.sum(axis=0) + 1) ** -0.5
    race = np.random.default_rng(0).exponential(size=len(shares))
    return np.argsort(race / appeal)[:count]
