"""Reading pictures: upright, RGB and 8 bits, whatever the file holds."""

import io
import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from natsort import natsorted, ns
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree._support.limits import MAX_PIXELS, check_size

ImageSource = str | PathLike[str] | Image.Image | ArrayLike

_FORMATS = {
    "AVIF": ".avif",
    "BMP": ".bmp",
    "GIF": ".gif",
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "JPEG2000": ".jp2",
    "PNG": ".png",
    "PPM": ".pbm .pgm .pnm .ppm",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
}
IMAGE_SUFFIXES = frozenset(" ".join(_FORMATS.values()).split())
_QUARTER_TURNS = (5, 6, 7, 8)
_PNG_METADATA = (b"eXIf", b"exif\0", b"XML:com.adobe.xmp")


def read_image(source: ImageSource) -> np.ndarray:
    """Read a picture as an upright (H, W, 3) uint8 array.

    ``source`` is a path, a PIL image or an array. EXIF orientation is applied, transparency
    is laid on white, and a multi-page file gives its first page. Floats in [0, 1] are scaled
    to 255; other values that are not 8-bit are stretched from their least to their greatest.
    """
    return np.array(read_picture(source))


def read_picture(source: ImageSource) -> Image.Image:
    """:func:`read_image`, as a PIL image. One that needs no change is not copied."""
    if isinstance(source, str | PathLike):
        with open_image(Path(source).expanduser()) as image:
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image)
    if isinstance(source, Image.Image):
        check_size(source.size[::-1])
        # It may be returned as it is, and used after its file is closed.
        source.load()
        is_upright = source.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return _to_rgb(source if is_upright else ImageOps.exif_transpose(source))
    return _to_rgb(_from_array(np.asarray(source)))


def image_shape(path: str | PathLike[str]) -> tuple[int, int]:
    """The upright (height, width) of an image file, without decoding it."""
    file = Path(path).expanduser()
    with open_image(file) as image:
        # Pillow already reports a TIFF's size upright.
        turned = image.format != "TIFF" and stored_orientation(image, file) in _QUARTER_TURNS
        return image.size if turned else image.size[::-1]


def stored_orientation(image: Image.Image, file: Path) -> int:
    """The EXIF orientation of an image that was opened from ``file``; 1 is upright."""
    # To find an orientation that follows a PNG's pixels, Pillow would decode them all.
    if image.format == "PNG" and not any(map(file.read_bytes().__contains__, _PNG_METADATA)):
        return 1
    return image.getexif().get(ExifTags.Base.Orientation) or 1


def list_images(folder: str | PathLike[str]) -> list[Path]:
    """The images in a folder and its subfolders, in natural order. Hidden ones are passed over."""
    return [Path(folder, name) for name in image_names(folder)]


def image_names(folder: str | PathLike[str]) -> list[str]:
    """:func:`list_images`, as paths relative to the folder with ``/`` between their parts."""
    names = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__MACOSX"]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [
            prefix + name
            for name in files
            if name[0] != "." and name[name.rfind(".") :].lower() in IMAGE_SUFFIXES
        ]
    return natsorted(sorted(names), alg=ns.IGNORECASE)


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """An image file as it is stored, with its size checked and its errors put into words."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            path.open("rb") as file,
        ):
            # Naming the formats keeps out those that Pillow reads by running a program.
            image = Image.open(file, formats=list(_FORMATS))
            check_size(image.size[::-1])
            yield image
    except Image.DecompressionBombError:
        raise LimitError(f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except UnidentifiedImageError:
        raise FileError(f"{path} is not an image that scenetree can read.") from None
    except (OSError, ValueError, SyntaxError, IndexError, struct.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise FileError(f"Cannot read the image {path}: {reason}.") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = Image.fromarray(_to_eight_bits(np.asarray(image)))
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        try:
            image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            return image.convert("RGB")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (2, 3, 4))
    if not is_picture or array.dtype.kind not in "buif":
        raise SceneError(
            "An image is an array of shape (H, W), (H, W, 3) or (H, W, 4), "
            f"not {array.dtype} of shape {array.shape}."
        )
    check_size(array.shape[:2])
    if array.ndim == 3 and array.shape[2] != 3 and array.dtype != np.uint8:
        opacity = array[..., -1] / (array[..., -1].max() or 1)
        array = np.dstack((_to_eight_bits(array[..., :-1]), _to_eight_bits(opacity)))
    return Image.fromarray(_to_eight_bits(array))


def _to_eight_bits(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    values = array.astype(np.float32)
    finite = np.isfinite(values)
    low = float(values.min(where=finite, initial=np.inf)) if finite.any() else 0.0
    high = float(values.max(where=finite, initial=low))
    if low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and high <= 255 and array.dtype.itemsize != 2:
        low, high = 0, 255
    values -= low
    values *= 255 / ((high - low) or 1)
    return np.nan_to_num(values, copy=False).clip(0, 255).round().astype(np.uint8)
