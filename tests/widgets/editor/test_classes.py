import scenetree as st


def shown(page, *names):
    message = page.wait_for("classes", lambda m: [c["name"] for c in m["classes"]] == list(names))
    return message | {each["name"]: each for each in message["classes"]}


def test_a_typed_name_is_a_class_until_it_is_corrected(page):
    region = page.editor.scene.add("watre")
    assert shown(page, "watre")["watre"]["number"] is None
    page.editor.scene.rename(region, "water")
    color = shown(page, "water")["water"]["color"]
    assert page.editor.vocabulary.colors(["land", "water"])["water"] == color


def test_the_page_follows_python_and_python_the_page(page, photos):
    st.Dataset(photos).vocabulary.add("sky", counted=False)
    assert not shown(page, "sky")["sky"]["counted"]
    page.send(type="class", name="sky", fields={"key": "k", "attributes": {"cloudy": [True]}})
    assert page.editor.vocabulary["sky"].key == "k"
    page.send(type="class", name="sea", fields={"key": "k"})
    assert "cannot share" in page.wait_for("notice")["text"]


def test_closing_the_list_keeps_the_names_in_use(page):
    page.editor.scene.add("road")
    page.send(type="class switches", closed=True)
    assert page.editor.vocabulary.closed and "road" in page.editor.vocabulary


def test_renaming_reaches_every_image_and_can_be_undone(page, photos):
    data = st.Dataset(photos)
    for scene in data:
        scene.add("auto")
    color = shown(page, "auto")["auto"]["color"]
    page.send(type="class renaming", name="auto", to="car")
    renamed = shown(page, "car")
    assert (renamed["car"]["color"], renamed["undo"]) == (color, "auto → car")
    assert data.regions["name"].tolist() == ["car", "car"]
    page.send(type="class undo")
    assert page.wait_for("classes", lambda m: not m["undo"])["classes"][0]["name"] == "auto"
