"""GOING."""

from scenetree.storage.annotation import AnnotationFile
from scenetree.storage.saving import read_if_present

__all__ = ["AnnotationFile", "read_if_present"]
