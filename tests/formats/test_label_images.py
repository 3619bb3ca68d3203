"""Label images and class tables as other tools save them."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

import scenetree as st
from scenetree.formats.reading.class_tables import read_table
from scenetree.formats.reading.label_images import VOC_PALETTE
from tests.formats.scenes import areas, box, save_photo, save_text, street

LABELS = (box(2, 2, 8, 12) + 2 * box(10, 4, 18, 24)).astype(np.uint8)
KERB_AND_DRAIN = [("drain", 160), ("kerb", 60)]
CELLS = (LABELS + 3 * box(2, 20, 6, 25)).astype(np.uint16)


def save(path, pixels, palette=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        return np.save(path, pixels)
    if path.suffix == ".tif":
        return tifffile.imwrite(path, pixels)
    image = Image.fromarray(pixels)
    if palette is not None:
        image.putpalette(np.uint8(palette).tobytes())
    image.save(path)


def disc(size=(96, 64), color=255, mode="L"):
    big = Image.new(mode, (8 * size[0], 8 * size[1]))
    ImageDraw.Draw(big).ellipse((80, 80, 400, 400), color)
    return np.asarray(big.resize(size, Image.Resampling.LANCZOS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "background\r\nkerb\r\ndrain\r\n\r\n"),
        ("t.txt", "__ignore__\n_background_\nkerb\ndrain"),
        ("t.txt", "2 drain\n1 kerb"),
        ("t.txt", "1: kerb\n2: drain\n255: void"),
        ("t.txt", "1. kerb\n2. drain"),
        ("t.txt", "kerb 1\ndrain 2"),
        ("t.txt", "kerb=1\ndrain=2"),
        ("t.txt", "id name\n1 kerb\n2 drain"),
        ("t.txt", "0 0 0\tVoid\n128 0 0\tkerb\n0 128 0\tdrain"),
        ("t.txt", "# label:color\nbackground:0,0,0::\nkerb:9,9,200::\ndrain:::"),
        ("t.csv", "Pixel Value, Class\n0, background\n1, kerb\n2, drain\n"),
        ("t.csv", '\ufeffMy classes;\nName;ID\n"drain";2\nkerb;1\n;\n'),
        ("t.csv", "name,r,g,b\nvoid,0,0,0\nkerb,1,20,3\ndrain,4,50,6"),
        ("t.csv", "id,name\n1.0,kerb\n2e0,drain"),
        ("t.csv", "Class\nbackground\nkerb\ndrain"),
        ("t.csv", "1,kerb\n2,drain"),
        ("t.json", '["background", "kerb", "drain"]'),
        ("t.json", '{"id2label": {"1": "kerb", "2": "drain"}}'),
        ("t.json", '{"drain": 2, "kerb": 1}'),
        ("t.json", '{"categories": [{"id": 2, "name": "drain"}, {"id": 1, "name": "kerb"}]}'),
        ("t.yaml", "names: {1: kerb, 2: drain}"),
    ],
)
def test_a_class_table_is_understood(tmp_path, name, content):
    save(tmp_path / "masks/a.png", LABELS)
    table = save_text(tmp_path / "tables" / name, content)
    assert areas(tmp_path / "masks", classes=table) == {"a.jpg": KERB_AND_DRAIN}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", "item {\n id: 1\n name: 'kerb'\n}"),
        ("t.txt", "1 kerb\n2 drain\nmanhole"),
        ("t.txt", "1: kerb\n1: drain"),
        ("t.txt", "30 limit\n50 zone"),
        ("t.csv", "filename, kerb, drain\na.jpg, 1, 0"),
        ("t.json", '{"kerb": "grey stone"}'),
        ("t.yaml", "nc: 3\nnames: [kerb, drain]"),
    ],
)
def test_a_class_table_that_is_not_understood_is_refused(tmp_path, name, content):
    with pytest.raises(st.SceneError, match=name):
        read_table(save_text(tmp_path / name, content))


@pytest.mark.parametrize("names", [["type 1", "type 2"], ["10 euro", "20 euro"], ["a, b", "c"]])
def test_names_that_look_like_rows_stay_names(tmp_path, names):
    assert read_table(save_text(tmp_path / "classes.txt", "\n".join(names))).names == names


@pytest.mark.parametrize(
    ("photo", "labels"),
    [
        ("a.png", "a_mask.png"),
        ("a.jpg", "a-Label.TIFF"),
        ("a.jpg", "mask_a.png"),
        ("a.png", "a.npy"),
        ("images/a.png", "masks/a_mask.png"),
        ("data/images/a.tif", "data/masks/a.tif"),
        ("train/a.png", "trainannot/a.png"),
        ("train/a.jpg", "train_masks/a_mask.gif"),
        ("val_images/a.png", "val_labels/a_L.png"),
        ("img_dir/val/a.jpg", "ann_dir/val/a.png"),
        ("a_json/img.png", "a_json/label.png"),
    ],
)
def test_masks_are_paired_with_their_photos(tmp_path, photo, labels):
    save_photo(tmp_path / photo)
    save(tmp_path / labels, LABELS)
    save_photo(tmp_path / "visualization" / "a.png")
    (scene,) = st.formats.read(tmp_path, classes=["background", "kerb", "drain"])
    assert scene.image_path == tmp_path / photo
    assert sorted((region.name, region.extent.area) for region in scene) == KERB_AND_DRAIN


def test_cityscapes_gives_named_instances_in_their_split(tmp_path):
    ids = np.array([7, 26000, 26001], np.uint16)[LABELS]
    for split in ("train", "val"):
        save_photo(tmp_path / f"leftImg8bit/{split}/ulm/{split}_1_leftImg8bit.png")
        stem = f"gtFine/{split}/ulm/{split}_1_gtFine"
        save(tmp_path / f"{stem}_instanceIds.png", ids)
        save(tmp_path / f"{stem}_labelIds.png", np.uint8([7, 26, 26])[LABELS])
        save(tmp_path / f"{stem}_color.png", VOC_PALETTE[LABELS])
        save_text(tmp_path / f"{stem}_polygons.json", '{"objects": []}')
    expected = [("car", 60), ("car", 160), ("road", 380)]
    assert areas(tmp_path) == {f"{s}/ulm/{s}_1_leftImg8bit.png": expected for s in ("train", "val")}
    assert [scene.split for scene in st.formats.read(tmp_path)] == ["train", "val"]


def test_a_colour_means_the_same_in_every_kind_of_file(tmp_path):
    colors = np.uint8([[0, 0, 0], [255, 255, 255], [128, 128, 128], [200, 0, 0]])
    save(tmp_path / "masks/rgb.png", colors[LABELS])
    save(tmp_path / "masks/grey.png", colors[LABELS][..., 0])
    save(tmp_path / "masks/palette.png", 2 - LABELS, colors[2::-1])
    save(tmp_path / "masks/red.png", colors[3 * (LABELS == 1)])
    save(tmp_path / "masks/bits.png", LABELS == 1)
    rows = "void,0,0,0\nkerb,255,255,255\ndrain,128,128,128\nrust,200,0,0"
    save_text(tmp_path / "class_dict.csv", f"name,r,g,b\n{rows}")
    assert areas(tmp_path) == {
        **dict.fromkeys(["rgb.jpg", "grey.jpg", "palette.jpg"], KERB_AND_DRAIN),
        "red.jpg": [("rust", 60)],
        "bits.jpg": [("kerb", 60)],
    }
    (tmp_path / "ours").mkdir()
    (data := st.Dataset(tmp_path / "ours")).import_from(tmp_path / "masks")
    assert data.vocabulary["rust"].color == "#c80000"


def test_palettes_that_differ_are_colours_or_a_question(tmp_path):
    colors = np.uint8([[0, 0, 0], [9, 80, 7], [90, 8, 7]])
    save(tmp_path / "a.png", LABELS, colors)
    save(tmp_path / "b.png", 2 - LABELS, colors[::-1])
    found = areas(tmp_path)
    assert found["a.jpg"] == found["b.jpg"] == [("class #095007", 60), ("class #5a0807", 160)]
    names = ["background", "kerb", "drain"]
    with pytest.raises(st.SceneError, match=r"different palettes.*--values"):
        areas(tmp_path, classes=names)
    assert areas(tmp_path, classes=names, values="numbers")["a.jpg"] == KERB_AND_DRAIN


@pytest.mark.parametrize("names", [["background", "crack"], ["crack"]])
@pytest.mark.parametrize("white", [True, np.uint8(1), np.uint8(255), np.uint8([255] * 3)])
def test_black_and_white_masks_are_the_one_class(tmp_path, names, white):
    for number in range(40):
        save(tmp_path / f"{number}.png", np.multiply.outer((LABELS == 1) & (number == 7), white))
    found = areas(tmp_path, classes=names)
    assert (found.pop("7.jpg"), any(found.values())) == ([("crack", 60)], False)


def test_what_a_list_leaves_open_is_asked(tmp_path):
    save(tmp_path / "a.png", LABELS)
    with pytest.raises(st.SceneError, match="put 'background' before"):
        areas(tmp_path, classes=["kerb", "drain"])
    save(tmp_path / "a.png", np.uint8([0, 255, 0])[LABELS])
    with pytest.raises(st.SceneError, match="black and white"):
        areas(tmp_path, classes=["background", "kerb", "drain"])
    save(tmp_path / "a.png", np.uint8([0, 1, 255])[LABELS])
    assert areas(tmp_path, classes=["background", "kerb"]) == {"a.jpg": [("kerb", 60)]}


@pytest.mark.parametrize(
    ("name", "pixels", "expected"),
    [
        ("a.png", disc(), ["class 255"]),
        ("a.jpg", (disc() > 127) * np.uint8(255), ["class 255"]),
        ("a.npy", disc() / 255, ["class 255"]),
        ("a.png", disc(color=(200, 30, 30), mode="RGB"), ["class #c81e1e"]),
        ("a.png", np.maximum(disc(), disc(color=128)[:, ::-1] * (np.arange(96) > 52)), None),
    ],
)
def test_soft_edges_are_made_hard(tmp_path, name, pixels, expected):
    save(tmp_path / "masks" / name, pixels)
    source = st.formats.read(tmp_path)
    (scene,) = source
    assert sorted(region.name for region in scene) == (expected or ["class 128", "class 255"])
    assert max(region.extent.area for region in scene) == pytest.approx(np.pi * 400, rel=0.04)
    assert source.report.losses["masks with soft edges made hard"] == 1


@pytest.mark.parametrize("kind", ["grey", "colour", "dark", "preview"])
def test_a_photo_is_no_label_image(tmp_path, kind):
    from skimage import data

    photo = data.camera()[::4, ::4] if kind != "colour" else data.astronaut()[::4, ::4]
    if kind == "preview":
        photo = np.pad(photo, 60)
    save(tmp_path / "masks/a.png", photo // 9 if kind == "dark" else photo)
    with pytest.raises(st.SceneError, match="not a label image"):
        areas(tmp_path)


def test_thin_classes_are_not_taken_for_soft_edges(tmp_path):
    lines = np.zeros((20, 30), np.uint8)
    lines[2], lines[8], lines[14] = 50, 100, 150
    save(tmp_path / "a.png", lines)
    assert areas(tmp_path) == {"a.jpg": [(f"class {n}", 30) for n in (100, 150, 50)]}


@pytest.mark.parametrize(
    ("photo", "labels", "kind", "format"),
    [
        ("a.tif", "a_cp_masks.png", np.uint16, "instance-png"),
        ("a.tif", "a_masks.tif", np.uint32, "instance-tiff"),
        ("images/a.tif", "masks/a.tif", np.uint8, "instance-tiff"),
        ("a.png", "a_labels.tif", np.int64, "instance-tiff"),
        ("a.png", "a.npy", np.float64, "instance-npy"),
    ],
)
def test_instance_labels_keep_their_numbers(tmp_path, photo, labels, kind, format):
    save_photo(tmp_path / photo)
    save(tmp_path / labels, CELLS.astype(kind))
    if "masks" in labels:
        np.save(tmp_path / "a_seg.npy", {"masks": CELLS})
    source = st.formats.read(tmp_path, classes=["cell"])
    (scene,) = source
    assert (source.format, scene.image_path) == (format, tmp_path / photo)
    assert np.array_equal(scene.render(), CELLS) and len(scene.find("cell")) == 3
    (as_classes,) = areas(tmp_path, values="numbers").values()
    assert [name for name, _ in as_classes] == ["class 1", "class 2", "class 3"]


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a_seg.npy", {"masks": CELLS})
    with pytest.raises(st.SceneError, match="pickle"):
        areas(tmp_path)


@pytest.mark.parametrize(
    ("format", "load"),
    [
        ("instance-png", lambda stem: np.asarray(Image.open(f"{stem}.png"))),
        ("instance-tiff", lambda stem: tifffile.imread(f"{stem}.tif")),
        ("instance-npy", lambda stem: np.load(f"{stem}.npy")),
    ],
)
def test_instance_labels_are_written_as_cellpose_expects(tmp_path, format, load):
    scene = street(save_photo(tmp_path / "a.png"))
    scene.add("", box(0, 0, 2, 2))
    st.formats.write(scene, tmp_path / "out", format)
    labels = load(tmp_path / "out/a_masks")
    assert (labels.dtype, np.unique(labels).tolist()) == (np.uint16, [0, 1, 2, 3, 4, 5])
    assert len(set(zip(labels.flat, scene.render().flat, strict=True))) == 6
    assert np.array_equal(st.formats.read(tmp_path / "out")[0].render(), labels)


def test_photos_beside_an_unknown_file_are_not_label_images(tmp_path):
    save(tmp_path / "a.png", LABELS)
    save_text(tmp_path / "a.json", '{"objects": []}')
    with pytest.raises(st.SceneError, match=r"a\.json is in no known format"):
        areas(tmp_path)
    assert len(areas(tmp_path, "label-png")["a.jpg"]) == 2


def test_a_custom_voc_set_is_named_by_its_boxes(tmp_path):
    def listed(name, *sides):
        tags = zip(("xmin", "ymin", "xmax", "ymax"), sides, strict=True)
        bounds = "".join(f"<{tag}>{side}</{tag}>" for tag, side in tags)
        return f"<object><name>{name}</name><bndbox>{bounds}</bndbox></object>"

    for stem in "ab":
        save(tmp_path / f"VOC2007/SegmentationClass/{stem}.png", LABELS, VOC_PALETTE)
    assert areas(tmp_path)["a.jpg"] == [("class 1", 60), ("class 2", 160)]
    objects = listed("drain", 5, 11, 24, 18) + listed("kerb", 3, 3, 12, 8)
    save_text(tmp_path / "VOC2007/Annotations/a.xml", f"<annotation>{objects}</annotation>")
    assert areas(tmp_path) == {"a.jpg": KERB_AND_DRAIN, "b.jpg": KERB_AND_DRAIN}
    save(tmp_path / "real/SegmentationClass/2007_000032.png", LABELS, VOC_PALETTE)
    assert areas(tmp_path / "real") == {"2007_000032.jpg": [("aeroplane", 60), ("bicycle", 160)]}


def test_a_tensorflow_label_map(tmp_path):
    path = tmp_path / "label_map.pbtxt"
    path.write_text(
        'item {\n id: 1\n name: \'cat\'\n}\nitem { name: "/m/0" id: 3 display_name: "dog" }'
    )
    assert read_table(path).by_number == {1: "cat", 3: "dog"}
