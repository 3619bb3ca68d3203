"""The files that the network is trained from."""

import hashlib
from pathlib import Path

from scenetree._support.cache import content_key
from scenetree._support.errors import FileError
from scenetree.images.reading import list_images


def labelled_photos(bsds: Path, splits: list[str]) -> list[tuple[Path, Path]]:
    """Each photo of the splits, with the file of its segmentations."""
    pairs = []
    for split in splits:
        folder, truths = bsds / "data" / "images" / split, bsds / "data" / "groundTruth" / split
        if not (photos := sorted(list_images(folder))):
            raise FileError(f"There are no photos in {folder}.")
        for photo in photos:
            if not (truth := truths / f"{photo.stem}.mat").is_file():
                raise FileError(f"{photo} has no segmentations: {truth} does not exist.")
            pairs.append((photo, truth))
    return pairs


def fingerprint(bsds: Path, splits: list[str]) -> str:
    """Differs with the data or the recipe, so that no run resumes from another's checkpoint."""
    files = [path for pair in labelled_photos(bsds, splits) for path in pair]
    files += sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256("".join(map(content_key, files)).encode()).hexdigest()[:16]
