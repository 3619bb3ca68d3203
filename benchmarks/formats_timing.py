"""Time a command from its start to its exit, with the memory of all its processes together."""

import os
import subprocess
import time
from contextlib import suppress

import psutil

HEADER = f"{'':58}{'wall s':>8}{'CPU s':>8}{'MB':>7}"


def timed(title: str, *command: object) -> None:
    before, started, peak = os.times(), time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(psutil.TimeoutExpired):
            status = process.wait(0.05)
            break
    wall, after = time.perf_counter() - started, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    note = f"  exit status {status}" if status else ""
    print(f"{title:58}{wall:8.2f}{cpu:8.2f}{peak / 1e6:7.0f}{note}", flush=True)
