"""``scenetree export``: write a folder's annotations for another tool or for training."""

import argparse
from pathlib import Path

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor, exit_status
from scenetree.dataset.dataset import Dataset
from scenetree.formats.reading.class_tables import read_class_list
from scenetree.formats.registry import WRITABLE


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_folder(parser)
    add("target", metavar="TARGET", help="a new folder, an earlier export, or a .json or .xml file")
    add("--format", choices=WRITABLE, help="default: coco, or cvat for an .xml file")
    which = parser.add_mutually_exclusive_group().add_argument
    which("--all", action="store_true", help="include images that are not marked done")
    which("--approved", action="store_true", help="only images that are approved as they now are")
    add(
        "--masks", choices=("visible", "full"), help="full has hidden pixels too (default: visible)"
    )
    add(
        "--level",
        type=int,
        metavar="K",
        help="leave out parts below this level; 1 is whole objects",
    )
    add("--classes", metavar="FILE", type=Path, help="write only these classes, in this order")
    add(
        "--polygons",
        action=argparse.BooleanOptionalAction,
        help="outlines or masks (default: outlines in COCO and a CVAT folder; masks in labelme)",
    )
    add("--crowds", choices=("objects", "omit"), help="write crowds as objects, or leave them out")
    add("--val", type=float, default=0, metavar="SHARE", help="set this share aside, such as 0.2")
    add("--seed", type=int, default=0, help="picks the images to set aside (default: 0)")
    add("--no-photos", action="store_true", help="do not copy the photos")
    add("--keep-gps", action="store_true", help="leave the GPS position in the copied photos")
    add("--overwrite", action="store_true", help="write over files that are not an earlier export")
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    listed = read_class_list(args.classes.expanduser()) if args.classes else None
    with chosen_executor(args) as executor:
        report = Dataset(args.folder, args.annotations).export(
            args.target,
            args.format,
            done_only=not args.all,
            approved_only=args.approved,
            masks=args.masks,
            level=args.level,
            classes=listed,
            polygons=args.polygons,
            crowds=args.crowds,
            val=args.val,
            seed=args.seed,
            photos=not args.no_photos,
            keep_gps=args.keep_gps,
            overwrite=args.overwrite,
            executor=executor,
            progress=not args.quiet,
        )
    print(f"Exported {report.summary()}")
    return exit_status(report.failures)
