"""Every feature through Python and the command line, at a usual size and at ten times it.

    python benchmarks/sweep.py [FEATURE ...] [--inputs DIR] [--processor]

A FEATURE is a pattern such as 'scene*'. Each figure comes from a new process, with an empty cache
and its own copy of the inputs. Python's is taken after the same job on a tiny input, as in a kernel
that has been used; a command's runs from its start to its exit. Memory is the largest process's.
The editor's side is in editor.py.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from scenetree.cli import COMMANDS

TINY, SCALES = 0.1, (1, 10)


class Feature(NamedTuple):
    inputs: str  # a kind in sweep_inputs.py
    setup: str
    python: str
    command: str = ""


SCENE = "scene = st.load('photos/0.jpg'); regions = scene.regions; top = scene.children; "
LIVE = SCENE.replace("st.load('photos/0.jpg')", "st.Dataset('photos')[0]")
PHOTO = "image = st.read_image('photos/0.jpg'); "
HIERARCHY = PHOTO + "hierarchy = st.segment(image); "
SAM = "from scenetree.segmentation.prompts import ClickTool, sam; "
DATA = "data = st.Dataset('photos'); data.regions; "
EVALUATE = "report = st.bench.evaluate('ucms', 'photos')"
PROPERTIES = ["perimeter", "eccentricity", "intensity_mean"]
MODEL = "def model(image): return (image[..., 0] // 32 * (image[..., 1] > 200), 'bright')\n"
SCORES = "scores = st.Dataset('photos').evaluate('results.json'); scores.by_class"
PAINT = "for r in regions: scene.paint(r, (r.parent or r.children[0]).extent - r.extent)"

FEATURES = {
    "scene: add each region": Feature(
        "scene",
        SCENE + "new = st.Scene(shape=scene.shape); made = {None: None}",
        "for r in regions: made[r] = new.add(r.name, r.extent, made[r.parent])",
    ),
    "scene: paint each": Feature("scene", SCENE, PAINT),
    "scene: paint each, autosaved": Feature("scene", LIVE, PAINT + "\nscene.save()"),
    "scene: move each": Feature("scene", SCENE, "for r in regions: scene.move(r, index=0)"),
    "scene: reverse the order": Feature("scene", SCENE, "scene.move(regions[::-1], index=0)"),
    "scene: link each object": Feature(
        "scene", SCENE, "for r in top[1:]: scene.link(r.children[0], top[0])"
    ),
    "scene: undo half the paints": Feature(
        "scene", SCENE + "\n" + PAINT, "for _ in regions[::2]: scene.undo()"
    ),
    "scene: rename all": Feature(
        "scene", SCENE, "with scene.batch():\n for r in regions: scene.rename(r, 'new')"
    ),
    "scene: shift all": Feature("scene", SCENE, "scene.shift(top, 1, 1)"),
    "scene: smooth all": Feature("scene", SCENE, "scene.smooth(regions)"),
    "scene: render": Feature("scene", SCENE, "scene.render()"),
    "scene: depth_map": Feature("scene", SCENE, "scene.depth_map()"),
    "scene: ucm": Feature("scene", SCENE, "scene.ucm()"),
    "scene: to_dataframe": Feature("scene", SCENE, "scene.to_dataframe()"),
    "scene: region properties": Feature("scene", SCENE, f"scene.to_dataframe({PROPERTIES})"),
    "scene: draw": Feature("scene", SCENE, "scene.draw(names=True, legend=True, hidden=True)"),
    "scene: draw_tree": Feature("scene", SCENE, "scene.draw_tree()"),
    "scene: draw_layers": Feature("scene", SCENE, "scene.draw_layers()"),
    "scene: save": Feature("scene", SCENE, "scene.save('saved.json')"),
    "scene: load": Feature("scene", "", "st.load('photos/0.jpg')"),
    "scene: display": Feature("scene", SCENE, "scene._repr_html_()"),
    "segment: one photo": Feature(
        "scene", "", "st.segment('photos/0.jpg').ucm()", "segment photos --out out"
    ),
    "segment: cut": Feature("scene", HIERARCHY, "hierarchy.cut(0.3)"),
    "segment: a folder": Feature(
        "streets",
        "",
        "for path in Path('new').iterdir(): st.segment(path).ucm()",
        "segment new --out out",
    ),
    "clicks: encode": Feature("scene", SAM + PHOTO, "ClickTool(sam.encode(image))"),
    "clicks: ten clicks": Feature(
        "scene",
        SAM + PHOTO + "start = ClickTool(sam.encode(image)).start()",
        "for at in range(10): start.click(len(image) * at // 10, len(image) // 2).mask",
    ),
    "bench: evaluate a folder": Feature("streets", "", EVALUATE, "bench ucms photos"),
    "bench: evaluate one scene": Feature(
        "scene", "", "st.bench.evaluate('other.json', 'photos')", "bench other.json photos"
    ),
    "bench: compare": Feature(
        "scene", SCENE + "other = st.load('other.json')", "st.bench.compare(scene, other)"
    ),
    "bench: draw the differences": Feature(
        "scene", SCENE + "found = st.bench.compare(scene, st.load('other.json'))", "found.draw()"
    ),
    "bench: bootstrap": Feature("streets", EVALUATE, "report.bootstrap()"),
    "bench: explorer": Feature("streets", EVALUATE, "report.explore()"),
    "bench: move the slider": Feature(
        "scene",
        HIERARCHY + "explorer = st.bench.evaluate([hierarchy], 'photos', thresholds=3).explore()",
        "explorer.threshold.index = (explorer.threshold.index + 1) % 3",
    ),
    "dataset: open": Feature("folder", "", "len(st.Dataset('photos'))"),
    "dataset: table": Feature("folder", "", "st.Dataset('photos').regions"),
    "dataset: query": Feature(
        "folder", DATA, "data.find('part of thing 1', part_of='thing 1').query('hidden > 0.5')"
    ),
    "dataset: each scene": Feature("folder", DATA, "for scene in data: pass"),
    "dataset: rename in every file": Feature("folder", DATA, "data.rename('thing 1', 'one')"),
    "dataset: gallery, a page": Feature(
        "folder",
        DATA + "from scenetree.scene.crops import crops",
        "data.gallery()\nfor at in range(20): crops(data[at], [1], {1: 'red'})",
    ),
    "dataset: overview": Feature("folder", DATA, "data.plot()"),
    "dataset: region properties": Feature("folder", DATA, f"data.to_dataframe({PROPERTIES})"),
    "dataset: map": Feature("folder", DATA, "data.map()"),
    "check": Feature("folder", "", "st.Dataset('photos').check()", "check photos"),
    "import": Feature(
        "folder", "os.mkdir('back')", "st.Dataset('back').import_from('coco')", "import coco back"
    ),
    "export": Feature("folder", "", "st.Dataset('photos').export('out')", "export photos out"),
    "review: list": Feature("folder", "", "len(st.Dataset('photos').filter(review='approved'))"),
    "model: import results": Feature(
        "folder",
        "",
        "st.Dataset('photos').import_from('results.json', as_proposals=True)",
        "import results.json photos --as-proposals",
    ),
    "model: import COCO as proposals": Feature(
        "folder",
        "os.mkdir('back')",
        "st.Dataset('back').import_from('coco', as_proposals=True)",
        "import coco back --as-proposals",
    ),
    "model: propose": Feature(
        "scene",
        MODEL + "editor = st.annotate('photos'); editor.scene.replace(st.Scene('photos/0.jpg'))",
        "editor.proposer = model; editor.accept(editor.propose())",
    ),
    "model: evaluate": Feature("folder", "", SCORES),
    "model: evaluate one scene": Feature(
        "scene",
        "found = {'0.jpg': st.load('other.json')}",
        "st.Dataset('photos').evaluate(found, done_only=False).by_class",
    ),
    "model: show the scores": Feature("folder", SCORES, "scores._ipython_display_()"),
    "prepare": Feature("streets", "", "st.Dataset('new').prepare()", "prepare new"),
    "learn": Feature("streets", "", "st.Learner('photos').learn()", "learn photos"),
    "propose": Feature(
        "taught",
        "",
        "st.Learner('new', knowledge='taught.json').propose()",
        "propose new --knowledge taught.json",
    ),
}
STARTS = {
    "start: import scenetree": ["-c", "import scenetree"],
    **{
        f"start: st.{name}": ["-c", f"import scenetree as st; st.{name}"]
        for name in ("Scene", "Dataset", "annotate", "segment", "bench.evaluate", "Learner")
    },
    **{
        f"start: {shlex.join(['scenetree', *words])}": ["-m", "scenetree", *words]
        for words in [["--help"], *([command, "--help"] for command in COMMANDS)]
    },
}
CHILD = """
import os, sys, time, scenetree as st
from pathlib import Path
clock = (lambda: sum(os.times()[2:4]) + time.process_time()) if {} else time.perf_counter
for folder in sys.argv[3:]:
    os.chdir(folder)
    os.environ["SCENETREE_CACHE"] = os.path.join(folder, ".cache")
    exec(sys.argv[1])
    started = clock()
    exec(sys.argv[2])
    seconds = clock() - started
