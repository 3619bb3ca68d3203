"""Boundary detectors, the hierarchy of segments that the brush snaps to, and prompts."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
