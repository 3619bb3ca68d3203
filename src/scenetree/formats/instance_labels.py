"""Instance labels, as Cellpose, StarDist and napari keep them: a number for each object."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenetree.formats import label_png
from scenetree.formats.reading.label_images import png
from scenetree.formats.reading.records import ImageRecord, SourceSearch
from scenetree.formats.writing.selection import Encoded, Entries, Options, RegionSelection, within


@dataclass(frozen=True)
class InstanceLabels:
    """The format for one type of file. Each reads all types, and writes ``NAME_masks`` files."""

    suffix: str

    SUFFIXES = label_png.SUFFIXES
    HOLDS = frozenset({"unnamed regions"})

    def find_all(self, files: list[Path], search: SourceSearch) -> dict[Path, list[ImageRecord]]:
        search.values = search.values or "instances"
        return label_png.find_all(files, search)

    def photo_path(self, name: str, subset: str) -> str:
        return within(subset, name)

    def paths(self, stem: str, subset: str) -> list[str]:
        return [within(subset, f"{stem}_masks{self.suffix}")]

    def encode(self, selection: RegionSelection) -> Encoded:
        screen = selection.screen()
        shown = np.setdiff1d(screen.labels, [0])
        selection.count_shown(len(shown))
        named = sum(selection.instances[place - 1].number > 0 for place in shown.tolist())
        selection.report.lose("regions' names left out", named)
        # Cellpose expects numbers from 1 with no gap.
        numbers = np.zeros(len(selection.instances) + 1, np.uint16)
        numbers[shown] = range(1, len(shown) + 1)
        labels, buffer = screen.relabel(numbers).to_array(), io.BytesIO()
        if self.suffix == ".png":
            return Encoded([png(labels)])
        if self.suffix == ".npy":
            np.save(buffer, labels)
        else:
            import tifffile

            tifffile.imwrite(buffer, labels, photometric="minisblack", compression="zlib")
        return Encoded([buffer.getvalue()])

    def index(self, entries: Entries, options: Options) -> dict[str, bytes]:
        return {}


PNG, TIFF, NPY = map(InstanceLabels, (".png", ".tif", ".npy"))
