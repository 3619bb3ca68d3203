"""A small perceptron that is trained on the spot, and turns feature maps into maps of answers."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from scenetree.cite.photos.maps import resized

Batch = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
"""Inputs, and what gives the mean loss's gradient with respect to the outputs for them."""

_WARM_UP = 0.15
_MOMENTUM, _SMOOTHING = 0.9, 0.99
_STRIP_PIXELS = 4096
"""So many pixels' hidden units stay in the processor's cache."""


class Head:
    """Layers of rectified units, and a last one that is linear.

    Attributes
    ----------
    weights, biases : list of float32 arrays
        Of each layer: (inputs, outputs) and (outputs,).
    """

    def __init__(self, weights: Sequence[np.ndarray], biases: Sequence[np.ndarray]) -> None:
        self.weights, self.biases = list(weights), list(biases)

    @classmethod
    def untrained(cls, widths: Sequence[int], random: np.random.Generator) -> "Head":
        """``widths`` counts the inputs, the units of each hidden layer, and the outputs."""
        weights = [
            random.standard_normal(shape, np.float32) * (0.6 / math.sqrt(shape[0]))
            for shape in pairwise(widths)
        ]
        return cls(weights, [np.zeros(width, np.float32) for width in widths[1:]])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, outputs)."""
        return self._onward(points @ self.weights[0] + self.biases[0])[-1]

    def _onward(self, first: np.ndarray) -> list[np.ndarray]:
        """What each layer gives, from the first one's sums, which are overwritten."""
        layers = [first]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(np.maximum(layers[-1], 0, out=layers[-1]) @ weights)
            layers[-1] += biases
        return layers

    def train(
        self, draw: Callable[[], Batch], steps: int, *, rate: float = 0.004, decay: float = 0.1
    ) -> None:
        """AdamW on a batch from ``draw`` for each step, in one cycle up to ``rate`` and down."""
        values = [*self.weights, *self.biases]
        means, squares = ([np.zeros_like(each) for each in values] for _ in range(2))
        for step in range(1, steps + 1):
            done = step / (steps + 1)
            now = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            stride = now * math.sqrt(1 - _SMOOTHING**step) / (1 - _MOMENTUM**step)
            for weights in self.weights:
                weights *= 1 - now * decay
            gradients = self._gradients(*draw())
            for value, gradient, mean, square in zip(
                values, gradients, means, squares, strict=True
            ):
                # The offset keeps a dead unit's moments from decaying to slow, denormal numbers.
                gradient += 1e-12
                mean += (1 - _MOMENTUM) * (gradient - mean)
                square += (1 - _SMOOTHING) * (gradient * gradient - square)
                value -= stride * mean / (np.sqrt(square) + 1e-8)

    def _gradients(
        self, points: np.ndarray, slope: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        *inputs, outputs = points, *self._onward(points @ self.weights[0] + self.biases[0])
        errors = [slope(outputs).astype(np.float32, copy=False)]
        for weights, layer in zip(self.weights[:0:-1], inputs[:0:-1], strict=True):
            errors.insert(0, (errors[0] @ weights.T) * (layer > 0))
        of_weights = [layer.T @ error for layer, error in zip(inputs, errors, strict=True)]
        return of_weights + [error.sum(axis=0) for error in errors]

    def after(self, mean: np.ndarray, projection: np.ndarray | None = None) -> "Head":
        """The head for raw features, if this one takes ``(features - mean) @ projection``."""
        first = self.weights[0]
        first = first if projection is None else (projection @ first).astype(np.float32)
        biases = (self.biases[0] - mean @ first).astype(np.float32)
        return Head([first, *self.weights[1:]], [biases, *self.biases[1:]])

    def over(self, maps: Sequence[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
        """(rows, columns, outputs) at ``shape``, from maps whose channels together are the inputs.

        The first layer is linear, so it is applied to each map at that map's own size.
        """
        blocks = np.split(self.weights[0], np.cumsum([each.shape[2] for each in maps])[:-1])
        coarse, sharp = self.biases[0][None, None], []
        for grid, block in sorted(zip(maps, blocks, strict=True), key=lambda p: p[0][..., 0].size):
            if grid[..., 0].size >= shape[0] * shape[1]:
                sharp.append((grid, block))
            else:
                sums = (grid.reshape(-1, len(block)) @ block).reshape(*grid.shape[:2], -1)
                sums += resized(coarse, sums.shape[:2])
                coarse = sums
        outputs = np.empty((*shape, len(self.biases[-1])), np.float32)
        height = max(_STRIP_PIXELS // shape[1], 1)
        for top in range(0, shape[0], height):
            rows = slice(top, top + height)
            sums = resized(coarse, shape, rows).reshape(-1, coarse.shape[2])
            for grid, block in sharp:
                sums += resized(grid, shape, rows).reshape(len(sums), -1) @ block
            outputs[rows] = self._onward(sums)[-1].reshape(-1, *outputs.shape[1:])
        return outputs
