"""Everything that is counted on one image."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree.bench.boundaries.map_files import grey_values, read_map
from scenetree.bench.boundaries.matching import count_matches
from scenetree.bench.boundaries.pairing import Pair
from scenetree.bench.boundaries.planes import count_on
from scenetree.bench.boundaries.predictions import (
    Prediction,
    as_prediction,
    own_shape,
)
from scenetree.bench.boundaries.records import ImageScore
from scenetree.bench.boundaries.regions import region_scores
from scenetree.bench.boundaries.settings import Settings
from scenetree.bench.boundaries.truths import Truth, as_truth
from scenetree.bench.comparison import compare
from scenetree.bench.occlusion import figure_ground
from scenetree.formats.ann import read_ann
from scenetree.images.reading import image_shape, read_image
from scenetree.scene.scene import Scene, load


def score_pair(
    pair: Pair,
    settings: Settings,
    stop: np.ndarray | None = None,
    turns: "threading.Lock | None" = None,
) -> ImageScore:
    """Score one image. ``stop[0]`` abandons it; a user's function is called holding ``turns``."""
    prediction, truth = read_pair(pair, settings, turns)
    planes = prediction.boundaries(truth.protocol, settings.cuts)
    recalled, matched = count_matches(planes, truth.boundaries, settings.pixels(truth.shape), stop)
    classes = recalled.shape[1]
    true = sum(np.bincount(each[each != 0], minlength=classes) for each in truth.boundaries)
    score = ImageScore(
        name=pair.name,
        protocol=truth.protocol,
        numbered=prediction.strength is None,
        annotators=len(truth.boundaries),
        area=int(np.prod(truth.shape)),
        true=np.asarray(true)[1:].tolist(),
        recalled=recalled[:, 1:].tolist(),
        machine=count_on(planes).tolist(),
        matched=matched.tolist(),
        notes=dict(truth.notes + prediction.notes),
    )
    del planes
    if settings.regions is not False and prediction.has_regions and truth.segmentations:
        series = prediction.merges(settings.cuts)
        tables = [region_scores(merges, truth.segmentations) for merges in series]
        score.regions = np.hstack(tables).tolist()
    elif settings.regions:
        with _blaming(pair.truth if prediction.has_regions else pair.prediction, pair):
            raise SceneError("It has boundaries only, so there are no region scores.")
    depths = prediction.nested if isinstance(prediction.nested, Scene) else None
    if truth.scene is not None and depths is not None:
        score.agreement = compare(depths, truth.scene).counts
    with _blaming(pair.depth, pair):
        if pair.depth is not None:
            depths = _read_depths(pair, truth, turns)
        if truth.scene is not None and depths is not None:
            score.sides = figure_ground(depths, truth.scene, tolerance=settings.tolerance)
    return score


def read_pair(
    pair: Pair, settings: Settings, turns: "threading.Lock | None" = None
) -> tuple[Prediction, Truth]:
    """Load and check both sides of a pair, ready for thresholds."""
    suffix = pair.truth.suffix.lower() if isinstance(pair.truth, Path) else None
    source = load(pair.truth) if suffix == ".json" else pair.truth
    value = _fetch(pair.prediction, pair, source, turns)
    with _blaming(pair.truth, pair):
        truth = _read_ann_truth(pair, value) if suffix == ".ann" else as_truth(source, None)
    if not any(each.any() for each in truth.boundaries):
        truth.notes["truths without any boundary, against which every predicted one is extra"] = 1
    with _blaming(pair.prediction, pair):
        prediction = as_prediction(value, truth.shape)
    prediction.narrow(truth.protocol, settings.nms)
    return prediction, truth


def _read_ann_truth(pair: Pair, value: Any) -> Truth:
    """The file stores no size, so it takes that of its photo, or else of its prediction."""
    photo, shape = pair.image, None
    if photo is not None:
        shape = image_shape(photo) if isinstance(photo, Path) else read_image(photo).shape[:2]
    with _blaming(pair.prediction, pair):
        size = shape or own_shape(value)
    try:
        truth = as_truth(pair.truth, size)
    except FileError as error:
        source = pair.prediction if photo is None else photo
        if size is None or not isinstance(source, Path):
            raise
        raise FileError(f"{error} The size was taken from {source}.") from None
    if photo is None:
        truth.notes[".ann files without a photo, whose height is taken from the prediction"] = 1
    return truth


def _fetch(source: Any, pair: Pair, truth: Any, turns: "threading.Lock | None") -> Any:
    if isinstance(source, Path):
        return read_map(source)
    if not callable(source):
        return source
    photo = pair.image
    if photo is None and isinstance(truth, Scene):
        photo = truth.image_path or truth.image
    if photo is None:
        raise SceneError("It has no photo to give the function. Pass the photos as images=.")
    image = read_image(photo)
    with _blaming(source, pair), turns or nullcontext():
        return source(image)


def _read_depths(pair: Pair, truth: Truth, turns: "threading.Lock | None") -> Any:
    if truth.scene is None:
        raise SceneError("A depth map can only be scored against a scene.")
    value = _fetch(pair.depth, pair, truth.scene, turns)
    if isinstance(value, Path):
        return read_ann(value, shape=truth.shape)
    return grey_values(value) if isinstance(value, Image.Image) else value


@contextmanager
def _blaming(source: Any, pair: Pair) -> Iterator[None]:
    """Make a refusal name the file, or the image, that caused it."""
    try:
        yield
    except (FileError, LimitError):
        raise
    except SceneError as error:
        if isinstance(source, Path):
            raise FileError(f"{source}: {error}") from None
        side = "truth" if source is pair.truth is not pair.prediction else "prediction"
        raise FileError(f"Its {side}: {error}") from None
