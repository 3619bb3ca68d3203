from .photos import copy_photos as copy_photos
from .photos import photo as photo
