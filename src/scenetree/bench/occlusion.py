"""Figure and ground: which boundaries are occlusions, and which side of them is nearer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries.settings import TOLERANCE, Settings
from scenetree.scene.runs import label_runs
from scenetree.scene.scene import Scene


class FigureGround(NamedTuple):
    """How a prediction orders the two sides of the true occlusion boundary, in pixel edges.

    Attributes
    ----------
    right, wrong, undecided : int
        Where the nearer side is picked, where the farther is, and where they are equal.
    """

    right: int
    wrong: int
    undecided: int

    @property
    def accuracy(self) -> float:
        """The share on which the nearer side is picked; NaN if nothing occludes."""
        return self.right / sum(self) if sum(self) else float("nan")


class Kinship:
    """Answers, for arrays of region ids, whether one region is a part of the other."""

    def __init__(self, scene: Scene) -> None:
        tree = scene.rendering.tree
        nodes = list(tree.descendants())
        # Each region's parts follow it directly in this order. Uncovered pixels come last, alone.
        place = {node.id: at for at, node in enumerate(nodes)} | {0: len(nodes)}
        last_part = dict(place)
        for node in reversed(nodes):
            if node.children:
                last_part[node.id] = last_part[node.children[-1]]
        self._ids = np.array(sorted(place))
        self._spans = np.array([(place[id], last_part[id]) for id in sorted(place)]).T

    def unrelated(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Where the two differ and neither is an ancestor of the other."""
        (first, last), (other_first, other_last) = (
            self._spans[:, self._ids.searchsorted(ids)] for ids in (one, other)
        )
        return (last < other_first) | (other_last < first)


def figure_ground(
    prediction: Scene | ArrayLike, truth: Scene, *, tolerance: float = TOLERANCE
) -> FigureGround:
    """Score a prediction of which side of each occlusion boundary is nearer.

    The true occlusion boundary is every edge between two pixels whose regions are not part and
    whole. Since a predicted boundary is seldom exactly in place, the prediction is read up to
    ``tolerance`` back from the edge on each side, without leaving that side's true region.

    Parameters
    ----------
    prediction : Scene or (H, W) array
        A depth map in which larger is nearer, as in ``Scene.depth_map``. Negate distances.
    truth : Scene
        Its occlusion order is taken as true.
    tolerance : float
        As a share of the image's diagonal.

    Examples
    --------
    >>> truth = Scene(shape=(1, 4))
    >>> _ = truth.add("cup", [[0, 1, 1, 0]])
    >>> figure_ground([[0, 5, 5, 9]], truth)
    FigureGround(right=1, wrong=1, undecided=0)
    """
    if not isinstance(truth, Scene):
        raise SceneError(f"truth is a Scene, as st.load gives, not a {type(truth).__name__}.")
    depths = prediction.depth_map() if isinstance(prediction, Scene) else np.asarray(prediction)
    if depths.shape != truth.shape or depths.dtype.kind not in "biuf":
        raise SceneError(
            f"A depth map holds a number for each pixel, in the shape {truth.shape}, "
            f"not {depths.dtype} in the shape {depths.shape}."
        )
    if depths.dtype.kind == "f" and np.isnan(depths).any():
        raise SceneError("The depth map holds NaN.")
    maps = truth.render(), truth.depth_map(), depths
    kinship, reach = Kinship(truth), int(Settings(tolerance).pixels(truth.shape))
    right = wrong = total = 0
    for ids, true_depths, predicted in (maps, [each.T for each in maps]):
        rows, columns = np.divmod(np.flatnonzero(ids[:-1] != ids[1:]), ids.shape[1])
        occludes = kinship.unrelated(ids[rows, columns], ids[rows + 1, columns])
        rows, columns = rows[occludes], columns[occludes]
        above, below = predicted[_step_back(true_depths, rows, columns, reach), columns]
        above_is_nearer = true_depths[rows, columns] > true_depths[rows + 1, columns]
        right += int(np.where(above_is_nearer, above > below, above < below).sum())
        wrong += int(np.where(above_is_nearer, above < below, above > below).sum())
        total += len(rows)
    return FigureGround(right, wrong, total - right - wrong)


def _step_back(
    layers: np.ndarray, rows: np.ndarray, columns: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows up to ``reach`` above and below the edge under each pixel, in the two layers.

    Neither is past the middle of a thin layer.
    """
    starts = np.append(label_runs(layers).starts, layers.size)
    edges = columns * len(layers) + rows + 1
    up = np.minimum(edges - starts[starts.searchsorted(edges) - 1], rows + 1)
    down = np.minimum(starts[starts.searchsorted(edges, "right")] - edges, len(layers) - rows - 1)
    return rows - np.minimum((up - 1) // 2, reach), rows + 1 + np.minimum((down - 1) // 2, reach)
