"""Time the editor in real JupyterLab, beside a brush that the kernel draws on ipycanvas.

Usage: python -m benchmarks.editor [--size usual|large] [--density 2] [--parts edits images]
       python -m benchmarks.editor --size dense [--density 2]

``dense`` times hovering, panning, zooming and bulk edits at 12 MP with 2,000 regions.
"""

import argparse
import itertools
import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.editor_scenes import DENSE, SIZES, make_dense_folder, make_folder, pad_folder
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

FRAME_MS = 1000 / 60
REPEATS = 12
PHOTOS = 17
PARTS = ["moves", "edits", "images", "clicks"]
CELL = 'import scenetree as st\neditor = st.annotate("photos", height=800)\neditor'
PEER = """
from ipycanvas import Canvas
canvas = Canvas(width=1000, height=750)
canvas.on_mouse_move(lambda x, y: canvas.fill_circle(x, y, 12))
canvas
"""
BUSY = "import os\nwhile not os.path.exists('release'): sum(range(100_000))\nos.remove('release')"
SHOWN = "frameWhen(() => probe.lastInput > since)"
SHARP = "frameWhen(() => probe.lastInput > since && probe.isSharpAgain())"
DRAWN = "drawWhen(() => probe.lastInput > since)"
CONFIRMED = "frameWhen(() => probe.data().revision !== before.revision)"
SAVED = "frameWhen(() => probe.data().revision !== before.revision && probe.isSaved())"
TURNED = "frameWhen(() => probe.data().picture && probe.data().picture !== before.picture)"
MEMORY = "[int(line.split()[1]) / 1024 for line in open('/proc/self/status') if 'VmHWM' in line][0]"


def report(label, value, unit="ms"):
    print(f"  {label:58}{value:9.1f} {unit}", flush=True)


def p95(times):
    return float(np.percentile(times, 95))


def sweep(page, box, *, pressed, events=120):
    """Move the pointer in a wide figure of eight, and return what the page recorded."""
    turn = np.linspace(0, 2 * np.pi, events + 1)
    xs = box["x"] + box["width"] * (0.5 + 0.35 * np.sin(turn))
    ys = box["y"] + box["height"] * (0.5 + 0.4 * np.sin(2 * turn))
    page.mouse.move(xs[0], ys[0])
    if pressed:
        page.mouse.down()
    page.evaluate("probe.record()")
    for x, y in zip(xs[1:], ys[1:], strict=True):
        page.mouse.move(x, y)
    recorded = page.evaluate("probe.stop()")
    if pressed:
        page.mouse.up()
    return recorded


def dropped_percent(frames):
    intervals = np.rint(np.diff(frames) / FRAME_MS).clip(1)
    return 100 * (intervals - 1).sum() / intervals.sum()


@contextmanager
def processor_time(page):
    """Milliseconds of the page's own thread, which other jobs on the machine do not inflate."""
    device = page.context.new_cdp_session(page)
    device.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent():
        metrics = device.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    before = spent()
    yield lambda: spent() - before
    device.detach()


def time_pointer(editor, label, *, pressed, events=120):
    box = editor.canvas.bounding_box()
    with processor_time(editor.page) as spent:
        recorded = sweep(editor.page, box, pressed=pressed, events=events)
        each = spent() / events
    from_stamp, from_dispatch = np.transpose(recorded["handled"])
    detail = (
        f"ms  ({p95(from_dispatch):.1f} in the handler; {each:.1f} of processor a move; "
        f"{dropped_percent(recorded['frames']):.1f}% of frames dropped)"
    )
    report(f"{label}, p95", p95(from_stamp), detail)


