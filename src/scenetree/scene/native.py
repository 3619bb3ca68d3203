"""The scene file: one JSON document for each image. docs/storage.md describes it."""

import json
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec

from scenetree._support.errors import FileError, LimitError, SceneError, printable
from scenetree._support.files import fitting_name
from scenetree._support.limits import MAX_FILE_BYTES, check_size
from scenetree.scene import rules
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.review import Dismissal, Review, ReviewState, state_of
from scenetree.scene.tree import MAX_ID, ROOT, Node, Origin, Tree
from scenetree.scene.values import as_attributes, as_color, as_name, default_color

SUFFIX = ".scenetree.json"
VERSION = 2
_ROLES = ("saved_by", "edited_by", "reviewed_by")

ReadMasks = Callable[[list[str | list[int]], Shape], Sequence[Mask]]
Split = Literal["train", "val", "test"]
_Id = Annotated[int, msgspec.Meta(ge=1, le=MAX_ID)]


class Receipt(msgspec.Struct, frozen=True, omit_defaults=True):
    """The last edit applied for one browser."""

    edit: int = 0


@dataclass
class Document:
    """Everything that a scene file holds.

    Attributes
    ----------
    fingerprint : str or None
        Of the photo that it was drawn on.
    saved_by, edited_by, reviewed_by : str or None
        Who last saved it, changed its regions, and gave its verdict. An export leaves them out.
    """

    tree: Tree
    image_path: Path | None
    receipts: dict[str, Receipt] = field(default_factory=dict)
    fingerprint: str | None = None
    saved_by: str | None = None
    edited_by: str | None = None
    reviewed_by: str | None = None


