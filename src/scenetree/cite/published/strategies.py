"""The strategies of the paper, put together."""

from scenetree.cite.published.elg import LeastGeneralization
from scenetree.cite.published.features import PublishedBinary, PublishedUnary
from scenetree.cite.published.segmenters import PUBLISHED_SEGMENTERS
from scenetree.cite.strategies import Strategies

PUBLISHED = Strategies(
    "published",
    PublishedUnary(),
    PublishedBinary(),
    {"elg": LeastGeneralization},
    PUBLISHED_SEGMENTERS,
)
