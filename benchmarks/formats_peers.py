"""One job with a peer. The other formats benchmarks run it in the Python that has the peers."""

import logging
import sys
import warnings
from pathlib import Path


def datumaro_convert(source: Path, target: Path, **options: str) -> None:
    """Polygons are passed on as they are, and never filled."""
    import datumaro

    dataset = datumaro.Dataset.import_from(str(source), "coco_instances")
    dataset.export(str(target / "coco"), "coco_instances", save_media=False, **options)


def datumaro_convert_to_masks(source: Path, target: Path) -> None:
    datumaro_convert(source, target, segmentation_mode="mask")


def datumaro_import(source: Path, target: Path, format: str = "coco_instances") -> None:
    import datumaro

    dataset = datumaro.Dataset.import_from(str(source), format)
    dataset.export(str(target / "own"), "datumaro", save_media=True)


def datumaro_export(source: Path, target: Path, format: str | None = None) -> None:
    """Without a format, only a COCO file is written. With one, the photos are copied too."""
    import datumaro

    dataset = datumaro.Dataset.import_from(str(target / "own"), "datumaro")
    dataset.export(str(target / "again"), format or "coco_instances", save_media=bool(format))


def supervision_convert(source: Path, target: Path, format: str = "coco") -> None:
    """It holds an image-size array for each annotation, so give it a small file."""
    import supervision

    warnings.simplefilter("ignore")
    dataset = supervision.DetectionDataset.from_coco(
        str(source / "images" / "train"),
        str(source / "annotations" / "instances_train.json"),
        force_masks=True,
    )
    if format == "yolo":
        dataset.as_yolo(str(target / "images"), str(target / "labels"), str(target / "data.yaml"))
    else:
        dataset.as_coco(annotations_path=str(target / "supervision.json"))


if __name__ == "__main__":
    logging.disable()
    globals()[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), *sys.argv[4:])
