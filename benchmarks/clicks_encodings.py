"""SAM's encodings, kept between runs of the accuracy benchmarks."""

from pathlib import Path

import numpy as np

from scenetree.models.sam import Encoding, encode


def stored_encoding(image: np.ndarray, name: str, folder: Path | None) -> Encoding:
    if folder is None:
        return encode(image)
    path = folder / f"{name}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, **encode(image).to_arrays())
    with np.load(path) as arrays:
        return Encoding.from_arrays(arrays)
