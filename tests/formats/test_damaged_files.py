"""Whatever happens to a file, it gives a scene that keeps the rules, or a refusal."""

import random
import re
from contextlib import suppress

import pytest

import scenetree as st
from tests.formats.scenes import save_photo, street

TOKEN = re.compile(rb'-?\d+\.?\d*|"[^"]*"|\[[^\[\]]*\]|\{[^{}]*\}|(?s:.)')
ODD = b'null -1 1e308 99999999999999999999 "" [] {} 0 nan true 2147483647 0.5 "x" [[]] \xff'.split()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", st.formats.WRITABLE)
def test_a_changed_token_never_crashes_a_reader(format, tmp_path):
    folder, rng = tmp_path / "export", random.Random(format)
    st.formats.write(street(save_photo(tmp_path / "a.jpg")), folder, format)
    files = sorted(path for path in folder.rglob("[!.]*.*") if path.suffix != ".jpg")
    for _ in range(100):
        file = rng.choice(files)
        original = file.read_bytes()
        token = rng.choice(list(TOKEN.finditer(original)))
        file.write_bytes(original[: token.start()] + rng.choice(ODD) + original[token.end() :])
        scenes = []
        with suppress(st.SceneError):
            scenes = list(st.formats.read(folder))
        for scene in scenes:
            scene.save(tmp_path / "scene.json")
            assert st.load(tmp_path / "scene.json").tree.nodes == scene.tree.nodes
        file.write_bytes(original)
