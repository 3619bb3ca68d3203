from xml.etree import ElementTree

from playwright.sync_api import expect

SETUP = """
import numpy as np, scenetree as st
rows, columns = np.mgrid[:120, :160]
truths = []
for radius in (20, 35, 50):
    truths.append(st.Scene(shape=(120, 160), name=f"<i>disc {radius}"))
    disc = truths[-1].add("disc", np.hypot(rows - 60, columns - 80) < radius)
    truths[-1].add("half", rows < 60, parent=disc, clip=True)
maps = [np.maximum(0.8 * truth.ucm() * (columns < 100), 0.5 * (rows == 3)) for truth in truths]
explorer = st.bench.evaluate(maps, truths).explore()
explorer
"""


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_dots_slider_and_export_work_with_a_pointer_and_keys(lab):
    page = lab.open(SETUP)
    chart = page.locator(".scenetree-chart", has_text="Each image")
    caption = page.locator(".scenetree-wide .widget-html-content")
    picture = page.locator(".scenetree-picture")
    dot = chart.locator(".dot").nth(2)
    dot.wait_for()
    page.wait_for_timeout(500)

    page.mouse.click(*centre(dot))
    expect(caption).to_contain_text("<i>disc 50", timeout=30_000)
    expect(page.locator(".bqplot_mark_tooltip:visible")).to_contain_text("<i>disc 50: F")

    before = picture.get_attribute("src")
    x, y = centre(page.locator(".noUi-handle"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 900, y, steps=4)
    page.mouse.up()
    expect(caption).to_contain_text("recall 0.000", timeout=30_000)
    expect(picture).not_to_have_attribute("src", before)
    assert lab.value("explorer.residual.threshold") > 0.8

    page.get_by_role("combobox", name="Image").press("ArrowUp")
    expect(caption).to_contain_text("<i>disc 35", timeout=30_000)
    page.locator(".noUi-handle").focus()
    expect(page.get_by_role("slider", name="Threshold")).to_be_focused()

    with page.expect_download() as download:
        chart.get_by_role("button", name="SVG").click()
    assert "Precision" in ElementTree.parse(download.value.path()).getroot().itertext()
    assert not lab.errors
