"""``scenetree bench``: score a folder of predictions against a folder of truths."""

import argparse
import json
from contextlib import closing
from pathlib import Path

from scenetree._support.checkpoint import Checkpoint
from scenetree._support.errors import SceneError
from scenetree.bench.boundaries.evaluation import method_name, score_pairs
from scenetree.bench.boundaries.pairing import pair_up
from scenetree.bench.boundaries.records import VERSION, ImageScore
from scenetree.bench.boundaries.report import Report
from scenetree.bench.boundaries.settings import THRESHOLDS, TOLERANCE, Settings
from scenetree.cli.batch import add_batch_options, chosen_executor, exit_status


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("predictions", help="edge maps (images, .npy, .mat), ucm2 or segs .mat files, or scenes")
    add("truths", help="scenetree files, BSDS groundTruth .mat files, .ann files, or PNGs of edges")
    add("--json", action="store_true", help="print the scores as JSON")
    add("--save", type=Path, metavar="FILE", help="write a report that Report.load reads")
    add("--only", metavar="PATTERN", help="score only these images, such as 'portrait*'")
    add("--name", help="the method's name (default: the folder's)")
    add("--images", metavar="DIR", help="the photos, which tell the size of .ann files")
    add("--depths", metavar="DIR", help="depth maps, larger is nearer, for figure/ground accuracy")
    add(
        "--regions",
        action=argparse.BooleanOptionalAction,
        help="covering, Rand index and VoI (default: if both sides have regions)",
    )
    add(
        "--nms",
        action=argparse.BooleanOptionalAction,
        help="narrow thick edge maps (default: only soft maps against region trees)",
    )
    add("--thresholds", type=int, default=THRESHOLDS, metavar="N", help="default: %(default)s")
    add(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="SHARE",
        help="matching distance as a share of the diagonal (default: %(default)s)",
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    settings = Settings(args.tolerance, args.thresholds, args.nms, args.regions)
    pairs = pair_up(args.predictions, args.truths, args.images, args.depths, args.only)
    job = VERSION, settings, pairs[0].prediction.parent, pairs[0].truth
    checkpoint = Checkpoint(job, {pair.name: vars(pair).values() for pair in pairs}, ImageScore)
    remaining = [pair for pair in pairs if pair.name not in checkpoint.results]
    failures = {}
    with (
        chosen_executor(args) as executor,
        closing(score_pairs(remaining, settings, executor, not args.quiet)) as outcomes,
    ):
        for outcome in outcomes:
            if outcome.error is None:
                checkpoint.add(outcome.item.name, outcome.result)
            else:
                failures[outcome.item.name] = outcome.error
    status = exit_status(failures)
    if len(failures) == len(pairs) and not args.json:
        raise SceneError("No image could be scored.")

    name = args.name or method_name(args.predictions) + (f", {args.only}" if args.only else "")
    scores = [checkpoint.results[pair.name] for pair in pairs if pair.name not in failures]
    if failures:
        _print_incomplete(Report(scores, settings, name, pairs) if scores else None, failures, args)
        return status
    report = Report(scores, settings, name, pairs)
    print(json.dumps(report.summary(), indent=2) if args.json else report)
    if args.save:
        report.save(args.save)
    checkpoint.discard()
    return status


def _print_incomplete(
    partial: Report | None, failures: dict[str, str], args: argparse.Namespace
) -> None:
    """Show the scores so far where neither a reader nor a script can take them for the whole."""
    if args.json:
        summary = partial and partial.summary()
        print(json.dumps({"failures": failures, "incomplete": summary}, indent=2))
    elif partial:
        total = len(partial) + len(failures)
        print(f"INCOMPLETE: {len(failures)} of {total} images failed and are left out below.")
        print(partial)
        print("No report was saved. " * bool(args.save) + "Run again to score only what failed.")
