"""Run one function over many images: on all cores, with progress, and past the bad ones."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from scenetree._support.errors import SceneError, printable

Item = TypeVar("Item")
Result = TypeVar("Result")

# What a worker sends back for one item: its result, or why there is none.
_Reply = tuple[Any, str | None]

# Bounds the memory held by waiting work. Another's executor may have many machines to keep busy.
_CHUNKS_AHEAD_PER_CORE = 8
_CHUNKS_AHEAD_ELSEWHERE = 512

_LARGEST_CHUNK = 100
_ITEMS_WORTH_WORKERS = 3000
_SECONDS_WORTH_WORKERS = 3

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Outcome(Generic[Item, Result]):
    """What became of one item. ``result`` is None where ``error`` says why."""

    item: Item
    result: Result
    error: str | None = None


def run_jobs(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    executor: Executor | None = None,
    progress: str | None = None,
    total: int | None = None,
    unit: str = "image",
    threads: bool = False,
    chunk_size: int | None = 1,
) -> Generator[Outcome[Item, Result], None, None]:
    """Yield the outcome of ``function(item)`` for every item, in the items' order.

    An exception, or the death of a worker, costs only the item that caused it. Leaving the loop,
    as an interrupt does, cancels what has not run.

    Parameters
    ----------
    function : callable
        Must be safe to call again on the same item, since a lost worker's items are run again.
    items : iterable
        Read only a little ahead of the results.
    executor : concurrent.futures.Executor, optional
        Where to run; it is left open. By default there is one process for each core.
    progress : str, optional
        The title of a progress bar. Without it there is none.
    total : int, optional
        How many items there are, if `items` has no length.
    unit : str
        What the bar calls an item.
    threads : bool
        Default to threads, which suit a function that releases the GIL.
    chunk_size : int or None
        Items sent to a worker at a time. Work that fits one chunk runs in this process. None
        suits items of unknown cost: a short job is over before workers would have started.

    Examples
    --------
    >>> [outcome.result for outcome in run_jobs(int, ["1", "x"], threads=True)]
    [1, None]
    """
    from tqdm.auto import tqdm

    total = len(items) if isinstance(items, Sized) else total
    bar = tqdm(
        total=total,
        desc=progress,
        unit=unit,
        disable=progress is None,
        delay=0.5,
        mininterval=0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5,
    )
    failed = 0
    answers = _run_chunks(function, iter(items), total or 0, chunk_size, executor, threads)
    with bar, closing(answers):
        for chunk, replies in answers:
            for item, (result, error) in zip(chunk, replies, strict=True):
                if error is not None:
                    failed += 1
                    bar.set_postfix(failed=failed, refresh=False)
                bar.update()
                yield Outcome(item, result, error)


def describe(error: BaseException) -> str:
    """An error in one line. Only an unexpected one is named by its type."""
    if isinstance(error, SceneError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def failure_lines(failures: dict[str, str]) -> list[str]:
    """A line for each failure, which names its item once."""
    return [printable(why if name in why else f"{name}: {why}") for name, why in failures.items()]


def _call_each(function: Callable[[Any], Any], chunk: Sequence[Any]) -> list[_Reply]:
    replies: list[_Reply] = []
    for item in chunk:
        try:
            replies.append((function(item), None))
        except Exception as error:
            replies.append((None, describe(error)))
    return replies


def _run_chunks(
    function: Callable[[Any], Any],
    items: Iterator[Any],
    total: int,
    chunk_size: int | None,
    executor: Executor | None,
    threads: bool,
) -> Generator[tuple[list[Any], list[_Reply]], None, None]:
    if chunk_size is None:
        chunk_size = min(1 + total // 40, _LARGEST_CHUNK)
        if executor is None and total < _ITEMS_WORTH_WORKERS:
            yield from _run_while_short(function, items, total)
    chunks: Iterator[list[Any]] = iter(lambda: list(islice(items, chunk_size)), [])
    first = list(islice(chunks, 2))
    if executor is None and len(first) < 2:
        yield from ((chunk, _call_each(function, chunk)) for chunk in first)
        return
    chunks = chain(first, chunks)
    with closing(_Workers(function, executor, threads)) as workers:
        while workers.fill(chunks):
            yield workers.next_replies()


def _run_while_short(
    function: Callable[[Any], Any], items: Iterator[Any], total: int
) -> Iterator[tuple[list[Any], list[_Reply]]]:
    """Run items here until the rest look long enough to repay starting workers."""
    spent = slowest = 0.0
    for done, item in enumerate(items, 1):
        started = time.monotonic()
        replies = _call_each(function, [item])
        took = time.monotonic() - started
        yield [item], replies
        # One item pays for imports and compiling, which says nothing about the others.
        spent, slowest = spent + took, max(slowest, took)
        if done > 1 and (spent - slowest) / (done - 1) * (total - done) > _SECONDS_WORTH_WORKERS:
            return


def _start_worker(parent: int) -> None:
    threading.Thread(target=_end_with, args=[parent], name="parent watch", daemon=True).start()
    # An interrupt is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Importing numba and building scenes make many objects, and few of them are garbage.
    gc.set_threshold(5000)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, which would go on writing."""
    import psutil

    # An orphan gets a new parent at once, except on Windows.
    while os.getppid() == parent if os.name == "posix" else psutil.pid_exists(parent):
        time.sleep(0.05)
    os._exit(1)


