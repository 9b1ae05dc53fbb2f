"""The default policy: learned values in a relayed table, and an assignment for attention."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from swarm.policies import table
from swarm.policies.backend import Backend, TorchBackend, as_array, backend_for
from swarm.policies.base import Advice, Architecture, Decision, Memory, Observation
from swarm.policies.layers import mlp
from swarm.policies.tabular import TablePolicy, TableState, Teammates
from swarm.validation import Integer
from swarm.world.arrays import Array, gaps
from swarm.world.dynamics import ACTION_COUNT, Dynamics
from swarm.world.expert import goals_of, steering_advice

#: Two vectors in the plane and a scalar, in the encoder's input and in the value alike.
VALUE_WIDTH = 5
#: Quantities enter the networks as ramps between these points, so no team is out of scale.
AGE_KNOTS = np.array([0.0, 2, 6, 15, 40])
TIME_KNOTS = np.array([0.0, 5, 10, 16, 30])
SHARE_KNOTS = np.array([0.0, 0.4, 0.6, 0.8, 1])
STALE_KNOTS = np.array([0.0, 0.2, 0.6])
COUNT_KNOTS = np.array([1.0, 2, 4, 8, 16])
DISTANCE_KNOTS = np.array([0.0, 0.4, 1.2, 3])
TARGET_KNOTS = np.array([3.0, 7, 12, 24])
AGE_WIDTH = len(AGE_KNOTS) - 1
_CONTEXT = (TIME_KNOTS, SHARE_KNOTS, STALE_KNOTS, COUNT_KNOTS, DISTANCE_KNOTS, TARGET_KNOTS)
_CONTEXT_SOURCES = np.repeat(np.arange(len(_CONTEXT)), [len(knots) - 1 for knots in _CONTEXT])
_CONTEXT_STARTS = np.concatenate([knots[:-1] for knots in _CONTEXT])
_CONTEXT_ENDS = np.concatenate([knots[1:] for knots in _CONTEXT])
#: A detour always ends, so that a team that is short of robots comes to rest too.
LAST_DETOUR_TICK = 35
MOTION_WIDTH = 6
USUAL_SPEED = Dynamics().top_speed


class RelayArchitecture(Architecture):
    width: Integer = Field(16, ge=1, le=256)
    head_width: Integer = Field(64, ge=1, le=1024)


@dataclass
class Workings:
    """What the imitation loss looks at."""

    team: Teammates
    whereabouts: Tensor
    lean: Tensor
    waypoints: Tensor


def ramps(values: Array, starts: Array, ends: Array) -> Array:
    return np.minimum(np.maximum((values - starts) / (ends - starts), 0.0), 1.0)


class Relay(TablePolicy):
    """encoder: my motion and my plan -> the value that I send
    reader: a value and its age -> where that teammate is by now
    kernel, urgency: a teammate and a target -> the cost of pairing them
    detour: how little I know -> how far to lean toward the targets' centre, to meet others
    policy_head: the way to my waypoint and my velocity -> the five logits
    """

    name = "relay"
    architecture_type = RelayArchitecture

    def __init__(self, task: str, architecture: RelayArchitecture) -> None:
        super().__init__(task, architecture, VALUE_WIDTH)
        width, head, context = architecture.width, architecture.head_width, len(_CONTEXT_STARTS)
        self.encoder = mlp(VALUE_WIDTH, width, VALUE_WIDTH)
        self.reader = mlp(AGE_WIDTH + 3, width, 2)
        #: The log weight of a row's costs, by its age.
        self.urgency = nn.Linear(AGE_WIDTH, 1, bias=False)
        #: The blend of city-block and straight-line distance, and the log of its power.
        self.kernel = nn.Parameter(torch.zeros(2))
        self.detour = nn.Linear(context, 1)
        self.policy_head = mlp(MOTION_WIDTH, head, head, ACTION_COUNT)
        self.value_head = mlp(context + MOTION_WIDTH, head, 1)
        for weights in (*self.urgency.parameters(), *self.detour.parameters()):
            nn.init.zeros_(weights)
        self._backend: Backend = TorchBackend(self)

    def train(self, mode: bool = True) -> "Relay":
        self._backend = backend_for(self, mode)
        return super().train(mode)

    def evolved_parameters(self) -> list[nn.Parameter]:
        return [self.kernel, *self.urgency.parameters(), *self.detour.parameters()]

    def fresh_memory(self, teams: int, robots: int) -> Memory:
        # The plan is the last goal, the share of the team known then, and the ticks so far.
        plan = torch.zeros(teams, robots, 4, dtype=torch.float64)
        return {**super().fresh_memory(teams, robots), "plan": plan}

    def encode(self, observation: Observation, memory: Memory) -> TableState:
        on, own, plan = self._backend, as_array(observation.own), as_array(memory["plan"])
        heading = (plan[..., :2] - own[..., :2]) * (plan[..., 3:] > 0)
        inputs = np.concatenate([own[..., 2:], heading, plan[..., 2:3]], -1)
        # In training, rows carry the encoder's input and are encoded where they are read. That
        # gives the same values, and lets gradients reach the encoder through rows of any age.
        payload = inputs if self.training else on.array(self._value(on.lift(inputs)))
        return self.begin(observation, memory, payload)

    def decide(self, state: TableState) -> Decision:
        on, team, own = self._backend, self.teammates(state), as_array(state.observation.own)
        whereabouts, weights = self._read(team)
        estimates = on.array(whereabouts)
        targets, counts = self.targets(state, team, estimates)
        costs = self._costs(estimates, targets, on.array(weights))
        chosen = self.choose(costs, team, counts)
        goals = goals_of(chosen, own[..., :2], targets)

        ticks, share = as_array(state.memory["plan"])[..., 3:], (team.counts / counts)[..., None]
        stale = (team.rows[..., table.AGE] > 1).sum(-1) / team.counts
        remaining = np.abs(goals - own[..., :2]).sum(-1)
        others = (fact[..., None] for fact in (stale, team.counts, remaining, counts))
        facts = np.concatenate([ticks, share, *others], -1)
        context = on.lift(ramps(facts[..., _CONTEXT_SOURCES], _CONTEXT_STARTS, _CONTEXT_ENDS))
        landmarks = as_array(state.observation.landmarks)
        centres = landmarks.sum(1, keepdims=True) / landmarks.shape[1]
        inward = on.lift((centres - goals) * (ticks < LAST_DETOUR_TICK))
        own_goals, lean = on.lift(goals), on.run("detour", context)
        waypoints = own_goals + lean.clip(0, 1) * inward

        motion = self._motion(waypoints, on.lift(own))
        plan = np.concatenate([goals, np.minimum(share, 1), ticks + 1], -1, dtype=float)
        memory = {**self.remember(state), "plan": torch.from_numpy(plan)}
        logits = on.tensor(on.run("policy_head", motion))
        decision = Decision(logits, goals=on.tensor(own_goals), memory=memory)
        if self.training:
            decision.values = self.value_head(torch.cat([context, motion], -1)).squeeze(-1)
            decision.workings = Workings(team, whereabouts, lean, waypoints)
        return self.explain(decision, team, costs, chosen)

    def imitation_loss(
        self, observation: Observation, decision: Decision, advice: Advice
    ) -> Tensor:
        """The reader learns where teammates really are, and the head how to reach its waypoint.

        Copying the expert's actions would instead teach it to guess at teammates it never heard.
        """
        workings: Workings = decision.workings
        labels = torch.from_numpy(workings.team.rows[..., table.LABEL]).long().to(self.device)
        teams = torch.arange(len(labels), device=self.device)[:, None, None]
        misses = functional.smooth_l1_loss(
            workings.whereabouts, advice.whereabouts[teams, labels - 1], beta=0.05, reduction="none"
        )
        whereabouts_loss = (misses.sum(-1) * (labels > 0)).sum() / (labels > 0).sum()
        # Evolution cannot find a useful detour from none, so it starts from this rough one.
        unheard = 1 - (labels > 0).sum(-1) / labels.shape[1]
        lateness = self.tensor(decision.memory["plan"][..., 3] / 15).clamp(max=1)
        detour_loss = functional.mse_loss(workings.lean[..., 0], 2 * unheard - 0.5 - 0.6 * lateness)

        waypoints = workings.waypoints.detach()
        offsets = as_array(waypoints - observation.positions)
        steering = steering_advice(offsets, as_array(observation.velocities), self.dynamics)
        logits = self.policy_head(self._motion(waypoints, observation.own))
        steering_loss = functional.cross_entropy(
            logits.flatten(0, 1), self.tensor(steering).flatten(0, 1)
        )
        return whereabouts_loss + detour_loss + steering_loss

    def _value(self, inputs: Any) -> Any:
        return inputs + 0.1 * self._backend.run("encoder", inputs)

    def _read(self, team: Teammates) -> tuple[Any, Any]:
        """Where each known robot should be measured from, and the weight of its costs."""
        on, functions = self._backend, self._backend.functions
        rows = on.lift(team.rows)
        # A slower robot gets less far in a tick, so its rows go stale more slowly.
        age = team.rows[..., table.AGE, None] * (self.dynamics.top_speed / USUAL_SPEED)
        values = (
            self._value(rows[..., table.PAYLOAD]) if self.training else rows[..., table.PAYLOAD]
        )
        first, second, scalar = values[..., :2], values[..., 2:4], values[..., 4:]
        ages, length = on.lift(ramps(age, AGE_KNOTS[:-1], AGE_KNOTS[1:])), _city_blocks(second)
        pace = functions.tanh(on.lift(0.1 * age) / (length + 0.1))
        reach = on.run(
            "reader", functions.concatenate([ages, functions.tanh(length), pace, scalar], -1)
        )
        shift = reach[..., :1] * first + reach[..., 1:] * second
        return rows[..., table.POSITION] + shift, functions.exp(on.run("urgency", ages)[..., 0])

    def _costs(self, estimates: Array, targets: Array, weights: Array) -> Array:
        """[teams, robots, known robots, targets]."""
        blend, log_power = self.kernel.tolist()
        city, power = 0.5 + 0.5 * math.tanh(3 * blend), 1 + 2 * math.exp(min(2 * log_power, 1.0))
        # Single precision is safe here, as each entry is computed on its own, in any batch.
        dx, dy = gaps(estimates.astype(np.float32), targets.astype(np.float32))
        apart = city * (np.abs(dx) + np.abs(dy)) + (1 - city) * np.sqrt(dx * dx + dy * dy)
        return np.minimum(apart, 1e4) ** power * weights.astype(np.float32)[..., None]

    def _motion(self, waypoints: Any, own: Any) -> Any:
        offsets = waypoints - own[..., :2]
        length = _city_blocks(offsets)
        near, far = offsets / (length + 0.1), offsets / (length + 1.0)
        return self._backend.functions.concatenate([2 * near, 4 * far, own[..., 2:]], -1)


def _city_blocks(vectors: Any) -> Any:
    sizes = abs(vectors)
    return sizes[..., :1] + sizes[..., 1:]
