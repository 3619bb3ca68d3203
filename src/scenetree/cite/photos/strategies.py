"""The strategies for photos, put together."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np

from scenetree.cite.engine.operators import Operator
from scenetree.cite.knowledge.lessons import Lesson, links_shown
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.taxonomy import Taxonomy
from scenetree.cite.parameters import Parameters
from scenetree.cite.photos import likeness, samples, scale
from scenetree.cite.photos.features import PhotoBinary, PhotoUnary
from scenetree.cite.photos.maps import feature_maps
from scenetree.cite.photos.matchers import KernelMatcher
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.operators import PHOTO_OPERATORS
from scenetree.cite.photos.segmenter import UntrainedSegmenter
from scenetree.cite.photos.sides import imply_twins
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies
from scenetree.cite.viewport import Viewport
from scenetree.scene.mask import Box, Mask

_MOST_EXAMPLES = 128
"""Of one concept in one lesson."""


class PhotoStrategies(Strategies):
    """Frozen networks' features, kernel matchers, and a segmenter trained on the lessons."""

    taught_segmenter = matches_in_place = keeps_pictures = True
    incremental = False
    working_pixels = scale.TILE_PIXELS
    parameters = Parameters(
        hypotheses=5,
        steps=100_000,
        resegmentations=2,
        unknown=1e-4,
        support_floor=1e-3,
        stray_part=0.3,
        relation_power=2.3,
        exclusion=5,
        missing_part=0.7,
    )

    def __init__(self) -> None:
        matchers = {"kernel": KernelMatcher}
        super().__init__("photos", PhotoUnary(), PhotoBinary(), matchers, [UntrainedSegmenter()])

    def operators(self) -> Sequence[Operator]:
        return PHOTO_OPERATORS

    def remember(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> PhotoMemory:
        return PhotoMemory(taxonomy, self, lessons)

    def viewport(self, pixels: np.ndarray, memory: Memory | None = None) -> Viewport:
        """A large image is tiled if the lessons were, or if a tile looks more like them."""
        segmenter = memory.segmenter if isinstance(memory, PhotoMemory) else None
        if segmenter is None or not scale.needs_tiles(pixels.shape, segmenter.span):
            return super().viewport(pixels)
        tiled = scale.tiled(pixels, segmenter.span)
        if segmenter.taught_in_tiles:
            return tiled
        whole = super().viewport(pixels)

        def prefers_tiles() -> bool:
            middle = scale.tile(
                tiled.picture, scale.tile_holding(tiled.picture, tiled.picture.everything)
            )
            return segmenter.familiarity(middle.picture) > segmenter.familiarity(whole.picture)

        return tiled if whole.picture.keep(("tiled", segmenter.span), prefers_tiles) else whole

    def viewport_to_teach(self, pixels: np.ndarray, masks: Sequence[Mask]) -> Viewport:
        span = scale.span_for(masks)
        return (
            scale.tiled(pixels, span)
            if scale.needs_tiles(pixels.shape, span)
            else self.viewport(pixels)
        )

    def is_outdated(self, lesson: Lesson) -> bool:
        return any(each.positive for each in lesson.examples) and not samples.sample_count(lesson)

    def check_lesson(self, lesson: Lesson) -> None:
        samples.check_samples(lesson)

    def prepare(self, picture: Picture, *, to_interpret: bool) -> None:
        if picture.span is None:
            feature_maps(picture)

    def choose_examples(
        self, picture: Picture, masks: Sequence[Mask], names: Sequence[Hashable]
    ) -> Collection[int]:
        homes = [scale.tile_holding(picture, mask) for mask in masks]
        tiles, alike = scale.richest_tiles(homes, names), defaultdict(list)
        for index, (home, name) in enumerate(zip(homes, names, strict=True)):
            if home in tiles:
                alike[name].append(index)
        return [at for each in alike.values() for at in each[:: len(each) // _MOST_EXAMPLES + 1]]

    def find_like(
        self,
        picture: Picture,
        examples: Sequence[Mask],
        *,
        rejected: Sequence[Mask] = (),
        others: Sequence[Mask] = (),
        known: Mask | None = None,
        view: Box | None = None,
    ) -> list[tuple[Mask, float]]:
        return likeness.find_like(
            picture, examples, rejected=rejected, others=others, known=known, view=view
        )

    def complete_lesson(
        self,
        lesson: Lesson,
        picture: Picture,
        masks: Sequence[Sequence[tuple[Mask, Mask]]],
        earlier: Collection[Lesson],
        *,
        complete: bool,
    ) -> Lesson:
        return samples.with_samples(lesson, picture, masks, earlier, complete=complete)

    def complete_taxonomy(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> None:
        imply_twins(taxonomy, {part for _, part in links_shown(lessons.values(), taxonomy)})
