from .reading import Source as Source
from .reading import read as read
from .registry import READABLE as READABLE
from .registry import WRITABLE as WRITABLE
from .report import Report as Report
from .writing import write as write
