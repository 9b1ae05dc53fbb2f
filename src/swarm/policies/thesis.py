"""The agent-entity graph network of Agarwal's thesis (CMU-RI-TR-19-10, sections 3.1 to 3.3)."""

from typing import Any, Literal, NamedTuple

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from swarm.errors import InputError
from swarm.policies.backend import Backend, TorchBackend, backend_for, linear, relu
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
    query: Any
    own: Any
    mixed: Any
    bias: Any


class HopWeights(NamedTuple):
    message: Any
    own: Any
    bias: Any
    query: Any  # None where it is folded into the key, or not needed
    mixed: Any  # None where it is folded into the value


class ThesisState(NamedTuple):
    """Like the weights, these are tensors or arrays, as the backend has them."""

    hidden: Any
    weights: HopWeights
    attention: Any = None


class Thesis(Policy[ThesisState]):
    """Matrices that follow one another are multiplied out, once for each set of weights.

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
        self._backend: Backend = TorchBackend(self)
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
        self._backend, self._folded = backend_for(self, mode), None
        return super().train(mode)

    def encode(self, observation: Observation, memory: Memory) -> ThesisState:
        on, (landmark_weights, hop_weights) = self._backend, self._folded_weights()
        own = on.of(observation.own)
        if own.shape[-1] != self.architecture.observation_size:
            raise InputError("observation: the thesis policy cannot take this one")
        offsets = on.of(observation.landmarks)[:, None] - own[:, :, None, :2]
        if self.architecture.appended_landmarks:
            own = on.functions.concatenate([own, offsets.reshape(*own.shape[:2], -1)], -1)
        hidden = relu(on.run("encoder", own))
        if landmark_weights:
            hidden = self._attend_to_landmarks(hidden, offsets, landmark_weights)
        return ThesisState(hidden, hop_weights)

    def speak(self, state: ThesisState) -> Tensor:
        return self._backend.tensor(linear(state.hidden, state.weights.message)[:, :, None])

    def listen(self, state: ThesisState, messages: Tensor, heard: Tensor) -> ThesisState:
        on, weights = self._backend, state.weights
        keys, values = on.cut(on.of(messages).squeeze(2), self._key_width)
        mixed, attention = attend(self._scores(state, keys), values, on.of(heard))
        if weights.mixed is not None:
            mixed = linear(mixed, weights.mixed)
        hidden = relu(linear(state.hidden, weights.own, weights.bias) + mixed)
        return ThesisState(hidden, weights, attention)

    def decide(self, state: ThesisState) -> Decision:
        on, hidden = self._backend, state.hidden
        decision = Decision(on.tensor(on.run("policy_head", hidden)))
        if self.training:
            decision.values = self.value_head(hidden).squeeze(-1)
            decision.workings = self.goal_head(hidden) if self.architecture.goal_head else None
        if state.attention is not None and self.explains:
            decision.attention = on.tensor(state.attention.sum(1) / self.messages.heads)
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

    def _scores(self, state: ThesisState, keys: Any) -> Any:
        query = state.weights.query
        queries = state.hidden if query is None else linear(state.hidden, query)
        if self.architecture.attention == "exp":
            return -((queries - keys.swapaxes(1, 2)) ** 2)[:, None]
        # Uniform attention has keys of no width, so that every score is 0.
        queries = queries if self._key_width else queries[..., :0]
        return dot_product_scores(queries, keys, self.messages.heads)

    def _attend_to_landmarks(self, hidden: Any, offsets: Any, weights: LandmarkWeights) -> Any:
        """offsets: [teams, robots, landmarks, 2]."""
        on, heads, robots = self._backend, self.entities.heads, hidden.shape[:2]
        entities = relu(on.run("entity_encoder", offsets))
        if entities.shape[2] == 1:
            mixed = on.functions.broadcast_to(entities, (*robots, heads, entities.shape[-1]))
        else:
            queries = linear(hidden, weights.query).reshape(*robots, heads, -1)
            mixed = softmax_over_few(queries @ entities.swapaxes(2, 3)) @ entities
        own = linear(hidden, weights.own, weights.bias)
        return relu(own + linear(mixed.reshape(*robots, -1), weights.mixed))

    def _folded_weights(self) -> tuple[LandmarkWeights | None, HopWeights]:
        """They are kept only while no gradient is taken, since one is followed by new weights."""
        learning = self.training and torch.is_grad_enabled()
        folded = None if learning else self._folded
        if not folded:
            with torch.set_grad_enabled(learning):
                folded = self._fold_landmark_weights(), self._fold_hop_weights()
        self._folded = None if learning else folded
        return folded

    def _fold_landmark_weights(self) -> LandmarkWeights | None:
        """Keys fold into the query and values into the update: no product for each landmark."""
        if not self.architecture.attend_to_landmarks:
            return None
        block = self.entities
        own, mixed = block.update_halves()
        query = block.by_head(block.key.weight).mT @ block.by_head(block.scaled_query())
        mixed = block.by_head(block.value.weight).mT @ block.by_head(mixed.T)
        parts = query.flatten(0, 1), own, mixed.flatten(0, 1).T, block.update.bias
        return LandmarkWeights(*map(self._backend.of, parts))

    def _fold_hop_weights(self) -> HopWeights:
        block, kind, of = self.messages, self.architecture.attention, self._backend.of
        own, mixed = block.update_halves()
        update = of(own), of(block.update.bias)
        if block.heads > 1:
            message = torch.cat([block.key.weight, block.value.weight])
            return HopWeights(of(message), *update, of(block.scaled_query()), of(mixed))
        message, query = mixed @ block.value.weight, None
        if kind == "mha":
            message = torch.cat([block.scaled_query().T @ block.key.weight, message])
        elif kind == "exp":
            message, query = torch.cat([block.key.weight, message]), of(block.key.weight)
        return HopWeights(of(message), *update, query, None)
