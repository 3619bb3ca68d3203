"""Reviewing in JupyterLab: from a check's findings into the editor, to a verdict and its filter."""

from playwright.sync_api import expect

from tests.browser.editor import EditorPage
from tests.dataset.test_mistakes import box, houses


def test_from_a_finding_to_an_approved_image(lab, monkeypatch):
    monkeypatch.setenv("SCENETREE_USER", "second shift")
    data = houses(lab.folder / "photos", 5, with_sky=True)
    data["1.png"].erase(8, box(0, 0, 20, 30))
    data["2.png"].rename(3, "")
    data["3.png"].review = "needs work"
    for scene in data:
        scene.save()
    lab.page.set_viewport_size({"width": 1400, "height": 1300})
    page = lab.open("import scenetree as st\ndata = st.Dataset('photos')\ndata.check()")
    expect(page.locator(".st-gallery-picture[src]")).to_have_count(2)
    unnamed, gap = (page.locator(".st-gallery-cell", has_text=k) for k in ("Unnamed,", "Gap,"))
    expect(gap.locator(".st-gallery-name")).to_have_text("unlabelled")
    gap.locator(".st-gallery-tile").click()
    editor = EditorPage(lab).ready("1.png", segments=False)
    selected = editor.root.locator("[role=treeitem][aria-selected=true]")
    expect(selected).to_have_attribute("aria-label", "unnamed, proposed")
    gap.hover()
    gap.get_by_role("button", name="Dismiss").click()
    expect(gap.get_by_role("button", name="Restore")).to_be_visible()
    expect(selected).to_have_count(0)
    assert [each.kind for each in data.check().mistakes] == ["unnamed"]

    unnamed.locator(".st-gallery-tile").click()
    editor.ready("2.png", segments=False)
    verdict = editor.root.locator(".st-review")
    editor.root.locator("[data-command=approve]").click()
    expect(verdict).to_have_text("Approved (you) · Edited by second shift")
    editor.root.get_by_label("Note", exact=True).fill("<b>A window?</b>")
    editor.press("Enter")
    editor.saved()
    expect(selected).to_contain_text("<b>A window?</b>")
    assert data.images.loc["2.png", ["review", "notes"]].tolist() == ["approved", 1]
    editor.name("F2", "window")
    expect(verdict).to_contain_text("Changed since review")
    editor.press("Control+z")
    expect(verdict).to_contain_text("Approved")
    editor.press("Control+Shift+z", "Shift+Q")
    editor.saved()
    assert data.filter(review="approved").find("window").note.tolist().count("") == 5

    editor.press("j")
    images = editor.root.get_by_role("listbox", name="Images").get_by_role("option")
    for kind, names in {"Approved": "2", "Needs work": "3", "To review": "014"}.items():
        editor.root.get_by_label("Review", exact=True).select_option(kind)
        expect(images.locator(".st-path")).to_have_text([f"{name}.png" for name in names])
    assert lab.errors == []
