"""The options and the ending that every batch command shares."""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from scenetree._support.errors import SceneError
from scenetree._support.jobs import failure_lines


def add_batch_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--scheduler`` and ``--quiet``."""
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the Dask cluster at this address; its workers must see the same paths",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bar")


@contextmanager
def chosen_executor(args: argparse.Namespace) -> Iterator[Executor | None]:
    """The executor that ``--scheduler`` names, or None for this machine's cores."""
    if args.scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise SceneError("--scheduler needs Dask: pip install 'scenetree[dask]'") from None
    try:
        client = Client(args.scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SceneError(f"no Dask scheduler answers at {args.scheduler}: {error}") from None
    # Jobs read and write files, so Dask must not answer one from an earlier result.
    with client, client.get_executor(pure=False) as executor:
        yield executor


def exit_status(failures: dict[str, str]) -> int:
    """Print each failure to standard error, and return 1 if there are any."""
    for line in failure_lines(failures):
        print(line, file=sys.stderr)
    return 1 if failures else 0


def add_folder(parser: argparse.ArgumentParser, help: str = "the folder of photos") -> None:
    """Add FOLDER and ``--annotations``."""
    parser.add_argument("folder", metavar="FOLDER", type=Path, help=help)
    parser.add_argument(
        "--annotations", metavar="DIR", help="where annotation files are, if not beside the photos"
    )
