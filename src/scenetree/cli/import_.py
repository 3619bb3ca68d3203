"""``scenetree import``: bring another tool's annotations into a folder."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor, exit_status
from scenetree.dataset.dataset import Dataset
from scenetree.formats.registry import READABLE


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="an annotation file, or a folder of them")
    add_folder(parser, "the folder of photos to import into; photos that it lacks are copied in")
    add("--format", choices=READABLE, help="by default, the files' content tells")
    add("--images", metavar="DIR", help="the source's photos, if they are not found")
    add("--classes", metavar="FILE", help="the names of class numbers from 0: text or data.yaml")
    add("--nest", action="store_true", help="make each region a part of the one that contains it")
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
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with chosen_executor(args) as executor:
            report = Dataset(folder, args.annotations).import_from(
                args.source,
                args.format,
                images=args.images,
                classes=args.classes,
                nest=args.nest,
                done=args.done,
                overwrite=args.overwrite,
                executor=executor,
                progress=not args.quiet,
            )
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
    print(f"Imported {report.summary()}")
    return exit_status(report.failures)
