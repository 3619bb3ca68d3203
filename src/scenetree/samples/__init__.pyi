from . import synthetic as synthetic
from .photos import copy_photos as copy_photos
from .photos import photo as photo
