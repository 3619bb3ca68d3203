"""Stand-ins for ilastik, Convpaint and FeatureForest, built from scikit-learn.

Each classifies pixels as its namesake does, from the same lessons. They have no instances, so
each connected patch of a class is one, with its mean probability for a weight.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from scenetree.cite.photos.maps import feature_maps, features_at, resized
from scenetree.cite.photos.scale import TILE_PIXELS
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, Scene

SAMPLES = 20_000
Maps = Callable[[Picture], list[np.ndarray]]


def filters(picture: Picture) -> list[np.ndarray]:
    bank = multiscale_basic_features(
        picture.pixels, channel_axis=2, sigma_min=1, sigma_max=8, workers=1
    )
    return [bank]


def forest() -> ClassifierMixin:
    return RandomForestClassifier(40, min_samples_leaf=3, random_state=0)


def boosted_trees() -> ClassifierMixin:
    return HistGradientBoostingClassifier(
        max_iter=30,
        learning_rate=0.2,
        l2_regularization=1,
        max_bins=32,
        max_features=0.2,
        random_state=0,
    )


PEERS: dict[str, tuple[Maps, Callable[[], ClassifierMixin], int]] = {
    "ilastik": (filters, forest, 256),
    "Convpaint": (lambda picture: feature_maps(picture)[3:4], boosted_trees, 96),
    "FeatureForest": (lambda picture: feature_maps(picture)[:3], forest, 256),
}
"""The features, the classifier, and the side of the grid on which it is asked."""


class PixelClassifier:
    def __init__(self, peer: str, lessons: Sequence[Scene], *, painted: bool) -> None:
        self.maps, make, self.side = PEERS[peer]
        self.painted, random = painted, np.random.default_rng(0)
        points, labels, shares = [], [], defaultdict(list)
        for scene in lessons:
            ids, names = scene.render(), {0: ""} | {r.id: r.name for r in scene.regions}
            areas = Counter({"": np.count_nonzero(ids == 0)})
            for region in scene.regions:
                areas[region.name] += region.visible_extent.area
                shares[region.name].append(region.visible_extent.area / ids.size)
            # Rare classes are drawn more often, as they are for scenetree.
            appeal = np.zeros(max(names) + 1)
            appeal[list(names)] = [(areas[name] + 1) ** -0.35 for name in names.values()]
            appeal[0] *= not painted
            chances = appeal[ids].ravel()
            drawn = random.choice(ids.size, SAMPLES // len(lessons), p=chances / chances.sum())
            maps = self.maps(Viewport.reduced(scene.image, TILE_PIXELS).picture)
            points.append(features_at(maps, *np.divmod(drawn, ids.shape[1]), ids.shape))
            labels += [names[id] for id in ids.flat[drawn]]
        self.least = {name: 0.25 * np.quantile(each, 0.05) for name, each in shares.items()}
        self.classifier = make().fit(np.concatenate(points), labels)

    def propose(self, pixels: np.ndarray) -> Scene:
        viewport, scene = Viewport.reduced(pixels, TILE_PIXELS), Scene(pixels)
        shape, grid = viewport.picture.shape, (self.side, self.side)
        points = np.concatenate([resized(each, grid) for each in self.maps(viewport.picture)], 2)
        chances = self.classifier.predict_proba(points.reshape(self.side**2, -1))
        chances = ndimage.gaussian_filter(chances.reshape(*grid, -1).astype(np.float32), (1, 1, 0))
        chances = resized(chances, shape)
        winners = chances.argmax(axis=2)
        with scene.batch():
            for number, name in enumerate(self.classifier.classes_.tolist()):
                own = (winners == number) & bool(name)
                pieces = own.astype(int) if self.painted else ndimage.label(own)[0]
                for label, box in enumerate(ndimage.find_objects(pieces), 1):
                    crop = pieces[box] == label
                    if self.painted or crop.sum() >= max(self.least[name] * math.prod(shape), 10):
                        mask = Mask.from_crop(crop, (box[0].start, box[1].start), shape)
                        weight = float(chances[box][crop, number].mean())
                        scene.add(name, viewport.leave(mask), attributes={"weight": weight})
        return scene
