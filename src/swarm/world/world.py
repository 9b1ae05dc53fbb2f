"""A batch of teams, each in an episode of its own."""

from collections.abc import Iterable

import numpy as np

from swarm.world.arrays import Array, distances
from swarm.world.dynamics import DIRECTIONS
from swarm.world.environment import Environment, Purpose
from swarm.world.scenario import Scenario
from swarm.world.settings import WorldSettings

CLUSTER_SPREAD = 0.08


class World(Environment):
    """Mobile robots on one of the tasks.

    For the current step it holds:
        positions, velocities, sensed_positions, sensed_velocities: [teams, robots, 2]
        links: [teams, robots, robots], true where the row could hear the column
    """

    per_team = (
        "positions",
        "velocities",
        "sensed_positions",
        "sensed_velocities",
        "links",
        "_rngs",
        "_cut",
    )

    def __init__(
        self,
        settings: WorldSettings,
        seed: int,
        episodes: Iterable[int],
        scenario: Scenario | None = None,
        purpose: Purpose = Purpose.EVALUATION,
    ) -> None:
        super().__init__(seed, episodes, purpose, settings.max_steps)
        self.settings, self.task, self._scenario = settings, settings.rules, scenario
        teams, n = len(self.episodes), settings.n
        self.positions, self.velocities = np.zeros((2, teams, n, 2))
        self.sensed_positions, self.sensed_velocities = np.zeros((2, teams, n, 2))
        self.landmarks = np.zeros((teams, settings.landmark_count, 2))
        self.links, self._cut = np.zeros((2, teams, n, n), bool)
        self.deliveries = np.zeros((teams, settings.hops, n, n), bool)
        self._rngs = np.empty(teams, object)
        self._begin(np.arange(teams))

    def sensed(self) -> Array:
        return np.concatenate([self.sensed_positions, self.sensed_velocities], -1)

    def step(self, actions: Array) -> None:
        thrust = DIRECTIONS[actions] * self.present[..., None]
        if self.settings.actuation_noise:
            noise = np.stack([rng.standard_normal(thrust.shape[1:]) for rng in self._rngs])
            thrust += self.settings.actuation_noise * noise
        self.positions, self.velocities = self.settings.dynamics.step(
            self.positions, self.velocities, thrust
        )
        self.steps = self.steps + 1
        self._sense_and_link(slice(None))

    @property
    def present(self) -> Array:
        """[teams, robots]: false for a robot that has left, or has yet to join."""
        present = np.ones(self.positions.shape[:2], bool)
        if self.settings.leave_step is not None:
            present[:, -1] = self.steps < self.settings.leave_step
        if self.settings.join_step is not None:
            present[:, -1] = self.steps >= self.settings.join_step
        return present

    def solved(self) -> Array:
        """[teams]. Where a robot leaves or joins, only the team after that can solve the task."""
        changed = self.steps > self.settings.team_changes_at
        return changed & self.task.solved(self._final_team(), self.landmarks)

    def figures(self) -> dict[str, Array]:
        return {"mean_distance": self.distance(), "mean_final_reward": self.rewards().mean(-1)}

    def distance(self) -> Array:
        return self.task.distance(self._final_team(), self.landmarks)

    def rewards(self) -> Array:
        rewards = self.task.reward(self.positions, self.landmarks)
        return np.broadcast_to(rewards, self.positions.shape[:2])

    def _final_team(self) -> Array:
        return self.positions if self.settings.leave_step is None else self.positions[:, :-1]

    def _begin(self, teams: Array) -> None:
        for team in teams:
            rng = self._rngs[team] = self._rng(team)
            self.positions[team], self.landmarks[team] = self._start(self.episodes[team], rng)
        self.velocities[teams] = 0.0
        self._sense_and_link(teams)

    def _start(self, episode: int, rng: np.random.Generator) -> tuple[Array, Array]:
        if self._scenario:
            start = self._scenario.episodes[episode % len(self._scenario.episodes)]
            return np.array(start.robots), np.array(start.landmarks)
        side, n = self.settings.side, self.settings.n
        positions = rng.uniform(-side / 2, side / 2, (n, 2))
        if self.settings.starts == "clustered":
            around = rng.normal(positions[0], CLUSTER_SPREAD * side, (n, 2))
            positions = np.clip(around, -side / 2, side / 2)
        return positions, self.task.place_landmarks(rng, self.settings.landmark_count, side)

    def _sense_and_link(self, teams: Array | slice) -> None:
        settings, n = self.settings, self.settings.n
        positions, rngs, steps = self.positions[teams], self._rngs[teams], self.steps[teams]
        self.sensed_positions[teams] = positions
        self.sensed_velocities[teams] = self.velocities[teams]
        if settings.sensing_noise:
            noise = np.stack([rng.normal(0, settings.sensing_noise, (2, n, 2)) for rng in rngs])
            self.sensed_positions[teams] += noise[:, 0]
            self.sensed_velocities[teams] += noise[:, 1]

        links = in_range(distances(positions, positions), settings.radio_range)
        links &= ~np.eye(n, dtype=bool)
        links[:, -1] &= self.present[teams, -1:]
        links[:, :, -1] = links[:, -1]
        if settings.dropout:
            self._draw_cuts(np.arange(len(self.steps))[teams][steps % settings.dropout_period == 0])
            links &= ~self._cut[teams]
        self.links[teams] = links

        # With a delay, nothing has arrived yet in an episode's first steps.
        deliveries = links[:, None] & (steps >= settings.delay)[:, None, None, None]
        if settings.loss:
            draws = np.stack([rng.random((settings.hops, n, n)) for rng in rngs])
            deliveries = deliveries & (draws >= settings.loss)
        self.deliveries[teams] = deliveries

    def _draw_cuts(self, teams: Array) -> None:
        if len(teams):
            draws = np.stack([rng.random(self._cut.shape[1:]) for rng in self._rngs[teams]])
            upper = np.triu(draws < self.settings.dropout, 1)
            self._cut[teams] = upper | upper.swapaxes(1, 2)


def in_range(apart: Array, radius: float) -> Array:
    """A radius of 0 switches the radio off, even between robots on the same spot."""
    return (apart <= radius) & (radius > 0)
