"""A few seeded cases for every target."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_damaged_files_are_read_soundly_or_refused(tmp_path):
    command = [sys.executable, "-m", "tests.fuzz", "--cases", "80", "--folder", tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "coco: 80 cases" in run.stdout
