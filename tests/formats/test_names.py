"""Users' names come back as they were, or the report says that they could not."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

import scenetree as st
from scenetree.formats.reading.class_tables import is_class
from tests.formats.scenes import box, files_in
from tests.names import AWKWARD_NAMES

WITH_NAMES = [format for format in st.formats.WRITABLE if not format.startswith("instance")]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("format", WITH_NAMES)]
HARD = ["two\nlines", "a\rb", " padded ", "\0\x1b[2J", "a\x85b\u2028", "#1: x", "~", "null", ".."]
WITH_ATTRIBUTES = ("coco", "labelme", "cvat")


def through(format, name, image="a.png", attributes=None):
    scene = st.Scene(np.zeros((20, 30, 3), np.uint8), name=image)
    scene.add(name, box(2, 2, 8, 10), attributes=attributes)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "deep/down/out")
        report = st.formats.write(scene, folder, format)
        assert all(file.startswith("deep/down/out/") for file in files_in(Path(temporary)))
        (back,) = st.formats.read(folder)
        assert back.image_path.is_relative_to(folder.resolve())
    assert not report.failures
    return back, " ".join(report.losses)


def test_awkward_names_of_regions_and_attributes_come_back(format):
    for name in AWKWARD_NAMES:
        attributes = {name: name} if format in WITH_ATTRIBUTES else {}
        (region,) = through(format, name, attributes=attributes)[0].regions
        assert (region.name, region.attributes) == (name, attributes)


def test_a_name_comes_back_unless_it_is_counted_as_respelled(format):
    def check(name):
        back, losses = through(format, name)
        (region,) = back.regions
        assert (region.name != name) == ("class names respelled" in losses), ascii(name)

    for name in HARD:
        check(name)
    settings(max_examples=15)(
        given(some.text(min_size=1).filter(is_class).filter(str.strip))(check)
    )()


def test_an_image_keeps_its_name_unless_it_is_counted_as_renamed(format):
    for name in [*AWKWARD_NAMES, *HARD, ".hidden/.a", "\udce9", "C:x", "a/b/c/d/e"]:
        back, losses = through(format, "car", f"{name}.png")
        is_kept = back.image_path.with_suffix("").as_posix().endswith(f"/{name}")
        assert is_kept != ("images renamed" in losses), ascii(name)
        assert back.regions[0].name == "car"
