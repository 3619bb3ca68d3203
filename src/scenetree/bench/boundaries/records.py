"""The counts behind a report, in the form in which they are saved."""

from typing import Annotated, Literal

import msgspec

from scenetree.bench.boundaries.settings import Settings

VERSION = 1

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**48)]


class ImageScore(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The counts of one image, at each threshold.

    True pixels are counted by class: one class under the BSDS protocol, and for a region tree two
    for each level, figure/ground and then object/part.
    """

    name: str
    protocol: str
    numbered: bool  # the steps are a list's segmentations, not thresholds
    annotators: Count
    area: Count
    true: list[Count]  # [class]
    recalled: list[list[Count]]  # [threshold][class]
    machine: list[Count]
    matched: list[Count]
    regions: list[list[float]] | None = None  # [covering, Rand, VoI][threshold]
    sides: tuple[Count, Count, Count] | None = None  # figure/ground: right, wrong, undecided
    agreement: dict[str, tuple[Count, Count]] = {}
    notes: dict[str, Count] = {}

    def __post_init__(self) -> None:
        series: list[list] = [self.recalled, self.matched, *(self.regions or [])]
        if (
            not self.machine
            or any(len(each) != len(self.machine) for each in series)
            or any(len(row) != len(self.true) for row in self.recalled)
            or len(series) not in (2, 5)
        ):
            raise ValueError(f"the counts of {self.name} differ in length")


class SavedReport(msgspec.Struct, kw_only=True):
    """A report's file. ``files`` has each image's prediction, truth and photo, if files."""

    format: Literal["scenetree report"]
    version: int
    name: str
    settings: Settings
    scores: list[ImageScore]
    files: dict[str, Annotated[list[str], msgspec.Meta(min_length=2, max_length=3)]] = {}
