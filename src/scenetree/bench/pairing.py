"""Which prediction goes with which truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from natsort import natsorted

from scenetree.formats.photos import Photos, files_under, fold
from scenetree.scene.errors import FileError, SceneError
from scenetree.scene.images import IMAGE_SUFFIXES
from scenetree.scene.native import SUFFIX
from scenetree.scene.scene import Scene

_PICTURES = tuple(sorted(IMAGE_SUFFIXES))
_TRUTHS = (SUFFIX, ".ann", ".mat")
_MAPS = (*_TRUTHS, ".npy", *_PICTURES)
_MARKS = ("_ucm", "_ucm2", "_depth")


@dataclass(frozen=True)
class Pair:
    """One image's inputs: files, or objects in memory. The prediction may be a function."""

    name: str
    prediction: Any
    truth: Any
    image: Any = None
    depth: Any = None


def pair_up(
    predictions: Any, truths: Any, images: Any = None, depths: Any = None, only: str | None = None
) -> list[Pair]:
    """Pair folders and mappings by name, and sequences by position. ``only`` is a name pattern."""
    true = _collect(truths, _TRUTHS, "truth")
    if not true:
        raise SceneError("There are no truths to score against.")
    if isinstance(true, list):
        true = dict(zip(_names_of(true), true, strict=True))
    true = _fitting(true, only)
    if not true:
        raise SceneError(f"No truth has a name that fits {only!r}.")
    columns = []
    for given, suffixes, kind in (
        (predictions, _MAPS, "prediction"),
        (images, _PICTURES, "image"),
        (depths, _MAPS, "depth map"),
    ):
        if given is None or callable(given):
            columns.append([given] * len(true))
        else:
            found = _collect(given, suffixes, kind, true)
            found = found if isinstance(found, list) else _fitting(found, only)
            columns.append(_align(found, true, kind))
    if images is None:
        columns[1] = _photos_beside(true.values(), callable(predictions) or callable(depths))
    rows = zip(true.items(), *columns, strict=True)
    return [Pair(name, prediction, truth, *rest) for (name, truth), prediction, *rest in rows]


def bare_name(name: str) -> str:
    """A file's name without its endings: ``a`` for ``a.jpg.scenetree.json`` or ``a_ucm.bmp``."""
    for endings in ((SUFFIX,), _MAPS, _MARKS, _PICTURES):
        ending = next((each for each in endings if name.lower().endswith(each)), "")
        name = name[: len(name) - len(ending)] or name
    return name


def _photos_beside(truths: Iterable[Any], for_function: bool) -> list[Path | None]:
    """The photos of the files that do not name their own. An .ann file takes its size from it."""
    photos, wanted = Photos(), (".ann", ".mat") if for_function else (".ann",)
    return [
        photos.matching(truth, truth.parent)
        if isinstance(truth, Path) and truth.suffix.lower() in wanted
        else None
        for truth in truths
    ]


def _fitting(sources: dict[str, Any], pattern: str | None) -> dict[str, Any]:
    wanted = fold(pattern or "*")
    return {name: each for name, each in sources.items() if fnmatchcase(fold(name), wanted)}


def _collect(
    given: Any, suffixes: tuple[str, ...], kind: str, true: dict[str, Any] | None = None
) -> dict[str, Any] | list[Any]:
    if isinstance(given, str | PathLike):
        path = _as_source(given)
        if path.is_dir():
            return _folder(path, suffixes, kind, true or {})
        if not path.exists():
            raise FileError(f"{given} does not exist.")
        return [path]
    if isinstance(given, Mapping):
        return {str(name): _as_source(source) for name, source in given.items()}
    is_one = isinstance(given, Scene) or getattr(given, "ndim", None) == 2
    if is_one or not isinstance(given, Iterable):
        return [given]
    return [_as_source(source) for source in given]


def _as_source(source: Any) -> Any:
    return Path(source).expanduser().absolute() if isinstance(source, str | PathLike) else source


def _folder(
    folder: Path, suffixes: tuple[str, ...], kind: str, true: dict[str, Any]
) -> dict[str, Path]:
    groups: dict[str, list[tuple[str, Path]]] = {}
    for path in natsorted(files_under(folder, suffixes)):
        name = bare_name(path.relative_to(folder).as_posix())
        groups.setdefault(fold(name), []).append((name, path))
    if not groups:
        raise FileError(f"{folder} holds no {kind}s. They end in {', '.join(suffixes[:5])} …")
    true_files = {truth for truth in true.values() if isinstance(truth, Path)}

    def rank(path: Path) -> int:
        """Lower is likelier. A folder may hold an image's photo, truth and maps side by side."""
        mark = "_" + path.stem.lower().rpartition("_")[2]
        if mark in _MARKS:
            return 0 if kind == ("depth map" if mark == "_depth" else "prediction") else 4
        if path in true_files:
            return 2
        return 1 if path.name.lower().endswith((SUFFIX, ".ann")) else 3

    found = {}
    for group in groups.values():
        (name, path), *others = sorted(group, key=lambda entry: rank(entry[1]))
        if others and rank(others[0][1]) == rank(path):
            raise FileError(f"{path} and {others[0][1]} could both be the {kind} of {name}.")
        found[name] = path
    return found


def _names_of(truths: list[Any]) -> list[str]:
    names = [bare_name(each.name) if isinstance(each, Path | Scene) else "" for each in truths]
    if all(names) and len(set(map(fold, names))) == len(names):
        return names
    return [str(position) for position in range(len(truths))]


def _align(found: dict[str, Any] | list[Any], true: dict[str, Any], kind: str) -> list[Any]:
    if isinstance(found, list):
        if len(found) != len(true):
            raise SceneError(f"There are {len(found)} {kind}s for {len(true)} truths.")
        return found
    if found.keys() == true.keys():
        return [found[name] for name in true]
    by_folded = {fold(bare_name(name)): name for name in found}
    wanted = {name: fold(bare_name(name)) for name in true}
    partners = {name: by_folded[key] for name, key in wanted.items() if key in by_folded}
    _refuse_strays(true, partners, f"no {kind}")
    if kind != "image":
        _refuse_strays(found, set(partners.values()), "no truth")
    return [found[partners[name]] for name in true]


def _refuse_strays(sources: dict[str, Any], paired: Iterable[str], lack: str) -> None:
    strays = [
        str(source) if isinstance(source, Path) else repr(name)
        for name, source in sources.items()
        if name not in paired
    ]
    if strays:
        more = f" and {len(strays) - 5} more" if len(strays) > 5 else ""
        raise FileError(f"There is {lack} for {', '.join(strays[:5])}{more}.")
