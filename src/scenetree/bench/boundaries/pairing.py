"""Which prediction goes with which truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from natsort import natsorted

from scenetree._support.errors import FileError, SceneError
from scenetree.bench.boundaries.truths import EDGE_PICTURES
from scenetree.formats.reading.photos import Photos, files_under, fold
from scenetree.images.reading import IMAGE_SUFFIXES
from scenetree.scene.native import SUFFIX
from scenetree.scene.scene import Scene

_PICTURES = tuple(sorted(IMAGE_SUFFIXES))
_TRUTHS = (SUFFIX, ".ann", ".mat")
_MAPS = (*_TRUTHS, ".npy", *_PICTURES)
_MARKS = ("_ucm", "_ucm2", "_depth")
_MARKED, _SCENE, _UNMARKED, _TRUTH, _OTHER_KIND = range(5)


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
    """Pair by name where both sides have names, else by position. ``only`` is a name pattern."""
    true = _collect(truths, _truth_suffixes(truths), "truth")
    # There is more than one way to list a folder: 10 comes before 9 in some.
    has_order = not isinstance(truths, str | PathLike) or list(true) == sorted(true)
    if not true:
        raise SceneError("There are no truths to score against.")
    if isinstance(true, list):
        true = dict(zip(_own_names(true) or map(str, range(len(true))), true, strict=True))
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
            columns.append(_align(found, true, kind, has_order))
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


def fits(name: str, pattern: str) -> bool:
    """Whether a name fits a pattern such as ``portrait*``, in any letter case."""
    return fold(name) == fold(pattern) or fnmatchcase(fold(name), fold(pattern))


def _truth_suffixes(truths: Any) -> tuple[str, ...]:
    """Pictures beside other truths are photos or predictions. On their own, they are true edges."""
    is_folder = isinstance(truths, str | PathLike) and _as_source(truths).is_dir()
    has_others = is_folder and any(files_under(_as_source(truths), _TRUTHS))
    return _TRUTHS if has_others else (*_TRUTHS, *EDGE_PICTURES)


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
    return {name: each for name, each in sources.items() if fits(name, pattern or "*")}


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
    true_files = {truth.resolve() for truth in true.values() if isinstance(truth, Path)}
    found = {}
    for group in groups.values():
        ranked = sorted((_rank(path, kind, true_files), name, path) for name, path in group)
        (rank, name, path), *others = ranked
        if rank == _OTHER_KIND and kind != "truth":
            continue
        if others and others[0][0] == rank:
            raise FileError(f"{path} and {others[0][2]} could both be the {kind} of {name}.")
        found[name] = rank, path, any(each[0] == _TRUTH for each in ranked)
    # Beside a truth, a missing map must not be made up for by the photo, or by the truth itself.
    best = min((rank for rank, _, _ in found.values()), default=0)
    return {
        name: path
        for name, (rank, path, is_beside_truth) in found.items()
        if rank == best or not is_beside_truth
    }


def _rank(path: Path, kind: str, true_files: set[Path]) -> int:
    """Lower is likelier. A folder may hold an image's photo, truth and maps side by side."""
    if true_files and path.resolve() in true_files:
        return _TRUTH
    if path.stem.lower().endswith(_MARKS):
        marked = "depth map" if path.stem.lower().endswith("_depth") else "prediction"
        return _MARKED if kind == marked else _OTHER_KIND
    if path.name.lower().endswith((SUFFIX, ".ann")):
        return _SCENE
    is_photo = kind != "image" and path.with_name(path.name + SUFFIX).exists()
    return _OTHER_KIND if is_photo else _UNMARKED


def _own_names(sources: list[Any]) -> list[str] | None:
    """The names of files or scenes, if these tell them apart."""
    names = [bare_name(each.name) if isinstance(each, Path | Scene) else "" for each in sources]
    return names if all(names) and len(set(map(fold, names))) == len(names) else None


def _align(
    found: dict[str, Any] | list[Any], true: dict[str, Any], kind: str, has_order: bool
) -> list[Any]:
    if isinstance(found, list):
        if len(found) != len(true):
            raise SceneError(f"There are {len(found)} {kind}s for {len(true)} truths.")
        names = _own_names(found) or []
        if set(map(fold, names)) == {fold(bare_name(name)) for name in true}:
            found = dict(zip(names, found, strict=True))
        elif has_order:
            return found
        else:
            raise SceneError(
                f"The truths' folder has no one order. Give the {kind}s in a dict, by names such "
                f"as {next(iter(true))!r}, or give the truths as a list too."
            )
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
