"""The residual picture: what is left after matching one image at one threshold."""

import io
from base64 import b64encode
from dataclasses import dataclass
from html import escape

import numpy as np
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries import planes
from scenetree.bench.boundaries.matching import sweep
from scenetree.bench.boundaries.pairing import Pair
from scenetree.bench.boundaries.scoring import read_pair
from scenetree.bench.boundaries.settings import Settings

# Blue stands in for the paper's green, which colour-blind readers cannot tell from the grey.
_COLORS = {"misranked": "#808080", "missed": "#1f88c9", "extra": "#d55e00"}
_FAINTEST = 0.3


@dataclass(repr=False)
class Residual:
    """One image's errors, each as an (H, W) map of their size in [0, 1]; NaN where there is none.

    Attributes
    ----------
    name : str
        The image's.
    threshold, precision, recall : float
    missed : array
        True pixels without a match, by their true strength. With several annotators, by the share
        of them whose pixel this is.
    extra : array
        Machine pixels without a match, by their strength.
    misranked : array
        Matched machine pixels, by how far their strength is from the true one, which is 1 on level
        1 and falls with each level. It is 0 throughout if the truth has no levels.
    """

    name: str
    threshold: float
    precision: float
    recall: float
    missed: np.ndarray
    extra: np.ndarray
    misranked: np.ndarray

    @property
    def key(self) -> dict[str, str]:
        """What each colour of the picture means."""
        found = "found; bolder if at the wrong level" if (self.misranked > 0).any() else "found"
        return {"missed": _COLORS["missed"], "extra": _COLORS["extra"], found: _COLORS["misranked"]}

    def picture(self, side: int = 900, background: str | None = "white") -> Image.Image:
        """Missed boundaries in blue, extra ones in orange, and found ones in grey.

        Parameters
        ----------
        side : int
            The most pixels along either side.
        background : str or None
            A colour; None is transparent.
        """
        from scipy.ndimage import maximum_filter

        scale = min(side / max(self.missed.shape), 1)
        height, width = (max(round(length * scale), 1) for length in self.missed.shape)
        picture = Image.new("RGBA", (width, height), background or (0, 0, 0, 0))
        for kind, color in _COLORS.items():
            errors = getattr(self, kind)
            rows, columns = np.divmod(np.flatnonzero(errors >= 0), errors.shape[1])
            opacity = np.zeros((height, width), np.uint8)
            at = rows * height // errors.shape[0], columns * width // errors.shape[1]
            strength = _FAINTEST + (1 - _FAINTEST) * errors[rows, columns]
            np.maximum.at(opacity, at, np.rint(255 * strength).astype(np.uint8))
            layer = Image.new("RGBA", picture.size, color)
            layer.putalpha(Image.fromarray(maximum_filter(opacity, 1 + max(picture.size) // 300)))
            picture.alpha_composite(layer)
        return picture

    def png(self, side: int = 900, background: str | None = "white") -> bytes:
        """`picture`, with the same `side` and `background`, as the bytes of a PNG file."""
        file = io.BytesIO()
        self.picture(side, background).save(file, "png", compress_level=3)
        return file.getvalue()

    def _repr_html_(self) -> str:
        key = "&emsp;".join(f'<b style="color:{c}">━</b> {what}' for what, c in self.key.items())
        title = f"{self.name} at {self.threshold:.3g}"
        source = f"data:image/png;base64,{b64encode(self.png(background=None)).decode()}"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>&ensp;'
            f"precision {self.precision:.3f}, recall {self.recall:.3f}"
            f'<div>{key}</div><img alt="The residual" src="{source}"></div>'
        )

    def __repr__(self) -> str:
        return (
            f"<Residual of {self.name!r} at {self.threshold:.3g}: "
            f"precision {self.precision:.3f}, recall {self.recall:.3f}>"
        )


class Residuals:
    """One image, loaded once, to be matched at any threshold."""

    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.name, self.settings = pair.name, settings
        self.prediction, self.truth = read_pair(pair, settings)
        self._true_strength = None if self.truth.scene is None else self.truth.scene.ucm()

    def at(self, threshold: float) -> Residual:
        """For a list of segmentations, the threshold is the number of one, from 1."""
        prediction, truth = self.prediction, self.truth
        count = len(prediction.segmentations)
        if not (1 <= threshold <= count if count else 0 < threshold <= 1):
            raise SceneError(f"{threshold} is not among the thresholds, which end at {count or 1}.")
        stack = prediction.boundaries(truth.protocol, np.array([threshold], float))
        stack = stack[round(threshold) - 1 if count else 0][None]
        on = planes.unpack(stack[0], truth.shape[1])
        strength = on if prediction.strength is None else prediction.strength
        counts = sweep(stack, truth.boundaries, self.settings.pixels(truth.shape))

        # Only boundary pixels are visited, so that a large image can follow a slider.
        missed, extra, misranked = np.full((3, *truth.shape), np.nan, np.float32)
        extra[on], true_count = strength[on], 0
        for boundaries, (machine, true) in zip(truth.boundaries, counts.pairs, strict=True):
            unmatched = boundaries != 0
            true_count += int(np.count_nonzero(unmatched))
            unmatched[*true.T] = False
            extra[*machine.T] = np.nan
            if self._true_strength is None:
                missed[unmatched] = np.nan_to_num(missed[unmatched]) + 1 / len(truth.boundaries)
                misranked[*machine.T] = 0
            else:
                missed[unmatched] = self._true_strength[unmatched]
                misranked[*machine.T] = abs(strength[*machine.T] - self._true_strength[*true.T])
        precision = float(counts.matched[0] / max(np.count_nonzero(on), 1))
        recall = float(counts.recalled.sum() / max(true_count, 1))
        return Residual(self.name, float(threshold), precision, recall, missed, extra, misranked)
