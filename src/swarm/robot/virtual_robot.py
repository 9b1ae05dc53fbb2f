"""Goals for a real base, from a policy that names none."""

import numpy as np

from swarm.world.arrays import Array
from swarm.world.dynamics import DIRECTIONS, Dynamics


class VirtualRobot:
    """For a policy that gives actions but no goal: a point that obeys them, for the base to follow.

    The point dithers as a simulated robot does. Its running mean does not.
    """

    SMOOTHING = 0.05
    #: The mean is held until it has moved this far, so that the base can come to rest.
    DEADBAND = 0.04

    def __init__(self, position: Array) -> None:
        self.position, self.velocity = position, np.zeros(2)
        self._mean = self._held = position

    def follow(self, action: int) -> Array:
        self.position, self.velocity = Dynamics().step(
            self.position, self.velocity, DIRECTIONS[action]
        )
        self._mean = self._mean + self.SMOOTHING * (self.position - self._mean)
        if np.linalg.norm(self._mean - self._held) > self.DEADBAND:
            self._held = self._mean
        return self._held
