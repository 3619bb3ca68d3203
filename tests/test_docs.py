import json
import re
from pathlib import Path

import pytest

import scenetree as st

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", "docs/editor.md", "docs/scene.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(st.samples.copy_photos(tmp_path / "photos", "coffee").parent)
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    assert names["st"] is st


def test_the_documented_file_is_what_is_written(tmp_path):
    (example,) = blocks("docs/storage.md", "json")
    (tmp_path / "a.json").write_text(example)
    st.load(tmp_path / "a.json").save(tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == json.loads(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
