"""What tells a robot its pose, truly or falsely."""

import random
from collections import deque

from swarm.floor.base import Base
from swarm.robot.geometry import Pose
from swarm.robot.localisation import PoseReading


class PoseSource:
    """A localiser or, with an `origin`, wheel odometry. Its attributes are its faults."""

    def __init__(self, base: Base, chance: random.Random) -> None:
        self._base, self._chance = base, chance
        #: Where the odometry's frame lies in the map.
        self.origin: Pose | None = None
        self.is_silent = False
        #: Whether it repeats its last reading, with new stamps.
        self.is_frozen = False
        #: Added to the position and the yaw.
        self.error = Pose()
        #: The standard deviation of each coordinate, in metres, and of the yaw, in radians.
        self.noise = 0.0
        #: Seconds from taking a reading to publishing it.
        self.delay = 0.0
        #: Seconds by which its clock is ahead.
        self.skew = 0.0
        #: Seconds between readings, if that is longer than the floor's step.
        self.period, self._read_at = 0.0, 0.0
        self._taken: deque[tuple[float, PoseReading]] = deque()
        self._last: PoseReading | None = None

    def restart(self) -> None:
        """Wheel odometry starts again from zero, wherever the robot is."""
        self.origin = self._base.pose

    def read(self, wall: float) -> PoseReading | None:
        """Take a reading, and give the latest one that is old enough to publish."""
        if abs(wall - self._read_at) > self.period - 1e-3:
            self._read_at = wall
            if not (self.is_frozen and self._last):
                self._last = self._measure()
            self._taken.append((wall, PoseReading(*self._last[:3], wall + self.skew)))
        due = None
        while self._taken and self._taken[0][0] + self.delay <= wall + 1e-3:
            due = self._taken.popleft()[1]
        return None if self.is_silent else due

    def _measure(self) -> PoseReading:
        pose = self._base.pose.seen_from(self.origin) if self.origin else self._base.pose
        position, yaw = pose.position + self.error.position, pose.yaw + self.error.yaw
        if self.noise:
            x, y, turn = (self._chance.gauss(0, self.noise) for _ in range(3))
            position, yaw = position + complex(x, y), yaw + turn
        return PoseReading("odom" if self.origin else "map", Pose(position, yaw), self._base.twist)
