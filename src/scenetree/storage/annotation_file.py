"""A live scene and its file: saved after every edit, and never over someone else's work."""

import hashlib
import os
import threading
from contextlib import suppress
from os import PathLike
from pathlib import Path

from scenetree._support.files import file_stamp, write_atomically
from scenetree.scene import FileError, Scene, SceneError, load, native
from scenetree.scene.tree import Tree
from scenetree.storage import autosave, unsaved, versions
from scenetree.storage.annotation import Annotation, SaveStatus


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
    """The file of one image. Get it from :func:`scenetree.storage.store.open_annotation`.

    Attributes
    ----------
    conflict_copy : Path or None
        Where edits go since someone else changed the file.
    spare : Path or None
        Where edits are kept while the file cannot be written.
    can_be_set_aside : bool
        Whether it is read-only because of its file, and not because of its image.
    """

    def __init__(self, path: Path, document: native.Document, content: bytes | None) -> None:
        scene = LiveScene(document.image_path, shape=document.tree.shape)
        scene.adopt(document.tree)
        scene.annotation = self
        super().__init__(scene, document.receipts)
        self.conflict_copy: Path | None = None
        self.spare: Path | None = None
        self.can_be_set_aside = False
        self._path = path
        self._digest = _digest(content)
        self._saved = document
        # The latest state that would outlive this kernel, in the file or in a copy.
        self._safe = document
        self._failure: str | None = None
        self._spare_is_behind = False
        self._image_stamp = file_stamp(document.image_path)
        self._image_key: str | None = None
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
            if self.spare is None or self._spare_is_behind:
                return SaveStatus("failed", failure)
            return SaveStatus("spare", f"{failure} {self._explain_spare()}")
        if copy := self.conflict_copy:
            return SaveStatus(
                "conflict",
                f"{self.path.name} was changed by another kernel or program, so it was left "
                f"alone. Your edits are being saved to {copy.name}.",
            )
        return SaveStatus("saving" if self.has_unsaved_edits else "saved")

    @property
    def safe_receipts(self) -> dict[str, native.Receipt]:
        committed, safe = self.committed, self._safe
        return committed.receipts if committed.tree.nodes == safe.tree.nodes else safe.receipts

    def _explain_spare(self) -> str:
        words = f"Your edits are kept in {unsaved.spare_folder()} until it can be written"
        if self.scene.image_path and self.scene.image_path.parent == self.path.parent:
            words += ", or until you open these images with annotations= naming another folder"
        return f"{words}."

    def use_image(self, image_path: Path) -> None:
        """Go on with the image as it is now, which may have been moved or replaced."""
        self.scene.image_path = image_path
        if (stamp := file_stamp(image_path)) != self._image_stamp:
            self._image_stamp, self._image_key, self.scene._image = stamp, None, None

    def resume(self) -> None:
        """Go on from edits that an earlier kernel could not save, if they follow from the file."""
        if spare := unsaved.standing_in(self.path, self.scene.image_path, unsaved.listing()):
            with suppress(SceneError):
                kept = native.read(spare)
                if kept.tree.shape == self.scene.shape:
                    self.scene.adopt(kept.tree)
                    self.receipts, self.spare, self._safe = kept.receipts, spare, kept
                    self.commit()

    def other_copies(self) -> list[Path]:
        """Conflict copies and spares of this file that hold edits made elsewhere."""
        with self._saving:
            copies = versions.conflict_copies(self.path)
            copies += unsaved.find(self.path, self.scene.image_path, unsaved.listing())
            return [copy for copy in copies if copy not in (self.conflict_copy, self.spare)]

    def commit(self) -> None:
        super().commit()
        autosave.schedule(self._save)

    def flush(self) -> None:
        """Save now. Raises if the latest edits did not reach this file."""
        if reason := self.scene.history.read_only_reason:
            raise FileError(reason)
        self.catch_up()
        failure = self._save(deleted=self._digest is not None and not self.path.exists())
        if failure or self.conflict_copy:
            raise FileError(self.status.message or failure)

    def _save(self, *, deleted: bool = False) -> str | None:
        with self._saving:
            document = self._document()
            try:
                if document.tree.nodes != self._saved.tree.nodes or deleted:
                    self._write()
                self._failure, self._safe = None, self._saved
                self._replace_spare(None)
            except Exception as error:
                self._keep_spare(document)
                reason = getattr(error, "strerror", None) or error
                self._failure = f"Cannot save {self.path}: {reason}."
            self._tell_watchers()
            return self._failure

    def _keep_spare(self, document: native.Document) -> None:
        with suppress(OSError, SceneError, MemoryError):
            if document.tree.nodes != self._safe.tree.nodes:
                self._image_key = self._image_key or unsaved.image_key(document.image_path)
                self._replace_spare(
                    unsaved.keep(self.path, self._digest, self._image_key, document)
                )
                self._safe = document
        self._spare_is_behind = self._safe.tree.nodes != document.tree.nodes

    def _replace_spare(self, spare: Path | None) -> None:
        old, self.spare = self.spare, spare
        if old:
            with suppress(OSError):
                old.unlink()

    def _document(self) -> native.Document:
        committed = self.committed
        return native.Document(committed.tree, self.scene.image_path, committed.receipts)

    def _write(self, *, over_theirs: bool = False) -> None:
        document, image_path = self._document(), self.scene.image_path
        content = native.encode(document, self.path)
        # If the image's own folder has been moved away, making it again would strand the file.
        if image_path and image_path.parent != self.path.parent:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with versions.folder_lock(self.path):
            on_disk = read_if_present(self.path)
            if over_theirs and on_disk:
                versions.keep(self.path, on_disk, "conflict")
            if not over_theirs and (self.conflict_copy or self._is_someone_elses(on_disk)):
                copy = self.conflict_copy or versions.new_conflict_copy(self.path)
                write_atomically(copy, content)
                self.conflict_copy, self._saved, self._safe = copy, document, document
                return
            versions.keep_if_sitting_begins(self.path, on_disk)
            write_atomically(self.path, content)
        self._digest, self._saved, self._safe = _digest(content), document, document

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
        versions.end_sitting(self.path)
        self._digest, self._saved, self._safe = _digest(content), document, document
        self.conflict_copy = None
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
                versions.put_away(self.path, copy, "conflict")
        self._tell_watchers()

    def restore(self, version: Path) -> None:
        """Bring back a kept version as one edit. What it replaces is kept too."""
        earlier = load(version)
        with self.scene.batch("restore"):
            self.scene.replace(earlier)
            self._keep_version()

    def _keep_version(self) -> None:
        versions.keep(self.path, native.encode(self._document(), self.path), "replaced")


def read_if_present(path: Path) -> bytes | None:
    return native.read_bytes(path) if os.path.lexists(path) else None


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()
