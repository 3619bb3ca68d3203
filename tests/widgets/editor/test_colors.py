"""The editor's colours, as people with each kind of dichromacy see them."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageColor
from skimage.color import deltaE_ciede2000, rgb2lab

from scenetree.scene.values import PALETTE

SOURCE = Path(__file__).parents[3] / "js" / "src"
# On linear RGB: Machado, Oliveira and Fernandes (2009), at full severity.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
pytestmark = pytest.mark.parametrize("vision", VISION)


def differences(colors, vision):
    """CIEDE2000 between each two colours. About 2 can just be seen, and 10 is plain."""
    rgb = np.array([ImageColor.getrgb(color) for color in colors]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1)
    lab = rgb2lab(np.where(seen > 0.0031308, 1.055 * seen ** (1 / 2.4) - 0.055, 12.92 * seen))
    pairs = np.triu_indices(len(colors), 1)
    return deltaE_ciede2000(lab[pairs[0]], lab[pairs[1]])


def colors_in(file, pattern):
    return re.findall("#[0-9a-f]{6}", "".join(re.findall(pattern, (SOURCE / file).read_text())))


def test_any_two_default_colors_differ(vision):
    assert differences(PALETTE, vision).min() > 10


def test_inside_and_outside_marks_differ(vision):
    marks = colors_in("styles/canvas.css", r"guide-(?:in|out)side \{[^}]*")
    assert differences(marks, vision).min() > 30


def test_the_steps_from_far_to_near_differ(vision):
    assert differences(colors_in("canvas/views.ts", "HEAT = .*"), vision).min() > 10
