"""``scenetree learn``: teach a folder's knowledge base from its finished images."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor, exit_status
from scenetree.learning.learner import Learner


def add_knowledge(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--knowledge",
        metavar="PATH",
        help="a knowledge base's file, or the folder that it is in (default: this folder's)",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_knowledge(parser)
    parser.add_argument(
        "--rebuild", action="store_true", help="teach every image again, keeping the taxonomy"
    )
    parser.add_argument(
        "--strategies", choices=["photos", "published"], help="change to these strategies"
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    learner = Learner(args.folder, args.annotations, args.knowledge)
    with chosen_executor(args) as executor:
        report = learner.learn(
            rebuild=args.rebuild,
            strategies=args.strategies,
            executor=executor,
            progress=not args.quiet,
        )
    if not (report.results or report.skipped or report.failures):
        print("No image is marked as done, so there is nothing to learn from.")
    else:
        print(f"{report.summary()}; {len(learner.knowledge):,} concepts in {learner.file.path}")
    return exit_status(report.failures)
