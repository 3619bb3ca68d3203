"""Train the boundary network on BSDS500 and write it into the package.

    pip install -e . torch onnx safetensors
    python training/boundary/train.py BSDS500

BSDS500 is the folder that holds data/images and data/groundTruth. Running the command again
resumes from the last checkpoint, unless the data or these scripts have changed.
"""

import argparse
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from crops import Photo, random_crop, read_photos
from export import export
from network import BoundaryNetwork
from sources import fingerprint
from torch import Tensor
from torch.nn import functional

from scenetree._support.errors import SceneError
from scenetree._support.files import cache_folder


class Stage(NamedTuple):
    """The learning rate falls along a cosine, and also linearly over the last `fade` steps."""

    splits: list[str]
    steps: int
    peak_rate: float  # Of the pretrained layers.
    cosine_steps: int
    fade: int = 1

    def rate(self, step: int) -> float:
        cosine = (1 + math.cos(math.pi * step / self.cosine_steps)) / 2
        return self.peak_rate * cosine * min((step + 1) / 100, (self.steps - step) / self.fade, 1)


# The first stage never sees val, so settings can be chosen there: see --stages.
STAGES = [Stage(["train"], 2000, 4e-4, 2000), Stage(["train", "val"], 3000, 3e-4, 4000, fade=1500)]
DECODER_RATE_FACTOR = 10
BATCH, CROP = 4, 256
POSITIVE_WEIGHTS = torch.tensor([4.0, 2.0])[:, None, None]
PAIR_POINTS, PAIR_REACH, PAIR_WEIGHT = 320, 64, 0.3
PACKAGED = Path(__file__).parents[2] / "src" / "scenetree" / "models" / "boundary.onnx"


def pair_loss(embedding: Tensor, segmentations: Tensor, inside: Tensor) -> Tensor:
    """Teach 1 / (1 + squared distance) the share of annotators who join two nearby points."""
    places = torch.randint(CROP // 4, (2, PAIR_POINTS))
    points = embedding[:, places[0], places[1]].T
    rows, columns = pixels = 4 * places + torch.randint(1, 3, places.shape)
    labels, real = segmentations[:, rows, columns], inside[0, rows, columns]
    joined = (labels[:, :, None] == labels[:, None]).float().mean(0)
    weights = torch.exp(-torch.cdist(pixels.T.float(), pixels.T.float()) / PAIR_REACH)
    weights = (weights * real * real[:, None]).fill_diagonal_(0)
    norms = points.square().sum(1)
    squares = (norms + norms[:, None] - 2 * points @ points.T).clamp(min=0) + 0.01
    losses = squares.log1p() - (1 - joined) * squares.log()
    return (losses * weights).sum() / weights.sum()


def batch_loss(network: BoundaryNetwork, photos: list[Photo], seed: int) -> Tensor:
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    crops = [random_crop(photos[i], CROP, random) for i in random.integers(len(photos), size=BATCH)]
    pixels, targets, inside, segmentations = zip(*crops, strict=True)
    with torch.autocast("cpu", torch.bfloat16):
        logits, embeddings = network(torch.stack(pixels).to(memory_format=torch.channels_last))
    boundary = functional.binary_cross_entropy_with_logits(
        logits.float(), torch.stack(targets), torch.stack(inside), pos_weight=POSITIVE_WEIGHTS
    )
    pairs = sum(map(pair_loss, embeddings.float(), segmentations, inside)) / BATCH
    return boundary + PAIR_WEIGHT * pairs


def train_stage(network: BoundaryNetwork, stage: int, bsds: Path, checkpoint: Path) -> None:
    splits, steps = STAGES[stage][:2]
    groups: tuple[list[Tensor], list[Tensor]] = [], []
    for name, parameter in network.named_parameters():
        groups[not name.startswith(("coarse", "fine"))].append(parameter)
    optimizer = torch.optim.AdamW([{"params": g} for g in groups], weight_decay=0.05, fused=True)
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]
    photos, losses = read_photos(bsds, splits), []
    for step in range(done, steps):
        rate = STAGES[stage].rate(step)
        for group, factor in zip(optimizer.param_groups, (1, DECODER_RATE_FACTOR), strict=True):
            group["lr"] = rate * factor
        loss = batch_loss(network, photos, seed=10**6 * stage + step)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        losses.append(loss.item())
        if (step + 1) % 250 == 0 or step + 1 == steps:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "done": step + 1}, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            print(f"stage {stage + 1}: {step + 1} of {steps}, loss {np.mean(losses[-250:]):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bsds", type=Path)
    parser.add_argument("--checkpoints", type=Path, default=cache_folder() / "boundary-training")
    parser.add_argument("--out", type=Path, default=PACKAGED)
    parser.add_argument("--stages", type=int, choices=[1, 2], default=2, help="1 leaves val unseen")
    args = parser.parse_args()
    try:
        runs = [fingerprint(args.bsds, stage.splits) for stage in STAGES[: args.stages]]
    except SceneError as error:
        parser.error(str(error))
    args.checkpoints.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    network = BoundaryNetwork().to(memory_format=torch.channels_last)
    for stage, run in enumerate(runs):
        train_stage(network, stage, args.bsds, args.checkpoints / f"stage{stage + 1}-{run}.pt")
    export(network, args.out)


if __name__ == "__main__":
    main()
