import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from scenetree._support.errors import FileError
from scenetree._support.jobs import failure_lines, run_jobs


@pytest.mark.parametrize("options", [{}, {"threads": True}, {"chunk_size": 3}, {"chunk_size": 99}])
def test_results_keep_their_order_and_a_bad_item_costs_only_itself(options):
    def halve(number):
        if number == 3:
            raise FileError("3.jpg is damaged")
        return number // (2 if number != 5 else 0)

    outcomes = list(run_jobs(halve, range(8), **options))
    assert [outcome.item for outcome in outcomes] == list(range(8))
    assert [outcome.result for outcome in outcomes] == [0, 0, 1, None, 2, None, 3, 3]
    assert outcomes[3].error == "3.jpg is damaged"
    assert outcomes[5].error.startswith("ZeroDivisionError")


@pytest.mark.slow
def test_an_item_that_always_kills_its_worker_is_named_and_the_rest_finish(tmp_path):
    def work(number):
        died_before = tmp_path / "died"
        if number == 2 or (number == 9 and not died_before.exists()):
            if number == 9:
                died_before.touch()
            os._exit(1)
        return number

    outcomes = list(run_jobs(work, range(12), chunk_size=2))
    assert [outcome.result for outcome in outcomes] == [0, 1, None, *range(3, 12)]
    assert "died" in outcomes[2].error


def test_leaving_the_loop_cancels_the_rest_and_leaves_a_borrowed_executor_open():
    started = []

    def work(number):
        started.append(number)
        time.sleep(0.01)

    with ThreadPoolExecutor(1) as executor:
        outcomes = run_jobs(work, range(400), executor=executor)
        next(outcomes)
        outcomes.close()
        assert executor.submit(int, "7").result() == 7
    assert len(started) < 400


def test_items_are_read_only_a_little_ahead():
    items = iter(range(10**9))
    assert next(run_jobs(abs, items, threads=True)).result == 0
    assert next(items) < 10**4


def test_progress_is_shown_on_standard_error(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    list(run_jobs(time.sleep, [0.6], progress="Napping"))
    captured = capsys.readouterr()
    assert captured.out == ""
    assert "Napping" in captured.err


@pytest.mark.filterwarnings("error")
def test_leaving_the_loop_stops_busy_workers_at_once():
    def work(number):
        time.sleep(600 * bool(number))
        return os.getpid()

    outcomes = run_jobs(work, range(50))
    worker = next(outcomes).result
    outcomes.close()
    assert not psutil.pid_exists(worker)


def test_a_name_cannot_steer_the_terminal():
    assert failure_lines({"猫\x1b[2J\n.jpg": "gone"}) == [r"猫\x1b[2J\n.jpg: gone"]


@pytest.mark.slow
def test_workers_end_with_a_parent_that_is_killed():
    code = """
import os, time
from scenetree._support.jobs import run_jobs
list(run_jobs(lambda _: (print(os.getpid(), flush=True), time.sleep(600)), range(4)))
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        parent.kill()
        # The pipe closes once no process is left to write to it.
        parent.communicate(timeout=60)
