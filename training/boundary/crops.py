"""Augmented training crops of BSDS500, with their boundary targets."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.io import loadmat
from sources import labelled_photos
from torch.nn import functional

from scenetree.images.reading import read_image

NEAR_RADIUS = 2


@dataclass
class Photo:
    pixels: torch.Tensor  # (3, height, width) uint8
    segmentations: torch.Tensor  # (annotators, height, width) int16


def read_photos(bsds: Path, splits: list[str]) -> list[Photo]:
    photos = []
    for photo, truths in labelled_photos(bsds, splits):
        annotators = loadmat(truths)["groundTruth"][0]
        labels = np.stack([each["Segmentation"][0, 0] for each in annotators])
        pixels = torch.from_numpy(read_image(photo)).permute(2, 0, 1)
        photos.append(Photo(pixels, torch.from_numpy(labels.astype(np.int16))))
    return photos


def boundary_targets(segmentations: np.ndarray) -> torch.Tensor:
    """The share of annotators with a boundary at each pixel, and the share with one near it.

    Both sides of a boundary are marked, so a flip does not shift the target.
    """
    on = np.zeros(segmentations.shape, bool)
    across = segmentations[:, :, 1:] != segmentations[:, :, :-1]
    down = segmentations[:, 1:] != segmentations[:, :-1]
    on[:, :, 1:] |= across
    on[:, :, :-1] |= across
    on[:, 1:] |= down
    on[:, :-1] |= down
    near = on.copy()
    for _ in range(NEAR_RADIUS):
        near[:, 1:] |= near[:, :-1]
        near[:, :-1] |= near[:, 1:]
        near[:, :, 1:] |= near[:, :, :-1]
        near[:, :, :-1] |= near[:, :, 1:]
    return torch.from_numpy(np.stack([on.mean(0, np.float32), near.mean(0, np.float32)]))


def random_crop(photo: Photo, size: int, random: np.random.Generator) -> tuple[torch.Tensor, ...]:
    """Pixels in [0, 1], targets, where the crop lies inside the photo, and the segmentations."""
    height, width = photo.pixels.shape[1:]
    zoom = math.exp(random.uniform(math.log(0.72), math.log(1.4)))
    # Aerial and microscope pictures have no upright.
    angle = random.uniform(-math.pi, math.pi) if random.random() < 0.25 else random.normal(0, 0.1)
    stretch = math.exp(random.normal(0, 0.08))
    steps = (torch.arange(size) - (size - 1) / 2) / zoom
    down, across = steps[:, None] * stretch, steps[None] * random.choice([-1, 1]) / stretch
    slack = [max(side - 0.85 * size / zoom, 0) / 2 for side in (height, width)]
    rows = math.cos(angle) * down + math.sin(angle) * across + random.uniform(-1, 1) * slack[0]
    columns = math.cos(angle) * across - math.sin(angle) * down + random.uniform(-1, 1) * slack[1]
    grid = torch.stack([2 * columns / width, 2 * rows / height], -1)[None].float()

    def sample(planes: torch.Tensor, mode: str) -> torch.Tensor:
        return functional.grid_sample(planes[None].float(), grid, mode, "reflection", False)[0]

    pixels = sample(photo.pixels, "bicubic").clamp(0, 255) / 255
    segmentations = sample(photo.segmentations, "nearest")
    targets, inside = boundary_targets(segmentations.numpy()), (grid.abs() < 1).all(-1).float()
    return degrade(pixels, random), targets, inside, segmentations


def degrade(pixels: torch.Tensor, random: np.random.Generator) -> torch.Tensor:
    """Recolour, darken, blur and add noise, as other cameras, stains and scenes would."""
    grey = pixels.mean(0, keepdim=True)
    saturation = 0 if random.random() < 0.12 else random.uniform(0.6, 1.4)
    pixels = (grey + saturation * (pixels - grey)).clamp(0, 1)
    if random.random() < 0.12:
        pixels = pixels[random.permutation(3).tolist()]
    if random.random() < 0.04:
        pixels = 1 - pixels
    pixels = pixels ** math.exp(random.normal(0, 0.25))
    pixels = pixels * torch.from_numpy(random.uniform(0.9, 1.1, (3, 1, 1))).float()
    if random.random() < 0.25:
        contrast = random.uniform(0.35, 1)
        pixels = pixels * contrast + random.uniform(0, 1 - contrast)
    if random.random() < 0.15:
        kernel = torch.exp(-0.5 * (torch.arange(-6, 7) / random.uniform(0.6, 2.5)) ** 2)
        kernel = (kernel / kernel.sum()).expand(3, 1, 1, -1)
        pixels = functional.pad(pixels[None], (6, 6, 6, 6), "reflect")
        pixels = functional.conv2d(pixels, kernel, groups=3)
        pixels = functional.conv2d(pixels, kernel.transpose(2, 3), groups=3)[0]
    if random.random() < 0.15:
        noise = random.standard_normal(pixels.shape, np.float32) * random.uniform(0.005, 0.06)
        pixels = pixels + torch.from_numpy(noise)
    return pixels.clamp(0, 1)
