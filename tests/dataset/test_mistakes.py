import numpy as np
import pytest

import scenetree as st
from scenetree import cli
from scenetree.cite.photos import maps
from scenetree.dataset import omissions
from scenetree.models.weights import WeightsError
from tests.cite.blocks import BLUE, GREEN, rectangle
from tests.formats.scenes import save_photo
from tests.learning.folders import blocks, put
from tests.networks import stand_in_networks

SHAPE = (200, 300)


def box(*sides):
    return rectangle(SHAPE, *sides)


def houses(folder, count=4, *, with_sky=False):
    """Finished photos of a facade with six windows."""
    for number in range(count):
        scene = st.Scene(save_photo(folder / f"{number}.png", SHAPE, shade=40 * number))
        facade = scene.add("facade", box(40, 20, 200, 220))
        for top, left in np.ndindex(2, 3):
            top, left = 60 + 70 * top, 40 + 60 * left
            scene.add("window", box(top, left, top + 40, left + 30 + number), facade)
        if with_sky:
            scene.fill_rest(scene.add("sky"))
        scene.done = True
        scene.save(folder / f"{number}.png.scenetree.json")
    return st.Dataset(folder)


def places(mistakes):
    return [(each.kind, each.image, each.region) for each in mistakes]


PLANTED = {
    "a copy": ("duplicate", 8, lambda s: s.duplicate(2, 2, 1)),
    "a copied whole": ("duplicate", 8, lambda s: s.duplicate(1)),
    "two names": ("duplicate", 8, lambda s: s.add("door", s[2].mask, 1)),
    "no pixels": ("empty", 8, lambda s: s.add("window", None, 1)),
    "a dot": ("speck", 8, lambda s: s.add("window", box(50, 50, 52, 52), 1)),
    "a stray click": ("speck", 2, lambda s: s.paint(2, box(190, 200, 192, 202))),
    "no name": ("unnamed", 2, lambda s: s.rename(2, " ")),
    "no whole": ("misplaced", 2, lambda s: s.move(2, None)),
    "beside its whole": ("misplaced", 2, lambda s: s.shift(2, 0, 200, grow=True)),
    "in the wrong whole": ("misplaced", 8, lambda s: s.add("window", box(65, 45, 90, 65), 2)),
}


@pytest.mark.parametrize("planted", PLANTED)
def test_a_mistake_is_found_once_and_fails_the_check(tmp_path, planted):
    data, (kind, region, plant) = houses(tmp_path), PLANTED[planted]
    plant(data["1.png"])
    findings = data.check()
    assert findings and places(findings.mistakes) == [(kind, "1.png", region)]
    assert not data.filter(name="2*").check().mistakes


def test_what_a_folder_usually_does_is_no_mistake(tmp_path):
    data = houses(tmp_path)
    assert data.check().mistakes == []
    for scene in data:
        for at in range(5):
            scene.add("corner", box(5, 9 * at, 6, 9 * at + 1))
        for window in scene.find("window"):
            scene.rename(window, "")
    assert data.check().mistakes == []


def test_the_class_list_says_where_a_part_belongs(tmp_path):
    data = houses(tmp_path, 1)
    data[0].move(2, None)
    data.vocabulary.add("window", wholes=["roof"])
    assert [each.kind for each in data.check().mistakes if each.region == 2] == ["misplaced"]
    assert "belongs in “roof”" in data.check().mistakes[0].message


