"""Reading pictures: upright, RGB and 8 bits as they are shown, or their values as stored."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from natsort import natsorted, ns
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree._support.files import file_stamp
from scenetree._support.limits import MAX_PIXELS, check_size
from scenetree._support.walking import walk_files
from scenetree.images.channels import Layout, eight_bits, render, value_limits
from scenetree.images.display import Display, display_near

if TYPE_CHECKING:
    from scenetree.images.tiff import Tiff

ImageSource = str | PathLike[str] | Image.Image | ArrayLike

# Naming Pillow's formats keeps out those that it reads by running a program.
_FORMATS = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png",
    "BMP": ".bmp",
    "GIF": ".gif",
    "PPM": ".pbm .pgm .pnm .ppm",
    "TIFF": ".tif .tiff .btf",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "JPEG2000": ".jp2",
}
IMAGE_SUFFIXES = frozenset([*" ".join(_FORMATS.values()).split(), ".heic", ".heif", ".hif"])
_UNREAD = {
    "cameras": ".arw .cr2 .cr3 .dng .nef .orf .pef .raf .raw .rw2 .srw",
    "microscopes": ".czi .dm3 .dm4 .ims .lif .lsm .mrc .mrxs .nd2 .ndpi .oib .oir .scn .svs .vsi",
    "scanners and sensors": ".dcm .dicom .ecw .fit .fits .mha .nii .nitf .nrrd .ntf .sid",
    "graphics": ".dds .eps .exr .hdr .j2k .jxl .pcx .psd .svg .tga .xcf",
}
UNREAD_SUFFIXES = frozenset(" ".join(_UNREAD.values()).split())
"""Pictures that cannot be opened, which a user should hear of when they are passed over."""

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_STRIP_PIXELS = 2**22
_shared: WeakValueDictionary[object, np.ndarray] = WeakValueDictionary()
_QUARTER_TURNS = (5, 6, 7, 8)
_PNG_METADATA = (b"eXIf", b"exif\0", b"XML:com.adobe.xmp")


def read_image(source: ImageSource, display: Display | None = None) -> np.ndarray:
    """Read a picture as it is shown: an upright (H, W, 3) uint8 array.

    EXIF orientation is applied, transparency is laid on white, and a stack gives its first plane.
    Values that are not 8-bit are stretched, but an array's floats in [0, 1] are scaled to 255.

    Parameters
    ----------
    source : path, PIL image or array
    display : Display, optional
        Brightness, contrast and channels. A file has those kept for its folder, by default.
    """
    is_plain = display in (None, Display())
    if (
        is_plain
        and isinstance(source, np.ndarray)
        and (source.dtype, *source.shape[2:]) == ("u1", 3)
    ):
        check_size(source.shape[:2])
        return np.array(source, order="C")
    picture = read_picture(source, display)
    # Taken all at once, its pixels would be in memory three times more.
    pixels = np.empty((picture.height, picture.width, 3), np.uint8)
    for top in range(0, picture.height, step := max(_STRIP_PIXELS // picture.width, 1)):
        strip = pixels[top : top + step]
        strip[:] = np.asarray(picture.crop((0, top, picture.width, top + len(strip))))
    return pixels


def shared_image(source: ImageSource, display: Display | None = None) -> np.ndarray:
    """:func:`read_image`, read-only. All who hold a large picture at once hold one array."""
    key: object = id(source), display or Display()
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        key = path, file_stamp(path), display or display_near(path)
    if (pixels := _shared.get(key)) is None:
        pixels = read_image(source, display)
        pixels.flags.writeable = False
        _shared[id(pixels), Display()] = pixels
        # A small file can be written twice within one tick of its stamp.
        if isinstance(source, str | PathLike) and pixels.size > _STRIP_PIXELS:
            _shared[key] = pixels
    return pixels


def read_picture(
    source: ImageSource, display: Display | None = None, *, least_scale: float = 1
) -> Image.Image:
    """:func:`read_image`, as a PIL image. One that needs no change is not copied.

    With ``least_scale``, a file may be decoded that much smaller, where that saves time.
    """
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        display = display or display_near(path)
        decoded = _decode(path, least_scale)
        if isinstance(decoded, Image.Image):
            return _shown(decoded, display)
        return render(*decoded, display)
    if isinstance(source, Image.Image):
        check_size(source.size[::-1])
        # It may be returned as it is, and used after its file is closed.
        source.load()
        is_upright = source.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return _shown(source if is_upright else ImageOps.exif_transpose(source), display)
    return _shown(_from_array(np.asarray(source)), display)


def read_values(path: str | PathLike[str]) -> np.ndarray:
    """The values that a picture's file stores, for measuring.

    Parameters
    ----------
    path : path

    Returns
    -------
    (H, W) or (H, W, channels) array
        Upright like the masks, and of the file's own type. A stack gives the plane that is shown,
        and a palette its colours. Display settings play no part.
    """
    decoded = _decode(Path(path).expanduser())
    if isinstance(decoded, Image.Image):
        return np.array(decoded.convert() if decoded.mode == "P" else decoded)
    values = decoded[0]
    return np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values)


def image_layout(path: str | PathLike[str]) -> Layout:
    """An image file's upright size, channels and planes, without decoding it."""
    file = Path(path).expanduser()
    with _measured_tiff(file) as tiff:
        if tiff:
            return replace(tiff.layout, shape=_turned(tiff.shape, tiff.orientation))
    with open_image(file) as image:
        layout = _layout(image, image_shape(file))
        # A JPEG's further pictures are previews and depth maps.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        return replace(layout, stack=(("page", frames),) if frames > 1 else ())


