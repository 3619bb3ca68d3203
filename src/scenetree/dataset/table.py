"""Every region of a folder in one table. Files are read in groups, and each group is cached."""

import zlib
from collections import Counter
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from scenetree._support.cache import Arrays, cached, is_cached
from scenetree._support.errors import printable
from scenetree._support.jobs import run_jobs
from scenetree.formats import bulk
from scenetree.formats.report import counted
from scenetree.scene import SceneError
from scenetree.scene.native import Document
from scenetree.scene.order import paint_order
from scenetree.scene.rendering import Rendering
from scenetree.scene.review import ReviewState, state_of
from scenetree.scene.tables import NUMBERS, Texts, describe_regions, regions_frame
from scenetree.scene.tree import ROOT
from scenetree.storage.folder import Progress, progress_of
from scenetree.storage.scene_files import Saved, read_document

if TYPE_CHECKING:
    import pandas

_MODEL = "regions table 3"
_FILES_PER_GROUP = 100
_FILES_WORTH_WORKERS = 3000

# Some images' names and files.
_Group = list[tuple[str, Saved]]


class Summary(Texts, array_like=True, gc=False):
    """One annotation file."""

    image: str
    damage: str | None = None
    done: bool = False
    height: int = 0
    width: int = 0
    fingerprint: str | None = None
    review: ReviewState | None = None
    edited_by: str | None = None
    reviewed_by: str | None = None


class RegionTable(NamedTuple):
    """The summary of each annotated image, and the numeric columns of its regions."""

    summaries: dict[str, Summary]
    numbers: dict[str, np.ndarray]

    def column(self, image: str, name: str) -> list[int]:
        return self.numbers[image][:, NUMBERS.index(name)].tolist()

    def real_names(self, image: str) -> list[str]:
        """The names of an image's regions, apart from the virtual ones."""
        pairs = zip(self.summaries[image].names, self.column(image, "virtual"), strict=True)
        return [name for name, virtual in pairs if not virtual]


def read_contents(
    saved: dict[str, Saved], executor: Executor | None = None, progress: bool = True
) -> RegionTable:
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

    contents = RegionTable({}, {})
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
    return ascii([(file.path, file.stamp) for _, file in group])


def _cached_group(group: _Group) -> Arrays:
    """The summaries are stored without their images' names, which need not be valid Unicode."""

    def compute() -> Arrays:
        summaries, blocks = [], [np.empty((0, len(NUMBERS)), np.int32)]
        for _, file in group:
            try:
                summary, numbers = _summarise(read_document(Path(file.path)))
                blocks.append(numbers)
            except SceneError as error:
                summary = Summary("", str(error).encode(errors="replace").decode())
            summaries.append(summary)
        return {
            "summaries": np.frombuffer(msgspec.json.encode(summaries), np.uint8),
            "numbers": np.concatenate(blocks),
        }

    return cached(_key(group), _MODEL, compute)


def _summarise(document: Document) -> tuple[Summary, np.ndarray]:
    tree, nodes = document.tree, list(document.tree.descendants())
    visible = bulk.visible_extents(tree, paint_order(tree))
    if virtual := [node.id for node in nodes if node.virtual]:
        visible |= zip(virtual, map(Rendering(tree).visible, virtual), strict=True)
    bulk.measure([*(node.mask for node in nodes), *visible.values()])
    is_done = bool(tree[ROOT].attributes.get("done"))
    summary = Summary("", None, is_done, *tree.shape, document.fingerprint, state_of(tree))
    summary.edited_by, summary.reviewed_by = document.edited_by, document.reviewed_by
    return summary, describe_regions(tree, {id: m.area for id, m in visible.items()}, summary)


def regions_table(contents: RegionTable, images: list[str]) -> "pandas.DataFrame":
    """A row for each region of these images, in their order."""
    summaries = [contents.summaries[name] for name in images if name in contents.summaries]
    counts = [len(summary.names) for summary in summaries]
    table = regions_frame(summaries, [contents.numbers[summary.image] for summary in summaries])
    table.insert(0, "image", np.repeat(np.array([s.image for s in summaries], object), counts))
    for column, kind in (("done", bool), ("review", object)):
        values = np.array([getattr(summary, column) for summary in summaries], kind)
        table.insert(len(table.columns) - 1, column, np.repeat(values, counts))
    return table


def images_table(contents: RegionTable, images: list[str]) -> "pandas.DataFrame":
    import pandas

    rows = (
        (
            *(name, progress(each), len(each.names), each.height or None, each.width or None),
            *(each.review, sum(map(bool, each.notes)), each.edited_by, each.reviewed_by),
        )
        for name in images
        for each in [contents.summaries.get(name) or Summary(name)]
    )
    columns = ["image", "progress", "regions", "height", "width"]
    table = pandas.DataFrame(
        rows, columns=[*columns, "review", "notes", "edited_by", "reviewed_by"]
    )
    return table.astype({"height": "Int64", "width": "Int64"}).set_index("image")


def shown_name(name: str) -> str:
    return name or "unnamed"


def overview(root: Path, contents: RegionTable, images: list[str]) -> str:
    states = Counter(progress(contents.summaries.get(name)) for name in images)
    labels = Counter(
        label
        for name in images
        if name in contents.summaries
        for label in contents.summaries[name].names
    )
    commonest = [f"{shown_name(label)} ({count:,})" for label, count in labels.most_common(8)]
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