print("\\n", seconds)
"""


def run(arguments: list, folder: Path, processor: bool) -> tuple[float, float, str]:
    """Run Python, and give its seconds, its peak megabytes and what it printed."""
    environment = os.environ | {"SCENETREE_CACHE": str(folder / ".cache")}
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, env=environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime if processor else time.perf_counter() - started
        log.seek(0)
        printed = log.read()
        # `check` fails when it has found mistakes.
        if status and "probable mistake" not in printed:
            sys.exit(printed)
        return seconds, usage.ru_maxrss / 1024, printed


def copy_of(kind: str, scale: float, inputs: Path, scratch: str) -> Path:
    """Made in another process, since a child starts with its parent's peak memory."""
    made = inputs / f"{kind}-{scale}"
    if not made.exists():
        code = f"import sweep_inputs as s; s.make({kind!r}, {scale}, s.Path({str(made)!r}))"
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
    return shutil.copytree(made, Path(tempfile.mkdtemp(dir=scratch), "copy"), copy_function=os.link)


def measure(feature: Feature, inputs: Path, processor: bool) -> list[str]:
    python, command, peak = [], [], 0.0
    for scale in SCALES:
        with tempfile.TemporaryDirectory(dir=inputs) as scratch:
            folders = [copy_of(feature.inputs, each, inputs, scratch) for each in (TINY, scale)]
            code = CHILD.format(processor), feature.setup, feature.python
            _, peak, log = run(["-c", *code, *folders], folders[0], processor)
            python.append(float(log.split()[-1]))
            if feature.command:
                folder = copy_of(feature.inputs, scale, inputs, scratch)
                words = ["-m", "scenetree", *feature.command.split()]
                seconds, used, _ = run(words, folder, processor)
                command.append(seconds)
                peak = max(peak, used)
    times = [*map(duration, python), f"{python[1] / python[0]:.1f}×", *map(duration, command)]
    return [*times, *[""] * (5 - len(times)), f"{peak:.0f}"]


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.{seconds < 0.01:d}f} ms"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", metavar="FEATURE", nargs="*", default=["*"])
    parser.add_argument("--inputs", metavar="DIR", type=Path, help="keep the inputs here")
    parser.add_argument("--processor", action="store_true", help="count processor time, not wall")
    args = parser.parse_args()
    names = [n for n in STARTS | FEATURES if any(fnmatch(n, each) for each in args.features)]
    if not names:
        parser.error(f"choose from: {', '.join(STARTS | FEATURES)}")
    print_row("Feature", "Python", "Ten times", "Growth", "Command", "Ten times", "Peak MB")
    print_row(*["---"] * 7)
    with tempfile.TemporaryDirectory() as temporary:
        inputs = (args.inputs or Path(temporary)).absolute()
        inputs.mkdir(parents=True, exist_ok=True)
        for name in names:
            if name in STARTS:
                seconds = min(run(STARTS[name], inputs, args.processor)[0] for _ in range(3))
                print_row(name, "", "", "", duration(seconds), "", "")
            else:
                print_row(name, *measure(FEATURES[name], inputs, args.processor))


if __name__ == "__main__":
    main()
