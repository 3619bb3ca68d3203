"""No work is lost to a bad line, a bad disk or an image that changes under the editor."""

import json

from PIL import Image
from playwright.sync_api import expect

import scenetree as st
from tests import unprivileged
from tests.browser.editor import EditorPage
from tests.browser.lab import KERNEL
from tests.browser.test_editor_flow import BUSY_UNTIL_RELEASED, keep_busy
from tests.browser.test_editor_tools import MAN, open_squares, saved_scene

CELL = 'import scenetree as st\neditor = st.annotate("photos", segments="gradient")\neditor'
# Loses the next three messages to the kernel, as a dropped socket does.
LOSE_MESSAGES = """() => {
    const send = WebSocket.prototype.send;
    let left = 3;
    WebSocket.prototype.send = () => { if (--left === 0) WebSocket.prototype.send = send };
}"""


def make_photos(lab):
    photos = lab.folder / "photos"
    photos.mkdir()
    for name, color in (("a.png", "red"), ("b.png", "navy")):
        Image.new("RGB", (200, 100), color).save(photos / name)
    return photos


def with_brush(lab):
    editor = EditorPage(lab).ready("a.png")
    editor.canvas.focus()
    editor.press("b")
    return editor


def restart_without_a_last_save(lab):
    lab.run("import atexit; atexit._clear()")
    lab.restart_kernel()


def test_lost_messages_and_a_socket_dropped_in_mid_stroke(lab):
    editor, mouse = open_squares(lab), lab.page.mouse
    editor.press("b")
    lab.page.evaluate(LOSE_MESSAGES)
    for y in (10, 30, 50, 70, 90):
        editor.drag((5, y), (60, y), steps=1)
    mouse.move(*editor.on_page((100, 50))[0])
    mouse.down()
    lab.page.evaluate(f"void {KERNEL}.reconnect()")
    mouse.move(*editor.on_page((190, 50))[0])
    mouse.up()
    scene = saved_scene(editor)
    (region,) = scene.regions
    assert region.mask[[10, 30, 50, 70, 90, 50], [30] * 5 + [150]].all()
    assert lab.value("len(scene.history.done)") == 6
    expect(editor.banner).to_have_count(0)
    editor.expect_render(scene)
    assert lab.errors == []


def test_nothing_is_lost_behind_a_busy_cell(lab):
    editor = open_squares(lab, MAN)
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    editor.row("bag").click()
    editor.press("l")
    editor.drag((120, 75), (195, 75), (195, 98), (120, 98))
    editor.saved()
    keep_busy(editor)
    editor.press("Control+z")
    assert editor.overlay_at((185, 90))[3] == 0
    editor.press("b")
    editor.click((140, 85))
    editor.name("Control+g", "luggage")
    editor.row("shirt").click()
    editor.press("Delete", "p")
    editor.click((170, 5), (195, 5), (195, 30))
    editor.press("v", "Alt+ArrowDown", "Alt+ArrowDown")
    rows = ["luggage", "bag", "man", "arm", "hand", "region 7"]
    editor.expect_rows(*rows)
    (lab.folder / "release").touch()
    scene = saved_scene(editor)
    editor.expect_rows(*rows)
    assert scene.find("bag")[0].mask[[85, 90], [140, 185]].tolist() == [True, False]
    assert list(lab.folder.glob("*.stranded-*")) == []


def test_the_editor_works_before_the_rest_of_run_all_has_run(lab):
    photos = make_photos(lab)
    lab.open(CELL, BUSY_UNTIL_RELEASED, run=False)
    lab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    # Segments need libraries that load slowly while a cell holds the interpreter.
    editor = EditorPage(lab).ready(segments=False)
    editor.canvas.focus()
    editor.press("b")
    editor.click((50, 50))
    editor.expect_rows("region 1")
    (lab.folder / "release").touch()
    editor.saved()
    assert st.load(photos / "a.png")[1].mask[50, 50]


def test_an_edit_past_the_limit_of_one_message(lab):
    Image.new("L", (2000, 2000)).save(lab.folder / "a.png")
    lab.open(
        "import numpy as np, scenetree as st\n"
        "st.annotate('a.png', segments=np.indices((2000, 2000))[0] % 2 + 1)"
    )
    editor = EditorPage(lab).ready()
    # Every second row is two million runs, or 16 MB.
    editor.click((1000, 1000))
    editor.expect_rows("region 1")
    editor.saved()
    rows = st.load(lab.folder / "a.png")[1].mask.sum(axis=1)
    assert rows.tolist() in ([0, 2000] * 1000, [2000, 0] * 1000)


