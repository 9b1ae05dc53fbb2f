"""The trace: every step of some episodes, so that anyone can simulate them again."""

from pathlib import Path

import numpy as np

from swarm.files import replacing
from swarm.world.arrays import Array
from swarm.world.settings import WorldSettings
from swarm.world.world import World

TRACE_VERSION = 1
MAX_TRACE_BYTES = 2**31


class Trace:
    def __init__(self, settings: WorldSettings, episodes: int) -> None:
        self._settings = settings
        steps, n = settings.max_steps, settings.n
        self.landmarks = np.zeros((episodes, settings.landmark_count, 2))
        self.positions = np.zeros((episodes, steps + 1, n, 2))
        self.actions = np.full((episodes, steps, n), -1, np.int8)
        self.links = np.zeros((episodes, steps, n, n), bool)

    @staticmethod
    def size(settings: WorldSettings, episodes: int) -> int:
        """Bytes in memory."""
        return episodes * (settings.max_steps + 1) * settings.n * (settings.n + 17)

    def step(self, world: World, actions: Array) -> None:
        """Step the world, and keep what happened."""
        now = world.episodes, world.steps
        self.landmarks[world.episodes] = world.landmarks
        self.positions[now], self.links[now] = world.positions, world.links
        self.actions[now] = actions * world.present
        world.step(actions)
        self.positions[world.episodes, world.steps] = world.positions

    def save(self, path: Path, episodes: int) -> None:
        """Write the first `episodes`, which are those that finished."""
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file,
                version=TRACE_VERSION,
                task=self._settings.task,
                radius=self._settings.radio_range,
                landmarks=self.landmarks[:episodes],
                positions=self.positions[:episodes],
                actions=self.actions[:episodes],
                links=self.links[:episodes],
            )
