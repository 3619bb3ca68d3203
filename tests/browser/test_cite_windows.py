import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.lab import PATIENCE_MS
from tests.names import AWKWARD_NAMES

SETUP = """
from scenetree.cite import KnowledgeBase
from scenetree.samples import synthetic

kb = KnowledgeBase(strategies="published")
for scene in synthetic.lessons("airports"):
    kb.learn(scene)
kb.remove("refuel")
truth = next(s for s in (synthetic.draw("airports", n) for n in range(9)) if s.find("refuel"))
result = kb.interpret(truth.image, run=False)
windows = result.show()
windows
"""
NAME = AWKWARD_NAMES[0]


def click(lab, window, item):
    """Click where a window has drawn the label of an item, given as a Python expression."""
    pill, size = f"windows.{window}.pills[{item}]", f"windows.{window}.size"
    x, y = lab.value(f"[({pill}.x + 12) / {size}[0], ({pill}.y + 8) / {size}[1]]")
    canvas = lab.page.locator(f".scenetree-cite-{window}")
    box = canvas.bounding_box()
    canvas.click(position={"x": x * box["width"], "y": y * box["height"]})


def colors(locator):
    pixels = np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"))
    return len(np.unique(pixels[::3, ::3].reshape(-1, 3) // 32, axis=0))


def test_step_select_teach_and_reload(lab, tmp_path):
    expect.set_options(timeout=PATIENCE_MS)
    lab.page.set_viewport_size({"width": 1400, "height": 1900})
    lab.page.on("console", lambda log: "attribute" in log.text and lab.errors.append(log.text))
    page = lab.open(SETUP)
    windows = page.locator(".scenetree-cite")
    status, heading = windows.get_by_role("status"), windows.locator("h4").first

    def press(label):
        windows.get_by_role("button", name=label).click()

    press("Step")
    expect(status).to_contain_text("Step 1 · segmentation")
    press("Settle")
    expect(status).to_contain_text("settled")
    press("Run")
    expect(status).to_contain_text("Stable")

    lab.run("""
plane, truck = (
    max(result.find(name), key=lambda node: (node.mask & truth.find("refuel")[0].extent).area)
    for name in ("plane", "fuel truck")
)""")
    windows.locator(".widget-dropdown select").first.select_option(label="Objects")
    press("Select several")
    expect(windows.get_by_role("button", name="Teach")).to_be_disabled()
    lab.wait_until_idle()
    click(lab, "image", "plane")
    expect(heading).to_contain_text("plane")
    click(lab, "graph", "truck")
    expect(heading).to_contain_text("fuel truck")
    expect(windows.locator(".scenetree-key").first).to_contain_text("plane")

    press("Teach")
    expect(windows.get_by_role("alert")).to_contain_text("Type a name first")
    windows.get_by_placeholder("Name").fill(NAME)
    press("Teach")
    expect(heading).to_contain_text(NAME)
    assert lab.value(f"sorted(part.name for part in kb[{NAME!r}].parts)") == ["fuel truck", "plane"]
    assert lab.value(f"len(kb.interpret(truth.image).find({NAME!r}))") == 1
    windows.screenshot(path=tmp_path / "light.png")

    lab.set_theme("dark")
    try:
        lab.reload()
        expect(heading).to_contain_text(NAME)
        for window in ("image", "graph"):
            canvas = page.locator(f".scenetree-cite-{window}")
            page.wait_for_function(
                "canvas => canvas.getContext('2d').getImageData(0, 0, 200, 90).data.some(Boolean)",
                arg=canvas.element_handle(),
            )
            assert colors(canvas) > 15
        click(lab, "graph", "kb['tower'].id")
        expect(heading).to_contain_text("5 examples")
        windows.get_by_role("tab", name="Parameters").click()
        windows.get_by_role("checkbox", name="Binary matching").uncheck()
        windows.get_by_role("checkbox", name="Rival cliques").check()
        press("Run")
        expect(status).to_contain_text("Stable")
        windows.screenshot(path=tmp_path / "dark.png")
        assert lab.value("result.parameters.binary_matching") is False

        # The notebook takes none of these keys, and the canvas lets Tab pass.
        page.locator(".scenetree-cite-image").focus()
        for key in ("Tab", "ArrowLeft", "ArrowLeft", "Enter"):
            page.keyboard.press(key)
        windows.get_by_role("listbox", name="Nodes to select").focus()
        for key in ("d", "d", "Home", "Shift+ArrowDown"):
            page.keyboard.press(key)
        expect(windows.get_by_role("button", name="Group")).to_be_enabled()
        press("Reset")
        expect(status).to_have_text("Not started")
    finally:
        lab.set_theme("light")
    assert lab.errors == [] and page.title() != "ran"


PANELS = """
from scenetree.cite import KnowledgeBase
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.samples import synthetic
from scenetree.widgets.cite.elg_playground import ELGPlayground
from scenetree.widgets.cite.knowledge import KnowledgePanel

kb = KnowledgeBase(strategies="published")
kb.learn(synthetic.draw("streets", 2))
kb.rename("sky", "<b>sky</b>")
kb.save("kb.json")
display(KnowledgePanel(KnowledgeFile.at("kb.json")), ELGPlayground())
"""


def test_concepts_are_edited_by_dragging_and_examples_are_clicked_in(lab, tmp_path):
    expect.set_options(timeout=PATIENCE_MS)
    lab.page.set_viewport_size({"width": 1000, "height": 1500})
    page = lab.open(PANELS)
    panel = page.locator(".scenetree-knowledge")

    def row(name):
        return panel.get_by_role("treeitem").filter(has=page.get_by_text(name, exact=True))

    panel.get_by_label("What a drop does").select_option("view-of")
    row("path").drag_to(row("road"))
    expect(row("path")).to_contain_text("view")
    row("ground").drag_to(row("road"))
    expect(panel.get_by_role("alert")).to_contain_text("inside itself")
    row("<b>sky</b>").click()
    panel.get_by_label("Name", exact=True).fill("<b>air</b>")
    page.keyboard.press("Enter")
    row("<b>air</b>").click()
    panel.get_by_label("What a drop does").select_option("merge")
    panel.get_by_label("Move to").select_option(label="grass")
    panel.get_by_role("button", name="Yes, merge").click()
    expect(row("grass")).to_contain_text("2")
    row("oak").click()
    for key in ("d", "d", "ArrowUp", "ArrowDown", "Delete", "Enter"):
        page.keyboard.press(key)
    expect(row("oak")).to_have_count(0)
    lab.run("saved = KnowledgeBase.load('kb.json')")
    assert lab.value("[saved['path'].title, 'oak' in saved]") == ["road @ path", False]

    plane = page.locator(".scenetree-cite-elg")
    for x, y in ((60, 100), (280, 220)):
        plane.click(position={"x": x, "y": y})
    page.get_by_role("button", name="Negative").click()
    plane.click(position={"x": 190, "y": 160})
    expect(page.get_by_text("positive boxes: 2")).to_be_visible()
    page.get_by_role("button", name="Add", exact=True).press("Enter")
    expect(page.get_by_text("Examples: 4")).to_be_visible()
    page.locator(".jp-OutputArea").screenshot(path=tmp_path / "light.png")
    lab.set_theme("dark")
    page.locator(".jp-OutputArea").screenshot(path=tmp_path / "dark.png")
    lab.set_theme("light")
    assert lab.errors == []
