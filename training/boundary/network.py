"""The boundary network: two small pretrained encoders under one top-down decoder.

ConvNeXt knows what objects look like but starts at a quarter of the resolution. The first layers of
a ResNet add where exactly the edges lie. Modules carry timm's names, so that its weights load.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

CONVNEXT = ("timm/convnext_atto.d2_in1k", "435c0a8d02d5b872e90c8cde36887465982cb399")
RESNET = ("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
EMBEDDING_SIZE = 8
SKIP_CHANCE = 0.1


class ChannelNorm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(planes.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class ConvNextBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)}
        )
        self.gamma = nn.Parameter(torch.ones(width))

    def forward(self, planes: Tensor) -> Tensor:
        gamma = self.gamma
        if self.training:
            if torch.rand(()) < SKIP_CHANCE:
                return planes
            gamma = gamma / (1 - SKIP_CHANCE)
        widen, narrow = self.mlp.values()
        hidden = functional.gelu(widen(self.norm(self.conv_dw(planes).permute(0, 2, 3, 1))))
        change = functional.linear(hidden, narrow.weight * gamma[:, None], narrow.bias * gamma)
        return planes + change.permute(0, 3, 1, 2)


class ConvNext(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 40, 4, 4), ChannelNorm(40))
        self.stages = nn.ModuleList()
        for width, depth in ((40, 2), (80, 2), (160, 6), (320, 2)):
            halve = [ChannelNorm(width // 2), nn.Conv2d(width // 2, width, 2, 2)]
            stage = nn.Sequential()
            stage.downsample = nn.Sequential(*halve if self.stages else [])
            stage.blocks = nn.Sequential(*(ConvNextBlock(width) for _ in range(depth)))
            self.stages.append(stage)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        levels = [self.stem(pixels)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


class FrozenNormConv(nn.Module):
    """A convolution with its pretrained batch norm folded in, which trains twice as fast."""

    def __init__(self, weights: dict[str, Tensor], conv: str, norm: str, stride: int = 1) -> None:
        super().__init__()
        scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        self.register_buffer("scale", scale[:, None, None, None])
        self.weight = nn.Parameter(weights[f"{conv}.weight"].clone())
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - scale * weights[f"{norm}.running_mean"])
        self.stride, self.padding = stride, self.weight.size(-1) // 2

    def forward(self, planes: Tensor) -> Tensor:
        return functional.conv2d(
            planes, self.weight * self.scale, self.bias, self.stride, self.padding
        )


class ResNetStart(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.stem = FrozenNormConv(weights, "conv1", "bn1", stride=2)
        self.first = FrozenNormConv(weights, "layer1.0.conv1", "layer1.0.bn1")
        self.second = FrozenNormConv(weights, "layer1.0.conv2", "layer1.0.bn2")

    def forward(self, pixels: Tensor) -> list[Tensor]:
        half = self.stem(pixels).relu_()
        quarter = functional.max_pool2d(half, 3, 2, 1)
        return [half, (quarter + self.second(self.first(quarter).relu_())).relu_()]


def _conv_norm(inputs: int, outputs: int, side: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class BoundaryNetwork(nn.Module):
    """Maps RGB in [0, 1], with sides a multiple of 32, to two outputs.

    The first is the logits of a boundary at and near each pixel. The second, at a quarter of the
    size, is an embedding in which the pixels of one segment lie close together.
    """

    def __init__(self) -> None:
        super().__init__()
        self.coarse = ConvNext()
        weights = _pretrained(*CONVNEXT)
        own = self.coarse.state_dict()
        self.coarse.load_state_dict({name: weights[name].view_as(own[name]) for name in own})
        self.fine = ResNetStart(_pretrained(*RESNET))
        widths = [96, 64, 48, 32, 16, 16]
        self.laterals = nn.ModuleList(
            _conv_norm(inputs, width, 1)
            for inputs, width in zip([320, 160, 80, 40 + 64, 64], widths, strict=False)
        )
        self.mixers = nn.ModuleList(
            _conv_norm(widths[level], widths[level + 1], 3) for level in range(5)
        )
        self.boundary = nn.Conv2d(16, 2 * 4, 3, padding=1)
        nn.init.constant_(self.boundary.bias, -2)
        self.embeddings = nn.ModuleList(nn.Conv2d(width, EMBEDDING_SIZE, 1) for width in widths[:4])

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        pixels = (pixels - 0.45) / 0.226
        half, quarter = self.fine(pixels)
        levels = self.coarse(pixels)
        levels = [*levels[:0:-1], torch.cat([levels[0], quarter], 1), half]
        decoded = embedding = None
        for level, features in enumerate(levels):
            joined = _add_enlarged(self.laterals[level](features), decoded).relu_()
            decoded = self.mixers[level](joined).relu_()
            if level < len(self.embeddings):
                embedding = _add_enlarged(self.embeddings[level](joined), embedding)
        return functional.pixel_shuffle(self.boundary(decoded), 2), 0.3 * embedding


def _add_enlarged(fine: Tensor, coarse: Tensor | None) -> Tensor:
    if coarse is None:
        return fine
    return fine + functional.interpolate(coarse, scale_factor=2.0, mode="bilinear")


def _pretrained(repository: str, revision: str) -> dict[str, Tensor]:
    return load_file(hf_hub_download(repository, "model.safetensors", revision=revision))
