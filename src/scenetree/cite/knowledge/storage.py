"""The knowledge base's file: versioned JSON with its taxonomy and lessons, and no code."""

import re
from codecs import BOM_UTF8
from contextlib import ExitStack
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import networkx as nx
import numpy as np
from filelock import FileLock
from msgspec import Meta, Struct

from scenetree._support.files import write_atomically
from scenetree._support.limits import MAX_FILE_BYTES
from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson, unpack
from scenetree.cite.knowledge.taxonomy import MAX_DEPTH, WORLD, Link, Taxonomy
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.scene import FileError, LimitError, SceneError
from scenetree.scene.native import read_bytes

VERSION = 1
_LESSON_FILE = r"^[0-9a-f]{32}\.json\Z"

LessonFiles = dict[str, tuple[Lesson, str]]
"""For each key, the lesson last saved or loaded and the name of its file."""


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
    lessons: dict[str, Lesson | Annotated[str, Meta(pattern=_LESSON_FILE)]]
    order: list[str] = []
    """The lessons' keys as taught. Later lessons overrule earlier ones, and tools sort keys."""
    set_aside: dict[str, dict[int, int | str]] = {}
    renamings: list[tuple[str, str]] = []


def write(
    path: Path,
    taxonomy: Taxonomy,
    lessons: dict[str, Lesson],
    strategies: Strategies,
    files: LessonFiles | None = None,
) -> None:
    """With ``files``, each lesson has its own file, and only those that changed are written."""
    graph = taxonomy.graph
    content = _File(
        "scenetree knowledge base",
        VERSION,
        strategies.name,
        *_feature_names(strategies),
        [_Concept(concept, **attributes) for concept, attributes in graph.nodes.items()],
        [(child, link, parent) for parent, child, link in graph.edges(data="link")],
        dict(lessons.items()),
        list(lessons),
        taxonomy.set_aside,
        taxonomy.renamings,
    )
    try:
        if path.exists() and path.stat().st_size:
            try:
                _text(path)
            except SceneError as error:
                raise FileError(f"{error} It was not replaced.") from None
        folder = _lessons_folder(path)
        with ExitStack() as held:
            if files is not None:
                folder.mkdir(exist_ok=True)
                # Otherwise another save could clear away lessons that this index is about to name.
                held.enter_context(FileLock(folder / ".lock"))
                content.lessons = dict(_write_lessons(folder, lessons, files).items())
            text = msgspec.json.encode(content)
            if len(text) > MAX_FILE_BYTES:
                raise LimitError(f"{path} would be too large to read. Save it with split=True.")
            write_atomically(path, text)
            if files is not None:
                for name in {each.name for each in folder.iterdir()} - {*content.lessons.values()}:
                    if re.match(_LESSON_FILE, name):
                        (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def _lessons_folder(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f"{path.name}.lessons")


def _write_lessons(folder: Path, lessons: dict[str, Lesson], files: LessonFiles) -> dict[str, str]:
    """Files are named by their content, so the old index stays whole until the new one is in."""
    present = {each.name for each in folder.iterdir()}
    for key in files.keys() - lessons.keys():
        del files[key]
    for key, lesson in lessons.items():
        saved, name = files.get(key, (None, ""))
        if saved is not lesson or name not in present:
            text = msgspec.json.encode(lesson)
            files[key] = lesson, f"{blake2b(text, digest_size=16).hexdigest()}.json"
            write_atomically(folder / files[key][1], text)
    return {key: files[key][1] for key in lessons}


def _read_lesson(path: Path) -> Lesson:
    try:
        return msgspec.json.decode(read_bytes(path).removeprefix(BOM_UTF8), type=Lesson)
    except (SceneError, ValueError, RecursionError) as error:
        raise ValueError(f"its lesson {path} cannot be read: {str(error).rstrip('.')}") from error


def read(
    path: Path, given: Strategies | None
) -> tuple[Taxonomy, dict[str, Lesson], Strategies, LessonFiles]:
    """A save elsewhere may remove a lesson while it is being read; its new index is then read."""
    text = _text(path)
    while True:
        try:
            return _decode(path, text, given)
        except FileError:
            if (latest := _text(path)) == text:
                raise
            text = latest


def _decode(
    path: Path, text: bytes, given: Strategies | None
) -> tuple[Taxonomy, dict[str, Lesson], Strategies, LessonFiles]:
    lessons: dict[str, Lesson] = {}
    files: LessonFiles = {}
    try:
        content = msgspec.json.decode(text, type=_File)
        strategies = find_strategies(given or content.strategies)
        names = (content.unary_features, content.binary_features)
        if (strategies.name, _feature_names(strategies)) != (content.strategies, names):
            raise ValueError(f"it was taught with other strategies, {content.strategies!r}")
        taxonomy = _taxonomy(content, strategies)
        place = {key: index for index, key in enumerate(content.order)}
        for key in sorted(content.lessons, key=lambda key: place.get(key, len(place))):
            entry = content.lessons[key]
            if isinstance(entry, str):
                files[key] = _read_lesson(_lessons_folder(path) / entry), entry
            lessons[key] = files[key][0] if isinstance(entry, str) else entry
            _check_lesson(key, lessons[key], taxonomy, strategies)
    except ValueError as error:
        raise FileError(f"Cannot use the knowledge base {path}: {error}.") from error
    return taxonomy, lessons, strategies, files


def _feature_names(strategies: Strategies) -> tuple[list[str], list[str]]:
    unary, binary = strategies.unary.features, strategies.binary.features
    return [each.name for each in unary], [each.name for each in binary]


def _text(path: Path) -> bytes:
    """The bytes of a knowledge base in a version that this program reads."""
    text = read_bytes(path).removeprefix(BOM_UTF8)
    try:
        version = msgspec.json.decode(text, type=_Header).version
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
    taxonomy.next_id, taxonomy.set_aside = max(graph) + 1, content.set_aside
    taxonomy.renamings = content.renamings
    taxonomy.follow(lambda _: None)
    return taxonomy


def _check_lesson(key: str, lesson: Lesson, taxonomy: Taxonomy, strategies: Strategies) -> None:
    def fits(features: bytes, count: int) -> bool:
        return len(features) == 4 * count and bool(np.isfinite(unpack(features)).all())

    examples, width = lesson.examples, sum(each.width for each in strategies.unary.features)
    samples, spare = divmod(len(lesson.samples), strategies.sample_width or 2**62)
    if spare:
        raise ValueError(f"the samples of the lesson {key!r} are damaged")
    for index, example in enumerate(examples):
        known = example.concept != WORLD and example.concept in taxonomy.graph
        measured = fits(example.features, width) and len(example.shares) in (0, samples)
        if not (known and measured and NO_WHOLE <= example.whole < index):
            raise ValueError(f"example {index} of the lesson {key!r} is damaged")
    for index, relation in enumerate(lesson.relations):
        pair = (relation.first, relation.second)
        known = all(0 <= end < len(examples) and examples[end].whole != NO_WHOLE for end in pair)
        if not (known and fits(relation.features, len(strategies.binary.features))):
            raise ValueError(f"relation {index} of the lesson {key!r} is damaged")
