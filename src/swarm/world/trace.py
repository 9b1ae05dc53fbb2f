"""Results of episodes: the scores, and the trace that lets anyone simulate them again."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swarm.files import replacing
from swarm.world.arrays import Array
from swarm.world.settings import WorldSettings
from swarm.world.world import World

TRACE_VERSION = 1
MAX_TRACE_BYTES = 2**31
Z_95 = 1.96


@dataclass
class Tally:
    """Running sums over finished episodes, so that memory stays flat."""

    episodes: int = 0
    solved: int = 0
    steps: int = 0
    squared_steps: int = 0
    distance: float = 0.0
    final_reward: float = 0.0

    def add(self, world: World, solved: Array, finished: Array) -> None:
        """Count the teams where `finished`: [teams] is true."""
        steps = world.steps[finished]
        self.episodes += len(steps)
        self.solved += int(solved[finished].sum())
        self.steps += int(steps.sum())
        self.squared_steps += int((steps**2).sum())
        self.distance += float(world.distance()[finished].sum())
        self.final_reward += float(world.rewards()[finished].mean(-1).sum())

    def summary(self) -> dict[str, float]:
        """Means, with 95% intervals: Wilson's for success, and the normal one for steps."""
        count = max(self.episodes, 1)
        rate, steps = self.solved / count, self.steps / count
        shrink = Z_95**2 / count
        centre = (rate + shrink / 2) / (1 + shrink)
        margin = Z_95 * math.sqrt((rate * (1 - rate) + shrink / 4) / count) / (1 + shrink)
        variance = max(self.squared_steps - count * steps**2, 0) / max(count - 1, 1)
        return {
            "episodes": self.episodes,
            "success_rate": rate,
            "success_low": max(centre - margin, 0.0),
            "success_high": min(centre + margin, 1.0),
            "mean_steps": steps,
            "steps_margin": Z_95 * math.sqrt(variance / count),
            "mean_distance": self.distance / count,
            "mean_final_reward": self.final_reward / count,
        }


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
