"""The knowledge base's file: versioned JSON with its taxonomy and lessons, and no code."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import networkx as nx
import numpy as np
from msgspec import Meta, Struct, structs

from scenetree._support.files import (
    HIDDEN_FOLDER,
    file_stamp,
    fitting_name,
    folder_lock,
    hidden_folder,
    make_folder,
    most_private,
    write_atomically,
)
from scenetree._support.limits import MAX_FILE_BYTES
from scenetree.cite.knowledge.contents import KnowledgeContents, UndoStep
from scenetree.cite.knowledge.keeper import STEPS_KEPT
from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson, LessonSource, Meaning, unpack
from scenetree.cite.knowledge.taxonomy import MAX_DEPTH, WORLD, Link, Taxonomy
from scenetree.cite.strategies import Strategies, find_strategies
from scenetree.scene import FileError, LimitError, SceneError
from scenetree.scene.native import read_bytes

VERSION = 2
_PATIENCE_SECONDS = 300
_LESSON_FILE = r"[0-9a-f]{32}\.json"


class _Header(Struct, kw_only=True):
    format: Literal["scenetree knowledge base"]
    version: int
    origin: str = ""


class _Concept(Struct, omit_defaults=True):
    id: Annotated[int, Meta(ge=0, lt=2**31)]
    name: str
    matcher: str | None = None
    segmenter: str | None = None
    separate: bool | None = None


class _Step(Struct):
    action: str
    keys: list[str]
    renaming: str


class _File(_Header, omit_defaults=True, kw_only=True):
    strategies: str
    unary_features: list[str]
    binary_features: list[str]
    concepts: list[_Concept]
    links: list[tuple[int, Link, int]]
    lessons: dict[str, Lesson | Annotated[str, Meta(pattern=rf"^{_LESSON_FILE}\Z")]]
    order: list[str] = []
    """The lessons' keys as taught. Later lessons overrule earlier ones, and tools sort keys."""
    sources: dict[str, LessonSource] = {}
    """Each lesson's ``source``. It is written here so that it outlasts damage to the lesson."""
    next_id: int = 0
    edits: int = 0
    before: _Step | None = None
    """In an earlier version, the change that replaced it."""
    set_aside: dict[str, dict[int, int | str]] = {}
    """Version 1's meanings of the lessons that were withdrawn."""


class _LessonFile(NamedTuple):
    name: str
    stamp: object
    lesson: Lesson


