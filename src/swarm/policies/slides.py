"""The Pistonball policies of Lin, Nguyen, Ford and Chung's 2024 slides."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from swarm.errors import InputError
from swarm.policies.base import Architecture, Decision, Memory, Observation, Policy
from swarm.policies.layers import attend, dot_product_scores, initialise_orthogonally, mlp
from swarm.validation import Integer
from swarm.world.pistonball import (
    LOCAL_FEATURES,
    MAX_PISTONS,
    PISTON_ACTIONS,
    PISTONBALL,
    PIXEL_SHAPE,
)

ID_SCALE = 0.1


class SlidesArchitecture(Architecture):
    width: Integer = Field(64, ge=1, le=1024)
    pixels: bool = False


class VectorArchitecture(SlidesArchitecture):
    #: Places in the communication vector, on either side of the piston's own.
    span: Integer = Field(19, ge=1, le=MAX_PISTONS)


class AttentionArchitecture(SlidesArchitecture):
    heads: Integer = Field(4, ge=1, le=16)
    head_width: Integer = Field(8, ge=1, le=256)


@dataclass
class SlidesState:
    ids: Tensor
    features: Tensor
    #: What the piston has made of its neighbours' messages.
    heard: Tensor
    attention: Tensor | None = None

    def with_id(self, rows: Tensor) -> Tensor:
        return torch.cat([rows, ID_SCALE * self.ids[..., None] - 1], -1)


def _convolutions(width: int) -> nn.Sequential:
    frames, side, _ = PIXEL_SHAPE
    layers: list[nn.Module] = [nn.Unflatten(1, PIXEL_SHAPE)]
    for inputs, outputs in ((frames, 32), (32, 64), (64, 128)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(128 * (side // 8) ** 2, width))


class NoComm(Policy[SlidesState]):
    """The baseline: a piston acts on its own view."""

    name = "no-comm"
    architecture_type: ClassVar[type[SlidesArchitecture]] = SlidesArchitecture
    message_width = 0

    def __init__(self, task: str, architecture: SlidesArchitecture, heard_width: int = 0) -> None:
        if task != PISTONBALL:
            raise InputError(f"policy: {self.name} is for {PISTONBALL}, not for {task}")
        super().__init__(task, architecture)
        width, self._heard_width = architecture.width, heard_width
        self._inputs = math.prod(PIXEL_SHAPE) if architecture.pixels else LOCAL_FEATURES
        self.encoder = _convolutions(width) if architecture.pixels else mlp(LOCAL_FEATURES, width)
        self.policy_head = mlp(width + heard_width, width, PISTON_ACTIONS)
        self.value_head = mlp(width + heard_width, width, 1)
        initialise_orthogonally(self)
        # All actions start out about equally likely.
        nn.init.orthogonal_(self.policy_head.get_parameter("2.weight"), gain=0.01)

    def encode(self, observation: Observation, memory: Memory) -> SlidesState:
        own = observation.own
        if own.shape[-1] != self._inputs:
            trained_on = "local or displaced" if self._inputs == LOCAL_FEATURES else "pixels"
            raise InputError(f"observation: this model needs {trained_on}")
        features = self.encoder(own.flatten(0, 1)).relu().unflatten(0, own.shape[:2])
        return SlidesState(
            observation.ids.to(own), features, own.new_zeros(*own.shape[:2], self._heard_width)
        )

    def speak(self, state: SlidesState) -> Tensor:
        return state.features[..., None, :0]

    def listen(self, state: SlidesState, messages: Tensor, heard: Tensor) -> SlidesState:
        return state

    def decide(self, state: SlidesState) -> Decision:
        inputs = torch.cat([state.features, state.heard], -1)
        values = self.value_head(inputs).squeeze(-1)
        return Decision(self.policy_head(inputs), values, attention=state.attention)


class CommVector(NoComm):
    """Algorithm 1: a piston sends one learned scalar, and sees its neighbours' and its id."""

    name = "comm-vector"
    architecture_type = VectorArchitecture
    #: The sender's id, and its scalar.
    message_width = 2

    def __init__(self, task: str, architecture: VectorArchitecture) -> None:
        super().__init__(task, architecture, heard_width=2 * architecture.span + 2)
        self._span = architecture.span
        self.speaker = mlp(architecture.width, architecture.width, 1)
        initialise_orthogonally(self.speaker)

    def speak(self, state: SlidesState) -> Tensor:
        return torch.cat([state.ids[..., None], self.speaker(state.features).tanh()], -1).unsqueeze(
            2
        )

    def listen(self, state: SlidesState, messages: Tensor, heard: Tensor) -> SlidesState:
        senders, scalars = messages[:, None, :, 0].unbind(-1)
        offsets = (senders - state.ids[..., None]).long()
        audible = heard & (offsets.abs() <= self._span)
        places = offsets.clamp(-self._span, self._span) + self._span
        vector = scalars.new_zeros(*state.ids.shape, 2 * self._span + 1)
        return replace(
            state, heard=state.with_id(vector.scatter_add(-1, places, scalars * audible))
        )


class CommAttention(NoComm):
    """Algorithm 2: multi-head attention over the neighbours' features and ids."""

    name = "comm-attention"
    architecture_type = AttentionArchitecture

    def __init__(self, task: str, architecture: AttentionArchitecture) -> None:
        size = architecture.heads * architecture.head_width
        super().__init__(task, architecture, heard_width=size)
        self._heads, self._scale = architecture.heads, architecture.head_width**-0.5
        self.message_width = 2 * size
        self.query = nn.Linear(architecture.width + 1, size)
        self.speaker = nn.Linear(architecture.width + 1, self.message_width)
        self.output = nn.Linear(size, size)
        initialise_orthogonally(nn.ModuleList([self.query, self.speaker, self.output]))

    def speak(self, state: SlidesState) -> Tensor:
        return self.speaker(state.with_id(state.features)).unsqueeze(2)

    def listen(self, state: SlidesState, messages: Tensor, heard: Tensor) -> SlidesState:
        keys, values = messages.squeeze(2).chunk(2, -1)
        queries = self._scale * self.query(state.with_id(state.features))
        mixed, weights = attend(dot_product_scores(queries, keys, self._heads), values, heard)
        return replace(state, heard=self.output(mixed), attention=weights.detach().mean(1))
