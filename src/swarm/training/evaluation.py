"""Greedy episodes, batched, with no ROS."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from swarm.policies import table
from swarm.policies.base import Policy
from swarm.policies.team import Teams, observe
from swarm.protocol.frame import HEADER_BYTES
from swarm.world.arrays import Array
from swarm.world.environment import Environment, Purpose
from swarm.world.expert import central_plan, steering_costs
from swarm.world.kinds import AnySettings, make
from swarm.world.pistonball import PistonSettings
from swarm.world.scenario import Scenario
from swarm.world.tally import Tally
from swarm.world.trace import Trace
from swarm.world.world import World

#: Every robot holds a robots-by-targets matrix. This many entries at once stay in the CPU's cache.
ENTRIES_AT_ONCE = 300_000
MAX_TEAMS_AT_ONCE = 500


@dataclass
class Evaluation:
    tally: Tally = field(default_factory=Tally)
    bytes_sent: int = 0
    robot_ticks: int = 0

    def summary(self) -> dict[str, float]:
        sent = self.bytes_sent / max(self.robot_ticks, 1)
        return {**self.tally.summary(), "bytes_per_robot_tick": sent}


def evaluate(
    policy: Policy[Any] | None,
    settings: AnySettings,
    episodes: int,
    seed: int,
    *,
    scenario: Scenario | None = None,
    trace: Trace | None = None,
    purpose: Purpose = Purpose.EVALUATION,
    alter: Callable[[Tensor], Tensor] | None = None,
    on_finished: Callable[[int], object] = lambda count: None,
) -> Evaluation:
    """With no policy, the central expert drives. `alter` tampers with messages, for ablations."""
    result = Evaluation()
    batch = _teams_at_once(settings)
    for first in range(0, episodes, batch):
        numbers = range(first, min(first + batch, episodes))
        world = make(settings, seed, numbers, purpose, scenario)
        teams = Teams(policy, len(numbers), settings.n, settings.delay) if policy else None
        while len(world.episodes):
            actions = _act(teams, world, result, alter) if teams else _central_actions(world)
            if trace and isinstance(world, World):
                trace.step(world, actions)
            else:
                world.step(actions)
            solved = world.solved()
            finished = solved | world.timed_out()
            if finished.any():
                result.tally.add(world, solved, finished)
                on_finished(int(finished.sum()))
                world.keep(~finished)
                if teams:
                    teams.keep(~finished)
    return result


def shuffle_values(seed: int) -> Callable[[Tensor], Tensor]:
    """An ablation for table policies: each row arrives with the value of some other robot's row."""
    rng = np.random.default_rng(seed)

    def alter(messages: Tensor) -> Tensor:
        rows = messages.numpy().copy()
        for team in rows:
            used = team[..., table.LABEL] > 0
            team[used, table.PAYLOAD] = rng.permutation(team[used, table.PAYLOAD])
        return torch.from_numpy(rows)

    return alter


def _teams_at_once(settings: AnySettings) -> int:
    if isinstance(settings, PistonSettings):
        return 1 if settings.observation == "pixels" else 32
    entries = settings.n**2 * max(settings.n, settings.landmark_count) * (1 + settings.delay)
    return min(max(ENTRIES_AT_ONCE // entries, 1), MAX_TEAMS_AT_ONCE)


@torch.no_grad()
def _act(
    teams: Teams, world: Environment, result: Evaluation, alter: Callable[[Tensor], Tensor] | None
) -> Array:
    decision = teams.tick(teams.moment(*observe(teams.policy, world)), alter)
    actions = decision.logits.argmax(-1).numpy(force=True)
    result.robot_ticks += actions.size
    for said in filter(Tensor.numel, teams.said):
        rows = np.count_nonzero(np.abs(said.float().numpy(force=True)) @ np.ones(said.shape[-1]))
        result.bytes_sent += actions.size * HEADER_BYTES + 4 * said.shape[-1] * int(rows)
    return actions


def _central_actions(world: Environment) -> Array:
    assert isinstance(world, World)
    team = slice(None) if world.settings.leave_step is None else slice(-1)
    goals = world.positions.copy()
    goals[:, team] = central_plan(
        world.task, world.positions[:, team], world.velocities[:, team], world.landmarks
    )
    offsets = goals - world.positions
    return steering_costs(offsets, world.velocities, world.settings.dynamics).argmin(-1)
