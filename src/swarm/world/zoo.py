"""The tasks as PettingZoo parallel environments, for outside learners."""

import secrets
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from swarm.validation import check
from swarm.world.arrays import Array
from swarm.world.dynamics import ACTION_COUNT
from swarm.world.settings import WorldSettings
from swarm.world.world import World

Infos = dict[str, dict[str, Any]]


class SwarmEnv(ParallelEnv):  # type: ignore[misc]
    """A robot observes its position and velocity, then the offset to each landmark.

    With `see_neighbours`, (1, offset) follows for each robot that it has a link to, nearest first,
    and zeros for the rest. That stands in for messages, which most learners do not have.
    """

    render_mode = None

    def __init__(
        self, task: str = "coverage", see_neighbours: bool = True, **settings: Any
    ) -> None:
        self.settings = check(WorldSettings, {"task": task, **settings})
        self.metadata = {"name": f"swarm_{task}_v0", "render_modes": [], "is_parallelizable": True}
        n, landmarks = self.settings.n, self.settings.landmark_count
        self._seen = n - 1 if see_neighbours else 0
        self.possible_agents = [f"robot_{robot}" for robot in range(n)]
        self.agents: list[str] = []
        size = 4 + 2 * landmarks + 3 * self._seen
        self.observation_spaces = {
            name: Box(-np.inf, np.inf, (size,)) for name in self.possible_agents
        }
        self.action_spaces: dict[str, Any] = {
            name: Discrete(ACTION_COUNT) for name in self.possible_agents
        }
        self.state_space = Box(-np.inf, np.inf, (4 * n + 2 * landmarks,))
        self._seed, self._episode = secrets.randbits(63), -1

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Array], Infos]:
        """After a seed, the episodes are those of `swarm eval` with that seed, in order."""
        self._seed, self._episode = (self._seed, self._episode + 1) if seed is None else (seed, 0)
        self.world = World(self.settings, self._seed, [self._episode])
        self.agents = list(self.possible_agents)
        return self._observations(), {name: {} for name in self.agents}

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        names, world = self.possible_agents, self.world
        for name in names:
            if not 0 <= actions[name] < ACTION_COUNT:
                raise ValueError(f"{name}: {actions[name]} is not an action from 0 to 4")
        world.step(np.array([[int(actions[name]) for name in names]]))
        solved = bool(world.solved()[0])
        timed_out = bool(world.timed_out()[0]) and not solved
        self.agents = [] if solved or timed_out else self.agents
        rewards = dict(zip(names, world.rewards()[0].tolist(), strict=True))
        ends = dict.fromkeys(names, solved), dict.fromkeys(names, timed_out)
        return self._observations(), rewards, *ends, {name: {"solved": solved} for name in names}

    def state(self) -> Array:
        parts = self.world.positions, self.world.velocities, self.world.landmarks
        return np.concatenate([part.ravel() for part in parts], dtype=np.float32)

    def render(self) -> None:
        """Nothing is drawn here."""

    def _observations(self) -> dict[str, Array]:
        own, links, n = self.world.sensed()[0], self.world.links[0], self.settings.n
        offsets = own[None, :, :2] - own[:, None, :2]
        order = np.argsort(np.where(links, np.square(offsets).sum(-1), np.inf), -1)[:, : self._seen]
        others = np.concatenate([np.ones((n, n, 1)), offsets], -1) * links[..., None]
        neighbours = np.take_along_axis(others, order[..., None], 1)
        landmarks = self.world.landmarks[0] - own[:, None, :2]
        rows = np.concatenate(
            [own, landmarks.reshape(n, -1), neighbours.reshape(n, -1)], -1, dtype=np.float32
        )
        return dict(zip(self.possible_agents, rows, strict=True))


parallel_env = SwarmEnv
