"""Applying a browser's edits to a scene: in order, and each exactly once."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from scenetree.learning import decisions
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.native import Receipt
from scenetree.storage.annotation import Annotation
from scenetree.widgets.editor import interim
from scenetree.widgets.editor.messages import Edit, Gesture


def apply_edit(annotation: Annotation, edit: Edit, runs: bytes) -> None:
    """Apply an edit if it is the next one. A refusal raises, and still counts as an answer."""
    scene = annotation.scene
    with scene.history.lock:
        receipt = annotation.receipts.get(edit.browser, Receipt())
        is_next = edit.number == receipt.edit + 1 or (edit.first and edit.number > receipt.edit)
        # An edit that is not answered stays in the browser, which sends it again.
        if not is_next or scene.history.read_only_reason:
            return
        made = {number: id for number, id in receipt.made.items() if number >= edit.oldest}
        annotation.record(edit.browser, Receipt(edit.number, made))
        try:
            if edit.gesture.action in ("undo", "redo"):
                _travel(scene, edit)
                return
            with scene.history.batch(edit.gesture.action, edit.token):
                if new := _perform(annotation, edit, runs, lambda id: made.get(-id, id)):
                    annotation.record(edit.browser, Receipt(edit.number, made | {edit.number: new}))
        finally:
            if annotation.committed.receipts is not annotation.receipts:
                annotation.commit()


def _travel(scene: Scene, edit: Edit) -> None:
    history, undoing = scene.history, edit.gesture.action == "undo"
    steps = history.done if undoing else history.undone
    if not steps or steps[-1].token != edit.gesture.token:
        raise SceneError(
            f"Nothing was {'undone' if undoing else 'redone'}: "
            "the scene was changed from elsewhere in the meantime."
        )
    (history.undo if undoing else history.redo)(edit.token)


def _perform(
    annotation: Annotation, edit: Edit, runs: bytes, real_id: Callable[[int], int]
) -> int | None:
    """Call the scene's method for a gesture. Returns the id of the region that it made."""
    scene, proposals = annotation.scene, interim.proposals(annotation)
    if edit.shape != scene.shape:
        raise SceneError("An edit was drawn on this image when it had another size.")
    if len(runs) % 4:
        raise SceneError("An edit was damaged on its way from the browser.")
    gesture = edit.gesture
    regions = [real_id(id) for id in gesture.regions]
    target = None if gesture.target is None else real_id(gesture.target)
    if gesture.action == "accept":
        decisions.accept(scene, proposals, regions, parts=gesture.on)
        return None
    if gesture.action in ("reject", "remove"):
        waiting = _waiting(annotation)
        decisions.reject(scene, proposals, waiting.intersection(regions))
        regions = [id for id in regions if id not in waiting and gesture.action == "remove"]
    if gesture.action == "move" and target in _waiting(annotation):
        target = None
    # Editing a proposal accepts it.
    as_region = partial(decisions.region_for, scene, proposals)
    regions, target = list(map(as_region, regions)), target and as_region(target)
    parent = as_region(real_id(gesture.parent)) or None
    if not all(id in scene for id in [*regions, parent, target] if id is not None):
        raise SceneError("An edit could not be made, because its region has been removed.")
    mask = Mask.from_edges(np.frombuffer(runs, "<i4"), scene.shape)
    fit: dict[str, Any] = {gesture.fit: True} if gesture.fit else {}

    match gesture.action:
        case "add":
            return scene.add(gesture.name, mask, parent, color=gesture.color, **fit).id
        case "group":
            return scene.group(regions, gesture.name, color=gesture.color).id
        case "done":
            scene.done = gesture.on
        case "merge":
            _refuse_if_changed_unseen(scene, edit, regions)
            scene.merge(regions)
        case "remove":
            _refuse_if_changed_unseen(scene, edit, regions)
            for id in regions:
                if id in scene:
                    scene.remove(id, keep_parts=gesture.on)
        case "move":
            for id in regions:
                siblings = [other for other in scene.tree[parent or 0].children if other != id]
                index = siblings.index(target) if target in siblings else -1
                scene.move(id, parent, index=index, **fit)
        case _:
            for id in regions:
                _change_region(scene, id, gesture, mask, target, fit)
    return None


def _waiting(annotation: Annotation) -> set[int]:
    return {
        each.id
        for each in decisions.undecided(annotation.scene.tree, interim.proposals(annotation))
    }


def _change_region(
    scene: Scene, id: int, gesture: Gesture, mask: Mask, target: int | None, fit: dict[str, Any]
) -> None:
    match gesture.action:
        case "paint":
            scene.paint(id, mask, **fit)
        case "erase":
            scene.erase(id, mask, clip=True)
        case "rename":
            scene.rename(id, gesture.name)
        case "recolor":
            scene.recolor(id, gesture.color or "")
        case "link":
            scene.link(id, target)
        case "set_virtual":
            scene.set_virtual(id, gesture.on)
        case "set_locked":
            scene.set_locked(id, gesture.on)
        case "set_attributes":
            # Only the keys that were touched travel, so the others keep their exact values.
            kept = {
                key: value
                for key, value in scene[id].attributes.items()
                if not (gesture.on and key == gesture.name)
            }
            scene.set_attributes(id, kept | gesture.attributes, replace=True)


def _refuse_if_changed_unseen(scene: Scene, edit: Edit, regions: list[int]) -> None:
    doomed = {node.id for id in regions for node in scene.tree.subtree(id)}
    for step in scene.history.done:
        unseen = step.revision > edit.revision and not step.token.startswith(f"{edit.browser}:")
        if unseen and doomed.intersection(step.ids):
            raise SceneError(
                f"Nothing was {edit.gesture.action}d: "
                "those regions were changed from elsewhere in the meantime."
            )
