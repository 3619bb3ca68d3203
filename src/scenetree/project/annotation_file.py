"""A live scene and its file: saved after every edit, and never over someone else's work."""

import hashlib
import os
import threading
from os import PathLike
from pathlib import Path

from scenetree.project import autosave, backups
from scenetree.project.annotation import Annotation, SaveStatus
from scenetree.scene import FileError, Scene, SceneError, load, native
from scenetree.scene.files import write_atomically
from scenetree.scene.tree import Tree


class LiveScene(Scene):
    """A scene that saves itself."""

    annotation: "AnnotationFile"

    def save(self, path: str | PathLike[str] | None = None) -> None:
        """Finish saving to the scene's own file now, or write a copy to another ``path``."""
        if path is None or Path(path).expanduser().resolve() == self.annotation.path.resolve():
            self.annotation.flush()
        else:
            super().save(path)


class AnnotationFile(Annotation):
    """The file of one image. Get it from :func:`scenetree.project.store.open_annotation`.

    Attributes
    ----------
    conflict_copy : Path or None
        Where edits go since someone else changed the file.
    can_be_set_aside : bool
        Whether it is read-only because of its file, and not because of its image.
    """

    def __init__(self, path: Path, document: native.Document, content: bytes | None) -> None:
        scene = LiveScene(document.image_path, shape=document.tree.shape)
        scene.adopt(document.tree)
        scene.annotation = self
        super().__init__(scene, document.receipts)
        self.conflict_copy: Path | None = None
        self.can_be_set_aside = False
        self._path = path
        self._digest = _digest(content)
        self._saved = document
        self._failure: str | None = None
        # Taken after the scene's lock, never before it.
        self._saving = threading.RLock()

    @property
    def path(self) -> Path:
        return self._path

    @property
    def has_unsaved_edits(self) -> bool:
        return self.committed.tree.nodes != self._saved.tree.nodes

    @property
    def status(self) -> SaveStatus:
        if reason := self.scene.history.read_only_reason:
            return SaveStatus("blocked", reason)
        if self.has_unsaved_edits and (failure := self._failure):
            return SaveStatus("failed", failure)
        if copy := self.conflict_copy:
            return SaveStatus(
                "conflict",
                f"{self.path.name} was changed by another kernel or program, so it was left "
                f"alone. Your edits are being saved to {copy.name}.",
            )
        return SaveStatus("saving" if self.has_unsaved_edits else "saved")

    @property
    def safe_receipts(self) -> dict[str, native.Receipt]:
        committed, saved = self.committed, self._saved
        return committed.receipts if committed.tree.nodes == saved.tree.nodes else saved.receipts

    def commit(self) -> None:
        super().commit()
        autosave.schedule(self._save)

    def flush(self) -> None:
        """Save now. Raises if the latest edits did not reach this file."""
        if reason := self.scene.history.read_only_reason:
            raise FileError(reason)
        self.catch_up()
        if failure := self._save(deleted=self._digest is not None and not self.path.exists()):
            raise FileError(failure)
        if self.conflict_copy:
            raise FileError(self.status.message)

    def _save(self, *, deleted: bool = False) -> str | None:
        with self._saving:
            if not (self.has_unsaved_edits or deleted):
                return None
            try:
                self._write()
                self._failure = None
            except (OSError, SceneError, MemoryError) as error:
                reason = getattr(error, "strerror", None) or error
                self._failure = f"Cannot save {self.path}: {reason}."
            self._tell_watchers()
            return self._failure

    def _write(self, *, over_theirs: bool = False) -> None:
        committed, image_path = self.committed, self.scene.image_path
        document = native.Document(committed.tree, image_path, committed.receipts)
        content = native.encode(document, self.path)
        # If the image's own folder has been moved away, making it again would strand the file.
        if image_path and image_path.parent != self.path.parent:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with backups.folder_lock(self.path):
            on_disk = read_if_present(self.path)
            if over_theirs and on_disk:
                backups.keep(self.path, on_disk, "conflict")
            if not over_theirs and (self.conflict_copy or self._is_someone_elses(on_disk)):
                copy = self.conflict_copy or backups.new_conflict_copy(self.path)
                write_atomically(copy, content)
                self.conflict_copy, self._saved = copy, document
                return
            backups.keep_if_sitting_begins(self.path, on_disk)
            write_atomically(self.path, content)
        self._digest, self._saved = _digest(content), document

    def _is_someone_elses(self, content: bytes | None) -> bool:
        if content is None or _digest(content) == self._digest:
            return False
        try:
            # Other line ends or spacing, as from version control, are no change.
            return native.decode(content, self.path).tree.nodes != self._saved.tree.nodes
        except SceneError:
            return True

    def refresh(self) -> None:
        """Follow changes made to the file elsewhere, unless there are edits here to protect."""
        with self.scene.history.lock, self._saving:
            if self.has_unsaved_edits or self.conflict_copy or self.scene.history.is_editing:
                return
            content = read_if_present(self.path)
            if _digest(content) != self._digest:
                self._take(content, f"{self.path.name} was changed elsewhere and was reloaded.")

    def _take(self, content: bytes | None, note: str | None = None) -> None:
        document = native.Document(Tree(self.scene.shape), None)
        if content is not None:
            document = native.decode(content, self.path)
        if document.tree.shape != self.scene.shape:
            raise FileError(f"{self.path} is now for an image of another size.")
        if content is None and self.path.parent.is_dir():
            self._keep_version()
        backups.end_sitting(self.path)
        self._digest, self._saved, self.conflict_copy = _digest(content), document, None
        with self.scene.batch("reload") as change:
            self.scene.replace(self.scene.detached(document.tree))
            change.notes += [note] if note else []
        self.commit()

    def resolve_conflict(self, keep: str) -> None:
        """Keep ``"mine"`` or ``"theirs"``. The other goes among the file's versions."""
        if keep not in ("mine", "theirs"):
            raise SceneError(f'Keep "mine" or "theirs", not {keep!r}.')
        with self.scene.history.lock, self._saving:
            if (copy := self.conflict_copy) is None:
                raise SceneError(f"{self.path.name} has no conflict to resolve.")
            if keep == "mine":
                self._write(over_theirs=True)
                self.conflict_copy = None
                copy.unlink(missing_ok=True)
            else:
                self._write()
                self._take(read_if_present(self.path))
                backups.put_away(self.path, copy, "conflict")
        self._tell_watchers()

    def restore(self, version: Path) -> None:
        """Bring back a kept version as one edit. What it replaces is kept too."""
        earlier = load(version)
        with self.scene.batch("restore"):
            self.scene.replace(earlier)
            self._keep_version()

    def _keep_version(self) -> None:
        document = native.Document(self.committed.tree, self.scene.image_path)
        backups.keep(self.path, native.encode(document, self.path), "replaced")


def read_if_present(path: Path) -> bytes | None:
    return native.read_bytes(path) if os.path.lexists(path) else None


def _digest(content: bytes | None) -> bytes | None:
    return None if content is None else hashlib.sha256(content).digest()
