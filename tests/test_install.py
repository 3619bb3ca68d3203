"""What a user installs works outside the checkout, with no Node."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
CHECK = """
import shutil, sys
import scenetree as st

assert shutil.which("node") is None and st.__file__.startswith(sys.argv[1])
editor = st.annotate(st.samples.copy_photos("photos", "coffee"))
assert "st-editor" in editor._esm and "st-editor" in editor._css
hierarchy = st.segment(editor.scene.image)
editor.scene.add("segment", hierarchy.cut(0.3) == 0)
assert st.load("photos/coffee.png").regions[0].extent.area > 0
assert st.samples.scene("coffee").find("cup")
"""


def uv(*arguments, **options):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["sdist", "git"])
def test_it_installs_and_runs(source, tmp_path):
    if source == "sdist":
        # This builds the sdist, and the wheel from that.
        uv("build", "--out-dir", tmp_path, ROOT)
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy of the project is not a git checkout")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": str(programs)}, "check": True}
    subprocess.run([programs / "python", "-c", CHECK, tmp_path / "venv"], **options)
    subprocess.run([programs / "scenetree", "tutorials", "--workspace", "."], **options)
    tutorials = {path.name for path in (ROOT / "notebooks").glob("0*.ipynb")}
    assert {path.name for path in (tmp_path / "tutorials").iterdir()} == tutorials
