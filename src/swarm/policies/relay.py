"""The default policy: learned values in a relayed table, and an assignment for attention."""

from dataclasses import dataclass

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from swarm.policies import table
from swarm.policies.base import Advice, Architecture, Decision, Memory, Observation
from swarm.policies.layers import mlp
from swarm.policies.tabular import TablePolicy, TableState, Teammates, as_array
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

    def evolved_parameters(self) -> list[nn.Parameter]:
        return [self.kernel, *self.urgency.parameters(), *self.detour.parameters()]

    def fresh_memory(self, teams: int, robots: int) -> Memory:
        # The plan is the last goal, the share of the team known then, and the ticks so far.
        return {
            **super().fresh_memory(teams, robots),
            "plan": self.tensor(np.zeros((teams, robots, 4))),
        }

    def encode(self, observation: Observation, memory: Memory) -> TableState:
        goal, share, ticks = memory["plan"].split([2, 1, 1], -1)
        heading = (goal - observation.positions) * (ticks > 0)
        inputs = torch.cat([observation.velocities, heading, share], -1)
        # In training, rows carry the encoder's input and are encoded where they are read. That
        # gives the same values, and lets gradients reach the encoder through rows of any age.
        return self.begin(observation, memory, inputs if self.training else self._value(inputs))

    def decide(self, state: TableState) -> Decision:
        observation, team = state.observation, self.teammates(state)
        positions = as_array(observation.positions)
        whereabouts, weights = self._read(team)
        estimates = as_array(whereabouts)
        targets, counts = self.targets(state, team, estimates)
        costs = self._costs(estimates, targets, as_array(weights))
        chosen = self.choose(costs, team, counts)
        goals = goals_of(chosen, positions, targets).astype(positions.dtype)

        ticks = as_array(state.memory["plan"])[..., 3]
        share, remaining = team.counts / counts, np.abs(goals - positions).sum(-1)
        stale = (team.rows[..., table.AGE] > 1).sum(-1) / team.counts
        facts = np.stack([ticks, share, stale, team.counts, remaining, counts], -1)
        context = self.tensor(ramps(facts[..., _CONTEXT_SOURCES], _CONTEXT_STARTS, _CONTEXT_ENDS))
        centres = as_array(observation.landmarks).mean(1, keepdims=True)
        inward = self.tensor((centres - goals) * (ticks < LAST_DETOUR_TICK)[..., None])
        own_goals, lean = self.tensor(goals), self.detour(context)
        waypoints = torch.addcmul(own_goals, lean.clamp(0, 1), inward)

        motion = self._motion(waypoints, observation)
        plan = np.concatenate([goals, np.stack([np.minimum(share, 1), ticks + 1], -1)], -1)
        memory = {**self.remember(state), "plan": self.tensor(plan)}
        decision = Decision(self.policy_head(motion), goals=own_goals, memory=memory)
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
        lateness = (decision.memory["plan"][..., 3] / 15).clamp(max=1)
        detour_loss = functional.mse_loss(workings.lean[..., 0], 2 * unheard - 0.5 - 0.6 * lateness)

        waypoints = workings.waypoints.detach()
        offsets = as_array(waypoints - observation.positions)
        steering = steering_advice(offsets, as_array(observation.velocities), self.dynamics)
        logits = self.policy_head(self._motion(waypoints, observation))
        steering_loss = functional.cross_entropy(
            logits.flatten(0, 1), self.tensor(steering).flatten(0, 1)
        )
        return whereabouts_loss + detour_loss + steering_loss

    def _value(self, inputs: Tensor) -> Tensor:
        return inputs + 0.1 * self.encoder(inputs)

    def _read(self, team: Teammates) -> tuple[Tensor, Tensor]:
        """Where each known robot should be measured from, and the weight of its costs."""
        rows = self.tensor(team.rows)
        # A slower robot gets less far in a tick, so its rows go stale more slowly.
        age = team.rows[..., table.AGE, None] * (self.dynamics.top_speed / Dynamics().top_speed)
        values = rows[..., table.PAYLOAD]
        first, second, scalar = (self._value(values) if self.training else values).split(2, -1)
        ages = self.tensor(ramps(age, AGE_KNOTS[:-1], AGE_KNOTS[1:]))
        length = second.abs().sum(-1, keepdim=True)
        pace = (self.tensor(0.1 * age) / (length + 0.1)).tanh()
        reach = self.reader(torch.cat([ages, length.tanh(), pace, scalar], -1))
        shift = reach[..., :1] * first + reach[..., 1:] * second
        return rows[..., table.POSITION] + shift, self.urgency(ages)[..., 0].exp()

    def _costs(self, estimates: Array, targets: Array, weights: Array) -> Array:
        """[teams, robots, known robots, targets]."""
        blend, log_power = self.kernel.tolist()
        city, power = 0.5 + 0.5 * np.tanh(3 * blend), 1 + 2 * np.exp(min(2 * log_power, 1.0))
        # Single precision is safe here, as each entry is computed on its own, in any batch.
        dx, dy = gaps(estimates.astype(np.float32), targets.astype(np.float32))
        apart = float(city) * (np.abs(dx) + np.abs(dy)) + float(1 - city) * np.sqrt(
            dx * dx + dy * dy
        )
        return np.minimum(apart, 1e4) ** float(power) * weights.astype(np.float32)[..., None]

    @staticmethod
    def _motion(waypoints: Tensor, observation: Observation) -> Tensor:
        offsets = waypoints - observation.positions
        length = offsets.abs().sum(-1, keepdim=True)
        near, far = offsets / (length + 0.1), offsets / (length + 1.0)
        return torch.cat([2 * near, 4 * far, observation.velocities], -1)
