"""CITE (Dillon and Caelli, 1998): learns to segment, group and name what is in an image."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
