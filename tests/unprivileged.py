"""A folder that really cannot be written to, even when the tests run as root."""

import os
import shutil
import sys

import pytest

_IS_ROOT = os.name == "posix" and os.geteuid() == 0
# Root gives up its right to ignore permissions, and can still read what it owns.
PYTHON = [*(["setpriv", "--bounding-set=-dac_override"] if _IS_ROOT else []), sys.executable]

needs_permissions = pytest.mark.skipif(
    os.name != "posix" or (_IS_ROOT and not shutil.which("setpriv")),
    reason="needs POSIX permissions, and as root also setpriv",
)
