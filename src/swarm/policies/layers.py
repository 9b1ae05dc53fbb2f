"""Building blocks that the learned policies share. Attention takes tensors or arrays."""

import itertools
from typing import Any

import numpy as np
import torch
from torch import nn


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


def attend(scores: Any, values: Any, heard: Any) -> tuple[Any, Any]:
    """Mix the values of the senders heard, by the softmax of their scores.

    scores: [teams, heads, robots, senders]; values: [teams, senders, width], the heads side by
    side; heard: [teams, robots, senders]. Gives [teams, robots, width] and the weights.
    """
    where: Any = np.where if isinstance(scores, np.ndarray) else torch.where
    weights = softmax_over_few(where(heard[:, None], scores, -np.inf))
    mixed = (weights @ split_heads(values, scores.shape[1])).swapaxes(1, 2)
    return mixed.reshape(*mixed.shape[:2], -1), weights


def dot_product_scores(queries: Any, keys: Any, heads: int) -> Any:
    """queries: [teams, robots, width], already scaled; keys: [teams, senders, width]."""
    return split_heads(queries, heads) @ split_heads(keys, heads).swapaxes(2, 3)


def split_heads(rows: Any, heads: int) -> Any:
    teams, robots, width = rows.shape
    return rows.reshape(teams, robots, heads, width // heads).swapaxes(1, 2)


def softmax_over_few(scores: Any) -> Any:
    """Softmax over the last axis, which torch vectorises on a CPU only if that axis is long."""
    if isinstance(scores, np.ndarray):
        odds = np.exp(scores - scores.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)
    return scores.movedim(-1, 0).softmax(0).movedim(0, -1).contiguous()
