"""The bases node stands in for the hardware: cmd_vel in, odometry and landmarks out."""

import time
from typing import Any

from rclpy.time import Time

from swarm.floor.base import closest_pair
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.dead_reckoning import COMMAND_TIMEOUT
from swarm.ros.simulation.rehearsal import RehearsalNode

#: In simulated time, /clock takes this many steps to each of the bases'.
CLOCK_STEPS = 5


class BasesNode(RehearsalNode):
    def __init__(self, **options: Any) -> None:
        super().__init__({}, **options)
        self.due = self._moved = time.monotonic()
        self._clock_steps = 0

    def wake(self, now: float) -> None:
        if not self.settings.publish_clock:
            self.due = now + CONTROL_SECONDS
            seconds, self._moved = now - self._moved, now
            self.seconds += seconds
            self._move(min(seconds, COMMAND_TIMEOUT), self.get_clock().now())
            return
        step = CONTROL_SECONDS / CLOCK_STEPS
        # Time that a stall has lost is not made up, as that would leave the robots none to think.
        period = step / self.settings.real_time_factor
        self.due = max(self.due + period, now + period / 2)
        self._clock_steps += 1
        self.seconds = self._clock_steps * step
        self.publish_clock(simulated := Time(nanoseconds=round(self.seconds * 1e9)))
        if self._clock_steps % CLOCK_STEPS == 0:
            self._move(CONTROL_SECONDS, simulated)

    def _move(self, seconds: float, now: Time) -> None:
        for robot, base in enumerate(self.bases):
            base.step(seconds, self.seconds)
            self.publish_pose(robot, now)
        self.judge(closest_pair(self.bases)[1] < 0, now)
