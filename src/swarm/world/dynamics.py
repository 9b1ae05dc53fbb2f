"""A damped double integrator with five actions."""

from dataclasses import dataclass

import numpy as np

from swarm.world.arrays import Array

STEP_SECONDS = 0.1
DIRECTIONS = np.array([[0.0, 0.0], [1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
ACTION_COUNT = len(DIRECTIONS)
COAST = 0


@dataclass(frozen=True)
class Dynamics:
    acceleration: float = 5.0
    velocity_kept: float = 0.75

    @property
    def top_speed(self) -> float:
        return self.acceleration * STEP_SECONDS / (1 - self.velocity_kept)

    def step(self, positions: Array, velocities: Array, thrust: Array) -> tuple[Array, Array]:
        """All [..., 2]; `thrust` is in units of the acceleration, as in DIRECTIONS."""
        velocities = self.velocity_kept * velocities + self.acceleration * thrust * STEP_SECONDS
        return positions + velocities * STEP_SECONDS, velocities
