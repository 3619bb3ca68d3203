"""The manual's examples run, as do the released manual's, and its links lead somewhere."""

import doctest
import importlib
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import scenetree as st
from docs.tools import reference
from scenetree.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests/released/manual").glob("*.md"))
SOURCES = sorted((ROOT / "src").rglob("*.py"))


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "(?:sh|console)")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("scenetree ")]


def each(files):
    return pytest.mark.parametrize("path", files, ids=lambda path: "/".join(path.parts[-2:]))


def with_new(examples):
    """The pages with examples of a kind, less released pages whose examples are all still there."""
    current = [examples(page) for page in PAGES]
    released = [page for page in RELEASED if examples(page) not in current]
    return each([page for page in PAGES + released if examples(page)])


@pytest.mark.slow
@with_new(lambda page: blocks(page, "python"))
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(st.samples.copy_photos(tmp_path / "photos", "coffee").parent)
    names = {}
    for code in blocks(path, "python"):
        exec(code, names)
    assert names.keys() > {"__builtins__"}


@pytest.mark.slow
@with_new(commands)
def test_commands_run(path, tmp_path, monkeypatch, request):
    """They find photos/ with one of two finished, truths/ for both, and instances.json."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scenetree.cli.tutorials._DEFAULT_WORKSPACE", tmp_path)
    st.samples.copy_photos("photos", "coffee", "astronaut")
    Path("truths").mkdir()
    for name in ("coffee", "astronaut"):
        scene = st.Scene(f"photos/{name}.png")
        scene.replace(st.samples.scene(name))
        scene.save(f"truths/{name}.png.scenetree.json")
        if name == "coffee":
            scene.save("photos/coffee.png.scenetree.json")
    st.formats.write([scene], "coco", "coco")
    next(Path("coco").rglob("[!.]*.json")).rename("instances.json")
    if path.name == "benchmark.md":
        data = request.getfixturevalue("data")
        Path("bsds500").symlink_to(data / "bsds500")
        shutil.unpack_archive(data / "shore" / "shore.tar.xz", filter="data")
    for command in commands(path):
        assert main(command) == 0, command


@pytest.mark.slow
@each([source for source in SOURCES if ">>>" in source.read_text("utf-8")])
def test_docstring_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(st.samples.copy_photos(tmp_path / "photos", "coffee").parent)
    module = importlib.import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    assert not doctest.testmod(module, extraglobs={"st": st}).failed


def test_the_documented_file_is_what_is_written(tmp_path):
    (example,) = blocks("docs/storage.md", "json")
    (tmp_path / "a.json").write_text(example)
    st.load(tmp_path / "a.json").save(tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == json.loads(example)


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_references_are_current(page):
    written = (ROOT / "docs" / page).read_text("utf-8")
    assert written == reference.PAGES[page](), "Run python docs/tools/reference.py"


def test_the_reference_lists_every_name_that_the_docs_import():
    notebooks = [
        json.loads(path.read_text("utf-8")) for path in (ROOT / "notebooks").glob("*.ipynb")
    ]
    code = [block for page in PAGES for block in blocks(page, "python")]
    code += ["".join(cell["source"]) for notebook in notebooks for cell in notebook["cells"]]
    listed = (ROOT / "docs/reference.md").read_text("utf-8").replace("# st.", "# scenetree.")
    for module, names in re.findall(r"^from (scenetree\S*) import (.*)", "\n".join(code), re.M):
        for name in names.split(", "):
            assert f"# {module}.{name}\n" in listed


def test_the_documented_classes_are_read(tmp_path):
    (tmp_path / "scenetree-classes.json").write_text(*blocks("docs/classes.md", "json"))
    assert st.Dataset(tmp_path).classes == ["window", "sky", "door"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
