"""Time the editor in real JupyterLab, beside a brush that the kernel draws on ipycanvas.

Usage: python -m benchmarks.editor [--size large|small] [--density 2] [--clicks]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.editor_scenes import SIZES, make_folder
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

FRAME_MS = 1000 / 60
REPEATS = 20
CELL = 'import scenetree as st\neditor = st.annotate("photos", height=800)\neditor'
PEER = """
from ipycanvas import Canvas
canvas = Canvas(width=1000, height=750)
canvas.on_mouse_move(lambda x, y: canvas.fill_circle(x, y, 12))
canvas
"""
BUSY = "import os\nwhile not os.path.exists('release'): sum(range(100_000))\nos.remove('release')"
MEMORY = "[int(line.split()[1]) / 1024 for line in open('/proc/self/status') if 'VmHWM' in line][0]"


def report(label, value, unit="ms"):
    print(f"  {label:58}{value:9.1f} {unit}", flush=True)


def p95(times):
    return float(np.percentile(times, 95))


def sweep(page, box, *, pressed, events=240):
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


def time_pointer(editor, label, *, pressed):
    recorded = sweep(editor.page, editor.canvas.bounding_box(), pressed=pressed)
    from_stamp, from_dispatch = np.transpose(recorded["handled"])
    intervals = np.rint(np.diff(recorded["frames"]) / FRAME_MS).clip(1)
    dropped = 100 * (intervals - 1).sum() / intervals.sum()
    detail = f"ms  ({p95(from_stamp):.1f} with the wait for a frame; {dropped:.1f}% dropped)"
    report(f"{label}, p95", p95(from_dispatch), detail)


def time_action(editor, act, *, confirmed):
    """From the last key or release to the draw that shows its result."""
    test = "probe.data().revision !== before" if confirmed else "probe.lastInput > since"
    editor.page.evaluate(
        "() => { const before = probe.data().revision, since = performance.now();"
        f"probe.result = probe.drawWhen(() => {test}) }}"
    )
    act()
    elapsed = editor.page.evaluate("async () => await probe.result - probe.lastInput")
    editor.page.wait_for_timeout(150)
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


def time_edits(editor, rng):
    *shape, _ = editor.size
    editor.press("Escape", "Escape")
    editor.canvas.focus()
    editor.press("ArrowDown", "b")

    def stroke():
        # Right across, since a stroke that adds nothing is no edit.
        left, right = rng.uniform(0.05, 0.95, 2)
        editor.drag(*(np.array([[0.03, left], [0.97, right]]) * shape[::-1]))

    def pressing(*keys):
        return [lambda key=key: editor.press(key) for key in keys] * (REPEATS // len(keys))

    for label, acts, confirmed in [
        ("stroke end to confirmed", [stroke] * REPEATS, True),
        ("undo", pressing("Control+z"), True),
        ("reorder", pressing("Alt+ArrowDown", "Alt+ArrowUp"), True),
        ("collapse or expand everything", pressing("1", "0"), False),
        ("peel", pressing(".", ","), False),
        ("zoom", pressing("+", "-"), False),
    ]:
        times = [time_action(editor, act, confirmed=confirmed) for act in acts]
        report(f"{label}, p95", p95(times))


def time_clicks(editor, rng):
    *shape, _ = editor.size
    editor.press("c")
    editor.root.locator("[data-model=ready], [data-model=missing]").wait_for()
    assert not editor.banner.count(), editor.banner.text_content()
    times = []
    for number in range(2 * REPEATS):
        spot = editor.on_page(rng.uniform(0.1, 0.9, 2) * shape[::-1])[0]
        editor.page.mouse.move(*spot)
        editor.frame()
        times.append(
            time_action(editor, lambda s=spot: editor.page.mouse.click(*s), confirmed=False)
        )
        if number % 2:
            editor.press("Escape")
    report("SAM click to drawn, p95", p95(times))


def time_next_image(editor, number, label):
    editor.page.evaluate(
        f"void (probe.result = probe.frameWhen(() => probe.data().picture === '{number}.jpg'))"
    )
    editor.press("d")
    report(label, editor.page.evaluate("async () => await probe.result - probe.lastInput"))


def time_editor(lab, size, args):
    rng = np.random.default_rng(args.seed)
    make_folder(lab.folder / "photos", size, images=3, seed=args.seed)
    lab.open(CELL, run=False)
    lab.command("docmanager:save")
    empty = (lab.folder / "test.ipynb").stat().st_size
    time_opening(lab)
    editor = EditorPage(lab).ready()
    editor.size = SIZES[size]
    # The next image is prepared in these seconds.
    time.sleep(4)
    editor.canvas.focus()
    editor.press("ArrowDown")

    for busy in ("", ", while a cell runs"):
        if busy:
            lab.start(BUSY)
        editor.press("s")
        time_pointer(editor, f"snapping hover{busy}", pressed=False)
        time_pointer(editor, f"snapping stroke{busy}", pressed=True)
        editor.press("Control+z", "b")
        time_pointer(editor, f"round brush stroke{busy}", pressed=True)
        editor.press("Control+z")
    (lab.folder / "release").touch()
    editor.saved()
    time_edits(editor, rng)
    time_next_image(editor, 1, "next image")
    time_next_image(editor, 2, "  and the one after at once, unprepared")
    editor.ready()
    report("kernel memory, at its peak", lab.value(MEMORY), "MB")
    lab.command("docmanager:save")
    report(
        "growth of the notebook", ((lab.folder / "test.ipynb").stat().st_size - empty) / 1e3, "kB"
    )
    if args.clicks:
        time_clicks(editor, rng)


def time_peer(lab):
    lab.open(PEER)
    canvas = lab.page.locator(".jp-OutputArea canvas")
    canvas.wait_for()
    time.sleep(1)
    sweep(lab.page, canvas.bounding_box(), pressed=True)
    lab.page.wait_for_timeout(2000)
    moves, draws, handled = lab.page.evaluate("[probe.moves, probe.peer, probe.handled]")
    from_stamp = np.subtract(draws[-len(moves) :], moves)
    waits = np.subtract(*np.transpose(handled))
    detail = f"ms  ({p95(from_stamp):.1f} with the wait for a frame)"
    report("ipycanvas brush stroke on a blank canvas, p95", p95(from_stamp - waits), detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--density", type=float, default=1, help="device pixels to a CSS pixel")
    parser.add_argument("--clicks", action="store_true", help="also time SAM; needs its weights")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    context = {"viewport": {"width": 1500, "height": 1100}, "device_scale_factor": args.density}
    with tempfile.TemporaryDirectory() as home:
        os.environ["SCENETREE_CACHE"] = str(Path(home, "cache"))
        with jupyter_server(Path(home)) as server, chromium() as browser:
            for name in [*([args.size] if args.size else SIZES), "peer"]:
                print(name)
                lab = Lab(server, browser, **context)
                lab.page.add_init_script(path=Path(__file__).with_name("editor_probe.js"))
                time_peer(lab) if name == "peer" else time_editor(lab, name, args)
                lab.close()


if __name__ == "__main__":
    main()
