"""A page's edits: each is applied once and in order, or else its screen is kept as a copy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from scenetree.learning.proposals import LiveProposals, Proposal, proposals_path, read_proposals
from scenetree.scene import ContainmentError, Mask, Scene, SceneError, edits
from scenetree.scene.native import Receipt
from scenetree.scene.tree import Node, Tree
from scenetree.storage.annotation import Annotation
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.gestures import MissingRegionError, Performer
from scenetree.widgets.editor.messages import DrawnRequest, Edit, EditPart, Outgoing, Screen, Seen
from scenetree.widgets.editor.visit import Visit, history_of

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller


class StrandedError(SceneError):
    """An edit was drawn on a scene that has since become another. It is left unanswered."""


class QueuedEdits(EditorFeature):
    """Takes each edit to the annotation of the photo that it was drawn on."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._parts: dict[tuple[str, int], bytes] = {}
        self._missing: set[str] = set()
        controller.on(EditPart, self._part)
        controller.on(Edit, self._edit)
        controller.on(Screen, self._screen)

    def joined(self) -> None:
        self._missing.clear()

    def opened(self, visit: Visit) -> None:
        self._missing.clear()

    def _part(self, part: EditPart, _: Visit) -> None:
        self._parts[part.token, part.index] = part.data

    def _is_whole(self, drawn: DrawnRequest) -> bool:
        """Give a message the parts that came before it, unless one was lost."""
        parts = [self._parts.pop((drawn.token, index), None) for index in range(drawn.parts)]
        drawn.data = b"".join([*filter(None, parts), drawn.data])
        return None not in parts

    def _drawn_on(self, drawn: DrawnRequest, visit: Visit) -> tuple[Annotation | None, bool]:
        """The annotation that some gestures are for, and whether it still has their photo."""
        annotation = visit.annotation
        is_here = drawn.image == visit.image or drawn.history == history_of(annotation)
        if drawn.photo == visit.photo and is_here:
            # Another kernel may have saved the same edit, and a copy must follow a renamed file.
            if annotation.status.state != "saving" or isinstance(drawn, Screen):
                annotation.sync()
            if annotation.status.state != "blocked":
                return annotation, True
        name, is_its_photo = None, False
        # The rest of an author's queue is on its way before the page hears that its photo is gone.
        if drawn.author not in self._missing:
            name, is_its_photo = self.controller.images.locate(drawn.image, drawn.photo)
        if name is None:
            self._missing.add(drawn.author)
            self.controller.post(Outgoing({"type": "no such photo", "author": drawn.author}))
            return None, False
        return self.controller.annotation_of(name), is_its_photo

    def _edit(self, edit: Edit, visit: Visit) -> None:
        annotation, is_its_photo = self._drawn_on(edit, visit)
        if not self._is_whole(edit) or annotation is None:
            return
        proposals = LiveProposals.of(annotation).all
        if not proposals and annotation is not visit.annotation and annotation.path:
            proposals = read_proposals(proposals_path(annotation.path), edit.shape).proposals
        try:
            apply_edit(annotation, proposals, edit, is_its_photo=is_its_photo)
        except StrandedError:
            which = {"author": edit.author, "number": edit.number}
            self.controller.post(Outgoing({"type": "stranded", **which}))
        except SceneError as error:
            misfit = edit.token if isinstance(error, ContainmentError) else None
            self.controller.notify(str(error), error=True, misfit=misfit, image=edit.image)

    def _screen(self, screen: Screen, visit: Visit) -> None:
        annotation, _ = self._drawn_on(screen, visit)
        if self._is_whole(screen) and annotation and keep_screen(annotation, screen):
            text = "An edit could not be made: the scene was changed elsewhere in the meantime."
            kept = " What you saw is kept as a copy." if annotation.path else ""
            visit.find_copies()
            self.controller.notify(text + kept, error=True, image=screen.image)


def last_applied(annotation: Annotation, author: str) -> int:
    return annotation.receipts.get(author, Receipt()).edit


