"""Logistic regression on the same DINOv2 features: what the learning benchmark is to beat."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import optimize, sparse
from scipy.special import log_softmax

from scenetree.cite import Picture
from scenetree.cite.photos.patches import coverage, embeddings, hierarchy
from scenetree.cite.published.features import PublishedUnary
from scenetree.models.dino import CHANNELS
from scenetree.scene import Scene
from scenetree.scene.runs import masks_by_label

SMALL_SEGMENTS = 0.05


class Logistic:
    """Multinomial, on standardised features, with an L2 penalty."""

    def __init__(self, points: np.ndarray, labels: Sequence[str], penalty: float) -> None:
        self.names, truth = np.unique(labels, return_inverse=True)
        self.mean, self.deviation = points.mean(axis=0), points.std(axis=0) + 1e-6
        inputs, targets = self._inputs(points), np.eye(len(self.names), dtype=np.float32)[truth]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(-1, len(self.names)).astype(np.float32)
            logs = log_softmax(inputs @ weights, axis=1)
            slope = inputs.T @ (np.exp(logs.clip(-40)) - targets) + penalty * weights
            value = penalty * (flat @ flat) / 2 - (logs * targets).sum(dtype=float)
            return value, slope.ravel().astype(float)

        start = np.zeros(inputs.shape[1] * len(self.names))
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100})
        self.weights = best.x.reshape(-1, len(self.names)).astype(np.float32)

    def _inputs(self, points: np.ndarray) -> np.ndarray:
        scaled = (points - self.mean) / self.deviation
        return np.pad(scaled, ((0, 0), (0, 1)), constant_values=3).astype(np.float32)

    def scores(self, points: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(self._inputs(points) @ self.weights, axis=1))


def direct_patches(picture: Picture) -> np.ndarray:
    """(patches, channels) of the photo itself, without its mirror image."""
    both = embeddings(picture).reshape(-1, 2 * CHANNELS)
    return both[:, :CHANNELS] + both[:, CHANNELS:]


def part_points(car: Scene) -> np.ndarray:
    """Colour, shape, position and pooled DINOv2 of each part."""
    picture, points = Picture(car.image), []
    patches, whole = direct_patches(picture), picture.outline(car.children[0].extent)
    for part in car.children[0].children:
        outline = picture.outline(part.visible_extent or part.extent)
        weights = coverage(picture, outline).ravel()
        place = np.subtract(outline.center, whole.box[:2]) / whole.crop.shape
        published = PublishedUnary().measure(picture, outline, whole)
        points.append(np.concatenate((weights @ patches / weights.sum(), place, published)))
    return np.array(points)


def patch_classifier(scenes: Sequence[Scene]) -> Logistic:
    points, labels = [], []
    for scene in scenes:
        picture = Picture(scene.image)
        points.append(direct_patches(picture))
        names = {region.id: region.name for region in scene.regions}
        grid = embeddings(picture).shape[1::-1]
        ids = np.asarray(Image.fromarray(scene.render()).resize(grid, Image.Resampling.NEAREST))
        labels += [names.get(id, "") for id in ids.ravel()]
    return Logistic(np.concatenate(points), labels, penalty=100)


def classify_patches(classifier: Logistic, picture: Picture) -> tuple[Scene, Scene]:
    """One region for each name: by the patches alone, and voted within small segments."""
    planes = classifier.scores(direct_patches(picture)).T.reshape(
        -1, *embeddings(picture).shape[:2]
    )
    size, smooth = picture.shape[::-1], Image.Resampling.BILINEAR
    scores = np.stack([Image.fromarray(plane).resize(size, smooth) for plane in planes], axis=2)
    segments = hierarchy(picture).cut(SMALL_SEGMENTS)
    members = sparse.csr_array(
        (np.ones(segments.size), (segments.ravel(), np.arange(segments.size)))
    )
    votes = (members @ scores.reshape(segments.size, -1)).argmax(axis=1)
    scenes = Scene(picture.pixels), Scene(picture.pixels)
    for scene, labels in zip(scenes, (scores.argmax(axis=2), votes[segments]), strict=True):
        for label, mask in masks_by_label(labels).items():
            scene.add(str(classifier.names[label]), mask)
    return scenes
