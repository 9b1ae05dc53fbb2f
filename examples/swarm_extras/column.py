"""A task of your own: queue up behind a landmark."""

import numpy as np

from swarm.world.arrays import Array
from swarm.world.tasks import Task

GAP = 0.3


class Column(Task):
    name = "column"
    landmark_count = 1
    radius = 2.0
    tolerance = 0.1

    def place_landmarks(self, rng: np.random.Generator, count: int, arena: float) -> Array:
        return rng.uniform(-arena / 4, arena / 4, (count, 2))

    def targets(self, landmarks: Array, positions: Array, robots: Array) -> tuple[Array, Array]:
        """One point for each robot known, in a line to the south of the landmark."""
        places = np.arange(positions.shape[-2])[:, None]
        return landmarks - places * [0.0, GAP], robots
