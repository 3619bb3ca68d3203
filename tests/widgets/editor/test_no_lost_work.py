"""Two editors and a script work on one folder, through every kind of mishap, and lose nothing.

Every edit that was shown ends exactly once, on its own region, in the file or in a copy that is
offered; "Saved" means that the screen is on disk; and a file is approved only as someone saw it.
Each region has a colour of its own, and each stroke a pixel and each renaming a name, so an edit
can be recognised wherever it ends.

``SCENETREE_SEQUENCES=10000 pytest --timeout=0`` runs this file for longer.
"""

import itertools
import os
import random
import shutil
import warnings
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import FileError, SceneWarning, native, review
from scenetree.storage.folder import Folder
from tests.widgets.editor.simulation import Kernel, Notebook, running_pages

SEQUENCES = int(os.environ.get("SCENETREE_SEQUENCES", 100))
RARE_SEEDS = [
    6986,  # A merge gives an id to another region, and leaves its whole as it was.
    7455,  # A replayed edit meets a photo that was renamed, and a conflict.
    8128,  # A redo follows an undo that could not be made.
    8815,  # Two annotations of a renamed photo hold different receipts.
]
SHAPE = (8, 16)
STEPS = {
    "add": 8, "paint": 10, "name": 4, "remove": 3, "reorder": 1, "undo": 6, "redo": 3, "turn": 2,
    "exchange": 16, "deliver": 5, "save": 3, "publish": 4, "lose_message": 1,
    "busy": 4, "release": 3, "cell": 4, "loop_over_dataset": 1, "reload": 2, "kill": 4,
    "script_edit": 2, "script_save": 2, "decide": 4, "rename_photo": 1, "rename_folder": 1,
}  # fmt: skip
REVIEWING = STEPS | {"note": 4, "approve": 6, "send_back": 2}


def facts_of(regions):
    """What some regions show, given as (colour, name, note, edges)."""
    facts = set()
    for color, name, note, edges in regions:
        assert (color, None) not in facts, f"The region {color} is doubled."
        pixels = (pixel for at in range(0, len(edges), 2) for pixel in range(*edges[at : at + 2]))
        facts |= {(color, None), (color, name), *((color, pixel) for pixel in pixels)}
        facts |= {(color, note)} if note else set()
    return facts


def in_tree(tree):
    return facts_of((n.color, n.name, n.note, n.mask.edges.tolist()) for n in tree.descendants())


def in_file(path):
    return in_tree(native.read(path).tree) if path.exists() else set()


def on_screen(screen):
    regions = (region for region in screen["regions"] if region["id"])
    return facts_of((r["color"], r["name"], r.get("note"), r["edges"]) for r in regions)


def without_notes(facts):
    return {fact for fact in facts if not str(fact[1]).startswith("note")}


class Ledger:
    """What people have made and taken back."""

    def __init__(self):
        # For each fact, whether each person's last edit of it made it.
        self.last_word = defaultdict(dict)
        self.made, self.brought_back = set(), defaultdict(set)
        # Facts that need not stay, that need not stay away, and that a decision may displace.
        self.excused, self.revived, self.decided = set(), set(), set()
        self.steps = {}

    def note(self, person, before, after, token=None, is_promised=True):
        gained, lost = after - before, before - after
        self.steps[token] = gained, lost
        for fact in gained & self.made:
            self.brought_back[fact].add(person)
        self.made |= gained
        if is_promised:
            for fact in gained | lost:
                self.last_word[fact][person] = fact in gained
        else:
            self.excused |= lost

    def owed(self):
        return {
            f for f, says in self.last_word.items() if says and all(says.values())
        } - self.excused

    def taken_back(self):
        gone = {
            fact
            for fact, says in self.last_word.items()
            for person, is_made in says.items()
            if not is_made and self.brought_back[fact] <= {person}
        }
        return gone - self.revived - self.decided


