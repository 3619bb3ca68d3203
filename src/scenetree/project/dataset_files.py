"""Many annotation files at once: listing them, and reading or editing one without its image."""

import os
from pathlib import Path

from scenetree.formats import bulk
from scenetree.project import autosave, store
from scenetree.project.annotation_file import AnnotationFile
from scenetree.scene import native


def annotation_stamps(folder: Path) -> dict[str, str]:
    """For each annotated image's name, text that changes whenever its file does.

    Edits that this kernel has yet to save are saved first.
    """
    autosave.flush()
    stamps = {}
    waiting = [(os.fspath(folder), "")] if folder.is_dir() else []
    while waiting:
        parent, prefix = waiting.pop()
        if not os.access(parent, os.R_OK):
            continue
        with os.scandir(parent) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or name == "__MACOSX":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{prefix}{name}/"))
                elif name.endswith(native.SUFFIX) and entry.is_file():
                    stat = entry.stat()
                    stamp = f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
                    stamps[prefix + name.removesuffix(native.SUFFIX)] = stamp
    return stamps


def read_document(path: Path) -> native.Document:
    return native.decode(native.read_bytes(path), path, bulk.read_counts)


def editable(path: Path) -> AnnotationFile:
    """A file's live scene if the kernel has one, or else one that saves in the same safe way."""
    if (live := store.live_annotation(path)) is not None:
        live.refresh()
        return live
    content = native.read_bytes(path)
    return AnnotationFile(path, native.decode(content, path, bulk.read_counts), content)
