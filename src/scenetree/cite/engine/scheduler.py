"""Runs the operators one at a time, always in the same order, and keeps their log and times."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from scenetree.cite.engine.state import State


class Step(NamedTuple):
    """One run of an operator that changed something."""

    iteration: int
    operator: str
    note: str

    def __str__(self) -> str:
        return f"{self.iteration:>3}  {self.operator}: {self.note}"


@dataclass
class Timing:
    """An operator's line of the profile. ``seconds`` includes looking for work and finding none."""

    runs: int = 0
    seconds: float = 0.0
    latest: float = 0.0


class Scheduler:
    def __init__(self, state: State) -> None:
        self.state, self.operators = state, state.memory.strategies.operators()
        self.log: list[Step] = []
        self.profile = {operator.name: Timing() for operator in self.operators}
        self.stable = False

    def step(self) -> Step | None:
        """Run the first operator that has something to do; None if none has."""
        for operator in self.operators:
            start, iteration = time.perf_counter(), self.state.iteration
            note = operator.run(self.state) if operator.due(self.state) else None
            timing, seconds = self.profile[operator.name], time.perf_counter() - start
            timing.seconds += seconds
            if note is not None:
                timing.runs, timing.latest = timing.runs + 1, seconds
                self.log.append(Step(iteration, operator.name, note))
                self.stable = False
                return self.log[-1]
        self.stable = True
        return None
