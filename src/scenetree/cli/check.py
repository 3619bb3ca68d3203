"""``scenetree check``: list a folder's problems, and fail if it has any."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor
from scenetree.dataset.dataset import Dataset


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    with chosen_executor(args) as executor:
        data = Dataset(args.folder, args.annotations)
        findings = data.check(executor=executor, progress=not args.quiet)
    print(findings)
    return 1 if findings.problems else 0
