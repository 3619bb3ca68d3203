"""``scenetree tutorials``: the user's own copies of the tutorial notebooks."""

import argparse
import tempfile
from datetime import date
from pathlib import Path

from scenetree._support.files import write_atomically

_DEFAULT_WORKSPACE = Path("~/scenetree-notebooks")
_PACKAGE = Path(__file__).parents[1]
# Where the first tutorial keeps what its reader paints.
_READERS_WORK = "first-scene"


def add_workspace_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workspace",
        type=Path,
        default=_DEFAULT_WORKSPACE,
        metavar="DIR",
        help="where your notebooks are kept (default: %(default)s)",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reset", action="store_true", help="start afresh; what you changed is kept aside"
    )
    add_workspace_option(parser)


def run(args: argparse.Namespace) -> int:
    workspace = args.workspace.expanduser().absolute()
    if args.reset and (kept := _set_aside(workspace / "tutorials")):
        print(f"What you had changed is kept in {kept}.")
    print(f"The tutorials are in {copy_tutorials(workspace)}.")
    return 0


def copy_tutorials(workspace: Path) -> Path:
    """Copy the tutorials that a workspace lacks, and return their folder."""
    folder = workspace / "tutorials"
    folder.mkdir(parents=True, exist_ok=True)
    for original in _originals():
        if not (folder / original.name).exists():
            write_atomically(folder / original.name, original.read_bytes())
    return folder


def _originals() -> list[Path]:
    # A wheel has them inside the package, and a checkout beside src/.
    shipped = _PACKAGE / "notebooks"
    folder = shipped if shipped.is_dir() else _PACKAGE.parents[1] / "notebooks"
    return sorted(folder.glob("0*.ipynb"))


def _set_aside(folder: Path) -> Path | None:
    """Move what differs from a fresh start into a new folder, and return that if there is any."""
    changed = [
        copy
        for original in _originals()
        if (copy := folder / original.name).exists() and copy.read_bytes() != original.read_bytes()
    ]
    changed += folder.glob(_READERS_WORK)
    if not changed:
        return None
    kept = Path(tempfile.mkdtemp(prefix=f"kept-{date.today()}-", dir=folder))
    for path in changed:
        path.rename(kept / path.name)
    return kept
