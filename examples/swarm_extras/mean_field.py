"""A policy of your own: each robot updates its state with the mean of what it hears."""

import torch
from torch import Tensor

from swarm.policies.base import Architecture, Decision, Memory, Observation, Policy
from swarm.policies.layers import mlp


class Shape(Architecture):
    width: int = 64


class MeanField(Policy[Tensor]):
    """Its state is one tensor of [teams, robots, width]."""

    name = "mean-field"
    architecture_type = Shape

    def __init__(self, task: str, architecture: Shape) -> None:
        super().__init__(task, architecture)
        width = self.message_width = architecture.width
        self.encoder = mlp(4, width, width)
        self.update = mlp(2 * width, width, width)
        self.policy_head = mlp(width, width, 5)
        self.value_head = mlp(width, width, 1)

    def encode(self, observation: Observation, memory: Memory) -> Tensor:
        to_centre = observation.landmarks.mean(1, keepdim=True) - observation.positions
        return self.encoder(torch.cat([4 * to_centre, observation.velocities], -1))

    def speak(self, state: Tensor) -> Tensor:
        return state.unsqueeze(2)

    def listen(self, state: Tensor, messages: Tensor, heard: Tensor) -> Tensor:
        shares = heard.to(state.dtype) / heard.sum(-1, keepdim=True)
        return state + self.update(torch.cat([state, shares @ messages.squeeze(2)], -1))

    def decide(self, state: Tensor) -> Decision:
        return Decision(self.policy_head(state), values=self.value_head(state).squeeze(-1))
