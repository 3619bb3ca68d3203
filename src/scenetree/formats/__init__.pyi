from .reading.source import Source as Source
from .reading.source import read as read
from .registry import READABLE as READABLE
from .registry import WRITABLE as WRITABLE
from .report import Report as Report
from .writing.write import write as write