class _Workers:
    """An executor and the chunks waiting on it. A pool of our own is replaced if it breaks."""

    def __init__(self, function: Callable[[Any], Any], executor: Executor | None, threads: bool):
        import loky

        self.function = function
        self.borrowed = executor is not None
        self.threads = threads
        self.cores = loky.cpu_count()
        self.ahead = _CHUNKS_AHEAD_ELSEWHERE if executor else _CHUNKS_AHEAD_PER_CORE * self.cores
        self.executor: Any = executor or self._start_pool()
        self.waiting: deque[tuple[list[Any], Future[list[_Reply]]]] = deque()

    def fill(self, chunks: Iterator[list[Any]]) -> bool:
        """Submit more chunks, and say whether any are waiting."""
        for chunk in islice(chunks, self.ahead - len(self.waiting)):
            self.waiting.append((chunk, self._submit(chunk)))
        return bool(self.waiting)

    def next_replies(self) -> tuple[list[Any], list[_Reply]]:
        chunk, future = self.waiting[0]
        try:
            replies = future.result()
        except Exception as error:
            if isinstance(error, BrokenExecutor) and not self.borrowed:
                replies = self._recover()
            else:
                replies = [(None, describe(error))] * len(chunk)
        self.waiting.popleft()
        return chunk, replies

    def close(self) -> None:
        # A process pool of our own is killed instead, and fails on a future already cancelled.
        if self.borrowed or self.threads:
            for _, future in self.waiting:
                future.cancel()
        if not self.borrowed:
            self._stop_pool()

    def _submit(self, chunk: list[Any]) -> Future[list[_Reply]]:
        try:
            return self.executor.submit(_call_each, self.function, chunk)
        except BrokenExecutor as error:
            future: Future[list[_Reply]] = Future()
            future.set_exception(error)
            return future

    def _recover(self) -> list[_Reply]:
        """Run the oldest chunk's items alone, so that a second death names its cause."""
        self._restart_pool()
        replies: list[_Reply] = []
        for item in self.waiting[0][0]:
            try:
                replies += self._submit([item]).result()
            except BrokenExecutor:
                replies.append((None, "its worker died twice, perhaps for lack of memory"))
                self._restart_pool()
        for place, (chunk, future) in enumerate(list(self.waiting)):
            if place and not (future.done() and future.exception() is None):
                self.waiting[place] = chunk, self._submit(chunk)
        return replies

    def _start_pool(self) -> Executor:
        if self.threads:
            return ThreadPoolExecutor(self.cores)
        import loky

        # Unlike multiprocessing, loky takes a notebook's functions and needs no __main__ guard.
        return loky.ProcessPoolExecutor(
            self.cores,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env=dict.fromkeys(_THREAD_VARIABLES, "1"),
        )

    def _stop_pool(self) -> None:
        if self.threads:
            self.executor.shutdown()
        else:
            self.executor.shutdown(kill_workers=bool(self.waiting))

    def _restart_pool(self) -> None:
        self._stop_pool()
        self.executor = self._start_pool()
