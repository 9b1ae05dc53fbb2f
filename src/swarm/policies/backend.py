"""Running small networks in torch or in NumPy, from the same code.

For one robot, torch's overhead is many times the arithmetic. NumPy's is far less.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm.policies.base import Policy
from swarm.world.arrays import Array


def as_array(tensor: Tensor) -> Array:
    return tensor.numpy(force=tensor.requires_grad or not tensor.is_cpu)


def linear(rows: Any, weight: Any, bias: Any = None) -> Any:
    if not isinstance(rows, np.ndarray):
        return functional.linear(rows, weight, bias)
    # One product for the whole batch: NumPy would make one for each team.
    product = (rows.reshape(-1, rows.shape[-1]) @ weight.T).reshape(*rows.shape[:-1], -1)
    if bias is not None:
        product += bias
    return product


def relu(rows: Any) -> Any:
    return np.maximum(rows, 0) if isinstance(rows, np.ndarray) else rows.relu()


class TorchBackend:
    """For training, and for a GPU."""

    functions: Any = torch

    def __init__(self, policy: Policy[Any]) -> None:
        self._policy = policy

    def lift(self, values: Array) -> Any:
        return self._policy.tensor(values)

    def array(self, values: Any) -> Array:
        return values.numpy(force=True)

    def of(self, tensor: Tensor) -> Any:
        return tensor

    def tensor(self, values: Any) -> Tensor:
        return values

    def cut(self, rows: Any, width: int) -> Any:
        """The first `width` columns, and the rest. Slices would have a slower gradient."""
        return rows.split([width, rows.shape[-1] - width], -1)

    def run(self, name: str, inputs: Any) -> Any:
        return self._policy.get_submodule(name)(inputs)


class NumpyBackend:
    """For linear layers with a ReLU between each two. It shares the weights' memory."""

    functions: Any = np

    def __init__(self, policy: Policy[Any]) -> None:
        self._dtype = policy.tensor(0).numpy().dtype
        self._networks = {
            name: [
                (
                    layer.weight.detach().numpy().T,
                    0 if layer.bias is None else layer.bias.detach().numpy(),
                )
                for layer in network.modules()
                if isinstance(layer, nn.Linear)
            ]
            for name, network in policy.named_children()
        }

    def lift(self, values: Array) -> Any:
        return values.astype(self._dtype, copy=False)

    def array(self, values: Any) -> Array:
        return values

    def of(self, tensor: Tensor) -> Any:
        return as_array(tensor)

    def tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(values)

    def cut(self, rows: Any, width: int) -> Any:
        return rows[..., :width], rows[..., width:]

    def run(self, name: str, inputs: Any) -> Any:
        rows = inputs.reshape(-1, inputs.shape[-1])
        for index, (weight, bias) in enumerate(self._networks[name]):
            rows = (np.maximum(rows, 0) if index else rows) @ weight + bias
        return rows.reshape(*inputs.shape[:-1], -1)


Backend = TorchBackend | NumpyBackend


def backend_for(policy: Policy[Any], training: bool) -> Backend:
    return TorchBackend(policy) if training or policy.device.type != "cpu" else NumpyBackend(policy)
