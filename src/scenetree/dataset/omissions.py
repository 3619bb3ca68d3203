"""Things that a knowledge base sees in a finished image, and that its annotation lacks.

A lesson teaches that what it leaves out is background. So each image is shown to a copy that has
forgotten it, and is also searched for more of what it already has.
"""

import copy
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from scenetree._support.cache import Arrays, cached, content_key, is_cached
from scenetree._support.jobs import run_jobs
from scenetree.cite.knowledge.names import UNKNOWN_NAME, same, without_types
from scenetree.dataset.mistakes import LEAST_WEIGHT, Mistake
from scenetree.learning.learner import Learner
from scenetree.learning.overlap import SAME_THING, MaskIndex
from scenetree.learning.proposer import rejection_test
from scenetree.scene import Mask, Scene, SceneError, review
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.storage.scene_files import Saved, read_scene

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase

_FOLDS = 4
_CLASSES_REPEATED = 5
# A region this many times larger is what a thing lies on, and no rival for its pixels.
_BACKGROUND_RATIO = 4


class _Sighting(NamedTuple):
    """``wholes`` are the names of the regions that it may be a part of."""

    name: str
    mask: Mask
    weight: float
    wholes: frozenset[str] = frozenset()


class _Omission(NamedTuple):
    name: str
    weight: float
    whole: int
    counts: str


def find_omissions(
    learner: Learner,
    saved: dict[str, Saved],
    failures: dict[str, str],
    executor: Executor | None,
    progress: bool,
) -> Iterator[Mistake]:
    """In the images of ``saved``. Those that cannot be searched go into ``failures``."""
    knowledge, folder, keys = learner.knowledge, learner.folder, learner.taught()
    knowledge.check_can_propose()
    # Each correction changes the lessons, and should not cost a search of every other image.
    titles = sorted(concept.name for concept in knowledge)
    model = (
        f"omissions 1 {knowledge.strategies.name} {len(knowledge.lessons).bit_length()} {titles!a}"
    )
    fold_of = {name: at % _FOLDS for at, name in enumerate(keys)}

    def read(name: str) -> Scene:
        return read_scene(folder.image_path(name), saved[name].path, folder.photos_to_search)

    for fold in [*range(_FOLDS), None]:
        due = {}
        for name in (name for name in saved if fold_of.get(name) == fold):
            try:
                scene = read(name)
                photo = content_key(folder.image_path(name)), scene.display
                key = f"{photo!r} {review.digest(scene.tree)}"
            except SceneError as error:
                failures[name] = str(error)
                continue
            if is_cached(key, model):
                yield from _mistakes(name, scene.tree, _search(knowledge, model, (key, scene)))
            else:
                due[name] = key
        if not due:
            continue
        unaware = copy.copy(knowledge)
        for name in (name for name in keys if fold_of[name] == fold):
            unaware.forget(keys[name])
        # It raises here, once, if the networks' weights are missing.
        unaware.prepare(read(next(iter(due))), to_interpret=bool(unaware.lessons))
        outcomes = run_jobs(
            partial(_search, unaware, model),
            ((key, read(name)) for name, key in due.items()),
            executor=executor,
            progress="Looking for omissions" if progress else None,
            total=len(due),
            threads=True,
        )
        for name, outcome in zip(due, outcomes, strict=True):
            if outcome.error is None:
                yield from _mistakes(name, outcome.item[1].tree, outcome.result)
            else:
                failures[name] = outcome.error


def _mistakes(image: str, tree: Tree, found: list[_Omission]) -> Iterator[Mistake]:
    was_rejected = rejection_test(tree)
    for name, weight, whole, counts in found:
        mask = Mask.from_coco({"size": tree.shape, "counts": counts})
        if not was_rejected(name, mask):
            message = f"It looks like “{name}”, and has no region."
            yield Mistake.lacking(mask, "omission", weight, image, message, name, whole)


def _search(knowledge: "KnowledgeBase", model: str, job: tuple[str, Scene]) -> list[_Omission]:
    key, scene = job

    def compute() -> Arrays:
        sources = [_interpreted(knowledge, scene), _repeated(knowledge, scene)]
        found = _lacking(scene.tree, [list(source) for source in sources])
        return {"json": np.frombuffer(msgspec.json.encode(found), np.uint8)}

    return msgspec.json.decode(cached(key, model, compute)["json"].data, type=list[_Omission])


def _interpreted(knowledge: "KnowledgeBase", scene: Scene) -> Iterator[_Sighting]:
    found = knowledge.interpret(scene).to_scene(as_taught=True).regions if knowledge.lessons else []
    for region in found:
        if region.name not in ("", UNKNOWN_NAME):
            wholes = frozenset([region.parent.name] if region.parent else [])
            yield _Sighting(region.name, region.extent, region.attributes["weight"], wholes)


def _repeated(knowledge: "KnowledgeBase", scene: Scene) -> Iterator[_Sighting]:
    """Many things are somewhat alike, so only a close likeness counts by itself."""
    regions = [r for r in scene.regions if r.name and not r.virtual and r.visible_extent]
    for name, count in Counter(r.name for r in regions).most_common(_CLASSES_REPEATED):
        examples = [region for region in regions if region.name == name]
        wholes = frozenset(each.parent.name for each in examples if each.parent)
        for mask, weight in knowledge.find_like(scene, examples) if count > 1 else ():
            yield _Sighting(name, mask, 0.6 * weight**6, wholes)


def _lacking(tree: Tree, sources: list[list[_Sighting]]) -> list[_Omission]:
    """What no region accounts for, once each. Two sources that agree are surer than either."""
    drawn = MaskIndex(node for node in tree.descendants() if not node.virtual)
    indices, weighed = [MaskIndex(source) for source in sources], []
    for at, source in enumerate(sources):
        for each in (each for each in source if each.mask and not drawn.same_as(each.mask)):
            seconds = (index.same_as(each.mask) for index in indices[:at] + indices[at + 1 :])
            doubt = np.prod([1 - one.weight for one in (each, *seconds) if one])
            whole, free = _room_for(each, tree, drawn.near(each.mask))
            if (weight := 0.9 * float(1 - doubt) * free**2) >= LEAST_WEIGHT:
                weighed.append((each._replace(weight=weight), whole))
    kept: list[_Omission] = []
    claimed = Mask.empty(tree.shape)
    # A whole that is missing stands for its parts.
    for each, whole in sorted(weighed, key=lambda pair: (bool(pair[0].wholes), -pair[0].weight)):
        if each.mask.shared_area(claimed) < SAME_THING * each.mask.area:
            kept.append(_Omission(each.name, each.weight, whole, each.mask.counts_text))
            claimed |= each.mask
    return kept


def _room_for(thing: _Sighting, tree: Tree, near: list[Node]) -> tuple[int, float]:
    """The region that it would be a part of, and the share of its pixels that are to be had."""
    mask = thing.mask
    holders = (
        node
        for node in near
        if any(same(without_types(node.name), without_types(name)) for name in thing.wholes)
        and 2 * node.mask.shared_area(mask) > mask.area
    )
    whole = min(holders, key=lambda node: node.mask.area, default=tree[ROOT])
    line = {whole.id, *(node.id for node in (tree.ancestors(whole.id) if whole.id else ()))}
    others = [node for node in near if node.id not in line]
    rivals = [
        node
        for node in others
        if node.name == thing.name or node.mask.area < _BACKGROUND_RATIO * mask.area
    ]
    left = [
        (mask - Mask.union((n.mask for n in each), tree.shape)).area for each in (rivals, others)
    ]
    return whole.id, (0.7 * left[0] + 0.3 * left[1]) / mask.area
