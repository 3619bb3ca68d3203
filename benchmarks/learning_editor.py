"""How long the editor's learning keeps a person waiting, on the facades.

python benchmarks/learning_editor.py DATA

Each photo is opened, given its true regions and marked as done. The pause that a person takes to
annotate is long enough for the next photo to be read ahead.
"""

import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import scenetree as st
from scenetree.widgets.editor.workers import Urgency, workers

PHOTOS = 5


def timed(job: Callable[[], object]) -> tuple[float, float, float]:
    """Seconds on the clock and of the processor, and the longest that another thread was held."""
    stalls, is_over = [0.0], threading.Event()

    def tick() -> None:
        last = time.perf_counter()
        while not is_over.wait(0.005):
            stalls.append(-last + (last := time.perf_counter()))

    threading.Thread(target=tick).start()
    clock, processor = time.perf_counter(), time.process_time()
    job()
    is_over.set()
    return time.perf_counter() - clock, time.process_time() - processor, max(stalls)


def main(data: Path, folder: Path) -> None:
    photos = sorted((data / "few-shot" / "facades" / "teach").glob("*.jpg"))[:PHOTOS]
    for photo in photos:
        shutil.copy(photo, folder)
    editor, rows = st.annotate(folder, segments="gradient"), []
    for index, photo in enumerate(photos[:-1]):

        def finish(index: int = index) -> None:
            editor.scene.done = True
            editor.go_to(index + 1)
            assert editor.knowledge and editor.proposals

        editor.scene.replace(st.load(photo))
        rows.append(timed(finish))
        print(f"Photo {index + 1}, Done to the next one's new proposals:", describe(rows[-1]))
        workers.submit("learning", lambda: None, Urgency.AHEAD).result()
    print(
        "Median after the first:", describe([*map(statistics.median, zip(*rows[1:], strict=True))])
    )


def describe(times: "tuple[float, ...] | list[float]") -> str:
    return "{:.1f} s, {:.1f} s of processor time, longest stall {:.2f} s".format(*times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as photos, tempfile.TemporaryDirectory() as cache:
        os.environ["SCENETREE_CACHE"] = cache
        main(Path(sys.argv[1]), Path(photos))
