"""Processes that permissions really hold back, even when the tests run as root."""

import os
import shutil
import subprocess
import sys

import pytest

_IS_ROOT = os.name == "posix" and os.geteuid() == 0
# Root gives up its right to ignore permissions, and can still read what it owns.
PYTHON = [*(["setpriv", "--bounding-set=-dac_override"] if _IS_ROOT else []), sys.executable]

needs_permissions = pytest.mark.skipif(
    os.name != "posix" or (_IS_ROOT and not shutil.which("setpriv")),
    reason="needs POSIX permissions, and as root also setpriv",
)


def python_as(user, group):
    """The command that runs Python as another account, which belongs to a group."""
    account = [f"--reuid={user}", f"--regid={user}", f"--groups={group}"]
    python = ["setpriv", *account, sys.executable]
    if not (_IS_ROOT and shutil.which("setpriv")):
        pytest.skip("needs root and setpriv")
    if subprocess.run([*python, "-c", "import scenetree.scene"], capture_output=True).returncode:
        pytest.skip("needs a Python that other accounts may run")
    return python
