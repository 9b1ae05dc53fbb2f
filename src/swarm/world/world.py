"""A batch of teams, each in an episode of its own."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np

from swarm.world.arrays import Array, distances
from swarm.world.dynamics import DIRECTIONS
from swarm.world.scenario import Scenario
from swarm.world.settings import WorldSettings

CLUSTER_SPREAD = 0.08


class Purpose(IntEnum):
    """Separate random streams, so that no seed makes evaluation replay what training saw."""

    EVALUATION = 0
    TRAINING = 1
    VALIDATION = 2


class World:
    """An episode's every draw depends on its seed and number alone, whatever the batch.

    For the current step it holds:
        positions, velocities, sensed_positions, sensed_velocities: [teams, robots, 2]
        landmarks: [teams, landmarks, 2]
        links: [teams, robots, robots], true where the row could hear the column
        deliveries: [teams, hops, robots, robots], the links whose frame gets through
    """

    _PER_TEAM = (
        *("episodes", "steps", "positions", "velocities", "landmarks", "_rngs", "_cut"),
        *("sensed_positions", "sensed_velocities", "links", "deliveries"),
    )

    def __init__(
        self,
        settings: WorldSettings,
        seed: int,
        episodes: Iterable[int],
        scenario: Scenario | None = None,
        purpose: Purpose = Purpose.EVALUATION,
    ) -> None:
        self.settings, self.task = settings, settings.rules
        self._seed, self._scenario, self._purpose = seed, scenario, purpose
        self.episodes = np.array(list(episodes))
        teams, n = len(self.episodes), settings.n
        self.steps = np.zeros(teams, int)
        self.positions, self.velocities = np.zeros((2, teams, n, 2))
        self.sensed_positions, self.sensed_velocities = np.zeros((2, teams, n, 2))
        self.landmarks = np.zeros((teams, settings.landmark_count, 2))
        self.links, self._cut = np.zeros((2, teams, n, n), bool)
        self.deliveries = np.zeros((teams, settings.hops, n, n), bool)
        self._rngs = np.empty(teams, object)
        self._begin(np.arange(teams))

    def step(self, actions: Array) -> None:
        """actions: [teams, robots]."""
        thrust = DIRECTIONS[actions] * self.present[..., None]
        if self.settings.actuation_noise:
            noise = np.stack([rng.standard_normal(thrust.shape[1:]) for rng in self._rngs])
            thrust += self.settings.actuation_noise * noise
        self.positions, self.velocities = self.settings.dynamics.step(
            self.positions, self.velocities, thrust
        )
        self.steps = self.steps + 1
        self._sense_and_link(slice(None))

    def restart(self, finished: Array) -> None:
        """Give the next episode numbers to the teams where `finished`: [teams] is true."""
        teams = np.flatnonzero(finished)
        self.episodes[teams] = self.episodes.max() + 1 + np.arange(len(teams))
        self._begin(teams)

    def keep(self, teams: Array) -> None:
        for name in self._PER_TEAM:
            setattr(self, name, getattr(self, name)[teams])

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

    def timed_out(self) -> Array:
        return self.steps >= self.settings.max_steps

    def distance(self) -> Array:
        return self.task.distance(self._final_team(), self.landmarks)

    def rewards(self) -> Array:
        """[teams, robots]."""
        rewards = self.task.reward(self.positions, self.landmarks)
        return np.broadcast_to(rewards, self.positions.shape[:2])

    def _final_team(self) -> Array:
        return self.positions if self.settings.leave_step is None else self.positions[:, :-1]

    def _begin(self, teams: Array) -> None:
        for team in teams:
            episode = int(self.episodes[team])
            key = np.random.SeedSequence(self._seed, spawn_key=(self._purpose, episode))
            rng = self._rngs[team] = np.random.default_rng(key)
            self.positions[team], self.landmarks[team] = self._start(episode, rng)
        self.velocities[teams] = 0.0
        self.steps[teams] = 0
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
