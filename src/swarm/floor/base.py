"""A simulated base, which stands in for the hardware."""

import math
from collections.abc import Sequence
from itertools import combinations

from swarm.robot.dead_reckoning import COMMAND_TIMEOUT
from swarm.robot.geometry import STOP, Pose, Twist, clip, unit
from swarm.robot.settings import DriveSettings


class Base:
    """It changes speed no faster than its limits, and stops when commands no longer come."""

    def __init__(self, pose: Pose, settings: DriveSettings) -> None:
        self.pose, self.settings = pose, settings
        self.twist = self.command = STOP
        self.commanded = -math.inf
        #: The share of its commanded speed that the left and the right motor give. 0 is dead.
        self.motors = 1.0, 1.0
        #: Seconds in which it makes up two thirds of a small change in its command.
        self.response = 0.0

    @property
    def is_at_rest(self) -> bool:
        return self.command == STOP and abs(self.twist.linear) < 1e-3

    def obey(self, command: Twist, now: float) -> None:
        self.command, self.commanded = command, now

    def step(self, seconds: float, now: float) -> None:
        if now - self.commanded > COMMAND_TIMEOUT:
            self.command = STOP
        if self.command == self.twist == STOP:
            return
        settings, wanted, (linear, turn) = self.settings, self._through_motors(), self.twist
        share = 1 - math.exp(-seconds / self.response) if self.response else 1.0
        change, most = share * (wanted.linear - linear), settings.max_acceleration * seconds
        most_turn = settings.max_turn_acceleration * seconds
        linear += unit(change) * min(abs(change), most)
        turn += clip(share * (wanted.turn - turn), -most_turn, most_turn)
        # Friction takes what is left.
        self.twist = Twist(linear, turn) if abs(linear) + abs(turn) > 1e-4 else STOP
        self.pose = self.pose.moved(self.twist, seconds)

    def _through_motors(self) -> Twist:
        (linear, turn), (left, right) = self.command, self.motors
        half_track = 0.8 * self.settings.robot_radius
        mean, imbalance = (left + right) / 2, (right - left) / 2
        sideways = linear.imag * (self.settings.drive == "holonomic")
        return Twist(
            complex(mean * linear.real + imbalance * turn * half_track, mean * sideways),
            mean * turn + imbalance * linear.real / half_track,
        )


def closest_pair(bases: Sequence[Base]) -> tuple[float, float]:
    """The least distance between two centres, and the least gap between two footprints."""
    closest = gap = math.inf
    for a, b in combinations(bases, 2):
        apart = abs(a.pose.position - b.pose.position)
        closest = min(closest, apart)
        gap = min(gap, apart - a.settings.robot_radius - b.settings.robot_radius)
    return closest, gap
