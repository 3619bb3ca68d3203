"""Turning a finished annotation into a lesson that records where it came from."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from msgspec import structs

from scenetree.cite.knowledge.base import KnowledgeBase
from scenetree.cite.knowledge.contents import KnowledgeContents
from scenetree.cite.knowledge.lessons import Lesson, LessonSource, Outcomes, grouped_meanings
from scenetree.cite.knowledge.names import is_nameless, same, without_types
from scenetree.cite.knowledge.taxonomy import WORLD
from scenetree.cite.knowledge.teaching import pixels_of
from scenetree.learning import decisions
from scenetree.learning.proposals import Proposal
from scenetree.scene import Mask, Scene
from scenetree.scene.tree import Tree


def digest_of(scene: Scene) -> str:
    """Of all that bears on a scene's lesson but its names, which a renaming changes in place."""
    photo = scene.image_path and scene.image_path.stat().st_size, scene.display
    digest = hashlib.sha256(repr((photo, sorted(decisions.decided_ids(scene.tree)))).encode())
    for node in scene.tree.descendants():
        place = node.id, node.parent, node.virtual, node.link, is_nameless(node.name)
        digest.update(repr(place).encode() + node.mask.edges.tobytes())
    return digest.hexdigest()[:16]


def is_current(lesson: Lesson | None, scene: Scene) -> bool:
    """Whether a lesson, or the lack of one, agrees with an annotation."""
    if lesson is None or lesson.withdrawn or lesson.source is None:
        return not scene.done
    return (
        scene.done
        and lesson.source.digest == digest_of(scene)
        and all(scene.tree[id].name == each.name for each in lesson.meanings for id in each.regions)
    )


def teach(
    contents: KnowledgeContents,
    key: str,
    scene: Scene,
    proposals: Sequence[Proposal],
    earlier: Lesson | None,
) -> None:
    """Learn a scene. Regions that have kept their names since ``earlier`` keep their concepts."""
    tree, describe = scene.tree, contents.taxonomy.description
    names = {
        id: each.concept if isinstance(each.concept, str) else describe(each.concept)
        for each in (earlier.meanings if earlier else ())
        for id in each.regions
        if id in scene and tree[id].name == each.name
    }
    rejected = list(_negatives(contents, tree, proposals, names))
    lesson, picture = contents.lesson_from(scene, rejected, names)
    concepts: dict[int, int | str] = {id: "" for id, name in names.items() if not name}
    concepts |= {each.region: each.concept for each in lesson.examples if each.region}
    # Of many like regions, only some become examples.
    usual = {(tree[id].name, concepts.get(tree[id].parent)): each for id, each in concepts.items()}
    for node in (node for node in tree.descendants() if node.id not in concepts):
        if concept := usual.get((node.name, concepts.get(node.parent))):
            concepts[node.id] = concept
    meanings = grouped_meanings({id: tree[id].name for id in concepts}, concepts)
    source = LessonSource(
        key, digest_of(scene), meanings, Outcomes(*decisions.outcomes(tree, proposals))
    )
    contents.put(key, structs.replace(lesson, source=source))
    # What Python or the CITE windows taught of this picture is in its annotation now.
    digests = picture.lesson_key, contents.strategies.viewport(picture.source).picture.lesson_key
    contents.forget([each for each in contents.lessons if each.split(" ")[0] in digests])


def prepare(knowledge: KnowledgeBase, scene: Scene) -> None:
    """Do the slow part of :func:`teach`, for which nothing need be locked."""
    strategies, masks = knowledge.strategies, [region.extent for region in scene.regions]
    if strategies.viewport_to_teach(pixels_of(scene), masks).picture.span is None:
        knowledge.prepare(scene, to_interpret=False)
    else:
        # Only a rehearsal tells which of a large image's tiles the lesson looks at.
        teach(KnowledgeContents(strategies), "", scene, (), None)


def _negatives(
    contents: KnowledgeContents, tree: Tree, proposals: Sequence[Proposal], names: Mapping[int, str]
) -> Iterator[tuple[int, Mask]]:
    """The concept and the mask of each mistake. One of a concept that was removed needs none."""
    taxonomy, mistakes = contents.taxonomy, decisions.turned_down(tree, proposals)
    concepts = {
        pair: _concept_meant(contents, tree, names, *pair)
        for pair in {(each.whole, each.name) for each in mistakes if each.name}
    }
    for pair, concept in sorted(item for item in concepts.items() if item[1]):
        # A name that was corrected is no mistake once the two concepts are merged.
        label = taxonomy.label(concept)
        own = [each._replace(name=label) for each in mistakes if (each.whole, each.name) == pair]
        for each in decisions.wrongly_named(tree, own, names):
            yield concept, each.mask


def _concept_meant(
    contents: KnowledgeContents, tree: Tree, names: Mapping[int, str], whole: str, name: str
) -> int:
    """The concept that was proposed by a name inside a whole; the world if there is none."""
    taxonomy, label = contents.taxonomy, without_types(name)
    meanings = (each for lesson in contents.lessons.values() for each in lesson.meanings)
    found = taxonomy.described(name) or taxonomy.described(label)
    found = found or [m.concept for m in meanings if m.name == name and isinstance(m.concept, int)]
    wholes = set(taxonomy.described(whole))
    for concept in sorted(found, key=lambda each: wholes.isdisjoint(taxonomy.wholes(each))):
        return concept
    # It was found as more of something that this very image is the first to teach.
    concept = WORLD
    for example in (n for n in tree.descendants() if same(names.get(n.id, n.name), name)):
        for id in tree.real_path(example.id):
            if not is_nameless(step := names.get(id, tree[id].name)):
                concept = taxonomy.resolve(step, concept)
        break
    return concept
