"""``scenetree prepare``: compute ahead what the editor needs for each image."""

import argparse

from scenetree.cli.batch import add_batch_options, chosen_executor, exit_status
from scenetree.learning.prepare import prepare
from scenetree.storage.folder import Folder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of photos")
    parser.add_argument(
        "--features", action="store_true", help="also compute what proposals need (DINOv2)"
    )
    parser.add_argument(
        "--clicks", action="store_true", help="also encode for the click tool (SAM, 8 MB an image)"
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    folder = Folder(args.folder)
    with chosen_executor(args) as executor:
        report = prepare(
            folder.root, folder.names, args.features, args.clicks, executor, not args.quiet
        )
    print(report.summary())
    return exit_status(report.failures)
