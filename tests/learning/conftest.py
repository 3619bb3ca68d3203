import pytest

from tests.cite.blocks import GREEN
from tests.learning.folders import BOLT, NUT, blocks, editor_on, names, put, taught_folder


@pytest.fixture
def hardware(tmp_path):
    """Two finished images of a nut, of which one also shows the only bolt, and a new one."""
    put(tmp_path / "photos", "new.png", blocks(("x", GREEN, (50, 50, 81, 81))), done=False)
    return taught_folder(tmp_path / "photos", blocks(NUT, BOLT), blocks(NUT))


@pytest.fixture
def editor(hardware):
    """On the new image, where a nut is proposed."""
    editor = editor_on(hardware.folder.root, "new.png")
    assert names(editor.proposals) == ["metal > nut"]
    return editor
