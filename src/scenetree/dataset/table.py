"""Every region of a folder in one table. Files are read in groups, and each group is cached."""

import zlib
from collections import Counter
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from scenetree._support.cache import Arrays, cached, is_cached
from scenetree._support.errors import printable
from scenetree._support.jobs import run_jobs
from scenetree.formats import bulk
from scenetree.formats.report import counted
from scenetree.formats.writing.selection import class_of
from scenetree.scene import SceneError
from scenetree.scene.order import paint_order
from scenetree.scene.rendering import Rendering
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage.folder import Progress, progress_of
from scenetree.storage.scene_files import Saved, read_document

if TYPE_CHECKING:
    import pandas

_MODEL = "regions table 1"
_FILES_PER_GROUP = 100
_FILES_WORTH_WORKERS = 3000
_NUMBERS = (
    "id", "parent", "index", "level", "area", "visible_area", "top", "left", "bottom", "right",
    "virtual",
)  # fmt: skip

# Some images' names and files.
_Group = list[tuple[str, Saved]]


class Summary(msgspec.Struct, array_like=True, gc=False):
    """One annotation file. `wholes` holds, for each region, the names above it, innermost first."""

    image: str
    damage: str | None = None
    done: bool = False
    height: int = 0
    width: int = 0
    names: list[str] = []
    wholes: list[tuple[str, ...]] = []
    attributes: list[dict[str, Any]] = []


class Contents(NamedTuple):
    """The summary of each annotated image, and the numeric columns of its regions."""

    summaries: dict[str, Summary]
    numbers: dict[str, np.ndarray]

    def column(self, image: str, name: str) -> list[int]:
        return self.numbers[image][:, _NUMBERS.index(name)].tolist()

    def real_names(self, image: str) -> list[str]:
        """The names of an image's regions, apart from the virtual ones."""
        pairs = zip(self.summaries[image].names, self.column(image, "virtual"), strict=True)
        return [name for name, virtual in pairs if not virtual]


