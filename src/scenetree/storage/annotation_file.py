"""Keeping a live scene and its file the same, whoever changes either."""

import os
import threading
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakValueDictionary

import msgspec

from scenetree._support.files import Stamp, file_stamp, folder_lock
from scenetree.scene import FileError, Scene, SceneError, native
from scenetree.scene.merging import ConflictError
from scenetree.scene.native import Document, Receipt
from scenetree.scene.tree import Tree
from scenetree.storage import autosave, saving, unsaved, versions
from scenetree.storage.annotation import Annotation, SaveStatus
from scenetree.storage.kinship import Lineage, is_for_another_photo
from scenetree.storage.pairing import OpenPhoto
from scenetree.storage.saving import ChangedError, FileState, read_file, read_if_present
from scenetree.storage.unsaved import UnsavedCopy, UserCopies

if TYPE_CHECKING:
    from scenetree.storage.folder import Folder

_BUSY = "Someone else has saved meanwhile, and their edits cannot be merged during a batch."


class LiveScene(Scene):
    """A scene that saves itself."""

    annotation: "AnnotationFile"

    def save(self, path: str | PathLike[str] | None = None, *, overwrite: bool = False) -> None:
        """Finish saving to the scene's own file now, or write a copy to another ``path``."""
        if path is None or Path(path).expanduser().resolve() == self.annotation.path.resolve():
            self.annotation.flush(overwrite=overwrite)
        else:
            # What others did to a copy is kept as a version, and never merged into this file.
            (twin := self.copy()).save(path, overwrite=True)
            self.files_seen = twin.files_seen

    def copy(self) -> Scene:
        twin = super().copy()
        twin.files_seen[self.annotation.path.resolve()] = self.annotation.seen_by(twin.tree)
        return twin

    def _classes(self, names: set[str]) -> Sequence[str]:
        vocabulary = self.annotation.folder.vocabulary
        try:
            return vocabulary.fix_numbers(names).names_by_number()
        except FileError:
            return vocabulary.completed(names).names_by_number()


class _NextId(msgspec.Struct):
    next_id: int = 1


