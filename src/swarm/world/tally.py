"""Scores over many episodes."""

import math
from dataclasses import dataclass, field

from swarm.world.arrays import Array
from swarm.world.environment import Environment

Z_95 = 1.96


@dataclass
class Tally:
    """Running sums over finished episodes, so that memory stays flat."""

    episodes: int = 0
    solved: int = 0
    steps: int = 0
    squared_steps: int = 0
    figures: dict[str, float] = field(default_factory=dict)

    def add(self, world: Environment, solved: Array, finished: Array) -> None:
        """Count the teams where `finished`: [teams] is true."""
        steps = world.steps[finished]
        self.episodes += len(steps)
        self.solved += int(solved[finished].sum())
        self.steps += int(steps.sum())
        self.squared_steps += int((steps**2).sum())
        for name, values in world.figures().items():
            self.figures[name] = self.figures.get(name, 0.0) + float(values[finished].sum())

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
            **{name: total / count for name, total in self.figures.items()},
        }