def test_gaps_count_where_the_folder_or_its_class_list_labels_every_pixel(tmp_path):
    data = houses(tmp_path / "full", with_sky=True)
    for name in ("1.png", "2.png"):
        data[name].erase(8, box(0, 0, 20, 30))
    data["2.png"].done = False
    (gap,) = (findings := data.check()).mistakes
    assert (gap.kind, gap.image, gap.box) == ("gap", "1.png", (0, 0, 20, 30))
    assert "1 image not marked done" in findings.left_out[0]
    data = houses(tmp_path / "sparse", 1)
    data.vocabulary.every_pixel = True
    assert [each.mask for each in data.check().mistakes] == [data[0].unlabelled()]


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
def test_a_dismissal_outlasts_edits_a_merge_and_a_renamed_photo(tmp_path):
    data = houses(tmp_path, 6, with_sky=True)
    scene = data["1.png"]
    scene.erase(8, box(0, 0, 20, 30))
    scene.rename(2, "")
    scene.review = "approved"
    scene.save()
    findings, theirs = data.check(), st.load(scene.annotation_path)
    findings.dismiss(findings.mistakes)
    assert not findings and scene.review == "approved"
    theirs.erase(8, box(20, 0, 22, 30))
    theirs.rename(3, "")
    theirs.save(scene.annotation_path)
    (tmp_path / "1.png").rename(tmp_path / "one.png")
    data.pair_again()
    findings = data.check()
    assert places(findings.mistakes) == [("unnamed", "one.png", 3)] and len(findings.dismissed) == 2
    findings.restore(findings.dismissed)
    assert len(findings.mistakes) == len(data.check().to_dataframe()) == 3
    with pytest.raises(st.SceneError, match="findings' mistakes"):
        findings.dismiss(0)


def test_the_command_ranks_and_dismisses(tmp_path, capsys):
    data = houses(tmp_path)
    data[0].move(2, None)
    data[3].add("window\x1b[2J", None, 1)
    assert cli.main(["check", str(tmp_path)]) == 1
    empty, misplaced, left_out, summary = capsys.readouterr().out.splitlines()
    assert "empty: 3.png" in empty and "\x1b" not in empty and "misplaced: 0.png" in misplaced
    assert "scenetree learn" in left_out and summary.endswith("2 probable mistakes")
    assert cli.main(["check", str(tmp_path), "--dismiss", empty[:7], "typo"]) != 0
    assert not data.check().dismissed
    assert cli.main(["check", str(tmp_path), "--dismiss", empty[:7], misplaced[:7]]) == 0
    assert capsys.readouterr().out.endswith("2 dismissed\n")


def test_the_view_opens_a_gap_as_a_proposal_and_dismisses_it(tmp_path):
    data = houses(tmp_path, with_sky=True)
    data["1.png"].erase(8, box(0, 0, 20, 30))
    view = (findings := data.check()).view()
    view.gallery.choose(0)
    assert [each.mask.box for each in view.gallery.editor.proposals] == [(0, 0, 20, 30)]
    assert view.still() is not None
    view.gallery._handle({"type": "dismiss", "index": 0, "on": True})
    assert view.gallery.editor.proposals == [] and not findings and not data.check()
    view.close()


@pytest.mark.slow
def test_a_knowledge_base_finds_mistakes_that_it_was_taught(tmp_path, monkeypatch):
    for at in range(5):
        things = [("nut", GREEN, (9 + at, 9 + 45 * n, 40 + at, 40 + 45 * n)) for n in range(3)]
        scene = blocks(*things, ("bolt", BLUE, (70, 20 + 9 * at, 100, 80 + 9 * at)))
        if at == 1:
            lost = (bolt := scene.find("bolt")[0]).extent
            scene.remove(bolt)
        if at == 2:
            scene.rename(1, "bolt")
        put(tmp_path, f"{at}.png", scene, done=True)
    data, learner = st.Dataset(tmp_path), st.Learner(tmp_path)
    with stand_in_networks():
        learner.learn()
        stamp = learner.file.stamp

        def no_weights(*_):
            raise WeightsError("The weights are missing.")

        with monkeypatch.context() as patch:
            patch.setattr(maps, "cached_encoding", no_weights)
            patch.setattr("scenetree.cite.picture.Picture.keep", lambda _, key, make: make())
            findings = data.check()
        assert places(findings.mistakes) == [("wrong name", "2.png", 1)]
        assert findings.left_out == ["Omissions. The weights are missing."]

        findings = data.check()
    assert set(places(findings.mistakes)) == {
        ("wrong name", "2.png", 1),
        ("omission", "1.png", None),
    }
    (omission,) = (each for each in findings.mistakes if each.kind == "omission")
    assert omission.name == "bolt" and omission.mask.iou(lost) > 0.7
    findings.dismiss(findings.mistakes)
    monkeypatch.delattr(omissions, "_lacking")
    again = data.check()
    assert (again.mistakes, again.left_out, len(again.dismissed)) == ([], [], 2)
    assert learner.doubtful() == [] and learner.file.stamp == stamp
