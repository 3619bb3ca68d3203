"""A teacher prepares a list of classes in the panel, by keyboard."""

from playwright.sync_api import expect

import scenetree as st

THINGS = """
facade = scene.add("facade", box(20, 25, 290, 355))
scene.add("pane", box(40, 50, 64, 78), facade)
scene.add("window", box(40, 100, 64, 128), facade)
"""


def test_a_list_is_made_changed_and_closed(facades):
    editor = facades(THINGS)
    keyboard, chips = editor.page.keyboard, editor.root.locator(".st-chip")

    def field(name):
        return editor.root.get_by_role("textbox", name=name, exact=True)

    def enter(name, text):
        field(name).fill(text)
        editor.press("Enter")

    def names():
        return [region.name for region in editor.scene()]

    expect(chips).to_have_text(["facade1", "pane2", "window3"])
    editor.press("3", "Shift+V")
    keyboard.type("door\n")
    editor.root.get_by_label("Colour of door").fill("#aa0000")
    field("Key of door").click()
    editor.press("x", "q", "Tab", "Space", "Tab", *"facade", "Tab", *"state: open, shut", "Enter")
    enter("Key of pane", "q")
    expect(editor.notice).to_contain_text("cannot share the key")
    expect(chips).to_have_text(["facade1", "pane2", "window3", "doorQ"])
    door = st.Dataset(editor.folder).vocabulary["door"]
    assert (door.color, door.counted, door.wholes) == ("#aa0000", False, ("facade",))
    assert list(door.attributes["state"]) == ["open", "shut"]

    enter("Name of window", "opening")
    expect(chips).to_have_text(["facade1", "pane2", "opening3", "doorQ"])
    expect(chips.nth(2)).to_have_attribute("aria-pressed", "true")
    expect(field("Find or add a class")).to_be_focused()
    for answer in ("Escape", "Enter"):
        enter("Name of pane", "opening")
        expect(editor.root.get_by_role("dialog").get_by_text("Merge", exact=True)).to_be_focused()
        editor.press(answer)
        expect(field("Find or add a class")).to_be_focused()
    expect(chips).to_have_count(3)
    assert names() == ["facade", "opening", "opening"]
    editor.button("Undo pane → opening").click()
    expect(chips).to_have_count(4)
    assert names() == ["facade", "opening", "pane"]

    editor.root.get_by_label("Allow only these classes").check()
    editor.press("Escape")
    editor.name("n", "dor")
    expect(editor.root.locator(".st-offers")).to_contain_text("dor")
    editor.press("Escape")
    assert names() == ["", "facade", "opening", "pane"]
    assert st.Dataset(editor.folder).vocabulary.closed
