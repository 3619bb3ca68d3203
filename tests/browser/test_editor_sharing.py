"""Two notebooks on one folder, with busy cells and kernels that are killed."""

import re

from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.test_editor_flow import keep_busy

CELL = (
    "import scenetree as st\n"
    'editor = st.annotate("photos", segments="gradient", knowledge=False)\neditor'
)


def open_editor(lab):
    if not (lab.folder / "photos").exists():
        st.samples.copy_photos(lab.folder / "photos", "chelsea")
    lab.open(CELL)
    return with_brush(lab)


def with_brush(lab):
    editor = EditorPage(lab).ready(segments=False)
    editor.canvas.focus()
    editor.press("b")
    return editor


def draw(editor, name, spot):
    editor.canvas.focus()
    editor.press("Escape")
    editor.name("n", name)
    editor.click(spot)


def kill_and_run_again(editor):
    lab = editor.lab
    (lab.folder / "die").touch()
    lab.page.locator(".jp-Dialog button.jp-mod-accept").click()
    (lab.folder / "busy").unlink()
    lab.wait_until_idle()
    editor.root.evaluate("element => element.remove()")
    lab.command("notebook:run-all-cells")
    return with_brush(lab)


def in_file(lab, *spots):
    """Each region's name, and which of the spots it covers."""
    scene = st.load(lab.folder / "photos" / "chelsea.png")
    return sorted((r.name, [spot for spot in spots if r.mask[spot[::-1]]]) for r in scene.regions)


def test_an_undo_behind_a_busy_cell_outlives_the_kernel(lab):
    editor, spots = open_editor(lab), [(100, 100), (300, 200)]
    draw(editor, "cat", spots[0])
    editor.saved()
    editor.press("Delete")
    editor.saved()
    keep_busy(editor)
    editor.press("Control+z")
    editor.row("cat").click()
    editor.click(spots[1])
    expect(editor.save_state).to_have_text("2 unsaved edits")
    editor = kill_and_run_again(editor)
    expect(editor.notice).to_contain_text("Recovered 2 edits to chelsea.png")
    editor.saved()
    editor.expect_rows("cat")
    assert in_file(lab, *spots) == [("cat", spots)]
    assert lab.errors == []


def test_two_notebooks_share_one_photo(lab):
    one, spots = open_editor(lab), [(100, 100), (300, 200), (300, 60), (60, 250)]
    lab.start(
        "import pathlib, time\n"
        "while not pathlib.Path('enough').exists(): list(st.Dataset('photos')); time.sleep(0.1)"
    )
    draw(one, "eye", spots[0])
    draw(one, "nose", spots[1])
    two = open_editor(lab.another())
    two.expect_rows("nose", "eye")
    (lab.folder / "enough").touch()
    for editor in (one, two):
        editor.saved()
        expect(editor.root.locator(".st-others")).to_contain_text("Also open")
        expect(editor.banner).to_have_count(0)
    assert in_file(lab, *spots) == [("eye", spots[:1]), ("nose", spots[1:2])]

    # Undo takes back our stroke, and leaves what the other has added since.
    one.click(spots[3])
    one.saved()
    draw(two, "ear", spots[2])
    two.saved()
    one.expect_rows("ear", "nose", "eye")
    one.press("Control+z")
    one.saved()
    assert in_file(lab, *spots) == [("ear", spots[2:3]), ("eye", spots[:1]), ("nose", spots[1:2])]

    # Both rename one region.
    file = "photos/chelsea.png.scenetree.json"
    two.lab.run(
        "import pathlib\n"
        "with editor.scene.batch():\n"
        "    editor.scene.rename(editor.scene.find('ear')[0], 'left ear')\n"
        f"    file = pathlib.Path({file!r})\n"
        """    file.write_text(file.read_text().replace('"ear"', '"right ear"'))"""
    )
    expect(two.banner.locator(".st-version")).to_contain_text(["3 regions, saved by"] * 2)
    expect(two.banner.locator("img")).to_have_count(2)

    # Edits of the copy, replayed by another kernel, stay off the file's regions.
    draw(two, "paw", spots[3])
    expect(two.save_state).to_have_text("Saved to a copy")
    keep_busy(two)
    two.click((200, 250))
    two.name("F2", "left paw")
    two = kill_and_run_again(two)
    expect(two.notice).to_contain_text("What you saw is kept as a copy")
    two.saved()
    assert [name for name, _ in in_file(lab)] == ["eye", "nose", "right ear"]
    two.button("Use those edits").click()
    two.expect_rows("left paw", "left ear", "nose", "eye")
    one.expect_rows("left paw", "left ear", "nose", "eye")
    assert ("left paw", [spots[3], (200, 250)]) in in_file(lab, spots[3], (200, 250))

    two.root.locator("[data-command=versions]").click()
    expect(two.root.get_by_role("dialog").locator("img").first).to_be_visible()
    assert lab.errors == []


def test_a_subfolder_with_a_long_name_is_renamed_while_open(lab):
    photos = lab.folder / "photos"
    long = "survey of the northern shore, spring/second camera, left bank/in the morning"
    st.samples.copy_photos(photos / long, "chelsea", "coins")
    (photos / "raw.cr2").touch()
    editor = open_editor(lab)
    draw(editor, "eye", (100, 100))
    editor.saved()
    (photos / long).rename(renamed := (photos / long).with_name("at noon"))
    expect(editor.root.locator(".st-title")).to_contain_text("at noon/chelsea.png")
    editor.click((300, 200))
    editor.saved()
    assert st.load(renamed / "chelsea.png")[1].mask[[100, 200], [100, 300]].all()
    editor.press("j")
    images = editor.root.get_by_role("dialog")
    expect(images).to_contain_text(re.compile("1 more cannot be opened.*raw.cr2"))
    # The end of a path is what stays in view.
    row, name = (images.locator(part).first.bounding_box() for part in (".st-path", "bdi"))
    assert name["x"] < row["x"] and name["x"] + name["width"] <= row["x"] + row["width"] + 1
    images.get_by_role("option", name="coins.png").click()
    editor.ready(f"{renamed.relative_to(photos)}/coins.png", segments=False)
    assert lab.errors == []
