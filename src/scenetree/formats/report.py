"""The account that every import and export gives of itself."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from scenetree._support.errors import SceneError
from scenetree._support.jobs import describe, failure_lines

_FAILURES_SHOWN = 20

# What unforeseen content in a foreign file raises, besides our own refusals.
BAD_INPUT = (SceneError, OSError, ValueError, TypeError, LookupError, OverflowError, RecursionError)


@dataclass(repr=False)
class Report:
    """What was carried, what could not be, and what failed.

    Attributes
    ----------
    images, regions : int
        How many were carried.
    losses : Counter
        How often each kind of thing was left out or changed.
    failures : dict
        The reason for each file or record that could not be used.
    splits : dict
        How many images are for ``train``, ``val`` and ``test``, where there is a split.
    """

    images: int = 0
    regions: int = 0
    losses: Counter[str] = field(default_factory=Counter)
    failures: dict[str, str] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)

    def lose(self, what: str, count: int = 1) -> None:
        if count:
            self.losses[what] += int(count)

    def fail(self, record: str, reason: str) -> None:
        self.failures[record] = reason

    @contextmanager
    def attempt(self, record: str) -> Iterator[None]:
        """Let bad input inside the block cost only this record.

        :meta private:
        """
        try:
            yield
        except BAD_INPUT as error:
            self.fail(record, str(error) if isinstance(error, ValueError) else describe(error))

    def include(self, other: "Report") -> None:
        self.images += other.images
        self.regions += other.regions
        self.losses.update(other.losses)
        self.failures.update(other.failures)

    def summary(self) -> str:
        """The counts, with a line for each kind of loss."""
        counts = [counted(self.images, "image"), counted(self.regions, "region")]
        if self.splits.keys() - {"train"}:
            splits = (
                f"{self.splits[s]:,} {s}" for s in ("train", "val", "test") if s in self.splits
            )
            counts[0] += f" (split into {', '.join(splits)})"
        if self.failures:
            counts.append(f"{len(self.failures):,} failed")
        losses = [f"  {what}: {count:,}" for what, count in self.losses.most_common()]
        return "\n".join([", ".join(counts), *losses])

    def __repr__(self) -> str:
        lines = failure_lines(self.failures)
        more = ["… and more, in .failures"] if len(lines) > _FAILURES_SHOWN else []
        return "\n".join([self.summary(), *lines[:_FAILURES_SHOWN], *more])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
