"""TIFFs as instruments write them: any depth, bands, ImageJ's and OME's channels, and stacks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile
from defusedxml import ElementTree

from scenetree._support.errors import LimitError
from scenetree._support.limits import check_size
from scenetree.images.channels import Layout, band_colors, stain_colors

MAX_PLANE_BYTES = 4 * 2**30
MAX_CHANNELS = 1024
_AXIS_NAMES = {"Z": "slice", "T": "time point"}
_GDAL_NO_DATA = 42113
_MOST_UNLABELLED_BANDS = 16


class Tiff:
    """The first plane of a TIFF's first series, with all its channels."""

    def __init__(self, file: tifffile.TiffFile) -> None:
        self._file, self._series, self._page = file, file.series[0], file.pages.first
        self._axes, shape = self._series.axes, self._series.shape
        # tifffile and scikit-image save an (H, W, 5) array as H pages of W × 5.
        if self._axes == "QYX" and shape[2] <= _MOST_UNLABELLED_BANDS < min(shape[:2]):
            self._axes = "YXS"
        # They save a (3, H, W) array as colour, but two channels as bare pages.
        elif self._axes == "QYX" and shape[0] == 2:
            self._axes = "CYX"
        self._sizes = list(zip(self._axes, shape, strict=True))
        self.orientation = int(self._page.tags.valueof("Orientation", 1))
        self.shape = check_size([self._length("Y"), self._length("X")])

    @property
    def is_measured(self) -> bool:
        """Whether its values are intensities, and not indices, inks or single bits."""
        page, kinds = self._page, tifffile.PHOTOMETRIC
        # The JPEG decoder turns YCbCr into RGB.
        is_jpeg = page.photometric == kinds.YCBCR and page.compression == tifffile.COMPRESSION.JPEG
        is_intensity = page.photometric in (kinds.MINISBLACK, kinds.MINISWHITE, kinds.RGB)
        return bool((is_intensity or is_jpeg) and np.min(page.bitspersample) >= 8)

    @property
    def layout(self) -> Layout:
        """With the shape as stored, which may not be upright."""
        samples, stains = self._length("S"), self._length("C")
        if samples * stains > MAX_CHANNELS:
            raise LimitError(f"{samples * stains:,} channels is past the limit of {MAX_CHANNELS}.")
        has_opacity = stains == 1 and samples in (2, 4) and any(self._page.extrasamples[-1:])
        count = samples * stains - has_opacity
        if count == 1:
            is_negative = self._page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
            layout = replace(Layout.grey(self.shape), is_negative=is_negative)
        elif stains > 1:
            names, colors = self._stains(count)
            layout = Layout(self.shape, names, colors, is_color=False)
        else:
            is_color = self._page.photometric != tifffile.PHOTOMETRIC.MINISBLACK and count >= 3
            named = Layout.names if is_color else ()
            names = (*named, *(f"Band {at + 1}" for at in range(len(named), count)))
            layout = Layout(self.shape, names, band_colors(count), is_color)
        stack = [
            (_AXIS_NAMES.get(axis, "page"), length)
            for axis, length in self._sizes
            if axis not in "YXSC" and length > 1
        ]
        if len(self._file.series) > 1:
            stack.append(("picture", len(self._file.series)))
        return replace(layout, stack=tuple(stack), no_data=self._no_data())

    def read(self) -> np.ndarray:
        """(height, width, channels), as stored."""
        series = self._series
        plane_shape = [length if axis in "YXSC" else 1 for axis, length in self._sizes]
        if math.prod(plane_shape) * series.dtype.itemsize > MAX_PLANE_BYTES:
            raise LimitError(f"One plane is past the limit of {MAX_PLANE_BYTES // 2**30} GiB.")
        if series.dtype.kind not in "buif":
            raise ValueError(f"its values are {series.dtype}")
        plane = tuple(map(slice, plane_shape))
        if series.dataoffset is not None:
            # Large ImageJ stacks have a header for their first page only.
            values = np.array(series.asarray(out="memmap")[plane], series.dtype)
        else:
            pages_shape = series.shape[: series.ndim - series.keyframe.ndim]
            numbers = np.arange(math.prod(pages_shape)).reshape(pages_shape)
            pages = [series[int(at)] for at in np.ravel(numbers[plane[: numbers.ndim]])]
            values = np.stack([self._decoded(page) for page in pages]).reshape(plane_shape)
        rows_and_columns = self._axes.index("Y"), self._axes.index("X")
        return np.moveaxis(values, rows_and_columns, (0, 1)).reshape(*self.shape, -1)

    def _decoded(self, page: "tifffile.TiffPage | tifffile.TiffFrame | None") -> np.ndarray:
        # tifffile fills what is missing with zeros.
        if page is None or (
            max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
            > self._file.filehandle.size
        ):
            raise ValueError("the file is cut short")
        return page.asarray()

    def _length(self, axis: str) -> int:
        return math.prod(length for each, length in self._sizes if each == axis)

    def _no_data(self) -> float | None:
        with suppress(AttributeError, ValueError):
            return float(self._page.tags.valueof(_GDAL_NO_DATA).replace(",", "."))
        return None

    def _stains(self, count: int) -> tuple[tuple[str, ...], tuple[str | None, ...]]:
        """The channels' names and colours: the file's own, where they tell the channels apart."""
        names, colors = [], []
        if self._file.is_ome:
            pixels = ElementTree.fromstring(self._file.ome_metadata).find(".//{*}Pixels")
            for channel in pixels.findall("{*}Channel"):
                names.append(channel.get("Name") or channel.get("Fluor"))
                colors.append(f"#{(int(channel.get('Color', -1)) & 0xFFFFFFFF) >> 8:06x}")
        elif imagej := self._file.imagej_metadata:
            names = list(imagej.get("Labels", ()))[:count]
            colors = [f"#{bytes(table[:, -1]).hex()}" for table in imagej.get("LUTs", ())]
        if len(set(filter(None, names))) != count:
            names = [f"Channel {at + 1}" for at in range(count)]
        are_distinct = len(colors) == len(set(colors) - {"#000000"}) == count
        return tuple(names), tuple(colors) if are_distinct else stain_colors(count)


@contextmanager
def open_tiff(path: Path) -> Iterator[Tiff]:
    with path.open("rb") as stream:
        file = tifffile.TiffFile(stream)
        if file.is_ome and _is_one_of_several(file):
            stream.seek(0)
            file = tifffile.TiffFile(stream, is_ome=False)
        with file:
            yield Tiff(file)


def _is_one_of_several(file: tifffile.TiffFile) -> bool:
    """Whether an OME header describes planes in other files too, each a picture of its own."""
    root = ElementTree.fromstring(file.ome_metadata)
    return len({each.text for each in root.iterfind(".//{*}TiffData/{*}UUID")}) > 1
