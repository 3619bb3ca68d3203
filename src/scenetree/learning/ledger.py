"""Opening version 1 of a knowledge base, whose lessons' sources were in a ledger beside it."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import msgspec
from msgspec import structs

from scenetree._support.files import HIDDEN_FOLDER
from scenetree.cite.knowledge.contents import KnowledgeContents
from scenetree.cite.knowledge.lessons import LessonSource, Outcomes, grouped_meanings
from scenetree.scene import SceneError, native
from scenetree.storage.folder import Folder

if TYPE_CHECKING:
    from scenetree.learning.knowledge_file import KnowledgeFile


class _Entry(msgspec.Struct):
    """An image's lesson. A region that was ``learned`` and that this lacks was removed."""

    lesson: str
    tally: Outcomes
    names: dict[int, str]
    learned: list[int] = []


class _Ledger(msgspec.Struct):
    """The entries for the knowledge base that was taught last, and those for others, by path."""

    format: Literal["scenetree ledger"]
    images: dict[str, _Entry]
    unlearned: dict[str, _Entry] = {}
    others: dict[str, tuple[dict[str, _Entry], dict[str, _Entry]]] = {}


def with_sources_from_ledger(
    contents: KnowledgeContents, file: "KnowledgeFile", folder: Folder
) -> KnowledgeContents:
    """The folder's lessons of version 1, filed by image and due to be taught again."""
    try:
        text = native.read_bytes(folder.annotations / HIDDEN_FOLDER / "taught.json")
        ledger = msgspec.json.decode(text, type=_Ledger)
    except (SceneError, msgspec.DecodeError, RecursionError):
        return contents
    path = "" if file.path.parent == folder.annotations else quote(os.fsencode(file.path))
    taught, unlearned = ledger.others.get(path, (ledger.images, ledger.unlearned))
    entries = {entry.lesson: (image, entry) for image, entry in (unlearned | taught).items()}
    lessons = {}
    for key, lesson in contents.lessons.items():
        if key in entries and file.key_of(folder, entries[key][0]) not in contents.lessons:
            image, entry = entries[key]
            concepts: dict[int, int | str] = dict.fromkeys(entry.learned, "")
            if lesson.withdrawn and not lesson.meanings:
                concepts = {}
            concepts |= {id: each.concept for each in lesson.meanings for id in each.regions}
            concepts |= {each.region: each.concept for each in lesson.examples if each.region}
            key, meanings = file.key_of(folder, image), grouped_meanings(entry.names, concepts)
            lesson = structs.replace(lesson, source=LessonSource(key, "", meanings, entry.tally))
        lessons[key] = lesson
    is_same = lessons.keys() == contents.lessons.keys()
    return contents if is_same else replace(contents, lessons=lessons)
