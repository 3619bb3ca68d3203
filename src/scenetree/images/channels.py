"""From stored values of any depth, in any number of channels, to the colours that are shown."""

from dataclasses import dataclass
from itertools import chain, islice, repeat

import numpy as np
from PIL import Image

from scenetree.images.display import Display

RGB = ("#ff0000", "#00ff00", "#0000ff")
# Green and magenta come first because they stay apart for the colour-blind.
_STAINS = ("#00ff00", "#ff00ff", "#0080ff", "#ffff00", "#00ffff", "#ff0000", "#ff8000")
_OUTLYING_SHARE = 0.001
_MOST_SAMPLES = 1_000_000

Limits = tuple[float, float]


@dataclass(frozen=True)
class Layout:
    """What a picture holds, as its header tells.

    Attributes
    ----------
    shape : (height, width)
        Upright.
    names, colors : tuple
        For each channel but opacity: its name, and the colour that it adds by default, or None.
    is_color : bool
        Whether the channels are a photo's, whose balance a stretch must keep.
    stack : tuple of (str, int)
        The name and length of each further axis, such as time. Its first plane is shown.
    no_data : float or None
        The value that stands for no measurement.
    is_negative : bool
        Whether greater values are darker.
    """

    shape: tuple[int, int]
    names: tuple[str, ...] = ("Red", "Green", "Blue")
    colors: tuple[str | None, ...] = RGB
    is_color: bool = True
    stack: tuple[tuple[str, int], ...] = ()
    no_data: float | None = None
    is_negative: bool = False

    @classmethod
    def grey(cls, shape: tuple[int, int]) -> "Layout":
        return cls(shape, ("Grey",), ("#ffffff",), is_color=False)

    @property
    def plane(self) -> str:
        """Which plane of a stack is shown, in words; empty for a single picture."""
        return ", ".join(f"{axis} 1 of {length}" for axis, length in self.stack).capitalize()

    def shown_colors(self, display: Display) -> tuple[str | None, ...]:
        return display.colors if len(display.colors) == len(self.colors) else self.colors


def stain_colors(count: int) -> tuple[str | None, ...]:
    """Colours for a microscope's channels. More than a few at once would only add up to white."""
    return tuple(islice(chain(_STAINS, repeat(None)), count))


def band_colors(count: int) -> tuple[str | None, ...]:
    """Colours for a sensor's bands: the first three as red, green and blue."""
    return stain_colors(count) if count < 3 else (*RGB, *[None] * (count - 3))


def render(values: np.ndarray, layout: Layout, display: Display) -> Image.Image:
    """(H, W, C) values as RGB. A channel past those of the layout is opacity, over white."""
    is_as_stored = layout.colors == RGB and display == Display() and not layout.is_negative
    if is_as_stored and (values.dtype, values.shape[2]) == ("u1", 3):
        return Image.fromarray(values)
    count = len(layout.colors)
    shared = _photo_limits(values[..., :3], layout.no_data) if layout.is_color else None
    planes = np.zeros((3, *values.shape[:2]), np.uint8)
    for at, color in enumerate(layout.shown_colors(display)):
        if color is None:
            continue
        channel = values[..., at]
        limits = shared if shared and at < 3 else value_limits(channel, layout.no_data)
        levels = eight_bits(channel, limits[::-1] if layout.is_negative else limits, display)
        if layout.no_data is not None and channel.dtype != np.uint8:
            levels[_is_no_data(channel, layout.no_data)] = 0
        for plane, share in zip(planes, bytes.fromhex(color[1:]), strict=True):
            if share:
                tinted = levels if share == 255 else (levels * np.uint16(share) // 255)
                plane += np.minimum(tinted, ~plane).astype(np.uint8, copy=False)
    picture = Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
    if values.shape[2] > count:
        opacity = values[..., count]
        most = 255 if opacity.dtype == np.uint8 else float(np.nan_to_num(opacity).max()) or 1
        # GDAL and tifffile call any fourth band opacity. A real one is mostly clear or solid.
        if 2 * np.count_nonzero((opacity == 0) | (opacity == most)) >= opacity.size:
            white = Image.new("RGB", picture.size, "white")
            cover = Image.fromarray(eight_bits(opacity, (0, most)))
            picture = Image.composite(picture, white, cover)
    return picture


def value_limits(values: np.ndarray, no_data: float | None = None) -> Limits:
    """The values to show as black and white: the least and greatest, but for far outliers."""
    if values.dtype == np.uint8:
        return 0, 255
    if values.dtype == bool:
        return 0, 1
    if values.dtype.kind == "f" or no_data is not None:
        is_valid = np.isfinite(values)
        values = values[is_valid if no_data is None else is_valid & ~_is_no_data(values, no_data)]
    if not values.size:
        return 0, 1
    least, greatest = float(values.min()), float(values.max())
    # An odd step keeps the sample from following a column or a channel.
    sample = values.flat[:: 6 * (values.size // (6 * _MOST_SAMPLES)) + 1]
    shares = [_OUTLYING_SHARE, 1 - _OUTLYING_SHARE]
    low, high = map(float, np.quantile(sample, shares, method="nearest"))
    # One hot pixel would otherwise leave the rest black.
    reach = (high - low) or np.inf
    return max(least, low - reach), min(greatest, high + reach)


def eight_bits(values: np.ndarray, limits: Limits, display: Display | None = None) -> np.ndarray:
    """Values from one limit to the other as 0 to 255, with the brightness and contrast applied."""
    if values.dtype.kind == "u" and values.size > (count := 256**values.dtype.itemsize):
        return eight_bits(np.arange(count, dtype=np.float32), limits, display)[values]
    low, high = limits
    with np.errstate(all="ignore"):
        tones = np.subtract(values, low, dtype=np.result_type(values, np.float32))
        tones /= (high - low) or 1
    np.nan_to_num(tones, copy=False).clip(0, 1, out=tones)
    if display and (display.brightness or display.contrast):
        tones **= 4**-display.brightness
        tones = ((tones - 0.5) * 4**display.contrast + 0.5).clip(0, 1)
    tones *= 255
    return tones.round(out=tones).astype(np.uint8)


def _photo_limits(values: np.ndarray, no_data: float | None) -> Limits:
    """A photo that fills most of a usual range keeps its exposure; 12 bits in 16 are stretched."""
    low, high = value_limits(values, no_data)
    usual = (top for top in (1, 255, 65535) if low >= 0 and top / 2 < high <= top)
    return next(((0, top) for top in usual), (low, high))


def _is_no_data(values: np.ndarray, no_data: float) -> np.ndarray:
    if values.dtype.kind != "f":
        return np.asarray(values == no_data)
    # The value is declared as text, often with too few digits.
    with np.errstate(all="ignore"):
        return np.isclose(values, np.float64(no_data), rtol=1e-5, atol=0)
