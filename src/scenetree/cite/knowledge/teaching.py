"""Turns annotated regions into a lesson."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from scenetree.cite.knowledge.lessons import NO_WHOLE, Example, Lesson, Relation, pack
from scenetree.cite.knowledge.names import REST_NAME, is_description, is_nameless
from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy
from scenetree.cite.neighbors import nearby_pairs
from scenetree.cite.picture import Picture, around
from scenetree.cite.strategies import Segmenter, Strategies
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, Region, Scene, SceneError
from scenetree.scene.runs import stack
from scenetree.scene.shaping import filled

_RELATED_SIBLINGS = 24
_REST_SHARE = 0.2
_MARGIN = 16
_SAMPLE_SIDE = 160


@dataclass(eq=False)
class TrainingRegion:
    """A region to be learned or named, with its parts.

    Attributes
    ----------
    concept : str or int
        A description, or the number of a concept.
    region : int or None
        The id of the scene's region that it came from.
    context : Mask or None
        The whole to measure it in, where it is not learned as a part of that.
    name : str
        What the user called it.
    extent : Mask or None
        The mask with what is hidden, where that is known.
    """

    concept: str | int
    mask: Mask
    parts: list["TrainingRegion"] = field(default_factory=list)
    positive: bool = True
    region: int | None = None
    context: Mask | None = None
    name: str = ""
    extent: Mask | None = None


def pixels_of(scene: Scene) -> np.ndarray:
    if not isinstance(scene, Scene):
        raise SceneError(f"This takes a Scene, not a {type(scene).__name__}.")
    if scene.image is None:
        raise SceneError("The scene has no image, and CITE needs its pixels.")
    return scene.image


def training_regions(
    regions: Sequence[Region],
    viewport: Viewport,
    strategies: Strategies,
    names: Mapping[int, str] | None,
) -> list[TrainingRegion]:
    """The regions as they are seen. The parts of one that is passed over take its place.

    ``names`` replaces the names of some, by id. With None, nameless regions count too.
    """
    taught = []
    for region in regions:
        mask = viewport.enter(seen := region.visible_extent, keep_small=True)
        parts = training_regions(region.children, viewport, strategies, names)
        concept = (names or {}).get(region.id, region.name)
        if not mask or region.virtual or (names is not None and is_nameless(concept)):
            taught += parts
            continue
        if parts and not strategies.taught_segmenter:
            rest = mask - Mask.union((part.mask for part in parts), mask.shape)
            if rest.area > _REST_SHARE * mask.area:
                parts.append(TrainingRegion(REST_NAME, rest))
        is_hidden = region.extent.area > seen.area
        extent = viewport.enter(region.extent) | mask if is_hidden else mask
        taught.append(
            TrainingRegion(concept, mask, parts, region=region.id, name=region.name, extent=extent)
        )
    return taught


def whole_around(mask: Mask, taught: Sequence[TrainingRegion]) -> Mask | None:
    """The innermost whole that holds most of a mask."""
    for each in taught:
        if each.parts and 2 * each.mask.shared_area(mask) > mask.area:
            return whole_around(mask, each.parts) or each.mask
    return None


def make_lesson(
    picture: Picture,
    taught: Sequence[TrainingRegion],
    taxonomy: Taxonomy,
    strategies: Strategies,
    *,
    complete: bool,
    earlier: Collection[Lesson] = (),
) -> Lesson:
    """Measure the regions, and add the concepts and links that they imply to the taxonomy."""
    examples: list[Example] = []
    relations: list[Relation] = []
    masks: list[list[tuple[Mask, Mask]]] = []
    every = list(_walk(taught))
    names = [(each.concept, each.positive) for each in every]
    chosen = strategies.choose_examples(picture, [each.mask for each in every], names)
    kept = {every[index] for index in chosen}
    firsts: dict[tuple[int, int, bool], int] = {}
    places: dict[TrainingRegion, int] = {}

    def add(
        region: TrainingRegion, whole: int, holder: TrainingRegion | None, scored: bool
    ) -> None:
        parent = WORLD if holder is None else taxonomy.current(examples[whole].concept) or WORLD
        if isinstance(region.concept, str):
            concept = taxonomy.resolve(region.concept, parent)
        else:
            concept = taxonomy.current(region.concept) or region.concept
            if region.positive and (holder is None or holder.positive):
                concept = taxonomy.place(concept, parent)
        seen_and_full = region.mask, region.extent or region.mask
        index = firsts.setdefault((concept, parent, region.positive), len(examples))
        if index < len(examples) and not (region in kept and (holder is None or holder in places)):
            # The first of its concept stands for it, so that its pixels still teach.
            masks[index].append(seen_and_full)
            for part in region.parts:
                add(part, index, region, scored)
            return
        outline = picture.outline(region.mask)
        # The lowest wholes are the objects that a segmenter is asked to take apart.
        is_lowest = not (scored or any(part.parts for part in region.parts))
        is_object = is_lowest and region.positive and not strategies.taught_segmenter
        outer = region.context if holder is None else holder.mask
        context = None if outer is None else picture.outline(outer)
        index = places[region] = len(examples)
        masks.append([seen_and_full])
        examples.append(
            Example(
                concept,
                pack(strategies.unary.measure(picture, outline, context)),
                whole,
                region.positive,
                outline.unbounded,
                score_segmenters(picture, region, strategies.segmenters) if is_object else {},
                region.region,
                description=region.name if is_description(region.name) else "",
            )
        )
        for part in region.parts:
            add(part, index, region, is_object)
        parts = [places[part] for part in region.parts if part in places]
        outlines = [picture.outline(masks[part][0][0]) for part in parts]
        for pair in nearby_pairs(outlines, _RELATED_SIBLINGS):
            for first, second in (pair, pair[::-1]):
                features = strategies.binary.measure(picture, outlines[first], outlines[second])
                relations.append(Relation(parts[first], parts[second], pack(features)))

    for region in taught:
        add(region, NO_WHOLE, None, False)
    lesson = Lesson(examples, relations)
    return strategies.complete_lesson(lesson, picture, masks, earlier, complete=complete)


def _walk(taught: Sequence[TrainingRegion]) -> Iterator[TrainingRegion]:
    for each in taught:
        yield each
        yield from _walk(each.parts)


def score_segmenters(
    picture: Picture, region: TrainingRegion, segmenters: Sequence[Segmenter]
) -> dict[str, float]:
    """How well each segmenter cuts an object's parts from each other and their surroundings.

    The score is the mean, over the parts, of the best intersection over union with one segment.
    """
    surroundings = _surroundings(picture, region)
    parts = region.parts or [region]
    truth = stack([part.mask for part in parts], picture.shape).to_array()[around(surroundings)]
    scores = {}
    for segmenter in segmenters:
        labels = segmenter(picture, surroundings)
        pairs = (labels * (len(parts) + 1) + truth).ravel()
        shared = np.bincount(pairs, minlength=(labels.max() + 1) * (len(parts) + 1))
        shared = shared.reshape(-1, len(parts) + 1)
        union = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
        scores[segmenter.name] = round(float((shared / union.clip(1)).max(axis=0)[1:].mean()), 3)
    return scores


def _surroundings(picture: Picture, region: TrainingRegion) -> Mask:
    """A box round the object; for sky or ground, a sample of it."""
    outline = picture.outline(region.mask)
    top, left, bottom, right = np.add(outline.box, (-_MARGIN, -_MARGIN, _MARGIN, _MARGIN))
    if outline.unbounded and not region.parts:
        row = int(np.median(np.flatnonzero(outline.row_areas == outline.row_areas.max())))
        row = row if outline.row_areas[row] else int(outline.row_areas.argmax())
        columns = np.flatnonzero(outline.crop[row])
        top = outline.box[0] + row - _SAMPLE_SIDE // 2
        left = outline.box[1] + columns[len(columns) // 2] - _SAMPLE_SIDE // 2
        bottom, right = top + _SAMPLE_SIDE, left + _SAMPLE_SIDE
    return filled((top, left, bottom, right), picture.shape)
