"""``scenetree check``: list a folder's problems, and fail if it has any."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor
from scenetree.dataset.dataset import Dataset
from scenetree.storage import pairing


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "--pair",
        action="store_true",
        help="first give each annotation whose photo was renamed the name that the photo now has",
    )
    parser.add_argument(
        "--confirm",
        metavar="NAME",
        action="append",
        default=[],
        help="first accept this photo, which has changed, as its annotation's own",
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    with chosen_executor(args) as executor:
        data = Dataset(args.folder, args.annotations)
        for name in args.confirm:
            pairing.confirm(data.folder, name)
        if args.pair:
            print("Paired again:", pairing.pair_again(data.folder, progress=not args.quiet))
        findings = data.check(executor=executor, progress=not args.quiet)
    print(findings)
    return 1 if findings.problems else 0
