"""Where a knowledge base's changes go."""

import threading
from collections import deque
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from scenetree.cite.knowledge.contents import KnowledgeContents, UndoStep

STEPS_KEPT = 20


class Keeper(Protocol):
    """A knowledge base has one. That of a folder saves, and renames the folder's classes."""

    @property
    def has_classes(self) -> bool:
        """Whether the concepts are a folder's classes, which go by name alone."""

    def exclusive(self) -> AbstractContextManager[object]:
        """Bring the knowledge base up to date, and keep others from changing it. Blocks nest."""

    def keep(self, contents: KnowledgeContents, step: UndoStep | None) -> None:
        """Take a change, or raise to refuse it. One with no step cannot be taken back by itself."""

    def origins(self, key: str) -> list[Path]:
        """The files that a lesson was made from, as far as they are known."""

    def last_action(self) -> str:
        """What the last step did; empty if there is none."""

    def take_back(self, now: KnowledgeContents) -> KnowledgeContents:
        """Drop the last step, and give the contents without it."""

    def rename_class(self, concept: int, name: str, *, into: int | None = None) -> None:
        """Rename a concept's regions, and with them the concept. No lock is held meanwhile."""

    def undo_renaming(self) -> bool:
        """If the last step renamed a folder's regions, take all of that back and say so."""


class InMemory:
    """The keeper of a knowledge base that belongs to no folder."""

    has_classes = False

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._steps: deque[UndoStep] = deque(maxlen=STEPS_KEPT)

    def exclusive(self) -> AbstractContextManager[object]:
        return self._lock

    def keep(self, contents: KnowledgeContents, step: UndoStep | None) -> None:
        self._steps.extend([step] if step else [])

    def origins(self, key: str) -> list[Path]:
        return []

    def last_action(self) -> str:
        return self._steps[-1].action if self._steps else ""

    def take_back(self, now: KnowledgeContents) -> KnowledgeContents:
        return self._steps.pop().taken_back(now)

    def rename_class(self, concept: int, name: str, *, into: int | None = None) -> None:
        pass

    def undo_renaming(self) -> bool:
        return False
