"""The strategies for photos, put together."""

from collections.abc import Mapping, Sequence

from scenetree.cite.engine.operators import Operator
from scenetree.cite.knowledge.lessons import Lesson, links_shown
from scenetree.cite.knowledge.taxonomy import Taxonomy
from scenetree.cite.parameters import Parameters
from scenetree.cite.photos import likeness, samples
from scenetree.cite.photos.features import PhotoBinary, PhotoUnary
from scenetree.cite.photos.matchers import KernelMatcher
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.operators import PHOTO_OPERATORS
from scenetree.cite.photos.patches import embeddings
from scenetree.cite.photos.segmenter import TaughtSegmenter
from scenetree.cite.photos.sides import imply_twins
from scenetree.cite.photos.tiles import Tiles
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies
from scenetree.scene import Mask


class PhotoStrategies(Strategies):
    """DINOv2 features, kernel matchers, and a segmenter that learns from the lessons."""

    taught_segmenter = matches_in_place = keeps_pictures = True
    incremental = False
    working_pixels = 640 * 480
    sample_width = samples.WIDTH
    parameters = Parameters(
        hypotheses=5,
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
        super().__init__("photos", PhotoUnary(), PhotoBinary(), matchers, [TaughtSegmenter()])

    def operators(self) -> Sequence[Operator]:
        return PHOTO_OPERATORS

    def remember(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> PhotoMemory:
        return PhotoMemory(taxonomy, self, lessons)

    def prepare(self, picture: Picture, *, to_interpret: bool) -> None:
        embeddings(picture)
        if to_interpret:
            Tiles.of(picture)

    def find_like(self, picture: Picture, example: Mask, known: Mask) -> list[tuple[Mask, float]]:
        return likeness.find_like(picture, example, known)

    def complete_lesson(
        self, lesson: Lesson, picture: Picture, masks: Sequence[Mask], *, complete: bool
    ) -> Lesson:
        return samples.with_samples(lesson, picture, masks, complete=complete)

    def complete_taxonomy(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> None:
        imply_twins(taxonomy, {part for _, part in links_shown(lessons.values(), taxonomy)})
