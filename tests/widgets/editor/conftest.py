import pytest
from PIL import Image

import scenetree as st
from tests.widgets.editor.page import SHAPE, Page


@pytest.fixture
def photos(tmp_path):
    for name in ("a.png", "b.png"):
        Image.new("RGB", SHAPE[::-1], "teal").save(tmp_path / name)
    return tmp_path


@pytest.fixture
def page(photos):
    editor = st.annotate(photos, segments="gradient")
    yield Page(editor)
    editor.close()
