"""The editor's kernel half, with a stand-in for the page."""

import zlib

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.storage import annotation_file
from tests.widgets.editor.page import SHAPE, Page


def test_edits_apply_once_and_in_order(page):
    scene = page.editor.scene
    page.edit(2, "paint", [6, 9], regions=["key1"])
    assert scene.regions == []
    for _ in range(2):
        page.edit(1, "add", [0, 3], name="thing")
        page.edit(2, "paint", [6, 9], regions=["key1"])
    assert [region.extent.edges.tolist() for region in scene.regions] == [[0, 3, 6, 9]]
    page.wait_for("status", lambda status: status["safe"] == {"browser": 2})
    assert st.load(page.editor.path)[1].extent.area == 6


def test_edits_apply_once_across_kernels(page, photos):
    page.edit(1, "add", [0, 3])
    page.editor.scene.save()
    annotation_file.live_annotations.clear()
    later = Page(st.annotate(photos, segments="gradient"))
    later.edit(1, "add", [0, 3], first=True)
    later.edit(2, "paint", [6, 9], regions=["key1"])
    assert [region.extent.area for region in later.editor.scene.regions] == [6]
    later.editor.close()


def test_an_edit_goes_to_the_image_that_it_names(page, photos):
    page.editor.go_to("b.png")
    page.edit(1, "add", [0, 3])
    assert page.editor.scene.regions == []
    assert len(st.load(photos / "a.png").regions) == 1


def test_a_big_mask_comes_in_parts(page):
    page.edit(1, "add", [6, 9], parts=1)
    assert page.editor.scene.regions == []
    page.send(np.array([0, 3], "<i4").tobytes(), type="part", token="browser:1", index=0)
    page.edit(1, "add", [6, 9], parts=1)
    assert page.editor.scene[1].extent.area == 6


@pytest.mark.slow
def test_a_fast_loop_reaches_the_page_joined(page):
    page.wait_for("scene")
    for _ in range(2000):
        page.editor.scene.add("thing")
    seen, messages = set(), 0
    while len(seen) < 2001:
        seen |= {node["id"] for node in page.wait_for("scene")["nodes"]}
        messages += 1
    assert messages < 1000


def test_on_change_follows_the_current_image(page):
    editor, heard = page.editor, []
    stop = editor.on_change(lambda change: heard.append((change.scene.name, change.action)))
    first = editor.scene
    first.add("thing")
    page.send(type="open", image="b.png")
    first.add("unheard")
    page.edit(1, "add", image="b.png")
    stop()
    editor.scene.undo()
    assert heard == [("a.png", "add"), ("b.png", "open"), ("b.png", "add")]


def test_an_unreadable_image_does_not_stop_the_others(photos):
    (photos / "a.png").write_text("not a picture")
    page = Page(st.annotate(photos, segments="gradient"))
    assert "not an image" in page.wait_for("missing")["why"]
    page.editor.go_to(-1)
    assert page.wait_for("picture")["buffers"][0].startswith(b"\xff\xd8")
    page.editor.close()


def test_a_replaced_image_never_gets_the_old_ones_results(page, photos):
    page.wait_for("segments")
    media = page.editor._controller.visit.media
    assert media.pixels[0, 0].tolist() == [0, 128, 128]
    media.rest()
    Image.effect_noise(SHAPE[::-1], 50).save(photos / "a.png")
    with pytest.raises(st.SceneError, match="has changed since it was opened"):
        _ = media.pixels


def test_bad_arguments_to_an_editor(page):
    editor = page.editor
    for call, words in [
        (lambda: editor.go_to(None), "position or name"),
        (lambda: editor.go_to(0, region=7), "7"),
        (lambda: editor.on_change("print"), "callback"),
        (lambda: editor.accept([1]), "editor.proposals"),
        (lambda: editor.restore(3), "editor.versions"),
        (lambda: editor.resolve_conflict("both"), "mine"),
        (lambda: setattr(editor, "selected", 7), "7"),
    ]:
        with pytest.raises(st.SceneError, match=words):
            call()


@pytest.mark.parametrize("given", [lambda labels: labels, lambda labels: lambda image: labels])
def test_the_brush_snaps_to_the_users_segments(given):
    labels = np.arange(8).repeat(6).reshape(8, 6).T // 4
    page = Page(st.annotate(np.zeros(SHAPE), segments=given(labels)))
    steps = zlib.decompress(page.wait_for("segments")["buffers"][0])
    assert np.frombuffer(steps, "<i4").tolist() == [0, 24]
    page.editor.close()


def test_what_cannot_be_annotated_is_refused(photos):
    (photos / "empty").mkdir()
    for source, options, words in [
        (photos / "absent", {}, "no file or folder"),
        (photos / "empty", {}, "no images"),
        (photos, {"start": "c.png"}, "no image"),
        (photos, {"start": None}, "position or name"),
        (photos, {"start": 0.5}, "position or name"),
        (photos, {"height": "tall"}, "height"),
        (photos, {"segments": 3}, "segments="),
        (photos, {"annotations": 3}, "annotations="),
        (photos, {"knowledge": 3}, "knowledge="),
        (None, {}, "needs an image"),
        (photos, {"segments": np.zeros(SHAPE, int)}, "one image"),
        (photos / "a.png", {"segments": np.zeros((2, 2), int)}, "shape"),
        (np.eye(20), {"segments": 200 * np.eye(20, dtype=np.uint8)}, "from_ucm"),
        (np.zeros(SHAPE), {"annotations": photos}, "needs image files"),
    ]:
        with pytest.raises(st.SceneError, match=words):
            st.annotate(source, **options)


@pytest.mark.slow
def test_more_like_this_parts_and_advice_on_a_real_photo(tmp_path):
    st.samples.copy_photos(tmp_path, "coins")
    Image.fromarray(st.read_image(tmp_path / "coins.png")[:, ::-1]).save(tmp_path / "mirrored.png")
    editor = st.annotate(tmp_path)
    page, scene = Page(editor), editor.scene
    rows, columns = np.indices(scene.shape)
    coin = scene.add("coin", np.hypot(rows - 44, columns - 335) < 29)

    def ask(what, region=0):
        page.send(type="learn", image=editor.scene.name, what=what, region=region)
        return editor.knowledge

    assert ask("like", coin.id).lessons == {}
    assert 15 <= len(editor.proposals) <= 23
    editor.accept(editor.proposals)
    tray = scene.group(scene.children, "tray")
    scene.done = True
    ask("advice")
    assert page.wait_for("advice")["doubtful"] == []

    editor.go_to("mirrored.png")
    mirrored = editor.scene.add("tray", tray.mask[:, ::-1])
    ask("propose", mirrored.id)
    parts = [each.name for each in editor.proposals if each.parent == mirrored.id]
    assert parts.count("coin") >= 10
    editor.close()
