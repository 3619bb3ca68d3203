from . import synthetic as synthetic
from .figure import figure_2 as figure_2
from .photos import copy_photos as copy_photos
from .photos import photo as photo
from .scenes import scene as scene