def apply_edit(
    annotation: Annotation, proposals: Sequence[Proposal], edit: Edit, *, is_its_photo: bool = True
) -> None:
    """Apply an edit if it is the next one. One that the rules refuse raises, and is answered.

    An edit that is not answered stays in the browser, which sends it again.
    """
    scene, history = annotation.scene, annotation.scene.history
    with history.turn():
        last = last_applied(annotation, edit.author)
        is_next = edit.number == last + 1 or (edit.first and edit.number > last)
        if not is_next or history.read_only_reason:
            return
        if not is_its_photo or edit.shape != scene.shape:
            raise StrandedError
        performer = Performer(scene, proposals)

        def may_differ(ids: Sequence[int]) -> bool:
            if edit.history != history_of(annotation):
                return True
            return history.changed_elsewhere(ids, edit.revision, f"{edit.author}:")

        try:
            if not _travel(scene, edit):
                put_back = {gesture.id for gesture in edit.gestures}
                if any(gesture.verdict == "approved" for gesture in edit.gestures):
                    # Nobody approves what they have not seen.
                    put_back |= {seen.id for seen in edit.seen}
                    if edit.history == history_of(annotation) and may_differ([*scene.tree.nodes]):
                        raise StrandedError
                for seen in edit.seen:
                    if (id := performer.find(seen.id)) is None:
                        if seen.id in put_back:
                            raise StrandedError
                    elif may_differ([id]) and not _is_as_seen(scene.tree[id], seen):
                        raise StrandedError
                # What the screen lacked must be lacking here too, or it would be written over.
                absent = {each.id for each in edit.gestures if each.action == "put"}
                for ref in absent - {seen.id for seen in edit.seen}:
                    if (id := performer.find(ref)) and may_differ([id]):
                        raise StrandedError
                _perform(scene, performer, edit)
        except SceneError as error:
            is_misfit = isinstance(error, StrandedError | MissingRegionError)
            if is_misfit or (edit.gestures and may_differ(list(scene.tree.nodes))):
                raise StrandedError from error
            annotation.record(edit.author, Receipt(edit.number))
            raise
        annotation.record(edit.author, Receipt(edit.number))


def keep_screen(annotation: Annotation, screen: Screen) -> bool:
    """Answer some stranded edits with a copy of what the page showed. Returns whether it did."""
    if last_applied(annotation, screen.author) >= screen.since:
        return False
    if isinstance(annotation, AnnotationFile):
        annotation.offer_copy(_tree_of(screen), f"{screen.author}-{screen.number}")
    with annotation.scene.history.turn():
        if last_applied(annotation, screen.author) < screen.number:
            annotation.record(screen.author, Receipt(screen.number))
    return True


def _travel(scene: Scene, edit: Edit) -> bool:
    """Undo or redo a step, if it is the one that the history would take."""
    history, is_undo = scene.history, edit.action == "undo"
    steps = history.done if is_undo else history.undone
    if edit.step is None:
        return False
    if steps and steps[-1].token == edit.step:
        return (history.undo if is_undo else history.redo)(edit.token)
    if not edit.gestures:
        raise SceneError(
            f"Nothing was {'undone' if is_undo else 'redone'}: "
            "the scene was changed from elsewhere in the meantime."
        )
    return False


def _perform(scene: Scene, performer: Performer, edit: Edit) -> None:
    history = scene.history
    with (
        history.batch(edit.action, edit.token) as change,
        history.edit(edit.action, obey_locks=edit.step is None),
    ):
        change.notes += performer.perform(edit.gestures, edit.data)
        # A link that was asked for and is not allowed is refused, with the reason.
        if any(gesture.action != "link" for gesture in edit.gestures):
            change.notes += edits.drop_broken_links(scene.tree)


def _tree_of(screen: Screen) -> Tree:
    """The page checks no rules, so what it showed is made to keep them."""
    scene = Scene(shape=screen.shape)
    tree = scene.tree
    with scene.history.edit("put", obey_locks=False):
        Performer(scene, ()).perform(screen.gestures, screen.data)
        for node in list(tree.descendants()):
            tree.update(node.id, virtual=node.virtual and bool(node.parent))
            edits.fit(tree, node.id, clip=False, grow=True)
        edits.drop_broken_links(tree)
    return tree


def _is_as_seen(node: Node, seen: Seen) -> bool:
    return (
        seen.name in (None, node.name)
        and seen.color in (None, node.color)
        and seen.attributes in (None, node.attributes)
        and seen.note in (None, node.note)
        and seen.parts in (None, len(node.children))
        and seen.pixels in (None, checksum(node.mask))
    )


def checksum(mask: Mask) -> int:
    """``js/src/scene/differences.ts`` works out the same number."""
    mixed = (mask.edges.view(np.uint32) + 1) * np.uint32(0x2C1B3C6D)
    return int(((mixed ^ (mixed >> 15)) * np.uint32(0x297A2D39)).sum(dtype=np.uint32))