def time_zoom(editor, events):
    """Ctrl+wheel in to about six times the fitted size and out again, twice."""
    page = editor.page
    editor.canvas.hover()
    with editor.holding("Control"), processor_time(page) as spent:
        page.evaluate("probe.record()")
        for step in range(events):
            page.mouse.wheel(0, (720 if step * 4 // events % 2 else -720) / events)
        frames = page.evaluate("probe.stop()")["frames"]
        each = spent() / events
    report(
        "zoom, frames dropped", dropped_percent(frames), f"%   ({each:.1f} ms of processor a step)"
    )


def time_action(editor, act, until):
    """From the last key or release to the end of the frame that shows its result."""
    editor.page.evaluate(
        "() => { const before = {...probe.data()}, since = performance.now();"
        f"probe.result = probe.{until} }}"
    )
    act()
    elapsed = editor.page.evaluate("async () => await probe.result - probe.lastInput")
    editor.page.wait_for_timeout(100)
    return elapsed


def time_opening(lab):
    picture, snapping = lab.page.evaluate(
        """async () => {
            const started = performance.now();
            jupyterapp.commands.execute("notebook:run-all-cells");
            const shown = key => probe.frameWhen(() => probe.data()[key]);
            const waits = ["picture", "segments"].map(shown);
            return (await Promise.all(waits)).map(time => time - started);
        }"""
    )
    report("open in a new kernel, nothing cached: picture", picture)
    report("  snapping", snapping)


def time_moves(editor):
    editor.press("ArrowDown")
    for busy in ("", ", while a cell runs"):
        if busy:
            editor.lab.start(BUSY)
        editor.press("s")
        time_pointer(editor, f"snapping hover{busy}", pressed=False)
        for key, tool in [("s", "snapping stroke"), ("b", "round brush"), ("l", "lasso")]:
            editor.press(key)
            time_pointer(editor, f"{tool}{busy}", pressed=True)
            editor.press("Control+z")
    (editor.lab.folder / "release").touch()
    editor.saved()
    editor.press("+", "+")
    with editor.holding("Space"):
        time_pointer(editor, "pan", pressed=True)
    editor.press("f")


def time_edits(editor, spots):
    def measure(label, act, until, prepare=lambda: None, repeats=REPEATS):
        times = []
        for _ in range(repeats):
            prepare()
            times.append(time_action(editor, act, until))
        report(f"{label}, p95", p95(times), f"ms  (median {np.median(times):.1f})")

    def pressing(*keys):
        turns = itertools.cycle(keys)
        return lambda: editor.press(next(turns))

    def anew(tool, then=lambda: None):
        """Each shape starts an object, since one that adds nothing to a region is no edit."""

        def prepare():
            editor.press("Escape")
            editor.canvas.focus()
            editor.press(tool)
            then()
            editor.frame()

        return prepare

    def type_name():
        editor.press("F2")
        editor.page.keyboard.type(f"name {spots(1)[0][0]:.0f}")

    def drag():
        editor.drag(*spots(3), steps=2)

    enter = pressing("Enter")
    measure("round brush, to confirmed", drag, CONFIRMED, anew("b"))
    measure("snapping brush, to confirmed", drag, CONFIRMED, anew("s"))
    measure("lasso, to confirmed", drag, CONFIRMED, anew("l"))
    measure("polygon, to confirmed", enter, CONFIRMED, anew("p", lambda: editor.click(*spots(4))))
    measure("fill-in, to confirmed", enter, CONFIRMED, anew("i", drag))
    measure("undo, to confirmed", pressing("Control+z"), CONFIRMED, repeats=5 * REPEATS)
    editor.press("v", "Home")
    measure("reorder, to confirmed", pressing("Alt+ArrowDown", "Alt+ArrowUp"), CONFIRMED)
    measure("remove and undo, to confirmed", pressing("Delete", "Control+z"), CONFIRMED)
    editor.press("Home", "ArrowDown")
    measure("reparent and undo, to confirmed", pressing("Alt+ArrowLeft", "Control+z"), CONFIRMED)
    measure("rename, to confirmed", enter, CONFIRMED, type_name)
    measure("rename, to saved", enter, SAVED, type_name)
    measure("select the next row", pressing("ArrowDown"), SHOWN)
    measure("collapse or expand everything", pressing("1", "0"), SHOWN)
    measure("peel", pressing(".", ","), SHOWN)
    measure("next view", pressing("o"), SHOWN)
    measure("zoom", pressing("+", "-"), SHOWN)
    measure("  to sharp again", pressing("+", "-"), SHARP)
    measure("open or close the image list", pressing("j", "Escape"), SHOWN)
    editor.press("j")
    measure("filter the image list", pressing("1", "Backspace"), SHOWN)
    editor.press("Escape")


def time_bulk_edits(editor):
    def select_all():
        editor.press("/")
        editor.page.keyboard.type("thing")
        editor.press("Enter", "/", "Escape")
        editor.frame()

    def rename():
        editor.press("F2")
        editor.page.keyboard.type("other thing")

    def set_attribute():
        editor.root.get_by_role("textbox", name="New attribute").fill("checked = true")

    edits = [
        ("rename", rename, "Enter"),
        ("set an attribute", set_attribute, "Enter"),
        ("lock", None, "Shift+L"),
        ("remove", None, "Delete"),
        ("move", None, "Control+ArrowRight"),
        ("smooth", None, "Shift+M"),
    ]
    for label, prepare, key in edits:
        times, undos, own = [], [], []
        for _ in range(3):
            select_all()
            if prepare:
                prepare()
            with processor_time(editor.page) as spent:
                times.append(time_action(editor, partial(editor.press, key), CONFIRMED))
                own.append(spent())
            editor.saved()
            editor.canvas.focus()
            undos.append(time_action(editor, partial(editor.press, "Control+z"), CONFIRMED))
            editor.saved()
        detail = f"ms  ({np.median(own):.0f} of the page's processor; undo {max(undos):.0f})"
        report(f"{label}, all at once, to confirmed, slowest of 3", max(times), detail)


def time_dense(lab, args, events=300):
    make_dense_folder(lab.folder / "photos", args.seed)
    lab.open(CELL)
    editor = EditorPage(lab)
    # Both images are prepared before anything is timed.
    editor.ready().canvas.focus()
    editor.press("d")
    editor.ready(list(DENSE)[-1])
    for name in reversed(DENSE):
        print(f" {name}")
        editor.ready(name).canvas.focus()
        time.sleep(4)
        if "moves" in args.parts:
            editor.press("s")
            time_pointer(editor, "snapping hover", pressed=False, events=events)
            editor.press("v")
            time_pointer(editor, "selecting hover", pressed=False, events=events)
            time_zoom(editor, events)
            report("  to sharp again", time_action(editor, partial(editor.press, "+"), SHARP))
            editor.press("+")
            time.sleep(1)
            with editor.holding("Space"):
                time_pointer(editor, "pan", pressed=True, events=events)
            editor.press("f")
        if "edits" in args.parts:
            time_bulk_edits(editor)
        editor.press("a")


def time_clicks(editor, spots):
    editor.press("Escape")
    editor.canvas.focus()
    editor.press("c")
    editor.root.locator("[data-model=ready], [data-model=missing]").wait_for()
    assert not editor.banner.count(), editor.banner.text_content()
    times = []
    for spot in spots(2 * REPEATS):
        times.append(time_action(editor, partial(editor.click, spot), DRAWN))
        editor.press("Escape")
    report("SAM click to drawn, p95", p95(times))


def time_other_images(editor):
    times = {"next image": [], "  and the one after, at once": [], "an image far away": []}
    prepared, at_once, far = times.values()

    def rest():
        editor.ready()
        time.sleep(3)

    for _ in range(4):
        rest()
        for kind in (prepared, at_once):
            kind.append(time_action(editor, partial(editor.press, "d"), TURNED))
    for number in range(10, PHOTOS, 2):
        rest()
        editor.press("j")
        editor.page.keyboard.type(f"{number}.jpg")
        far.append(time_action(editor, partial(editor.press, "Enter"), TURNED))
    for label, taken in times.items():
        report(f"{label}, slowest of 4", max(taken), f"ms  (median {np.median(taken):.1f})")


def time_editor(lab, size, args):
    rng = np.random.default_rng(args.seed)

    def spots(count):
        return rng.uniform(0.05, 0.95, (count, 2)) * SIZES[size].shape[::-1]

    make_folder(lab.folder / "photos", size, images=PHOTOS, seed=args.seed)
    pad_folder(lab.folder / "photos", size)
    lab.open(CELL, run=False)
    lab.command("docmanager:save")
    empty = (lab.folder / "test.ipynb").stat().st_size
    time_opening(lab)
    editor = EditorPage(lab).ready()
    # The next image is prepared in these seconds.
    time.sleep(4)
    editor.canvas.focus()
    if "moves" in args.parts:
        time_moves(editor)
    if "edits" in args.parts:
        time_edits(editor, spots)
    report("kernel memory, at its peak", lab.value(MEMORY), "MB")
    if "images" in args.parts:
        time_other_images(editor)
        editor.ready()
        report("kernel memory, at its peak by now", lab.value(MEMORY), "MB")
    lab.command("docmanager:save")
    growth = (lab.folder / "test.ipynb").stat().st_size - empty
    report("growth of the notebook", growth / 1e3, "kB")
    if "clicks" in args.parts:
        time_clicks(editor, spots)


def time_peer(lab):
    lab.open(PEER)
    canvas = lab.page.locator(".jp-OutputArea canvas")
    canvas.wait_for()
    time.sleep(1)
    sweep(lab.page, canvas.bounding_box(), pressed=True)
    lab.page.wait_for_timeout(2000)
    moves, draws = lab.page.evaluate("[probe.moves, probe.peer]")
    from_stamp = np.subtract(draws[-len(moves) :], moves)
    report("ipycanvas brush stroke on a blank canvas, p95", p95(from_stamp))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=[*SIZES, "dense", "peer"])
    parser.add_argument("--density", type=float, default=1, help="device pixels to a CSS pixel")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    context = {"viewport": {"width": 1500, "height": 1100}, "device_scale_factor": args.density}
    with tempfile.TemporaryDirectory() as home:
        os.environ["SCENETREE_CACHE"] = str(Path(home, "cache"))
        with jupyter_server(Path(home)) as server, chromium() as browser:
            for name in [args.size] if args.size else [*SIZES, "dense", "peer"]:
                print(name)
                lab = Lab(server, browser, **context)
                lab.page.add_init_script(path=Path(__file__).with_name("editor_probe.js"))
                if name == "peer":
                    time_peer(lab)
                elif name == "dense":
                    time_dense(lab, args)
                else:
                    time_editor(lab, name, args)
                lab.close()


if __name__ == "__main__":
    main()
