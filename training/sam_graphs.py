"""SAM 2.1's encoder and prompt decoder, rearranged to run fast on a CPU.

Both compute what transformers' Sam2Model does; export_graphs.py checks that.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

GRID = 64


def blocked(features: Tensor, steps: int) -> Tensor:
    """Features with the pixels of each grid cell side by side, as upscaling yields them."""
    halves = [2] * steps
    cells = features.reshape(-1, GRID, *halves, GRID, *halves)
    order = [axis for step in range(steps + 1) for axis in (1 + step, 2 + steps + step)]
    return cells.permute(*order, 0).reshape(GRID * GRID * 4**steps, -1)


class Encoder(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine, middle, coarse = self.model.get_image_embeddings(pixels)
        return blocked(coarse, 0), blocked(middle, 1), blocked(fine, 2)


# A prompt has a few tokens and the image has 4,096. The two functions below therefore apply each
# image-side projection to the tokens instead, which halves the work.


def by_head(tokens: Tensor) -> Tensor:
    return tokens.reshape(-1, 8, 16).transpose(0, 1)


def tokens_attend(attention: nn.Module, tokens: Tensor, placed: Tensor, image: Tensor) -> Tensor:
    queries = by_head(attention.q_proj(tokens)) * attention.scaling
    queries = (queries @ attention.k_proj.weight.reshape(8, 16, 256)).reshape(-1, 256)
    # The keys' bias moves all of a query's scores alike, so softmax cancels it.
    mixed = (queries @ placed.T).softmax(-1) @ image
    values = mixed.reshape(8, -1, 256) @ attention.v_proj.weight.reshape(8, 16, 256).transpose(1, 2)
    return attention.o_proj(values.transpose(0, 1).reshape(-1, 128) + attention.v_proj.bias)


def image_attends(attention: nn.Module, placed: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    keys = by_head(attention.k_proj(keys)) * attention.scaling
    scores = (keys @ attention.q_proj.weight.reshape(8, 16, 256)).reshape(-1, 256) @ placed.T
    scores = scores.reshape(8, -1, GRID * GRID) + keys @ attention.q_proj.bias.reshape(8, 16, 1)
    shares = (scores - scores.amax(1, keepdim=True)).exp()
    shares = (shares / shares.sum(1, keepdim=True)).reshape(-1, GRID * GRID)
    values = by_head(attention.v_proj(values)) @ attention.o_proj.weight.T.reshape(8, 16, 256)
    # Each of the eight heads' shares sum to one, so each carries an eighth of the bias.
    return shares.T @ (values + attention.o_proj.bias / 8).reshape(-1, 256)


def upscale(convolution: nn.Module, features: Tensor) -> Tensor:
    """A 2 × 2 transposed convolution of stride 2, on blocked features."""
    weight = convolution.weight.permute(0, 2, 3, 1).flatten(1)
    product = torch.addmm(convolution.bias.repeat(4), features, weight)
    return product.reshape(-1, convolution.out_channels)


class Decoder(nn.Module):
    """One prompt to four masks' logits and their predicted IoUs."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        coarse: Tensor,
        middle: Tensor,
        fine: Tensor,
        points: Tensor,
        labels: Tensor,
        previous: Tensor,
        has_previous: Tensor,
    ) -> tuple[Tensor, Tensor]:
        decoder = self.model.mask_decoder
        tokens, image = self.attend(
            self.prompt_tokens(points, labels), coarse + self.dense(previous, has_previous)
        )
        norm = decoder.upscale_layer_norm
        image = upscale(decoder.upscale_conv1, image) + middle
        image = functional.gelu(
            functional.layer_norm(image, (64,), norm.weight, norm.bias, norm.eps)
        )
        image = functional.gelu(upscale(decoder.upscale_conv2, image) + fine)
        heads = [head(tokens[2 + i]) for i, head in enumerate(decoder.output_hypernetworks_mlps)]
        logits = (torch.stack(heads) @ image.T).reshape(4, GRID, GRID, 2, 2, 2, 2)
        logits = logits.permute(0, 1, 3, 5, 2, 4, 6).reshape(4, 4 * GRID, 4 * GRID)
        return logits, decoder.iou_prediction_head(tokens[1])

    def prompt_tokens(self, points: Tensor, labels: Tensor) -> Tensor:
        """Labels: 0 outside, 1 inside, 2 and 3 a box's corners, -1 the closing token."""
        encoder, decoder = self.model.prompt_encoder, self.model.mask_decoder
        kinds = torch.cat([encoder.not_a_point_embed.weight, encoder.point_embed.weight])
        places = encoder.shared_embedding(points) * (labels >= 0)[:, None]
        outputs = (decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens)
        return torch.cat([*(token.weight for token in outputs), places + kinds[labels + 1]])

    def dense(self, previous: Tensor, has_previous: Tensor) -> Tensor:
        encoder = self.model.prompt_encoder
        embed = encoder.mask_embed
        features = functional.gelu(embed.layer_norm1(embed.conv1(previous[None, None])))
        features = functional.gelu(embed.layer_norm2(embed.conv2(features))).reshape(16, -1).T
        bias = (
            has_previous * embed.conv3.bias + (1 - has_previous) * encoder.no_mask_embed.weight[0]
        )
        return torch.addmm(bias, features * has_previous, embed.conv3.weight.flatten(1).T)

    def attend(self, prompt: Tensor, image: Tensor) -> tuple[Tensor, Tensor]:
        transformer = self.model.mask_decoder.transformer
        centres = (torch.arange(GRID) + 0.5) / GRID
        cells = torch.stack([centres.repeat(GRID), centres[:, None].repeat(1, GRID).flatten()], 1)
        places = self.model.shared_image_embedding(cells)
        tokens = prompt
        for layer in transformer.layers:
            first = layer.skip_first_layer_pe
            queries = (tokens if first else tokens + prompt)[None, None]
            update = layer.self_attn(queries, queries, tokens[None, None])[0][0, 0]
            tokens = layer.layer_norm1(update if first else tokens + update)
            placed = image + places
            update = tokens_attend(layer.cross_attn_token_to_image, tokens + prompt, placed, image)
            tokens = layer.layer_norm2(tokens + update)
            tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
            update = image_attends(layer.cross_attn_image_to_token, placed, tokens + prompt, tokens)
            image = layer.layer_norm4(image + update)
        final = transformer.final_attn_token_to_image
        update = tokens_attend(final, tokens + prompt, image + places, image)
        return transformer.layer_norm_final_attn(tokens + update), image
