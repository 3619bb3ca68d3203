"""The knowledge base's file: versioned JSON with its taxonomy and lessons, and no code."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import networkx as nx
import numpy as np
from msgspec import Meta, Struct

from scenetree.cite.lessons import NO_WHOLE, Lesson, unpack
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.cite.taxonomy import MAX_DEPTH, WORLD, Link, Taxonomy
from scenetree.scene import FileError, LimitError, SceneError
from scenetree.scene.files import write_atomically
from scenetree.scene.limits import MAX_FILE_BYTES

VERSION = 1


class _Header(Struct):
    format: Literal["scenetree knowledge base"]
    version: int


class _Concept(Struct, omit_defaults=True):
    id: Annotated[int, Meta(ge=0, lt=2**31)]
    name: str
    matcher: str | None = None
    segmenter: str | None = None
    separate: bool | None = None


class _File(_Header):
    strategies: str
    unary_features: list[str]
    binary_features: list[str]
    concepts: list[_Concept]
    links: list[tuple[int, Link, int]]
    lessons: dict[str, Lesson]


def write(
    path: Path, taxonomy: Taxonomy, lessons: dict[str, Lesson], strategies: Strategies
) -> None:
    graph = taxonomy.graph
    content = _File(
        "scenetree knowledge base",
        VERSION,
        strategies.name,
        *_feature_names(strategies),
        [_Concept(concept, **attributes) for concept, attributes in graph.nodes.items()],
        [(child, link, parent) for parent, child, link in graph.edges(data="link")],
        lessons,
    )
    try:
        if path.exists() and path.stat().st_size:
            try:
                _text(path)
            except SceneError as error:
                raise FileError(f"{error} It was not replaced.") from None
        write_atomically(path, msgspec.json.encode(content))
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def read(path: Path, given: Strategies | None) -> tuple[Taxonomy, dict[str, Lesson], Strategies]:
    try:
        content = msgspec.json.decode(_text(path), type=_File)
        strategies = find_strategies(given or content.strategies)
        names = (content.unary_features, content.binary_features)
        if (strategies.name, _feature_names(strategies)) != (content.strategies, names):
            raise ValueError(f"it was taught with other strategies, {content.strategies!r}")
        taxonomy = _taxonomy(content, strategies)
        for key, lesson in content.lessons.items():
            _check_lesson(key, lesson, taxonomy, strategies)
    except ValueError as error:
        raise FileError(f"Cannot use the knowledge base {path}: {error}.") from error
    return taxonomy, content.lessons, strategies


def _feature_names(strategies: Strategies) -> tuple[list[str], list[str]]:
    unary, binary = strategies.unary.features, strategies.binary.features
    return [each.name for each in unary], [each.name for each in binary]


def _text(path: Path) -> bytes:
    """The bytes of a knowledge base in a version that this program reads."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is past the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        text = path.read_bytes().removeprefix(BOM_UTF8)
        version = msgspec.json.decode(text, type=_Header).version
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not a knowledge base in UTF-8 JSON: {error}.") from error
    if version != VERSION:
        raise FileError(f"{path} has version {version}, and this scenetree reads {VERSION}.")
    return text


def _taxonomy(content: _File, strategies: Strategies) -> Taxonomy:
    taxonomy = Taxonomy()
    graph = taxonomy.graph
    for concept in content.concepts:
        attributes = msgspec.to_builtins(concept)
        graph.add_node(attributes.pop("id"), **attributes)
        if concept.matcher is not None and concept.matcher not in strategies.matchers:
            raise ValueError(f"there is no matcher {concept.matcher!r}")
    for child, link, parent in content.links:
        strange = child not in graph or parent not in graph or child == WORLD
        if strange or (parent == WORLD and link != "part-of"):
            raise ValueError(f"concept {child} cannot be {link} concept {parent}")
        graph.add_edge(parent, child, link=link)
    if not nx.is_directed_acyclic_graph(graph):
        raise ValueError("its links run in a circle")
    if nx.dag_longest_path_length(graph) > MAX_DEPTH:
        raise ValueError(f"it is past the limit of {MAX_DEPTH} levels")
    taxonomy.next_id = max(graph) + 1
    return taxonomy


def _check_lesson(key: str, lesson: Lesson, taxonomy: Taxonomy, strategies: Strategies) -> None:
    def fits(features: bytes, count: int) -> bool:
        return len(features) == 4 * count and bool(np.isfinite(unpack(features)).all())

    examples = lesson.examples
    for index, example in enumerate(examples):
        known = example.concept != WORLD and example.concept in taxonomy.graph
        measured = fits(example.features, len(strategies.unary.features))
        if not (known and measured and NO_WHOLE <= example.whole < index):
            raise ValueError(f"example {index} of the lesson {key!r} is damaged")
    for index, relation in enumerate(lesson.relations):
        pair = (relation.first, relation.second)
        known = all(0 <= end < len(examples) and examples[end].whole != NO_WHOLE for end in pair)
        if not (known and fits(relation.features, len(strategies.binary.features))):
            raise ValueError(f"relation {index} of the lesson {key!r} is damaged")
