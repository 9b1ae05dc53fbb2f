"""What training and evaluation need of a batch of episodes, whatever is simulated in them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import IntEnum
from typing import ClassVar

import numpy as np

from swarm.world.arrays import Array


class Purpose(IntEnum):
    """Separate random streams, so that no seed makes evaluation replay what training saw."""

    EVALUATION = 0
    TRAINING = 1
    VALIDATION = 2


class Environment(ABC):
    """An episode's every draw depends on its seed and number alone, whatever the batch."""

    #: The subclass's arrays that have one entry for each team.
    per_team: ClassVar[tuple[str, ...]]
    landmarks: Array  # [teams, landmarks, 2]
    deliveries: Array  # [teams, hops, robots, robots], true where the row gets the column's frame

    def __init__(
        self, seed: int, episodes: Iterable[int], purpose: Purpose, max_steps: int
    ) -> None:
        self._seed, self._purpose, self._max_steps = seed, purpose, max_steps
        self.episodes = np.array(list(episodes))
        self.steps = np.zeros(len(self.episodes), int)

    @abstractmethod
    def sensed(self) -> Array:
        """[teams, robots, features]: what each robot observes of itself and its surroundings."""

    @abstractmethod
    def step(self, actions: Array) -> None:
        """actions: [teams, robots]."""

    @abstractmethod
    def solved(self) -> Array:
        """[teams]."""

    @abstractmethod
    def rewards(self) -> Array:
        """[teams, robots], for the last step."""

    @abstractmethod
    def figures(self) -> dict[str, Array]:
        """[teams] of each figure whose mean over finished episodes is reported."""

    @abstractmethod
    def _begin(self, teams: Array) -> None:
        """Start the episodes that these teams now have the numbers of."""

    def timed_out(self) -> Array:
        return self.steps >= self._max_steps

    def restart(self, finished: Array) -> None:
        """Give the next episode numbers to the teams where `finished`: [teams] is true."""
        teams = np.flatnonzero(finished)
        self.episodes[teams] = self.episodes.max() + 1 + np.arange(len(teams))
        self.steps[teams] = 0
        self._begin(teams)

    def keep(self, teams: Array) -> None:
        for name in ("episodes", "steps", "landmarks", "deliveries", *self.per_team):
            setattr(self, name, getattr(self, name)[teams])

    def _rng(self, team: int) -> np.random.Generator:
        key = self._purpose, int(self.episodes[team])
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=key))
