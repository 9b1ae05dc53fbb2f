"""The hand-written baselines. They have no weights."""

import numpy as np
import torch

from swarm.policies import table
from swarm.policies.backend import as_array
from swarm.policies.base import Architecture, Decision, Memory, Observation
from swarm.policies.tabular import TablePolicy, TableState, Teammates
from swarm.world.arrays import Array
from swarm.world.expert import goals_of, look_ahead, steering_costs


class Gossip(TablePolicy):
    """Assign the robots that it knows of to the targets, and steer to its own."""

    name = "gossip"

    def __init__(self, task: str, architecture: Architecture) -> None:
        super().__init__(task, architecture, payload_width=2)

    def encode(self, observation: Observation, memory: Memory) -> TableState:
        return self.begin(observation, memory, as_array(observation.own)[..., 2:])

    def decide(self, state: TableState) -> Decision:
        team, own = self.teammates(state), as_array(state.observation.own)
        positions, velocities = own[..., :2], own[..., 2:]
        rows = team.rows.astype(float)
        ahead = look_ahead(rows[..., table.POSITION], rows[..., table.PAYLOAD])
        targets, counts = self.targets(state, team, ahead)
        costs = self.rules.travel_costs(ahead, targets)
        chosen = self.choose(costs, team, counts)
        goals = goals_of(chosen, positions, targets)
        offsets = self._waypoints(state, team, goals) - positions
        decision = Decision(
            logits=self.tensor(-steering_costs(offsets, velocities, self.dynamics)),
            goals=self.tensor(goals),
            memory=self.remember(state),
        )
        return self.explain(decision, team, costs, chosen)

    def _waypoints(self, state: TableState, team: Teammates, goals: Array) -> Array:
        return goals


class DriftingGossip(Gossip):
    """Gossip that first drifts to the landmarks' centre, while it knows of few teammates."""

    name = "gossip-drift"
    share_wanted = 0.7
    most_wanted = 7
    ticks = 10

    def fresh_memory(self, teams: int, robots: int) -> Memory:
        return {**super().fresh_memory(teams, robots), "ticks": torch.zeros(teams, robots)}

    def _waypoints(self, state: TableState, team: Teammates, goals: Array) -> Array:
        landmarks = as_array(state.observation.landmarks)
        wanted = min(self.share_wanted * landmarks.shape[1], self.most_wanted)
        lonely = (team.counts < wanted) & (as_array(state.memory["ticks"]) < self.ticks)
        centre = landmarks.mean(1, keepdims=True)
        return np.where(lonely[..., None], centre, goals)

    def remember(self, state: TableState) -> Memory:
        return {**super().remember(state), "ticks": state.memory["ticks"] + 1}
