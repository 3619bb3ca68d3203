"""``scenetree import``: bring another tool's annotations into a folder."""

import argparse

from scenetree._support.files import make_folder
from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor, exit_status
from scenetree.dataset.dataset import Dataset
from scenetree.dataset.importing import ALREADY_IMPORTED
from scenetree.formats.registry import READABLE


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="an annotation file, or a folder of them")
    add_folder(parser, "the folder of photos to import into; photos that it lacks are copied in")
    add("--format", choices=READABLE, help="by default, the files' content tells")
    add("--images", metavar="DIR", help="the source's photos, if they are not found")
    add("--classes", metavar="FILE", help="a class table: text, CSV, JSON or data.yaml")
    add(
        "--values",
        choices=("numbers", "colors", "instances"),
        help="what the pixels of label images stand for; by default the table and the files tell",
    )
    add(
        "--nest",
        action=argparse.BooleanOptionalAction,
        help="make each region a part of the one that contains it",
    )
    add("--as-proposals", action="store_true", help="as proposals; also takes a COCO results list")
    add("--ids", metavar="FILE", help="the COCO file whose ids a results list has")
    add("--done", action="store_true", help="mark the images as done")
    add(
        "--overwrite",
        action="store_true",
        help="replace annotations; the old ones stay as versions",
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    is_new = not folder.exists()
    make_folder(folder)
    try:
        with chosen_executor(args) as executor:
            report = Dataset(folder, args.annotations).import_from(
                args.source,
                args.format,
                images=args.images,
                classes=args.classes,
                values=args.values,
                nest=args.nest,
                as_proposals=args.as_proposals,
                ids=args.ids,
                done=args.done,
                overwrite=args.overwrite,
                executor=executor,
                progress=not args.quiet,
            )
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
    if report.losses[ALREADY_IMPORTED] and not report.images:
        print("Nothing was written: the folder already has these annotations.")
    print(f"Imported {'as proposals: ' * args.as_proposals}{report.summary()}")
    return exit_status(report.failures)
