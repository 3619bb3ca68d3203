"""``scenetree weights DIR``: all pretrained weights, in a folder that can be shared."""

import argparse
import hashlib
import os
from pathlib import Path

from scenetree._support.files import write_atomically
from scenetree.models.weights import DINO, FOLDER_VARIABLE, SAM

ALL_WEIGHTS = (SAM, DINO)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the weights go")


def run(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser().absolute()
    # The variable forbids downloads, and may already name the folder that is being filled.
    os.environ.pop(FOLDER_VARIABLE, None)
    for weights in ALL_WEIGHTS:
        path = folder / weights.place
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != weights.sha256:
            write_atomically(path, weights.read())
        print(f"{weights.title}: {path}")
    print(f"To use them, set {FOLDER_VARIABLE} to {folder}")
    return 0