class Store:
    """A knowledge base's file, the folder of lessons beside it, and its earlier versions.

    Attributes
    ----------
    seen : KnowledgeContents or None
        What this last read or wrote.
    digest : str
        Of the file at that time.
    damaged : dict
        Why each lesson that was withdrawn on reading could not be used.
    """

    def __init__(self, path: Path, origins: Callable[[str], list[Path]] = lambda key: []) -> None:
        self.path, self._origins = path, origins
        self.seen: KnowledgeContents | None = None
        self.digest = ""
        self.damaged: dict[str, str] = {}
        self._folder = path.with_name(f"{path.name}.lessons")
        self._is_locked = False
        self._stamp: object = None
        self._files: dict[str, _LessonFile] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out other threads, kernels and accounts, from a last look until the write.

        Blocks nest, for the one thread that the knowledge base's keeper lets in.
        """
        if self._is_locked:
            yield
            return
        try:
            self.path.parent.stat()
            with folder_lock(
                self.path.parent, fitting_name(self.path.name, ".lock"), _PATIENCE_SECONDS
            ):
                try:
                    self._is_locked = True
                    yield
                finally:
                    self._is_locked = False
        except OSError as error:
            raise FileError(f"Cannot write {self.path}: {error.strerror or error}.") from error

    def has_changed(self, *, lessons_too: bool = False) -> bool:
        files = list(self._files.values()) if lessons_too else []
        return file_stamp(self.path) != self._stamp or not all(map(self._is_intact, files))

    def _is_intact(self, file: _LessonFile) -> bool:
        return file_stamp(self._folder / file.name) == file.stamp

    def read(self, strategies: Strategies | None = None) -> KnowledgeContents:
        """A save elsewhere may remove a lesson during this; the new file is then read."""
        while True:
            stamp, text = file_stamp(self.path), _text(self.path)
            contents, files, damaged = self._decode(self.path, text, strategies)
            if not damaged or file_stamp(self.path) == stamp:
                self._files, self.damaged = files, damaged
                self.seen, self.digest, self._stamp = contents, _digest(text), stamp
                return contents

    def emptied(self, contents: KnowledgeContents) -> KnowledgeContents:
        """What is left once the file has been deleted."""
        self.seen, self.digest, self._stamp, self._files, self.damaged = None, "", None, {}, {}
        return KnowledgeContents(contents.strategies)

    def write(
        self, contents: KnowledgeContents, step: UndoStep | None = None, *, split: bool = True
    ) -> None:
        """Replace the file, under the lock. With ``step``, keep what it was before that."""
        if step is not None:
            before = _Step(step.action, step.keys, step.renaming)
            self._keep(self._encode(step.before, split=split, before=before))
        text = self._encode(contents, split=split)
        # A lesson has a sample of its photo's pixels, so what holds it is no more open than that.
        inside = () if split else (file for key in contents.lessons for file in self._origins(key))
        write_atomically(self.path, text, like=most_private(inside))
        self.seen, self.digest, self._stamp = contents, _digest(text), file_stamp(self.path)
        self._files = {key: file for key, file in self._files.items() if key in contents.lessons}
        self.damaged = {}
        if split:
            self._remove_unused_lessons(text)

    def save(self, contents: KnowledgeContents, *, split: bool) -> KnowledgeContents:
        """Write without destroying what was put there unseen. Returns what the file now has."""
        with self.locked():
            if self.has_changed() and self.path.exists() and self.path.stat().st_size:
                try:
                    origin = msgspec.json.decode(_text(self.path), type=_Header).origin
                except SceneError as error:
                    raise FileError(f"{error} It was not replaced.") from None
                if self.seen is None or origin != contents.taxonomy.origin:
                    self._keep_before(contents)
                else:
                    theirs = Store(self.path).read(contents.strategies)
                    contents = self._joined(contents, theirs, self.seen)
            self.write(contents, split=split)
            return contents

    def _keep_before(self, contents: KnowledgeContents) -> None:
        """Keep the file as it is, as the version before another knowledge base replaces it."""
        content = msgspec.json.decode(_text(self.path), type=dict[str, msgspec.Raw])
        keys = [*msgspec.json.decode(content.get("lessons", b"{}"), type=dict[str, msgspec.Raw])]
        before = _Step("the saving of another over it", [*keys, *contents.lessons], "")
        self._keep(msgspec.json.encode(content | {"before": before}))

    def _joined(
        self, mine: KnowledgeContents, theirs: KnowledgeContents, base: KnowledgeContents
    ) -> KnowledgeContents:
        """The concepts of whichever edited them, with the lessons that each has taught."""
        if mine.edits != base.edits != theirs.edits:
            raise FileError(
                f"The concepts in {self.path} were edited elsewhere too, so it was not replaced. "
                "Load it again and repeat your edits, or save under another name."
            )
        own = mine.differing(base)
        if theirs.edits == base.edits:
            trunk, branch, keys = mine, theirs, [k for k in theirs.differing(base) if k not in own]
        else:
            trunk, branch, keys = theirs, mine, own
        joined = trunk.copy()
        joined.adopt(branch, keys, base)
        joined.settle(trunk)
        return joined

    def _steps(self) -> list[Path]:
        folder = self.path.parent / HIDDEN_FOLDER / "versions" / self.path.name
        return sorted(folder.glob(f"{'[0-9]' * 8}.step.json"))

    def steps(self) -> list[tuple[str, str]]:
        """The action and the renaming of each change that can be taken back, the latest last."""
        return [(each.action, each.renaming) for each in map(_step_in, self._steps())]

    def last_step(self) -> UndoStep:
        path = self._steps()[-1]
        step, contents = _step_in(path), self._decode(path, _text(path), None)[0]
        return UndoStep(step.action, contents, step.keys, step.renaming)

    def drop_step(self, position: int = -1) -> None:
        self._steps()[position].unlink()

    def _keep(self, text: bytes) -> None:
        kept = self._steps()
        number = int(kept[-1].name.split(".")[0]) + 1 if kept else 1
        folder = hidden_folder(self.path.parent, "versions", self.path.name)
        write_atomically(folder / f"{number:08}.step.json", text, like=self.path)
        for old in kept[: 1 - STEPS_KEPT]:
            old.unlink()

    def _encode(
        self, contents: KnowledgeContents, *, split: bool, before: _Step | None = None
    ) -> bytes:
        graph, lessons = contents.taxonomy.graph, contents.lessons
        unary, binary = _feature_names(contents.strategies)
        content = _File(
            format="scenetree knowledge base",
            version=VERSION,
            origin=contents.taxonomy.origin,
            strategies=contents.strategies.name,
            unary_features=unary,
            binary_features=binary,
            concepts=[_Concept(id, **attributes) for id, attributes in graph.nodes.items()],
            links=[(child, link, parent) for parent, child, link in graph.edges(data="link")],
            lessons={
                key: self._file_of(key, each) if split and not each.withdrawn else _bare(each)
                for key, each in lessons.items()
            },
            order=list(lessons),
            sources={key: each.source for key, each in lessons.items() if each.source},
            next_id=contents.taxonomy.next_id,
            edits=contents.edits,
            before=before,
        )
        if len(text := msgspec.json.encode(content)) > MAX_FILE_BYTES:
            raise LimitError(f"{self.path} would be too large to read. Save it with split=True.")
        return text

    def _file_of(self, key: str, lesson: Lesson) -> str:
        """Files are named by their content, so the old index stays whole until the new is in."""
        file = self._files.get(key)
        if file is None or file.lesson.examples is not lesson.examples or not self._is_intact(file):
            text = msgspec.json.encode(_bare(lesson))
            path = make_folder(self._folder) / f"{_digest(text)}.json"
            write_atomically(path, text, like=most_private([*self._origins(key), self.path]))
            file = self._files[key] = _LessonFile(path.name, file_stamp(path), lesson)
        return file.name

    def _remove_unused_lessons(self, index: bytes) -> None:
        texts = b"".join([index, *(path.read_bytes() for path in self._steps())])
        used = {name.decode() for name in re.findall(f'"({_LESSON_FILE})"'.encode(), texts)}
        for path in self._folder.glob("*.json"):
            if path.name not in used and re.fullmatch(_LESSON_FILE, path.name):
                with suppress(OSError):
                    path.unlink()

    def _decode(
        self, path: Path, text: bytes, given: Strategies | None
    ) -> tuple[KnowledgeContents, dict[str, _LessonFile], dict[str, str]]:
        files, damaged = {}, {}
        try:
            content = msgspec.json.decode(text, type=_File)
            contents = _without_lessons(content, given)
            place = {key: index for index, key in enumerate(content.order)}
            for key in sorted(content.lessons, key=lambda key: place.get(key, len(place))):
                entry, source = content.lessons[key], content.sources.get(key)
                if isinstance(entry, Lesson):
                    lesson = _checked(key, entry, contents, content.version)
                else:
                    try:
                        files[key] = self._read_lesson(key, entry, contents, content.version)
                        lesson = files[key].lesson
                    except (SceneError, ValueError, RecursionError) as error:
                        why = str(error).rstrip(".")
                        damaged[key] = f"its lesson {self._folder / entry} cannot be read: {why}"
                        lesson = Lesson([], [], source=source).withdraw()
                lesson = structs.replace(lesson, source=lesson.source or source)
                contents.lessons[key] = lesson.renamed(contents.taxonomy.current)
        except ValueError as error:
            raise FileError(f"Cannot use the knowledge base {path}: {error}.") from error
        for key, regions in content.set_aside.items():
            source = LessonSource(
                "", meanings=[Meaning("", was, [id]) for id, was in regions.items()]
            )
            lesson = Lesson([], [], source=source).withdraw()
            contents.lessons.setdefault(key, lesson.renamed(contents.taxonomy.current))
        return contents, files, damaged

    def _read_lesson(
        self, key: str, name: str, contents: KnowledgeContents, version: int
    ) -> _LessonFile:
        if (known := self._files.get(key)) and known.name == name and self._is_intact(known):
            return known._replace(lesson=_bare(known.lesson))
        stamp, text = file_stamp(self._folder / name), read_bytes(self._folder / name)
        lesson = msgspec.json.decode(text.removeprefix(BOM_UTF8), type=Lesson)
        # A lesson of version 1 loses its samples, so its file no longer says the same.
        return _LessonFile(
            name, version == VERSION and stamp, _checked(key, lesson, contents, version)
        )


def _bare(lesson: Lesson) -> Lesson:
    return structs.replace(lesson, source=None)


def _digest(text: bytes) -> str:
    return blake2b(text, digest_size=16).hexdigest()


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
    if not 1 <= version <= VERSION:
        raise FileError(f"{path} has version {version}, and this scenetree reads up to {VERSION}.")
    return text


class _EarlierVersion(Struct):
    before: _Step


def _step_in(path: Path) -> _Step:
    try:
        return msgspec.json.decode(read_bytes(path), type=_EarlierVersion).before
    except (SceneError, ValueError, RecursionError):
        return _Step(f"a change whose record, {path}, is damaged", [], "")


def _without_lessons(content: _File, given: Strategies | None) -> KnowledgeContents:
    strategies, taxonomy = find_strategies(given or content.strategies), Taxonomy()
    names = (content.unary_features, content.binary_features)
    if (strategies.name, _feature_names(strategies)) != (content.strategies, names):
        raise ValueError(f"it was taught with other strategies, {content.strategies!r}")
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
    taxonomy.origin, taxonomy.next_id = content.origin, max(content.next_id, max(graph) + 1)
    return KnowledgeContents(strategies, taxonomy, edits=content.edits)


def _checked(key: str, lesson: Lesson, contents: KnowledgeContents, version: int) -> Lesson:
    """The lesson, if it fits its knowledge base. No segmenter reads the samples of version 1."""

    def fits(features: bytes, count: int) -> bool:
        return len(features) == 4 * count and bool(np.isfinite(unpack(features)).all())

    if version == 1:
        examples = [structs.replace(each, shares=b"") for each in lesson.examples]
        lesson = Lesson(examples, lesson.relations)
    examples, strategies = lesson.examples, contents.strategies
    width = sum(each.width for each in strategies.unary.features)
    for index, example in enumerate(examples):
        known = example.concept != WORLD and example.concept in contents.taxonomy.graph
        if not (known and fits(example.features, width) and NO_WHOLE <= example.whole < index):
            raise ValueError(f"example {index} of the lesson {key!r} is damaged")
    for index, relation in enumerate(lesson.relations):
        pair = (relation.first, relation.second)
        known = all(0 <= end < len(examples) and examples[end].whole != NO_WHOLE for end in pair)
        if not (known and fits(relation.features, len(strategies.binary.features))):
            raise ValueError(f"relation {index} of the lesson {key!r} is damaged")
    strategies.check_lesson(lesson)
    return lesson
