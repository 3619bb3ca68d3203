"""Feed damaged files to a target in another process, which has a memory cap and a watchdog."""

import faulthandler
import logging
import multiprocessing
import random
import re
import resource
import shutil
import signal
import time
import traceback
import warnings
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from scenetree.formats import bulk, report
from scenetree.scene import SceneError
from tests.fuzz.mutations import matlab_variant, mutate
from tests.fuzz.targets import TARGETS

EXTRA_BYTES = 2 * 2**30
SECONDS_FOR_A_CASE = 10
_LARGEST_KEPT = 30_000


@dataclass
class Result:
    cases: int = 0
    seconds: float = 0
    outcomes: Counter = field(default_factory=Counter)
    findings: dict = field(default_factory=dict)

    def __str__(self):
        refused = sum(count for kind, count in self.outcomes.items() if kind.startswith("refused"))
        return (
            f"{self.cases:,} cases in {self.seconds / 60:.1f} processor minutes, "
            f"{refused / self.cases:.0%} refused, "
            f"{len(self.outcomes):,} kinds of outcome, {len(self.findings)} findings"
        )


class Fuzzer:
    """Works in `folder`, where it leaves the files of each finding."""

    def __init__(self, folder):
        self.folder = folder
        self._start()

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self.worker = ProcessPoolExecutor(1, context)

    def close(self):
        self.worker.shutdown()

    def run(self, name, seed=0, *, cases=float("inf"), seconds=float("inf")):
        seeds = self._seeds(name)
        rng, result, started = random.Random(f"{name} {seed}"), Result(), time.process_time()
        corpus, in_worker, deadline = [], 0, time.monotonic() + seconds
        while result.cases < cases and time.monotonic() < deadline:
            is_fresh = not corpus or rng.random() < 0.6
            files = _damaged(rng.choice(seeds if is_fresh else corpus), is_fresh, rng)
            outcome, took = self._try(name, files, compiled=result.cases % 2)
            outcome, _, detail = outcome.partition("\t")
            if outcome.startswith("finding") and outcome not in result.findings:
                kept = self.folder / f"{name}-{seed}-{result.cases}"
                result.findings[outcome] = _write(files, kept)
                print(f"{kept}: {outcome} {detail}", flush=True)
            # Without coverage to go by, an outcome never seen before marks a new path.
            is_cheap = took < 1 and sum(map(len, files.values())) < _LARGEST_KEPT
            if outcome not in result.outcomes and is_cheap:
                corpus.append(files)
            result.outcomes[outcome] += 1
            result.cases += 1
            in_worker += took
            result.seconds = in_worker + time.process_time() - started
        return result

    def _seeds(self, name):
        (folder := self.folder / "seeds" / name).mkdir(parents=True)
        TARGETS[name].write_seeds(folder)
        seeds = [_files_in(each) for each in sorted(folder.iterdir()) if each.is_dir()]
        # Seeds also pay for imports and compiling.
        for files in seeds:
            for compiled in (False, True):
                outcome, _ = self._try(name, files, compiled, patience=10)
                assert outcome.startswith("read"), f"A seed of {name} is not sound: {outcome}"
        return seeds

    def _try(self, name, files, compiled, patience=1):
        case = _write(files, self.folder / "case" / "files")
        try:
            return self.worker.submit(attempt, name, case, compiled, patience).result()
        except BrokenExecutor:
            self.close()
            self._start()
            stack = (case.parent / "stack").read_text().splitlines()
            kind = "crash" if "Fatal" in "".join(stack) else "hang"
            place = next((line.strip() for line in stack if "scenetree/" in line), "")
            return f"finding: {kind}, {place}", SECONDS_FOR_A_CASE * (kind == "hang")


def _damaged(files, is_seed, rng):
    files = dict(files)
    names = [name for name in files if not name.endswith(".jpg")]
    for turn in range(rng.choice([1, 1, 1, 2, 2, 3, 6])):
        name = rng.choice(names)
        with warnings.catch_warnings(action="ignore"):
            if name.endswith(".mat") and is_seed and not turn and rng.random() < 0.5:
                files[name] = matlab_variant(files[name], rng)
            elif len(files[name]) < 10 * _LARGEST_KEPT:
                files[name] = mutate(name, files[name], rng)
    return files


def _files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write(files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def attempt(name, folder, compiled, patience):
    """In the worker: what became of one case, and the processor time that it took."""
    # Readers let any error cost one record. Here only the errors that were foreseen may.
    report.BAD_INPUT = (SceneError, OSError, msgspec.DecodeError)
    bulk.compiled.steps_until_worthwhile = 0 if compiled else 10**9
    logging.disable()
    started = time.process_time()
    with (folder.parent / "stack").open("w") as stack:
        faulthandler.enable(stack)
        faulthandler.register(signal.SIGPROF, stack, chain=True)
        _cap_memory()
        signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_CASE * patience)
        outcome = _outcome(TARGETS[name].read, folder)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return outcome, time.process_time() - started


def _cap_memory():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    _, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + EXTRA_BYTES, hard))


def _outcome(read, folder):
    try:
        with warnings.catch_warnings(action="ignore"):
            return _kind(f"read: {read(folder) or ''}", folder)
    except SceneError as error:
        return _kind(f"refused: {error}", folder)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = ([each for each in frames if "/src/scenetree/" in each.filename] or frames)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return f"finding: {type(error).__name__} at {place}\t{str(error)[:200]!a}"


def _kind(message, folder):
    """A message without what differs from case to case."""
    words = re.sub(r"'[^']*'|\"[^\"]*\"", "", message.replace(str(folder), "")[:2000])
    return " ".join(dict.fromkeys(re.findall(r"(?<![\w./])[A-Za-z_]{2,20}\b:?", words)))[:200]
