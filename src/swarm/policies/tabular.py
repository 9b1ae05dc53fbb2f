"""What `gossip` and `relay` share: they pass tables around, then assign robots to targets."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from swarm.errors import InputError
from swarm.policies import table
from swarm.policies.backend import as_array
from swarm.policies.base import Architecture, Decision, Memory, Observation, Policy
from swarm.world.arrays import Array, assign, distances, pick
from swarm.world.pistonball import PISTONBALL
from swarm.world.settings import MAX_DELAY
from swarm.world.tasks import find_task

MAX_TARGETS = 128


@dataclass
class TableState:
    observation: Observation
    memory: Memory
    roster: Array
    table: Array
    #: The robot's own latest rows, newest first: [teams, robots, MAX_DELAY + 1, width].
    history: Array
    delays: Array
    has_listened: bool = False
    #: Teammates to count in this tick's assignment, whatever the table says: id, x and y of each.
    standing: Array | None = None

    @property
    def own(self) -> Array:
        return self.history[:, :, 0]


@dataclass
class Teammates:
    """Each robot's own view of its team."""

    rows: Array  # [teams, robots, slots, width]
    counts: Array  # [teams, robots]
    own_slot: Array  # [teams, robots]
    #: For a robot on its own, the slots of teammates that cannot move.
    standing: Array | None = None

    def own(self, per_slot: Array) -> Array:
        """[teams, robots, slots, width] gives [teams, robots, width]."""
        return pick(per_slot, self.own_slot[..., None])[..., 0, :]


class TablePolicy(Policy[TableState]):
    message_rows = table.MAX_ROWS
    gives_goals = True

    def __init__(self, task: str, architecture: Architecture, payload_width: int) -> None:
        if task == PISTONBALL:
            raise InputError(
                f"policy: {self.name} is for robots that drive to targets, not for {task}"
            )
        super().__init__(task, architecture)
        self.rules = find_task(task)
        self.message_width = table.KEY_WIDTH + payload_width
        #: Ticks of silence after which a teammate counts as gone.
        self.max_age = self.rules.patience
        #: A bag's format version records this, since release 0.1.0 compared stamps by size alone.
        self.cyclic_stamps = True

    def fresh_memory(self, teams: int, robots: int) -> Memory:
        return {
            "table": torch.zeros(teams, robots, robots, self.message_width),
            "history": torch.zeros(teams, robots, MAX_DELAY + 1, self.message_width),
            "delays": torch.zeros(teams, robots),
        }

    def remember(self, state: TableState) -> Memory:
        return {
            key: torch.from_numpy(getattr(state, key)) for key in ("table", "history", "delays")
        }

    def begin(self, observation: Observation, memory: Memory, payload: Array) -> TableState:
        ids, clocks, sensed = map(as_array, observation[:3])
        own = table.own_rows(ids, clocks, sensed[..., :2], payload)
        roster, rows = table.begin_tick(as_array(memory["table"]), own, self.max_age)
        history = np.concatenate([own[:, :, None], as_array(memory["history"])[:, :, :-1]], 2)
        return TableState(observation, memory, roster, rows, history, as_array(memory["delays"]))

    def speak(self, state: TableState) -> Tensor:
        return torch.from_numpy(table.current(state.table, self.max_age))

    def listen(self, state: TableState, messages: Tensor, heard: Tensor) -> TableState:
        roster, rows, offered = table.align(state.roster, state.table, as_array(messages))
        own, mask, delays = state.own, as_array(heard), state.delays
        if not state.has_listened:
            delays = table.link_delays(roster, own, offered, mask, delays)
        merged = table.merge(roster, rows, own, offered, mask, self.cyclic_stamps)
        return TableState(
            state.observation, state.memory, roster, merged, state.history, delays, True
        )

    def keep_places(self, state: TableState, standing: Array) -> TableState:
        """Have a robot on its own plan around teammates that send no rows: [count, 3]."""
        return replace(state, standing=standing)

    def positions_known(self, memory: Memory, max_age: int) -> dict[int, tuple[float, float]]:
        """By id, the robots of which a robot on its own has a row of at most that age."""
        return {
            int(row[table.LABEL]) - 1: tuple(row[table.POSITION])
            for row in memory["table"][0, 0].tolist()
            if row[table.LABEL] > 0 and row[table.AGE] <= max_age
        }

    def teammates(self, state: TableState) -> Teammates:
        """Over a slow radio a robot counts itself as the others see it, by a row as old as theirs.

        Otherwise each robot believes itself ahead, and two of them swap targets for ever.
        """
        rows = state.table
        if state.standing is not None:
            rows = table.with_standing(rows, state.own, state.standing)
        team = Teammates(*table.known_first(rows, state.own, self.max_age))
        if state.standing is not None:
            labels = team.rows[0, 0, :, table.LABEL]
            team.standing = np.flatnonzero(np.isin(labels, state.standing[:, 0] + 1))
        if state.delays.any():
            as_seen = pick(state.history, state.delays.astype(int)[..., None])[..., 0, :]
            which, robot = (as_seen[..., table.LABEL] > 0).nonzero()
            team.rows[which, robot, team.own_slot[which, robot]] = as_seen[which, robot]
        return team

    def targets(
        self, state: TableState, team: Teammates, whereabouts: Array
    ) -> tuple[Array, Array]:
        """The points that each robot sees as open, [teams, robots, points, 2], and their count."""
        landmarks = as_array(state.observation.landmarks)[:, None]
        points, counts = self.rules.targets(landmarks, whereabouts, team.counts)
        if points.shape[:2] != counts.shape:
            points = np.broadcast_to(points, (*counts.shape, *points.shape[-2:]))
        if points.shape[-2] > MAX_TARGETS:
            apart = distances(state.own[..., None, table.POSITION], points)[..., 0, :]
            points = pick(points, np.sort(np.argsort(apart, -1)[..., :MAX_TARGETS], -1))
        return points, np.minimum(counts, MAX_TARGETS)

    @staticmethod
    def choose(costs: Array, team: Teammates, target_counts: Array) -> Array:
        """[teams, robots]: each robot's own target in its cheapest assignment."""
        # Single precision hides rounding noise, so that all robots break a tie the same way.
        costs = costs.astype(np.float32)
        if team.standing is not None:
            # They get their nearest targets first. Otherwise one could be asked to move along.
            rows = costs[0, 0, team.standing, : target_counts.item()]
            is_kept = np.arange(costs.shape[-1]) == assign(rows)[:, None]
            costs[0, 0, team.standing] = np.where(is_kept, -1.0, 1.0) * 2 * (costs.max() + 1)
        chosen = assign(costs, team.counts, target_counts)
        return team.own(chosen[..., None])[..., 0]

    def explain(self, decision: Decision, team: Teammates, costs: Array, chosen: Array) -> Decision:
        """A robot's attention to a teammate is how strong a claim that one has on its target."""
        if self.explains:
            labels = team.rows[..., table.LABEL]
            rivalry = pick(costs.swapaxes(2, 3), chosen[..., None])[..., 0, :]
            claims = (labels > 0) / (rivalry + 0.1)
            decision.attention = torch.from_numpy(claims / claims.sum(-1, keepdims=True))
            decision.attended = torch.from_numpy(labels - 1)
        return decision