def test_edits_outlive_a_full_disk_and_then_the_kernel(lab):
    photos = make_photos(lab)
    lab.open(CELL)
    editor = with_brush(lab)
    editor.click((20, 50))
    editor.saved()
    # As on a full disk, a write to any file stops part of the way through.
    lab.run("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, -1))")
    editor.click((100, 50))
    expect(editor.save_state).to_have_text("Not saved")
    expect(editor.banner).to_contain_text("Cannot save")
    assert st.load(photos / "a.png")[1].mask[50, [20, 100]].tolist() == [True, False]
    assert list(photos.glob(".*.tmp")) == []

    restart_without_a_last_save(lab)
    lab.command("notebook:run-all-cells")
    editor.saved()
    assert st.load(photos / "a.png")[1].mask[50, [20, 100]].all()


@unprivileged.needs_permissions
def test_annotating_in_a_read_only_folder(lab):
    spec = lab.server.root.parent / "jupyter_data_dir" / "kernels" / "plain" / "kernel.json"
    spec.parent.mkdir(parents=True)
    command = [*unprivileged.PYTHON, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": command, "display_name": "Plain", "language": "python"}))
    photos = make_photos(lab)
    photos.chmod(0o555)
    lab.open(CELL, run=False)
    lab.page.evaluate(
        "async () => { await jupyterapp.shell.currentWidget.sessionContext"
        ".changeKernel({name: 'plain'}) }"
    )
    lab.wait_until_idle()
    lab.command("notebook:run-all-cells")
    editor = with_brush(lab)
    for name in ("a.png", "b.png"):
        editor.ready(name).click((20, 50))
        expect(editor.save_state).to_have_text("Saved to a copy")
        expect(editor.banner).to_contain_text("Permission denied. Your edits are kept in")
        editor.press("d")

    restart_without_a_last_save(lab)
    lab.command("notebook:run-all-cells")
    editor.ready("a.png").expect_rows("region 1")
    expect(editor.save_state).to_have_text("Saved to a copy")
    photos.chmod(0o755)
    editor.saved()
    expect(editor.banner).to_have_count(0)
    # The other image is saved too, without a visit.
    lab.run("st.load('photos/b.png')")
    assert [len(st.load(photos / name).regions) for name in ("a.png", "b.png")] == [1, 1]


def test_an_image_that_is_replaced_or_deleted_while_open(lab):
    image = make_photos(lab) / "a.png"
    lab.open(CELL)
    editor = with_brush(lab)

    def replace(color, size=(200, 100)):
        picture = Image.new("RGB", size, color)
        picture.paste("white", (0, 0, 60, 40))
        picture.save(image)

    def shown_color():
        photo = editor.ready("a.png").pixels("canvas")
        return photo[len(photo) // 2, photo.shape[1] // 2, :3].argmax()

    def paint(x):
        editor.click((x, 50))
        editor.saved()

    def step_away_and_back():
        editor.press("d")
        editor.ready("b.png")
        editor.press("a")

    paint(20)
    replace("lime")
    expect(editor.banner).to_contain_text("a.png has been replaced")
    editor.button("Show the new one").click()
    expect(editor.banner).to_contain_text("was drawn on another photo")
    editor.button("It is the right photo").click()
    expect(editor.banner).to_have_count(0)
    assert shown_color() == 1
    editor.expect_rows("region 1")

    replace("blue", (100, 50))
    expect(editor.banner).to_contain_text("a.png has been replaced")
    paint(60)
    step_away_and_back()
    expect(editor.banner).to_contain_text("is 100 × 50 pixels, but")
    expect(editor.save_state).to_have_text("Read-only")
    replace("lime")
    editor.button("Try again").click()
    editor.expect_rows("region 2", "region 1")

    image.unlink()
    expect(editor.banner).to_contain_text("a.png has been deleted or moved")
    paint(100)
    step_away_and_back()
    expect(editor.banner).to_contain_text("No such file")
    replace("lime")
    editor.button("Try again").click()
    editor.expect_rows("region 3", "region 2", "region 1")
    paint(140)
    assert st.load(image).render()[50, [20, 60, 100, 140]].tolist() == [1, 2, 3, 4]
    assert lab.errors == []
