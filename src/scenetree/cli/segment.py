"""``scenetree segment``: write each image's UCM as a PNG."""

import argparse
import io
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile, PngInfo

from scenetree._support.batch import run_batch
from scenetree._support.cache import content_key
from scenetree._support.errors import FileError
from scenetree._support.files import make_folder, write_atomically
from scenetree.cli.batch import add_batch_options, chosen_executor, exit_status
from scenetree.images.display import Display, display_near
from scenetree.images.reading import list_images
from scenetree.segmentation.detectors import DETECTORS, as_detector

# A text entry of the PNG. It says how the map was made, and that it is ours to replace.
STAMP = "scenetree-ucm"
VERSION = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", metavar="IMAGES", type=Path, nargs="+", help="image files, or folders of them"
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, required=True, help="where a.jpg's UCM goes, as a.png"
    )
    parser.add_argument(
        "--detector", choices=DETECTORS, help="what finds the boundaries (default: network)"
    )
    parser.add_argument(
        "--order",
        choices=["boundaries", "objects"],
        default="boundaries",
        help="'objects' asks SAM, so that whole objects come before their parts; it is slower",
    )
    parser.add_argument(
        "--double",
        action="store_true",
        help="write at BSDS's double size, from which `scenetree bench` also scores regions",
    )
    add_batch_options(parser)


def run(args: argparse.Namespace) -> int:
    out = args.out.expanduser().resolve()
    outputs = _outputs([path.expanduser() for path in args.images], out)
    size = "double size" if args.double else "image size"
    stamp = f"version {VERSION}, {as_detector(args.detector).key}, {size}"
    if args.order == "objects":
        from scenetree.models.weights import SAM
        from scenetree.segmentation.objects import KEY

        # Once, and not in every worker.
        SAM.fetch()
        stamp += f", {KEY}"
    options = {"detector": args.detector, "order": args.order}

    def is_finished(job: tuple[Path, Path]) -> bool:
        image, output = job
        # An image that cannot be read fails in its own job.
        with suppress(FileError):
            return output.exists() and _stamp_of(output) == _stamp_for(image, stamp)
        return False

    if out.is_file():
        raise FileError(f"{out} is a file, but --out takes a folder.")
    make_folder(out)
    with chosen_executor(args) as executor:
        report = run_batch(
            partial(_write_ucm, options=options, double=args.double, stamp=stamp),
            outputs.items(),
            is_finished=is_finished,
            name=lambda job: str(job[0]),
            executor=executor,
            progress=None if args.quiet else "Segmenting",
        )
    print(report.summary())
    return exit_status(report.failures)


def _outputs(sources: list[Path], out: Path) -> dict[Path, Path]:
    """Where each image's UCM goes. Subfolders are mirrored, and no two images share a file."""
    names: dict[Path, Path] = {}
    for source in sources:
        if not source.exists():
            raise FileError(f"{source} does not exist.")
        folder = (source if source.is_dir() else source.parent).resolve()
        if folder == out:
            raise FileError(f"{out} holds the images themselves; choose another folder for --out.")
        images = list_images(folder) if source.is_dir() else [folder / source.name]
        # This run's output folder, or an earlier run's, may lie among the images.
        images = [path for path in images if not _stamp_of(path)]
        if not images:
            raise FileError(f"{source} holds no images to segment.")
        names |= {image: image.relative_to(folder) for image in images}
    stems = Counter(str(name.with_suffix("")).casefold() for name in names.values())
    outputs, owners = {}, dict[str, Path]()
    for image, name in names.items():
        stem = name.with_suffix("")
        outputs[image] = output = out / f"{stem if stems[str(stem).casefold()] == 1 else name}.png"
        if (other := owners.setdefault(str(output).casefold(), image)) != image:
            raise FileError(f"{other} and {image} would both be written to {output}.")
    return outputs


def _write_ucm(job: tuple[Path, Path], options: dict[str, Any], double: bool, stamp: str) -> None:
    # Only the workers pay for these imports.
    from scenetree.segmentation.segmenting import segment

    image, output = job
    if output.exists() and not _stamp_of(output):
        raise FileError(f"{output} is not a UCM that scenetree wrote, so it is left as it is.")
    text, file = PngInfo(), io.BytesIO()
    text.add_text(STAMP, _stamp_for(image, stamp))
    ucm = segment(image, **options).ucm(double=double)
    # Rounding up keeps the weakest boundaries.
    levels = np.ceil(np.multiply(ucm, 255, out=ucm), out=ucm).astype(np.uint8)
    Image.fromarray(levels).save(file, "png", pnginfo=text, compress_level=1)
    make_folder(output.parent)
    write_atomically(output, file.getvalue())


def _stamp_for(image: Path, stamp: str) -> str:
    """Only content tells two cameras' frames apart: name, size and time may all be the same."""
    shown = "" if (display := display_near(image)) == Display() else f", {display}"
    return f"{stamp}, source {content_key(image)}{shown}"


def _stamp_of(path: Path) -> str | None:
    try:
        with PngImageFile(path) as image:
            return image.info.get(STAMP)
    except (OSError, SyntaxError, ValueError):
        return None
