"""The user's ways out of trouble with a file: conflicts, damage and earlier versions."""

from datetime import datetime
from pathlib import Path

from scenetree.scene import SceneError
from scenetree.storage import unsaved, versions
from scenetree.storage.annotation import Annotation
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor.messages import Outgoing, Recover


def leftover_copy(annotation: Annotation) -> Path | None:
    """A conflict copy or a spare that another kernel, or an earlier one, left behind."""
    if not isinstance(annotation, AnnotationFile):
        return None
    return next(iter(annotation.other_copies()), None)


def describe_copy(copy: Path) -> str:
    if copy.parent == unsaved.spare_folder():
        return "Edits that could not be saved earlier were made on another version of this file."
    return f"{copy.name} holds edits that conflicted with this file."


def recover(annotation: AnnotationFile, request: Recover) -> Outgoing | None:
    """Carry out a choice. Whatever it displaces is kept among the file's versions."""
    path = annotation.path
    match request.choice:
        case "mine" | "theirs":
            annotation.resolve_conflict(request.choice)
        case "set aside" if annotation.can_be_set_aside:
            kept = versions.put_away(path, path, "unreadable")
            return Outgoing({"type": "notice", "text": f"The file is now {kept}."})
        case "use copy" | "drop copy" if copy := leftover_copy(annotation):
            if request.choice == "use copy":
                annotation.restore(copy)
            versions.put_away(path, copy, "conflict")
        case "list":
            rows = [_describe(version) for version in versions.versions(path)]
            return Outgoing({"type": "versions", "versions": rows})
        case "restore":
            named = [kept for kept in versions.versions(path) if kept.name == request.version]
            if not named:
                raise SceneError("That version is no longer there.")
            annotation.restore(named[0])
    return None


def _describe(version: Path) -> dict[str, str]:
    when = datetime.fromtimestamp(version.stat().st_mtime).astimezone()
    reason = version.stem.rpartition(".")[2]
    return {"name": version.name, "when": when.isoformat(), "reason": reason}