class World:
    def __init__(self, command, folder, is_one_browser):
        self.folder, self.ledger = folder, Ledger()
        self.photos = ["sub/a.png", "sub/b.png"]
        (folder / "sub").mkdir(parents=True)
        for seed, name in enumerate(self.photos):
            noise = np.random.default_rng(seed).integers(256, size=SHAPE, dtype=np.uint8)
            Image.fromarray(noise).save(folder / name)
        self.photo_named = {name: photo for photo, name in enumerate(self.photos)}
        self.photo_of, self.serial = {}, itertools.count(1)
        self.script, self.held, self.approved = Kernel(), None, []
        command(page=0, browser=0, reset=True)
        self.notebooks = [Notebook(command, n, folder, 0 if is_one_browser else n) for n in (0, 1)]
        for notebook in self.notebooks:
            notebook.exchange()

    def path(self, photo):
        return self.folder / (self.photos[photo] + native.SUFFIX)

    def fresh(self, photo):
        """A pixel, a name and a colour that nothing has had."""
        serial = next(self.serial)
        self.photo_of[f"#{serial:06x}"] = photo
        return [serial, serial + 1], f"name {serial}", f"#{serial:06x}"

    # At the page

    def draw(self, notebook, pick, gesture):
        before = notebook.screen
        if before.get("image") is None:
            return
        regions = [region["id"] for region in before["regions"] if region["id"]]
        region = regions[pick % len(regions)] if regions else None
        if made := gesture(region, *self.fresh(self.photo_named[before["image"]])):
            after = notebook.page(edit=[made])
            facts = on_screen(before), on_screen(after)
            self.ledger.note(notebook.identity, *facts, after.get("token"))
            assert facts[0] == facts[1] or after["header"] != "Saved"

    def add(self, notebook, pick):
        def gesture(region, edges, name, color):
            parent = region if pick % 3 == 0 and region else 0
            fields = {"edges": edges, "name": name, "color": color}
            return {"action": "add", "parent": parent, "fit": "grow", **fields}

        self.draw(notebook, pick, gesture)

    def change(self, notebook, pick, action, **fields):
        def gesture(region, edges, name, _):
            own = {
                "paint": {"edges": edges},
                "rename": {"name": name},
                "set_note": {"note": f"note on {name}"},
            }.get(action, {})
            return region and {"action": action, "regions": [region], **own, **fields}

        self.draw(notebook, pick, gesture)

    def paint(self, notebook, pick):
        self.change(notebook, pick, "paint", fit="grow")

    def name(self, notebook, pick):
        self.change(notebook, pick, "rename")

    def note(self, notebook, pick):
        self.change(notebook, pick, "set_note")

    def approve(self, notebook, _):
        if notebook.screen.get("image"):
            self.approved.append(without_notes(on_screen(notebook.screen)))
        self.draw(notebook, 0, lambda *_: {"action": "review", "verdict": "approved"})

    def send_back(self, notebook, _):
        self.draw(notebook, 0, lambda *_: {"action": "review", "verdict": "needs work"})

    def check_approvals(self):
        for path in filter(os.path.exists, map(self.path, (0, 1))):
            if review.state_of(tree := native.read(path).tree) == "approved":
                assert without_notes(in_tree(tree)) in self.approved, "Approved, and never seen"

    def remove(self, notebook, pick):
        self.change(notebook, pick, "remove")

    def reorder(self, notebook, pick):
        regions = notebook.screen["regions"]
        parents = {region["id"]: region["parent"] for region in regions}

        def gesture(region, *_):
            return region and {"action": "move", "regions": [region], "parent": parents[region]}

        self.draw(notebook, pick, gesture)

    def travel(self, notebook, action):
        if token := notebook.screen.get(action):
            before = on_screen(notebook.screen)
            self.draw(notebook, 0, lambda *_: {"action": action, "token": token})
            # The page cannot foresee a step that it never saw, and the kernel still takes it.
            if on_screen(notebook.screen) == before:
                gained, lost = self.ledger.steps.get(token, (set(), set()))
                self.ledger.excused |= gained if action == "undo" else lost
                self.ledger.revived |= lost if action == "undo" else gained

    def undo(self, notebook, _):
        self.travel(notebook, "undo")

    def redo(self, notebook, _):
        self.travel(notebook, "redo")

    def turn(self, notebook, pick):
        notebook.page(open=pick % 2)

    def decide(self, notebook, pick):
        status = notebook.screen.get("status") or {}
        if status.get("state") == "conflict":
            choice = {"recover": ["mine", "theirs"][pick % 2]}
        elif copy := status.get("copy"):
            choice = {"recover": ["use copy", "drop copy"][pick % 2], "name": copy["name"]}
        else:
            return
        notebook.page(**choice)
        notebook.is_busy = False
        notebook.deliver()
        self.ledger.decided |= self.ledger.made
        notebook.publish()
        # Undoing the choice, or a step from before it, may take back anything that it displaced.
        with notebook.kernel:
            for step in notebook.annotation.committed.undo[:1]:
                self.ledger.steps.setdefault(step.token, (set(self.ledger.made),) * 2)

    # Between page, kernel and disk

    def exchange(self, notebook, _):
        notebook.exchange()
        if (screen := notebook.screen)["header"] == "Saved":
            assert on_screen(screen) == in_file(self.path(self.photo_named[screen["image"]]))

    def deliver(self, notebook, pick):
        notebook.deliver(1 + pick % 3)

    def save(self, notebook, _):
        notebook.save()

    def publish(self, notebook, _):
        notebook.publish()

    def lose_message(self, notebook, _):
        edits = [each for each in notebook.to_kernel if each[0]["type"] in ("edit", "screen")]
        if edits:
            notebook.to_kernel.remove(edits[0])

    def busy(self, notebook, _):
        notebook.is_busy = True

    def release(self, notebook, _):
        notebook.is_busy = False

    def reload(self, notebook, _):
        notebook.reload()
        notebook.exchange()

    def kill(self, notebook, pick):
        notebook.restart(start=int(pick % 4 == 0))
        notebook.exchange()

    # From Python

    def edit_scene(self, scene, photo, pick):
        edges, name, color = self.fresh(photo)
        mask, regions = st.Mask(edges, SHAPE), scene.regions
        region = regions[pick // 5 % len(regions)] if regions else None
        if region is None or pick % 5 < 2:
            scene.add(name, mask, color=color)
        elif pick % 5 == 2:
            scene.paint(region, mask, grow=True)
        elif pick % 5 == 3:
            scene.rename(region, name)
        else:
            scene.remove(region)

    def cell(self, notebook, pick):
        scene = notebook.annotation.scene
        if notebook.annotation.status.state == "blocked":
            return
        with notebook.kernel:
            before, is_saved = in_tree(scene.tree), pick % 2 == 0
            self.edit_scene(scene, self.photo_named[notebook.controller.visit.name], pick)
            token = scene.history.done[-1].token
            self.ledger.note(object(), before, in_tree(scene.tree), token, is_promised=is_saved)
            if is_saved:
                notebook.kernel.autosave()

    def loop_over_dataset(self, notebook, _):
        with notebook.kernel:
            list(st.Dataset(self.folder))

    def script_edit(self, _, pick):
        photo = int(pick % 4 == 0)
        if self.path(photo).exists():
            with self.script:
                scene = st.load(self.path(photo))
                before = in_tree(scene.tree)
                self.edit_scene(scene, photo, pick)
                self.held = scene, self.path(photo), before, in_tree(scene.tree)

    def script_save(self, *_):
        if self.held and self.held[1].exists():
            (scene, path, before, after), self.held = self.held, None
            with self.script:
                try:
                    scene.save(path)
                except FileError as error:
                    assert "left alone" in str(error)
                else:
                    self.ledger.note(object(), before, after)

    # In the file browser

    def rename_photo(self, _, pick):
        old, stem = self.folder / self.photos[photo := int(pick % 4 == 0)], f"{next(self.serial)}"
        for path in list(old.parent.glob(f"{old.name}*")):
            path.rename(path.with_name(old.name[0] + stem + path.name.removeprefix(old.stem)))
        self.photos[photo] = f"{old.parent.name}/{old.name[0]}{stem}.png"
        self.photo_named[self.photos[photo]] = photo

    def rename_folder(self, *_):
        old, new = self.photos[0].split("/")[0], f"sub{next(self.serial)}"
        (self.folder / old).rename(self.folder / new)
        self.photos = [name.replace(old, new, 1) for name in self.photos]
        self.photo_named |= {name: photo for photo, name in enumerate(self.photos)}

    # At the end

    def finish(self):
        for notebook in self.notebooks:
            notebook.settle()
        for notebook in self.notebooks:
            self.exchange(notebook, 0)
            if notebook.screen["stored"]:
                notebook.restart()
                notebook.settle()
                assert notebook.screen["stored"] == 0
        folder = Folder(self.folder)
        ledger = self.ledger
        for photo, name in enumerate(self.photos):
            with Kernel():
                copies = [copy.path for copy in folder.open(name).other_copies()]
            offered = [in_file(path) for path in (self.path(photo), *copies)]
            own = {fact for fact in ledger.made if self.photo_of[fact[0]] == photo}
            for facts in offered:
                assert facts <= own, f"On the wrong region or photo: {facts - own}"
            missing = ledger.owed() & own - set().union(*offered)
            if missing & ledger.decided:
                for version in self.folder.glob("*/.scenetree/versions/*/*.json"):
                    missing -= in_file(version) & ledger.decided
            assert not missing, f"Lost: {missing}"
            returned = ledger.taken_back().intersection(*offered)
            assert not returned, f"Taken back, and there again: {returned}"


def sequence(seed, steps):
    rng = random.Random(seed)
    # Leaving some kinds of step out makes the others meet more often.
    weights = [weight * (weight > 7 or rng.random() < 0.7) for weight in steps.values()]
    names = rng.choices(list(steps), weights, k=rng.randint(10, 50))
    first_share = rng.choice([0.5, 0.5, 0.9])
    return [(name, int(rng.random() > first_share), rng.randrange(1000)) for name in names]


def play(command, folder, steps, is_one_browser):
    shutil.rmtree(folder, ignore_errors=True)
    world = World(command, folder, is_one_browser)
    try:
        with warnings.catch_warnings(action="ignore", category=SceneWarning):
            for name, side, pick in steps:
                getattr(world, name)(world.notebooks[side], pick)
                world.check_approvals()
            world.finish()
            world.check_approvals()
    finally:
        for notebook in world.notebooks:
            notebook.close()


@pytest.mark.slow
def test_no_sequence_of_mishaps_loses_work(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    with running_pages(tmp_path) as command:
        for seed in [*RARE_SEEDS, *range(SEQUENCES)]:
            steps = sequence(seed, STEPS if seed in RARE_SEEDS or seed % 4 < 2 else REVIEWING)
            try:
                play(command, tmp_path / "photos", steps, is_one_browser=seed % 2)
            except AssertionError as error:
                raise AssertionError(f"Sequence {seed}: {steps}") from error
    assert caplog.records == []
