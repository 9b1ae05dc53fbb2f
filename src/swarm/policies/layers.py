"""Building blocks that the learned policies share."""

import itertools

import torch
from torch import Tensor, nn


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with a ReLU between each two."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def initialise_orthogonally(module: nn.Module) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.Linear):
            nn.init.orthogonal_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def attend(scores: Tensor, values: Tensor, heard: Tensor) -> tuple[Tensor, Tensor]:
    """Mix the values of the senders heard, by the softmax of their scores.

    scores: [teams, heads, robots, senders]; values: [teams, senders, width], the heads side by
    side; heard: [teams, robots, senders]. Gives [teams, robots, width] and the weights.
    """
    weights = softmax_over_few(torch.where(heard[:, None], scores, -torch.inf))
    mixed = weights @ split_heads(values, scores.shape[1])
    return mixed.transpose(1, 2).flatten(2), weights


def dot_product_scores(queries: Tensor, keys: Tensor, heads: int) -> Tensor:
    """queries: [teams, robots, width], already scaled; keys: [teams, senders, width]."""
    return split_heads(queries, heads) @ split_heads(keys, heads).mT


def split_heads(rows: Tensor, heads: int) -> Tensor:
    return rows.unflatten(-1, (heads, -1)).transpose(1, 2)


def softmax_over_few(scores: Tensor) -> Tensor:
    """Softmax over the last axis, which torch vectorises on a CPU only if that axis is long."""
    return scores.movedim(-1, 0).softmax(0).movedim(0, -1).contiguous()
