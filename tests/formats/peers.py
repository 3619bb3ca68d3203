"""Runs beside Datumaro and supervision: loads each export, and writes each tool's own.

python peers.py FOLDER writes found.json: the split, name and area of what each tool found.
"""

import json
import sys
from pathlib import Path

import datumaro as dm
import supervision as sv
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

ours, theirs = Path(sys.argv[1], "ours"), Path(sys.argv[1], "theirs")
found = {}


def with_pycocotools(split):
    """As torchvision's reference loader does, which takes every segmentation for polygons."""
    coco = COCO(ours / f"coco/annotations/instances_{split}.json")
    for each in coco.anns.values():
        image = coco.imgs[each["image_id"]]
        assert (ours / "coco/images" / split / image["file_name"]).is_file()
        rle = coco_mask.frPyObjects(each["segmentation"], image["height"], image["width"])
        yield split, coco.cats[each["category_id"]]["name"], int(coco_mask.decode(rle).any(2).sum())


def with_datumaro(data):
    names = data.categories()[dm.AnnotationType.label]
    for item in data:
        assert item.media.data is not None
        for each in item.annotations:
            name = each.label is not None and names[each.label].name
            if each.type in (dm.AnnotationType.mask, dm.AnnotationType.polygon) and name:
                yield item.subset, name, round(float(each.get_area()))


def with_supervision(data, split):
    for _, _, detections in data:
        for label, area in zip(detections.class_id, detections.area, strict=True):
            yield split, data.classes[label], int(area)


found["pycocotools coco"] = [*with_pycocotools("train"), *with_pycocotools("val")]
for format, name in [
    ("coco", "coco"),
    ("coco-panoptic", "coco_panoptic"),
    ("voc", "voc"),
    ("cvat", "cvat"),
]:
    found[f"datumaro {format}"] = list(
        with_datumaro(dm.Dataset.import_from(str(ours / format), name))
    )

loaders = {
    "coco": lambda root, split: sv.DetectionDataset.from_coco(
        f"{root}/images/{split}", f"{root}/annotations/instances_{split}.json", force_masks=True
    ),
    "yolo": lambda root, split: sv.DetectionDataset.from_yolo(
        f"{root}/images/{split}", f"{root}/labels/{split}", f"{root}/data.yaml", force_masks=True
    ),
    "labelme": lambda root, split: sv.DetectionDataset.from_labelme(
        f"{root}/{split}", f"{root}/{split}", force_masks=True
    ),
}
for format, load in loaders.items():
    loaded = [(load(ours / format, split), split) for split in ("train", "val")]
    found[f"supervision {format}"] = [row for each in loaded for row in with_supervision(*each)]
boxes = sv.DetectionDataset.from_pascal_voc(f"{ours}/voc/JPEGImages", f"{ours}/voc/Annotations")
found["supervision voc"] = list(with_supervision(boxes, ""))

for name, source, kind in [
    ("coco_instances", "coco", "coco"),
    ("cvat", "coco", "coco"),
    ("voc", "voc", "voc"),
    ("coco_panoptic", "coco-panoptic", "coco_panoptic"),
    ("yolo_ultralytics", "voc", "voc"),
]:
    data = dm.Dataset.import_from(str(ours / source), kind)
    data.export(str(theirs / f"datumaro {name}"), name, save_media=True)
data = loaders["coco"](ours / "coco", "train")
root = theirs / "supervision"
data.as_coco(f"{root} coco/images", f"{root} coco/annotations.json")
data.as_yolo(f"{root} yolo/images", f"{root} yolo/labels", f"{root} yolo/data.yaml")
data.as_pascal_voc(f"{root} voc/images", f"{root} voc/annotations")
data.as_labelme(f"{root} labelme", f"{root} labelme")

Path(sys.argv[1], "found.json").write_text(json.dumps(found))
