"""Every widget leaves a picture for a reader without a kernel."""

import base64
import io

import bqplot
import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.widgets.cite.elg_playground import ELGPlayground
from scenetree.widgets.cite.knowledge import KnowledgePanel
from scenetree.widgets.plots import raster, theme
from scenetree.widgets.plots.learning import LearningCurve
from tests.bench.scenes import car_scene
from tests.formats.scenes import street_folder


def report():
    return st.bench.evaluate([car_scene(1)], [car_scene()])


def playground(data):
    widget = ELGPlayground()
    widget.add(0.3, 0.6)
    return widget


WIDGETS = {
    "editor": lambda data: st.annotate(data.folder.root),
    "gallery": lambda data: data.gallery(),
    "overview": lambda data: data.plot(),
    "map": lambda data: data.map(),
    "benchmark": lambda data: report().plot(report(), report()),
    "explorer": lambda data: report().explore(),
    "playground": playground,
    "windows": lambda data: st.cite.KnowledgeBase("published").interpret(np.eye(32)).show(),
    "knowledge": lambda data: KnowledgePanel(st.Learner(data.folder.root).file),
    "curve": lambda data: LearningCurve(st.Learner(data.folder.root)),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", WIDGETS)
def test_a_widget_displays_a_picture_too(tmp_path, kind):
    widget = WIDGETS[kind](street_folder(tmp_path, "a.jpg"))
    bundle, metadata = widget._repr_mimebundle_()
    picture = Image.open(io.BytesIO(base64.b64decode(bundle["image/jpeg"])))
    widget.close()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert np.ptp(picture.convert("L")) > 100 and metadata["image/jpeg"]["width"] <= 1200


def test_a_charts_picture_has_its_bars_at_their_heights():
    scales = {"x": bqplot.OrdinalScale(), "y": bqplot.LinearScale(min=0, max=4)}
    bars = bqplot.Bars(x=["a", "b"], y=[1, 4], scales=scales, colors=["#ff0000", "#0000ff"])
    pixels = np.asarray(raster.rasterize(theme.figure("Bars", [bars], scales, ("", "")), 300))
    red, blue = ((pixels == color).all(2).any(1).sum() for color in ((255, 0, 0), (0, 0, 255)))
    assert blue == pytest.approx(4 * red, abs=6) and blue == 249 * raster.DENSITY