class AnnotationFile(Annotation):
    """A live scene and its file. Get it from :meth:`Folder.open`.

    Edits are saved in the background, and what others save is merged in. Edits that cannot go
    into the file go to an unsaved copy until they can.

    Attributes
    ----------
    copy : UnsavedCopy or None
        Where the edits are while they are not in the file.
    recovered : bool
        Whether it went on from a copy that an earlier kernel left.
    can_be_set_aside, wrong_photo : bool
        Whether it is read-only because of its file, and whether that is for another photo.
    """

    def __init__(self, folder: "Folder", name: str, photo: OpenPhoto, base: FileState) -> None:
        self.folder, self.photo = folder, photo
        self._path = folder.annotation_path(name)
        self.copy: UnsavedCopy | None = None
        self.recovered = self.can_be_set_aside = self.wrong_photo = False
        self._base = base
        # The latest state that would outlive this kernel, in the file or in a copy.
        self._safe = base.document
        # The receipts that are in the file, or were before someone else replaced it.
        self._saved_receipts = base.document.receipts
        self._trouble: SaveStatus | None = None
        self._conflict: tuple[object, ConflictError] | None = None
        self._conflict_label = ""
        self._peeked: tuple[Stamp | None, int] = base.stamp, 1
        self._lineage = Lineage(base.content)
        # Whoever holds this never waits for the scene's lock, and calls no listener or watcher.
        self._saving = threading.RLock()

        scene = LiveScene(photo.path, shape=base.document.tree.shape)
        scene.adopt(base.document.tree)
        scene.annotation, scene.annotation_path = self, self._path
        scene.class_colors, scene.tree.issue = folder.vocabulary.colors, self._issue
        super().__init__(scene, base.document.receipts)

    @property
    def path(self) -> Path:
        return self._path

    @property
    def has_unsaved_edits(self) -> bool:
        """Edits that cancel out count too, or another kernel might apply only the first."""
        committed = self.committed
        has_new_receipts = bool(_ahead(committed.receipts, self._saved_receipts))
        return has_new_receipts or committed.tree.nodes != self._base.document.tree.nodes

    @property
    def status(self) -> SaveStatus:
        if reason := self.scene.history.read_only_reason:
            return SaveStatus("blocked", reason)
        return self._trouble or SaveStatus("saving" if self.has_unsaved_edits else "saved")

    @property
    def safe_receipts(self) -> dict[str, Receipt]:
        return self._safe.receipts

    @property
    def saved(self) -> Document:
        """What the file held when it was last read or written."""
        return self._base.document

    def block(self, reason: str) -> None:
        """Refuse every edit from now on, with these words. Earlier ones are still saved."""
        self.scene.history.read_only_reason = reason
        self._tell_watchers()

    def use_photo(self, photo: OpenPhoto) -> None:
        """Go on with the same photo in another file."""
        with self._saving:
            photo.fingerprint, self.photo = self.photo.fingerprint, photo
            self.scene.image_path, self.scene._image = photo.path, None

    def seen_by(self, tree: Tree) -> Document:
        """What a copy of the scene, made now, has seen of the file."""
        return self._base.document if self.copy else replace(self._document(), tree=tree.copy())

    def _issue(self) -> tuple[int, str]:
        """An id beyond those in the file, so that ours seldom have to change in a merge."""
        stamp = file_stamp(self._path)
        if stamp and stamp not in (self._base.stamp, self._peeked[0]):
            self._peeked = stamp, 1
            with suppress(SceneError):
                self._peeked = stamp, native.summary(self._path, _NextId).next_id
        return self._peeked[1], os.urandom(6).hex()

    def _document(self) -> Document:
        committed, photo = self.committed, self.photo
        document = Document(committed.tree, photo.path, committed.receipts, photo.fingerprint)
        return saving.signed(document, self._base.document)

    # Keeping the scene and the file the same.

    def _changed(self) -> None:
        autosave.schedule(self._save)
        self._tell_watchers()

    def sync(self) -> None:
        """Also save, take in what others have saved, and follow a photo that was renamed."""
        self.catch_up()
        self.photo.take_fingerprint()
        with suppress(SceneError):
            self.exchange()

    def flush(self, *, overwrite: bool = False) -> None:
        """Save now. Raises if the latest edits did not reach this file."""
        if reason := self.scene.history.read_only_reason:
            raise FileError(reason)
        self.catch_up()
        is_done = self.exchange(wait=True, rewrite=True)
        if overwrite and self.status.state == "conflict":
            self.resolve_conflict("mine")
        elif (trouble := self._trouble) or not is_done:
            raise FileError(trouble.message if trouble else _BUSY)

    def _save(self) -> str | None:
        """For the autosave thread, which comes back for as long as this gives a reason."""
        with suppress(SceneError):
            if not self.exchange():
                return _BUSY
        trouble = self._trouble
        return trouble.message if trouble and trouble.state in ("unwritable", "failed") else None

    def exchange(self, *, wait: bool = False, rewrite: bool = False) -> bool:
        """Merge the file's edits into the scene and write the scene's into the file.

        Returns False if the scene was too busy to merge into. With ``rewrite``, a file that was
        deleted is written even if there are no new edits.
        """
        if self.scene.history.read_only_reason and not self.has_unsaved_edits:
            return True
        before = self._trouble, self._base, self._safe, self._path
        try:
            for insists in (False, False, True):
                with self._saving:
                    theirs, base = self._save_or_read(rewrite), self._base
                if theirs is None:
                    return True
                with self.scene.history.turn(wait=wait) as has_turn:
                    if not has_turn or self.scene.history.is_editing:
                        return False
                    with self._saving:
                        if insists:
                            return self._merge_and_save(rewrite)
                        if self._base is base:
                            self._merge(theirs)
            return False
        finally:
            now = self._trouble, self._base, self._safe, self._path
            if any(old is not new for old, new in zip(before, now, strict=True)):
                self._tell_watchers()

    def _merge_and_save(self, rewrite: bool) -> bool:
        """Both under the folder's lock, since another kernel that never pauses would always win."""
        with ExitStack() as held:
            has_lock = False
            with suppress(OSError):
                held.enter_context(folder_lock(self._path.resolve().parent))
                has_lock = True
            if theirs := self._save_or_read(rewrite, has_lock):
                self._merge(theirs)
                theirs = self._save_or_read(rewrite, has_lock)
            return theirs is None

    def _save_or_read(self, rewrite: bool, has_lock: bool = False) -> FileState | None:
        """Write what is new here, or return what is new in the file; the base, to look again."""
        try:
            self._follow_photo()
            stamp, base = file_stamp(self._path), self._base
            if self._conflict and self._conflict[0] == (stamp, self.committed.revision):
                raise self._conflict[1].with_traceback(None)
            if stamp is not None and stamp != base.stamp:
                content = read_if_present(self._path)
                if content is not None and content != base.content:
                    return FileState(self._decode(content), content, stamp)
                self._base = base._replace(stamp=stamp)
            self._write(rewrite, has_lock, is_absent=stamp is None)
            return None
        except ChangedError:
            self._base = self._base._replace(stamp=None)
            return self._base
        except Exception as error:
            self._keep_copy(error)
            return None

    def _write(self, rewrite: bool, has_lock: bool, *, is_absent: bool) -> None:
        """Save the scene over the base, or over nothing if the file has been deleted."""
        base = self._base
        is_deleted = is_absent and base.content is not None
        if self.has_unsaved_edits or (is_deleted and rewrite):
            self._replace_file(None if is_absent else base.content, "session", has_lock)
        elif is_deleted:
            if not (self._trouble and self._trouble.state == "deleted"):
                self._keep_own_version(self._document())
                self._settle()
                message = f"{self._path.name} was deleted. Your next edit writes it again."
                self._trouble = SaveStatus("deleted", message)
            return
        self._settle()

    def _replace_file(
        self, replaces: bytes | None, reason: versions.Reason, has_lock: bool = False
    ) -> None:
        self.photo.take_fingerprint()
        document, path = self._document(), self._path
        if self.photo.path.parent == path.parent and self.photo.has_left_with_its_folder:
            raise FileError("its folder has been moved or deleted")
        content = native.encode(document, path)
        stamp = saving.save(
            path,
            content,
            replaces=replaces,
            reason=reason,
            photo=self.photo.path,
            has_lock=has_lock,
        )
        self._lineage.note_written(content, self._base.document.tree, document.tree)
        self._base = FileState(document, content, stamp)
        self._saved_receipts = document.receipts

    def _settle(self) -> None:
        """The file now holds the scene."""
        document, receipts = self._base.document, self._saved_receipts
        if self._safe.tree is not document.tree or self._safe.receipts is not receipts:
            self._safe = replace(document, receipts=receipts)
        self._trouble, self._conflict, self._conflict_label = None, None, ""
        self._use_copy(None)

    def _decode(self, content: bytes) -> Document:
        try:
            return native.decode(content, self._path)
        except SceneError as error:
            raise ConflictError(str(error)) from None

    def _merge(self, theirs: FileState) -> None:
        """Call it in a turn, and while saving is locked. A conflict is left for the next save."""
        if theirs is self._base:
            return
        try:
            if is_for_another_photo(theirs.document, self._base.document, self.photo):
                raise ConflictError("It is now the annotation of another photo.")
            if self._is_at_another_edit(theirs.document):
                raise ConflictError("Both were given one browser's edits, and one got further.")
            self._take_in(theirs, keep_ours=True)
        except SceneError as error:
            self._capture()
            who = theirs.document.saved_by
            conflict = ConflictError(f"{who} saved it last. {error}" if who else str(error))
            self._conflict = (theirs.stamp, self.committed.revision), conflict

    def _take_in(self, theirs: FileState, *, keep_ours: bool) -> None:
        base, document = self._base.document, theirs.document
        alters_our_work = self._lineage.alters_our_work(base.tree, document.tree)
        who = f"by {document.saved_by}" if document.saved_by else "elsewhere"
        note = f"{self._path.name} was changed {who}, and was reloaded."
        if alters_our_work:
            note += " Your regions as they were are among its earlier versions."
        self.scene.history.take_in(base.tree, document.tree, note, keep_ours=keep_ours)
        if alters_our_work:
            self._keep_own_version(base)
        for browser, receipt in _ahead(document.receipts, self.receipts).items():
            self.record(browser, receipt)
        saved = self._saved_receipts
        self._saved_receipts = saved | _ahead(document.receipts, saved)
        if document.fingerprint and document.fingerprint != base.fingerprint:
            self.photo.fingerprint = document.fingerprint
        # Shared nodes make the frequent comparison of the two trees instant.
        ours, nodes = self.scene.tree.nodes, document.tree.nodes
        nodes.update({id: ours[id] for id, node in nodes.items() if ours.get(id) == node})
        # A save that paired the new base with the old state would take their edits out again.
        self._capture()
        self._base, self._conflict = theirs, None
        self._lineage.note_read(theirs.content)

    def _is_at_another_edit(self, theirs: Document) -> bool:
        """A merge cannot see that the edits which only one has applied take back earlier ones."""
        our, their = (_ahead(r, self._saved_receipts) for r in (self.receipts, theirs.receipts))
        is_apart = any(their.get(browser, receipt) != receipt for browser, receipt in our.items())
        return is_apart and theirs.tree.nodes != self.scene.tree.nodes

    def _keep_own_version(self, document: Document) -> None:
        with suppress(OSError, SceneError):
            if self._path.parent.is_dir():
                is_base = document.tree.nodes == self._base.document.tree.nodes
                content = (is_base and self._base.content) or native.encode(document, self._path)
                versions.keep(self._path, content, "replaced")
                self._lineage.worked_on.clear()

    def _follow_photo(self) -> None:
        """Go with a photo that was renamed, once its annotation has gone with it."""
        for name, is_certain in self.photo.whereabouts(self.folder):
            new = self.folder.annotation_path(name)
            left_behind, kinship = (
                self._lineage.kinship(path, self._base.document, self.photo)
                for path in (self._path, new)
            )
            has_left = left_behind in ("none", "absent")
            if is_certain:
                follows = kinship == "same work" or (has_left and kinship != "none")
            else:
                follows = kinship == "same work" and has_left
            if follows:
                self.photo.move_to(self.folder.image_path(name))
                self._move_to(new)
                return

    def _move_to(self, new: Path) -> None:
        old, base, scene = self._path, self._base, self.scene
        self._path = scene.annotation_path = new
        scene.image_path, scene.name = self.photo.path, self.photo.path.name
        if live_annotations.get(old.resolve()) is self:
            del live_annotations[old.resolve()]
        live_annotations.setdefault(new.resolve(), self)
        self._base, self._conflict = base._replace(stamp=None), None
        with suppress(OSError, SceneError):
            # Edits may have been saved under the old name after the file had left it.
            there = read_file(new, scene.shape)
            if there.content not in (None, base.content) and self._lineage.has_held(there.content):
                self._base = there
            if old != new and base.content and read_if_present(old) == base.content:
                versions.put_away(new, old, "replaced")
            if not os.path.lexists(old):
                versions.move_versions(old, new)

    # Edits that are not in the file.

    def _keep_copy(self, error: Exception) -> None:
        self.photo.take_fingerprint()
        document = self._document()
        reason: Literal["conflict", "unwritable"] = "unwritable"
        if isinstance(error, ConflictError):
            reason, self._conflict_label = "conflict", self._conflict_label or versions.now()
            changed = f"{self._path.name} was changed by another kernel or program"
            problem = f"{changed}, so it was left alone. {error}"
        else:
            problem = f"Cannot save {self._path}: {saving.cause_of(error, self._path)}."
        try:
            copy, safe = self.copy, self._safe
            is_kept = copy and copy.reason == reason and copy.path.exists()
            is_behind = document.tree.nodes != safe.tree.nodes or document.receipts != safe.receipts
            if not (copy and is_kept) or is_behind:
                label, base, photo = self._conflict_label, self._base.content, self.photo.key
                copy = unsaved.keep(
                    self._path, document, reason, label=label, base=base, photo=photo
                )
                self._use_copy(copy)
                self._safe = document
            status = SaveStatus(reason, f"{problem} {copy.explain(self._path, self.photo.path)}")
        except (OSError, SceneError, MemoryError):
            status = SaveStatus("failed", problem)
        self._trouble = self._trouble if status == self._trouble else status

    def _use_copy(self, copy: UnsavedCopy | None) -> None:
        old, self.copy = self.copy, copy
        if old and old != copy:
            # One that lay beside the file may have moved with its folder.
            for path in {old.path, self._path.with_name(old.path.name)} - {copy and copy.path}:
                with suppress(OSError):
                    path.unlink()

    def resume(self) -> None:
        """Go on from edits that an earlier kernel could not save, if they follow from the file."""
        if copy := UserCopies().standing_in(self._path, self.photo.path, moved=True):
            with suppress(SceneError), self.scene.history.turn():
                kept = native.read(copy.path)
                if kept.tree.shape == self.scene.shape:
                    self.scene.adopt(kept.tree)
                    self.receipts, self.copy, self._safe = kept.receipts, copy, kept
                    self.recovered = True

    def other_copies(self) -> list[UnsavedCopy]:
        """This file's unsaved copies that hold edits made elsewhere, or stranded here."""
        with self._saving:
            copies = unsaved.beside(self._path) + UserCopies().of(self._path, self.photo.path)
            return [
                copy for copy in copies if not self.copy or copy.path.name != self.copy.path.name
            ]

    def offer_copy(self, tree: Tree, name: str) -> Path:
        """Keep a tree among :meth:`other_copies`, in place of any other of that name."""
        self.photo.take_fingerprint()
        document, label = replace(self._document(), tree=tree), str(zlib.crc32(name.encode()))
        return unsaved.keep(
            self._path, document, "stranded", label=label, photo=self.photo.key
        ).path

    def use_copy(self, copy: UnsavedCopy) -> None:
        self.restore(copy.path)
        self.drop_copy(copy)

    def drop_copy(self, copy: UnsavedCopy) -> None:
        versions.put_away(self._path, copy.path, "conflict")

    # The user's decisions. Whatever one displaces is kept among the file's versions.

    def resolve_conflict(self, keep: str) -> None:
        """Keep ``"mine"`` or ``"theirs"``."""
        if keep not in ("mine", "theirs"):
            raise SceneError(f'Keep "mine" or "theirs", not {keep!r}.')
        was_in_conflict = self.status.state == "conflict"
        self.exchange(wait=True)
        if not self._conflict_label:
            if was_in_conflict:
                return
            raise SceneError(f"{self._path.name} has no conflict to resolve.")
        if keep == "mine":
            with self._saving:
                self._replace_file(read_if_present(self._path), "conflict")
                self._settle()
        else:
            with self.scene.history.turn(), self._saving:
                theirs = read_file(self._path, self.scene.shape)
                versions.keep(self._path, native.encode(self._document(), self._path), "conflict")
                self._take_in(theirs, keep_ours=False)
                self._settle()
        self._tell_watchers()

    def start_afresh(self) -> None:
        """Let go of the regions of a file that was deleted."""
        if self.status.state != "deleted":
            return
        with self.scene.history.turn(), self._saving:
            if self.status.state == "deleted" and not self.has_unsaved_edits:
                self._take_in(read_file(self._path, self.scene.shape), keep_ours=False)
                self._settle()
        self._tell_watchers()

    def restore(self, version: Path | None = None) -> None:
        """Bring back a kept version as one edit; by default, the one from before this session.

        A file that could not be opened is replaced, and must then be opened again.
        """
        if self.can_be_set_aside:
            readable = (
                v for v in versions.versions(self._path) if versions.describe(v).regions is not None
            )
            version = version or next(readable, None)
        elif version is None:
            self.exchange(wait=True)
            version = versions.sessions.get(self._path)
        if version is None:
            raise SceneError("There is no version from before this session's edits to go back to.")
        earlier = native.read(version)
        if self.can_be_set_aside:
            content = native.encode(replace(earlier, image_path=self.photo.path), self._path)
            saving.save(
                self._path, content, replaces=read_if_present(self._path), reason="unreadable"
            )
            return
        self.replace_regions(earlier.tree, "restore")
        self.exchange(wait=True)
        if self.status.state == "conflict" and versions.describe(self._path).regions is None:
            self.resolve_conflict("mine")

    def replace_regions(self, tree: Tree, action: str) -> None:
        """Give the scene another tree, as one edit."""
        self.exchange(wait=True)
        with self.scene.batch(action):
            earlier = replace(self._document(), tree=self.scene.tree.copy())
            self.scene.replace(self.scene.detached(tree))
            if len(earlier.tree.nodes) > 1:
                versions.keep(self._path, native.encode(earlier, self._path), "replaced")

    def set_aside(self) -> Path:
        """Move a file that could not be opened among its versions, and return where it is now."""
        if not self.can_be_set_aside:
            raise SceneError(f"{self._path.name} is not the reason, so it stays.")
        return versions.put_away(self._path, self._path, "unreadable")


# The kernel's live scenes, by the real path of their files.
live_annotations: WeakValueDictionary[Path, AnnotationFile] = WeakValueDictionary()


def _ahead(receipts: dict[str, Receipt], of: dict[str, Receipt]) -> dict[str, Receipt]:
    return {
        b: receipt for b, receipt in receipts.items() if receipt.edit > of.get(b, Receipt()).edit
    }