def read_contents(
    saved: dict[str, Saved], executor: Executor | None = None, progress: bool = True
) -> Contents:
    """Read the annotation files that have changed, and take the rest from the cache."""
    # A file stays in its group as others come and go, so that an edit costs one group.
    groups: list[_Group] = [[] for _ in range(1 << (len(saved) // _FILES_PER_GROUP).bit_length())]
    for name, file in sorted(saved.items()):
        groups[zlib.crc32(name.encode(errors="replace")) % len(groups)].append((name, file))
    unread = [group for group in groups if not is_cached(_key(group), _MODEL)]
    in_this_process = executor is None and sum(map(len, unread)) < _FILES_WORTH_WORKERS
    fresh = {}
    for outcome in run_jobs(
        _cached_group,
        unread,
        executor=executor,
        progress="Reading" if progress and len(unread) > 2 else None,
        unit="group",
        chunk_size=None if in_this_process else 1,
    ):
        if outcome.error is None:
            fresh[id(outcome.item)] = outcome.result

    contents = Contents({}, {})
    for group in groups:
        arrays, start = fresh.get(id(group)) or _cached_group(group), 0
        summaries = msgspec.json.decode(arrays["summaries"].data, type=list[Summary])
        for (name, _), summary in zip(group, summaries, strict=True):
            summary.image = name
            contents.summaries[summary.image] = summary
            contents.numbers[summary.image] = arrays["numbers"][start : start + len(summary.names)]
            start += len(summary.names)
    return contents


def _key(group: _Group) -> str:
    return ascii([tuple(file) for _, file in group])


def _cached_group(group: _Group) -> Arrays:
    """The summaries are stored without their images' names, which need not be valid Unicode."""

    def compute() -> Arrays:
        summaries, rows = [], list[tuple[int, ...]]()
        for _, file in group:
            try:
                tree = read_document(Path(file.path)).tree
                summaries.append(_summarise(tree, rows))
            except SceneError as error:
                summaries.append(Summary("", str(error).encode(errors="replace").decode()))
        return {
            "summaries": np.frombuffer(msgspec.json.encode(summaries), np.uint8),
            "numbers": np.array(rows, np.int32).reshape(-1, len(_NUMBERS)),
        }

    return cached(_key(group), _MODEL, compute)


def _summarise(tree: Tree, rows: list[tuple[int, ...]]) -> Summary:
    """Describe a scene, and add its regions' numbers to the rows."""
    nodes = list(tree.descendants())
    visible = bulk.visible_extents(tree, paint_order(tree))
    if virtual := [node.id for node in nodes if node.virtual]:
        visible |= zip(virtual, map(Rendering(tree).visible, virtual), strict=True)
    bulk.measure([*(node.mask for node in nodes), *visible.values()])
    index = {id: place for node in tree.nodes.values() for place, id in enumerate(node.children)}
    summary = Summary("", None, bool(tree[ROOT].attributes.get("done")), *tree.shape)
    levels, wholes = {ROOT: 0}, {ROOT: tuple[str, ...]()}
    for node in nodes:
        id, parent, mask = node.id, node.parent, node.mask
        levels[id] = levels[parent] + (not node.virtual)
        wholes[id] = (node.name, *wholes[parent])
        seen = visible[id].area
        rows.append((id, parent, index[id], levels[id], mask.area, seen, *mask.box, node.virtual))
        summary.names.append(node.name)
        summary.wholes.append(wholes[parent])
        summary.attributes.append(dict(node.attributes))
    return summary


def regions_table(contents: Contents, images: list[str]) -> "pandas.DataFrame":
    """A row for each region of these images, in their order."""
    import pandas

    summaries = [contents.summaries[name] for name in images if name in contents.summaries]
    counts = [len(summary.names) for summary in summaries]
    blocks = [np.empty((0, len(_NUMBERS)), np.int32)]
    blocks += [contents.numbers[summary.image] for summary in summaries]
    numbers = dict(zip(_NUMBERS, np.concatenate(blocks).T.astype(np.int64), strict=True))
    wholes = [names for summary in summaries for names in summary.wholes]
    area, parent = numbers["area"], numbers.pop("parent")
    columns = {
        "image": np.repeat(np.array([summary.image for summary in summaries], object), counts),
        "id": numbers.pop("id"),
        "name": [name for summary in summaries for name in summary.names],
        "parent": pandas.arrays.IntegerArray(parent, parent == ROOT),
        "parent_name": [names[0] if names else None for names in wholes],
        "wholes": pandas.Series(wholes, dtype=object),
        "hidden": (area - numbers["visible_area"]) / np.maximum(area, 1),
        **numbers,
        "virtual": numbers["virtual"].astype(bool),
        "done": np.repeat(np.array([summary.done for summary in summaries], bool), counts),
        "attributes": [dict(each) for summary in summaries for each in summary.attributes],
    }
    return pandas.DataFrame(columns)


def images_table(contents: Contents, images: list[str]) -> "pandas.DataFrame":
    import pandas

    rows = (
        (name, progress(summary), len(summary.names), summary.height or None, summary.width or None)
        for name in images
        for summary in [contents.summaries.get(name) or Summary(name)]
    )
    table = pandas.DataFrame(rows, columns=["image", "progress", "regions", "height", "width"])
    return table.astype({"height": "Int64", "width": "Int64"}).set_index("image")


def overview(root: Path, contents: Contents, images: list[str]) -> str:
    states = Counter(progress(contents.summaries.get(name)) for name in images)
    labels = Counter(
        label
        for name in images
        if name in contents.summaries
        for label in contents.summaries[name].names
    )
    commonest = [f"{class_of(label)} ({count:,})" for label, count in labels.most_common(8)]
    lines = [
        f"<Dataset {root}>",
        ", ".join(
            [counted(len(images), "image"), *(f"{n:,} {s}" for s, n in sorted(states.items()))]
        ),
        f"{counted(labels.total(), 'region')}, {counted(len(labels), 'label')}",
        ", ".join(commonest + ["…"] * (len(labels) > len(commonest))),
    ]
    return "\n  ".join(map(printable, lines)).rstrip()


def progress(summary: Summary | None) -> Progress:
    if summary is None:
        return "new"
    return "damaged" if summary.damage else progress_of(summary.done, len(summary.names))
