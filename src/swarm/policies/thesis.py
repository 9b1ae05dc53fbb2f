"""The agent-entity graph network of Agarwal's thesis (CMU-RI-TR-19-10, sections 3.1 to 3.3)."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from swarm.errors import InputError
from swarm.policies.base import Advice, Architecture, Decision, Memory, Observation, Policy
from swarm.policies.layers import (
    attend,
    dot_product_scores,
    initialise_orthogonally,
    mlp,
    softmax_over_few,
)
from swarm.validation import Integer
from swarm.world.dynamics import ACTION_COUNT
from swarm.world.pistonball import LOCAL_FEATURES, PISTON_ACTIONS, PISTONBALL

AttentionKind = Literal["mha", "exp", "uniform"]


class ThesisArchitecture(Architecture):
    attention: AttentionKind = "mha"
    heads: Integer = Field(1, ge=1, le=16)
    width: Integer = Field(128, ge=1, le=1024)
    observation_size: Integer = Field(4, ge=1, le=1024)
    actions: Integer = Field(ACTION_COUNT, ge=2, le=64)
    attend_to_landmarks: bool = True
    #: How many landmarks are appended to the robot's own input.
    appended_landmarks: Integer = Field(0, ge=0, le=256)
    #: A head that predicts the expert's target, which speeds up imitation.
    goal_head: bool = False

    @model_validator(mode="after")
    def _heads_divide_width(self) -> "ThesisArchitecture":
        if self.width % self.heads:
            raise ValueError(f"heads: must divide the width, {self.width}")
        return self


class AttentionBlock(nn.Module):
    """The weights of one round of attention, and of the update g(h | M) that follows it."""

    def __init__(self, kind: AttentionKind, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        if kind == "mha":
            self.query = nn.Linear(width, width, bias=False)
            self.output = nn.Linear(width, width, bias=False)
        if kind != "uniform":
            self.key = nn.Linear(width, width if kind == "mha" else 1, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.update = nn.Linear(2 * width, width)
        self._kind, self._width = kind, width

    def scaled_query(self) -> Tensor:
        return self.query.weight * (self._width // self.heads) ** -0.5

    def update_halves(self) -> tuple[Tensor, Tensor]:
        """The update's weights for the robot's own state, and for the mixed values."""
        own, mixed = self.update.weight.chunk(2, 1)
        return own, mixed @ self.output.weight if self._kind == "mha" else mixed

    def by_head(self, weight: Tensor) -> Tensor:
        return weight.unflatten(0, (self.heads, -1))


class LandmarkWeights(NamedTuple):
    query: Tensor
    own: Tensor
    mixed: Tensor


class HopWeights(NamedTuple):
    message: Tensor
    own: Tensor
    query: Tensor | None  # None where it is folded into the key
    mixed: Tensor | None  # None where it is folded into the value


@dataclass
class ThesisState:
    hidden: Tensor
    weights: HopWeights
    attention: Tensor | None = None


class Thesis(Policy[ThesisState]):
    """Matrices that follow one another are multiplied out once per tick.

    That is the same function as the thesis's, with half the work for each robot.
    """

    name = "thesis"
    architecture_type = ThesisArchitecture
    architecture: ThesisArchitecture
    trains_in_bfloat16 = True

    def __init__(self, task: str, architecture: ThesisArchitecture) -> None:
        super().__init__(task, architecture)
        width, kind = architecture.width, architecture.attention
        inputs = architecture.observation_size + 2 * architecture.appended_landmarks
        self.encoder = nn.Linear(inputs, width)
        if architecture.attend_to_landmarks:
            self.entity_encoder = nn.Linear(2, width)
            self.entities = AttentionBlock("mha", width, architecture.heads)
        self.messages = AttentionBlock(kind, width, architecture.heads if kind == "mha" else 1)
        self.policy_head = mlp(width, width, architecture.actions)
        self.value_head = mlp(width, width, 1)
        if architecture.goal_head:
            self.goal_head = nn.Linear(width, 2)
        initialise_orthogonally(self)
        self._key_width = {"mha": width, "exp": 1, "uniform": 0}[kind]
        self.message_width = self._key_width + width
        self._folded: tuple[LandmarkWeights | None, HopWeights] | None = None

    @classmethod
    def options_for(cls, task: str) -> dict[str, Any]:
        if task != PISTONBALL:
            return {}
        return {
            "observation_size": LOCAL_FEATURES,
            "actions": PISTON_ACTIONS,
            "attend_to_landmarks": False,
        }

    def train(self, mode: bool = True) -> "Thesis":
        self._folded = None
        return super().train(mode)

    def encode(self, observation: Observation, memory: Memory) -> ThesisState:
        folded = None if torch.is_grad_enabled() else self._folded
        folded = folded or (self._fold_landmark_weights(), self._fold_hop_weights())
        # Kept only while no gradient is taken, since one is followed by new weights.
        self._folded = None if torch.is_grad_enabled() else folded
        landmark_weights, hop_weights = folded
        own = observation.own
        if own.shape[-1] != self.architecture.observation_size:
            raise InputError("observation: the thesis policy cannot take this one")
        offsets = observation.landmarks[:, None] - observation.positions[:, :, None]
        if self.architecture.appended_landmarks:
            own = torch.cat([own, offsets.flatten(2)], -1)
        hidden = self.encoder(own).relu()
        if landmark_weights:
            hidden = self._attend_to_landmarks(hidden, offsets, landmark_weights)
        return ThesisState(hidden, hop_weights)

    def speak(self, state: ThesisState) -> Tensor:
        return functional.linear(state.hidden, state.weights.message).unsqueeze(2)

    def listen(self, state: ThesisState, messages: Tensor, heard: Tensor) -> ThesisState:
        keys, values = messages.squeeze(2).split([self._key_width, self.architecture.width], -1)
        mixed, attention = attend(self._scores(state, keys, heard), values, heard)
        if state.weights.mixed is not None:
            mixed = functional.linear(mixed, state.weights.mixed)
        own = functional.linear(state.hidden, state.weights.own, self.messages.update.bias)
        return replace(state, hidden=(own + mixed).relu(), attention=attention.detach())

    def decide(self, state: ThesisState) -> Decision:
        hidden = state.hidden
        decision = Decision(self.policy_head(hidden), self.value_head(hidden).squeeze(-1))
        if self.architecture.goal_head:
            decision.workings = self.goal_head(hidden)
        if state.attention is not None and self.explains:
            decision.attention = state.attention.mean(1)
        return decision

    def imitation_loss(
        self, observation: Observation, decision: Decision, advice: Advice
    ) -> Tensor:
        loss = super().imitation_loss(observation, decision, advice)
        if self.architecture.goal_head:
            offsets = advice.goals - observation.positions
            loss = loss + 4 * functional.smooth_l1_loss(
                decision.workings.float(), offsets, beta=0.1
            )
        return loss

    def _scores(self, state: ThesisState, keys: Tensor, heard: Tensor) -> Tensor:
        hidden, query = state.hidden, state.weights.query
        if self.architecture.attention == "mha":
            queries = hidden if query is None else functional.linear(hidden, query)
            return dot_product_scores(queries, keys, self.messages.heads)
        if self.architecture.attention == "exp":
            return -(self.messages.key(hidden) - keys.mT).square()[:, None]
        return hidden.new_zeros(heard[:, None].shape)

    def _attend_to_landmarks(
        self, hidden: Tensor, offsets: Tensor, weights: LandmarkWeights
    ) -> Tensor:
        """offsets: [teams, robots, landmarks, 2]."""
        entities = self.entity_encoder(offsets).relu()
        heads = self.entities.heads
        if entities.shape[2] == 1:
            mixed = entities.expand(-1, -1, heads, -1)
        else:
            queries = functional.linear(hidden, weights.query).unflatten(-1, (heads, -1))
            mixed = softmax_over_few(queries @ entities.mT) @ entities
        own = functional.linear(hidden, weights.own, self.entities.update.bias)
        return (own + functional.linear(mixed.flatten(2), weights.mixed)).relu()

    def _fold_landmark_weights(self) -> LandmarkWeights | None:
        """Keys fold into the query and values into the update: no product for each landmark."""
        if not self.architecture.attend_to_landmarks:
            return None
        block = self.entities
        own, mixed = block.update_halves()
        query = block.by_head(block.key.weight).mT @ block.by_head(block.scaled_query())
        mixed = block.by_head(block.value.weight).mT @ block.by_head(mixed.T)
        return LandmarkWeights(query.flatten(0, 1), own, mixed.flatten(0, 1).T)

    def _fold_hop_weights(self) -> HopWeights:
        block, kind = self.messages, self.architecture.attention
        own, mixed = block.update_halves()
        if block.heads > 1:
            message = torch.cat([block.key.weight, block.value.weight])
            return HopWeights(message, own, block.scaled_query(), mixed)
        message = mixed @ block.value.weight
        if kind != "uniform":
            key = block.key.weight
            message = torch.cat([block.scaled_query().T @ key if kind == "mha" else key, message])
        return HopWeights(message, own, None, None)