def image_shape(path: str | PathLike[str]) -> tuple[int, int]:
    """The upright (height, width) of an image file, without decoding it."""
    return image_header(Path(path).expanduser())[0]


def image_header(path: Path) -> tuple[tuple[int, int], int]:
    """An image file's upright (height, width), and its EXIF orientation, of which 1 is upright."""
    return _header(path, file_stamp(path))


@lru_cache(maxsize=8)
def _header(path: Path, stamp: object) -> tuple[tuple[int, int], int]:
    with _explained(path), path.open("rb") as file:
        if file.peek(4)[:4] in _TIFF_SIGNATURES:
            with _measured_tiff(path) as tiff:
                if tiff:
                    return _turned(tiff.shape, tiff.orientation), tiff.orientation
        image = _identified(file)
        check_size(image.size[::-1])
        orientation = stored_orientation(image, path)
        # Pillow already reports a TIFF's size upright.
        return _turned(image.size[::-1], 1 if image.format == "TIFF" else orientation), orientation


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
    found = (name for name, _ in walk_files(folder))
    names = [name for name in found if name[name.rfind(".") :].lower() in IMAGE_SUFFIXES]
    return natsorted(sorted(names), alg=ns.IGNORECASE)


@contextmanager
def open_image(path: Path) -> Iterator[ImageFile.ImageFile]:
    """An image file as Pillow reads it, with its size checked and its errors put into words."""
    with _explained(path), path.open("rb") as file:
        image = _identified(file)
        check_size(image.size[::-1])
        yield image


def _identified(file: IO[bytes]) -> ImageFile.ImageFile:
    """`Image.open` would warn of sizes within our limit, and no thread can safely silence it."""
    start = file.read(16)
    Image.preinit()
    for name in _FORMATS:
        if name not in Image.OPEN:
            Image.init()
        opener, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            file.seek(0)
            with suppress(SyntaxError):
                return opener(file, "")
    if start[4:8] != b"ftyp":
        raise UnidentifiedImageError
    from pi_heif.as_plugin import HeifImageFile

    file.seek(0)
    return HeifImageFile(file)


@contextmanager
def _measured_tiff(path: Path) -> Iterator["Tiff | None"]:
    """The file, if it is a TIFF of intensities. Pillow misreads or refuses many of those."""
    with _explained(path):
        with path.open("rb") as file:
            is_tiff = file.read(4) in _TIFF_SIGNATURES
        if not is_tiff:
            yield None
            return
        from scenetree.images.tiff import open_tiff

        with open_tiff(path) as tiff:
            yield tiff if tiff.is_measured else None


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise LimitError(f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except UnidentifiedImageError:
        raise FileError(f"{path} is not an image that scenetree can read.") from None
    except FileError:
        raise
    except Exception as error:  # On a damaged file, each decoder fails in ways of its own.
        reason = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise FileError(f"Cannot read the image {path}: {reason or 'it is damaged'}.") from error


def _decode(path: Path, least_scale: float = 1) -> Image.Image | tuple[np.ndarray, Layout]:
    """An upright picture of 8 bits, or else upright (H, W, C) values and what they are."""
    with _measured_tiff(path) as tiff:
        if tiff:
            layout = tiff.layout
            return upright(tiff.read(), tiff.orientation), layout
    with open_image(path) as file:
        if file.format == "PNG" and file.tile[0].args in ("RGB;16B", "RGBA;16B", "LA;16B"):
            from imagecodecs import png_decode

            # Pillow keeps only the upper 8 bits, of which a 12-bit camera leaves 4.
            values = upright(png_decode(path.read_bytes()), stored_orientation(file, path))
            shape = values.shape[0], values.shape[1]
            return values, Layout(shape) if values.shape[2] > 2 else Layout.grey(shape)
        image: Image.Image = file
        if least_scale < 1 and file.format in ("JPEG", "MPO"):
            width, height = (math.ceil(side * least_scale) for side in file.size)
            # The box is what the picture covers of the reduced one, whose last pixels overhang.
            _, box = file.draft(None, (width, height)) or (None, None)
            image = file.resize(file.size, Image.Resampling.BILINEAR, box)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    if _is_deep(image):
        return np.asarray(image)[..., None], Layout.grey(image.size[::-1])
    return image


def upright(values: np.ndarray, orientation: int) -> np.ndarray:
    """A view of stored rows and columns, turned as an EXIF orientation says."""
    if orientation in _QUARTER_TURNS:
        values = values.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return values[::down, ::across]


def _turned(shape: tuple[int, int], orientation: int) -> tuple[int, int]:
    return shape[::-1] if orientation in _QUARTER_TURNS else shape


def _is_deep(image: Image.Image) -> bool:
    return image.mode in ("I", "F") or image.mode.startswith("I;16")


def _layout(image: Image.Image, shape: tuple[int, int]) -> Layout:
    is_grey = image.mode in ("1", "L", "LA") or _is_deep(image)
    return Layout.grey(shape) if is_grey else Layout(shape)


def _shown(image: Image.Image, display: Display | None) -> Image.Image:
    layout, picture = _layout(image, image.size[::-1]), _to_rgb(image)
    if display is None or display == Display():
        return picture
    return render(np.asarray(picture)[..., : len(layout.colors)], layout, display)


def _to_rgb(image: Image.Image) -> Image.Image:
    if _is_deep(image):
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
    """An array's values are kept or scaled if they lie in a usual range, and else stretched."""
    if array.dtype == np.uint8:
        return array
    low, high = value_limits(array)
    if low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and high <= 255 and array.dtype.itemsize != 2:
        low, high = 0, 255
    return eight_bits(array, (low, high))
