"""``scenetree check``: list a folder's problems and mistakes, and fail if it has any."""

import argparse

from scenetree.cli.batch import add_batch_options, add_folder, chosen_executor
from scenetree.cli.learn import add_knowledge
from scenetree.dataset.dataset import Dataset
from scenetree.scene import SceneError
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
    parser.add_argument(
        "--dismiss",
        metavar="CODE",
        nargs="+",
        default=[],
        help="never report the mistakes with these codes again",
    )
    parser.add_argument("--all", action="store_true", help="list every mistake, not the first 30")
    add_knowledge(parser)
    parser.add_argument(
        "--no-knowledge",
        action="store_true",
        help="do not look for omissions and wrong names, which takes seconds an image",
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    with chosen_executor(args) as executor:
        data = Dataset(args.folder, args.annotations)
        for name in args.confirm:
            pairing.confirm(data.folder, name)
        if args.pair:
            print("Paired again:", pairing.pair_again(data.folder, progress=not args.quiet))
        knowledge = not args.no_knowledge and (args.knowledge or True)
        findings = data.check(knowledge=knowledge, executor=executor, progress=not args.quiet)
    codes = {each.code: each for each in findings.mistakes + findings.dismissed}
    if unknown := [code for code in args.dismiss if code.lower() not in codes]:
        raise SceneError(f"No mistake has the code {unknown[0]!r}, so none was dismissed.")
    findings.dismiss(codes[code.lower()] for code in args.dismiss)
    print(findings.text(None) if args.all else findings)
    return 1 if findings else 0
