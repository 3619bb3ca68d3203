"""Batch jobs that resume, and the report that each ends with."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic

from scenetree._support.checkpoint import Checkpoint
from scenetree._support.jobs import Item, Result, failure_lines, run_jobs


@dataclass(repr=False)
class BatchReport(Generic[Result]):
    """What a batch job did.

    Attributes
    ----------
    results : dict
        The result for each item's name, in the items' order.
    skipped : list of str
        Items that an earlier run had finished.
    failures : dict
        The reason for each item that failed.
    """

    results: dict[str, Result] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def summary(self) -> str:
        """The counts, in one line."""
        counts = [f"{len(self.results)} done"]
        if self.skipped:
            counts.append(f"{len(self.skipped)} up to date")
        if self.failures:
            counts.append(f"{len(self.failures)} failed")
        return ", ".join(counts)

    def __repr__(self) -> str:
        return "\n".join([self.summary(), *failure_lines(self.failures)])


def run_batch(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    is_finished: Callable[[Item], bool] | None = None,
    checkpoint: Checkpoint | None = None,
    outputs: Callable[[Item], Iterable[Path]] = lambda _: (),
    name: Callable[[Item], str] = str,
    executor: Executor | None = None,
    progress: str | None = None,
    threads: bool = False,
    chunk_size: int | None = 1,
) -> BatchReport[Result]:
    """Call `function` on each item that an earlier run did not finish.

    A job resumes from its `checkpoint`, where each item is noted with its `outputs`. Where an
    output is its own record, as in the cache, `is_finished` looks for it instead. `name` gives an
    item's key in the checkpoint and the report. The rest is as in `run_jobs`.
    """
    report: BatchReport[Result] = BatchReport()
    unfinished = []
    for item in items:
        if (checkpoint and name(item) in checkpoint.results) or (is_finished and is_finished(item)):
            report.skipped.append(name(item))
        else:
            unfinished.append(item)
    for outcome in run_jobs(
        function,
        unfinished,
        executor=executor,
        progress=progress,
        threads=threads,
        chunk_size=chunk_size,
    ):
        if outcome.error is None:
            report.results[name(outcome.item)] = outcome.result
            if checkpoint:
                checkpoint.add(name(outcome.item), outcome.result, outputs(outcome.item))
        else:
            report.failures[name(outcome.item)] = outcome.error
    return report