# Unknown fields are refused, since saving again would drop them.
class _Record(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class _Runs(_Record, kw_only=True):
    size: tuple[int, int]
    counts: str | list[int]


class _Region(_Record, kw_only=True):
    id: _Id
    name: str
    parent: _Id | None
    color: str | None = None
    virtual: bool = False
    in_front_of: _Id | None = None
    locked: bool = False
    attributes: dict[str, Any] = {}
    origin: Origin | None = None
    key: str = ""
    note: str = ""
    mask: _Runs


class _Rejection(_Record, kw_only=True):
    proposal: int
    whole: str
    name: str
    mask: _Runs


class _Image(_Record, kw_only=True):
    file: str | None
    height: int
    width: int
    fingerprint: str | None = None


class _File(_Record, kw_only=True):
    format: str
    version: int
    image: _Image
    done: bool = False
    next_id: _Id = 1
    saved_by: str | None = None
    edited_by: str | None = None
    reviewed_by: str | None = None
    review: Review | None = None
    dismissed: list[Dismissal] = []
    split: Split | None = None
    image_id: Annotated[int, msgspec.Meta(ge=0)] | None = None
    background: bool = False
    accepted: list[int] = []
    rejected: list[_Rejection] = []
    regions: list[_Region]
    receipts: dict[str, Receipt] = {}


_decode_file = msgspec.json.Decoder(_File).decode


class _Named(msgspec.Struct, gc=False):
    name: str
    virtual: bool = False
    note: str = ""


class FileSummary(msgspec.Struct, gc=False):
    """What a scene file says, apart from its masks."""

    regions: list[_Named]
    image: _Image
    done: bool = False
    next_id: int = 1
    saved_by: str | None = None
    edited_by: str | None = None
    review: Review | None = None
    split: Split | None = None
    image_id: int | None = None
    background: bool = False


def annotation_name(image_name: str) -> str:
    """The name of an image's scene file. Subfolders in front of it, with ``/``, are kept."""
    if len(image_name) < 60:
        return image_name + SUFFIX
    subfolders, slash, name = image_name.rpartition("/")
    return subfolders + slash + fitting_name(name, SUFFIX)


def read(path: Path) -> Document:
    return decode(read_bytes(path), path)


def summary(path: Path, kind: type[Any] = FileSummary) -> Any:
    """A :class:`FileSummary`, or the fields of another struct, without a look at the masks."""
    content = read_bytes(path)
    try:
        return msgspec.json.decode(content, type=kind)
    except (ValueError, RecursionError):
        # The full reader has the last word, and says what is wrong.
        return msgspec.convert(msgspec.to_builtins(_parse(content, path)), kind)


def review_state(path: Path, summary: FileSummary) -> ReviewState | None:
    """Only the masks tell whether an approval still holds."""
    return state_of(read(path).tree) if summary.review else None


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
        with path.open("rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def encode(document: Document, path: Path) -> bytes:
    """The file's bytes, with one line for each region so that it reads and diffs well."""
    tree = document.tree
    image = _Image(
        file=_relative(document.image_path, path),
        height=tree.shape[0],
        width=tree.shape[1],
        fingerprint=document.fingerprint,
    )
    head = {
        "format": "scenetree",
        "version": VERSION,
        "image": msgspec.to_builtins(image),
        "done": bool(tree[ROOT].attributes.get("done")),
        "next_id": tree.next_id,
        **tree[ROOT].attributes,
    }
    head |= {role: name for role in _ROLES if (name := getattr(document, role))}
    if document.receipts:
        head["receipts"] = msgspec.to_builtins(document.receipts)
    lines = [f'  "{key}": {json.dumps(value)},'.encode() for key, value in head.items()]
    regions = b",\n".join(b"    " + _encode_region(node) for node in tree.descendants())
    content = b"\n".join([b"{", *lines, b'  "regions": [', regions, b"  ]", b"}\n"])
    if len(content) > MAX_FILE_BYTES:
        raise LimitError(f"{path} would be past the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return content


def _relative(image_path: Path | None, path: Path) -> str | None:
    if image_path is None:
        return None
    if image_path.parent == path.parent:
        return image_path.name
    image_path, folder = image_path.parent.resolve() / image_path.name, path.parent.resolve()
    same_drive = image_path.drive == folder.drive
    return Path(os.path.relpath(image_path, folder) if same_drive else image_path).as_posix()


def _encode_region(node: Node) -> bytes:
    record = _Region(
        id=node.id,
        name=node.name,
        parent=node.parent or None,
        color=node.color,
        virtual=node.virtual,
        in_front_of=node.link,
        locked=node.locked,
        attributes=dict(node.attributes),
        origin=node.origin,
        key=node.key,
        note=node.note,
        mask=_Runs(size=node.mask.shape, counts=node.mask.counts_text),
    )
    return msgspec.json.format(msgspec.json.encode(record), indent=0)


def decode(content: bytes, path: Path, read_masks: ReadMasks | None = None) -> Document:
    """Check a file's bytes against the format and the scene's rules.

    ``read_masks`` decodes every region's counts at once, for jobs that read many files.
    """
    file = _parse(content, path)
    try:
        tree = _build_tree(file, read_masks)
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except SceneError as error:
        raise FileError(f"{path} is damaged. {error}") from None
    image_path = _find_image(file.image.file, path)
    people = {role: name and printable(name) for role in _ROLES for name in [getattr(file, role)]}
    return Document(tree, image_path, file.receipts, file.image.fingerprint, **people)


def _parse(content: bytes, path: Path) -> _File:
    with suppress(ValueError, RecursionError):
        file = _decode_file(content)
        if file.format == "scenetree" and file.version <= VERSION:
            return file
    # Slower, but it takes any of JSON's encodings, and tells what is wrong.
    try:
        plain = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is damaged or is no scene file: {error}.") from None
    if not isinstance(plain, dict) or plain.get("format") != "scenetree":
        raise FileError(f"{path} is not a scenetree file.")
    if isinstance(version := plain.get("version"), int) and version > VERSION:
        raise FileError(
            f"{path} has format version {version}, from a newer scenetree. "
            f"This one reads up to version {VERSION}: upgrade to open it."
        )
    try:
        return msgspec.convert(plain, _File, str_keys=True)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise FileError(f"{path} is damaged: {error}.") from None


def _build_tree(file: _File, read_masks: ReadMasks | None) -> Tree:
    tree = Tree(check_size((file.image.height, file.image.width)))
    rules.check_region_count(len(file.regions))
    children: dict[int, list[int]] = {ROOT: []} | {record.id: [] for record in file.regions}
    if len(children) != len(file.regions) + 1:
        raise SceneError("Two regions have the same id.")
    keys = set()
    for record in file.regions:
        # A region that was copied by hand is a new one.
        record.key = "" if record.key in keys else record.key
        keys.add(record.key)
    for record in file.regions:
        if (record.parent or ROOT) not in children:
            raise SceneError(
                f"Region {record.id} names a parent, {record.parent}, that is missing."
            )
        children[record.parent or ROOT].append(record.id)
    counts = [record.mask.counts for record in file.regions]
    masks = read_masks(counts, tree.shape) if read_masks else [None] * len(counts)
    for record, mask in zip(file.regions, masks, strict=True):
        try:
            tree.put(record.id, _build_node(record, mask, children[record.id], tree))
        except SceneError as error:
            raise SceneError(f"Region {record.id}: {error}") from None
    state = {
        "done": file.done,
        "background": file.background,
        "accepted": file.accepted,
        "rejected": file.rejected,
        "review": file.review,
        "dismissed": file.dismissed,
    }
    kept = {key: msgspec.to_builtins(value) for key, value in state.items() if value}
    source = {"split": file.split, "image_id": file.image_id}
    kept |= {key: value for key, value in source.items() if value is not None}
    tree.update(ROOT, children=tuple(children[ROOT]), attributes=as_attributes(kept))
    tree.next_id = max(file.next_id, max(children) + 1)
    reached = [node.id for node in tree.descendants()]
    if len(reached) != len(file.regions):
        raise SceneError("Some regions are parts of one another in a cycle.")
    rules.check(tree, dict.fromkeys(reached))
    return tree


def _build_node(record: _Region, mask: Mask | None, children: list[int], tree: Tree) -> Node:
    if record.mask.size != tree.shape:
        raise SceneError(f"Its mask has size {record.mask.size}, not the image's {tree.shape}.")
    if origin := record.origin:
        as_name(origin.name)
        as_name(origin.source)
        if not math.isfinite(origin.weight):
            raise SceneError(f"Its origin has the weight {origin.weight}.")
    return Node(
        id=record.id,
        name=as_name(record.name),
        mask=Mask.from_coco(msgspec.structs.asdict(record.mask)) if mask is None else mask,
        color=as_color(record.color or default_color(record.id)),
        parent=record.parent or ROOT,
        children=tuple(children),
        virtual=record.virtual,
        link=record.in_front_of,
        locked=record.locked,
        attributes=as_attributes(record.attributes or None),
        origin=record.origin,
        key=as_name(record.key),
        note=as_name(record.note),
    )


def _find_image(recorded: str | None, path: Path) -> Path | None:
    # The image that the file is named after wins, so a pair that was renamed still opens.
    if path.name.lower().endswith(SUFFIX):
        beside = path.absolute().parent / path.name[: -len(SUFFIX)]
        if beside.is_file():
            return beside
    if not recorded:
        return None
    return Path(os.path.normpath(path.parent.resolve() / PureWindowsPath(recorded).as_posix()))
