import pytest

from tests.test_docs import blocks


@pytest.mark.parametrize("page", ["docs/formats.md", "docs/datasets.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    assert any(tmp_path.rglob("*.png"))
