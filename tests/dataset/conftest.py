import pytest

from tests.formats.scenes import save_photo, street_folder


@pytest.fixture
def data(tmp_path):
    save_photo(tmp_path / "new.jpg")
    street_folder(tmp_path, "night/c.jpg", done=False)
    return street_folder(tmp_path, "a2.jpg", "a10.jpg")
