"""Higra, imported so that a thread which imports SciPy at the same time cannot fail.

Higra asks for modules of SciPy before their packages. Python then locks the two in the opposite
order to a cell that imports the package, and gives that cell a half-made module.
"""

# isort: skip_file
import scipy.linalg
import scipy.spatial
import scipy.cluster  # noqa: F401
import higra

__all__ = ["higra"]
