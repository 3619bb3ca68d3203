from scenetree.images.channels import Layout
from scenetree.images.display import Display, display_near, save_display
from scenetree.widgets.editor.display import display_message, keep_display


def test_the_page_hears_of_channels_and_planes():
    layout = Layout((4, 4), ("DAPI", "actin"), ("#0000ff", "#ff0000"), stack=(("slice", 9),))
    told = display_message(layout, Display(0.5, colors=(None, "#ffffff"))).content
    assert (told["brightness"], told["plane"]) == (0.5, "Slice 1 of 9")
    assert told["channels"] == [
        {"name": "DAPI", "color": None, "usual": "#0000ff"},
        {"name": "actin", "color": "#ffffff", "usual": "#ff0000"},
    ]


def test_a_change_applies_to_the_open_image_and_never_outside_the_open_folder(tmp_path):
    opened = tmp_path / "slides"
    save_display(tmp_path, Display(0.1))
    save_display(opened / "own", Display(0.2))
    keep_display(opened, opened / "own/a.json", Display(0.3))
    keep_display(opened, opened / "other/a.json", Display(0.4))
    folders = tmp_path, opened / "own", opened
    assert [display_near(folder).brightness for folder in folders] == [0.1, 0.3, 0.4]
