"""``scenetree propose``: store proposals for a folder's unfinished images."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor, exit_status
from scenetree.cli.learn import add_knowledge
from scenetree.learning.learner import Learner


def configure(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    add_knowledge(parser)
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    learner = Learner(args.folder, args.annotations, args.knowledge)
    with chosen_executor(args) as executor:
        report = learner.propose(executor=executor, progress=not args.quiet)
    print(f"{report.summary()}; {sum(report.results.values()):,} new proposals")
    return exit_status(report.failures)
