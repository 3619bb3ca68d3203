import pytest

from scenetree.storage import autosave
from tests.storage.kernels import photo_folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENETREE_UNSAVED", str(tmp_path / "unsaved"))
    return photo_folder(tmp_path / "photos", "a.jpg", "a.png")


@pytest.fixture
def by_hand(monkeypatch):
    """Nothing is saved until the test says so."""
    monkeypatch.setattr(autosave, "schedule", lambda save: None)
