"""How late the poses are.

An old stamp means either that the pose is late or that the base's clock is behind. The robot takes
it for the first, and finds out by turning a little on the spot and timing the answer.
"""

import math

from swarm.robot.geometry import STOP, Twist, wrapped
from swarm.robot.settings import DriveSettings
from swarm.robot.status import Hold

#: A pose up to this many seconds old is carried forward by the commands. An older one is no use.
MAX_DELAY = 0.45
#: A stamp that is older still must come from a clock that was never set.
WRONG_CLOCK = 60.0
#: The test turn, in radians. It shows once half of it has been seen.
TEST_ANGLE = 0.15
#: A failed test is repeated only if the stamps' age has changed by this many seconds.
RETEST_CHANGE = 0.2
LATE = Hold("holding", f"poses arrive over {MAX_DELAY:g} s late, by their stamps")


class PoseDelay:
    def __init__(self, settings: DriveSettings) -> None:
        self._turn_rate = min(0.5, settings.max_turn_rate)
        self.seconds = 0.0
        #: This robot's clock less the base's.
        self._skew = 0.0
        self._tested = -math.inf
        self._test: tuple[float, float] | None = None

    @property
    def is_late(self) -> bool:
        return self.seconds > MAX_DELAY

    def measure(self, stamp_age: float | None) -> None:
        """`stamp_age` is this robot's time less the stamp, or None for a pose without one."""
        if stamp_age is not None and not 0 <= stamp_age - self._skew < WRONG_CLOCK:
            # After a correction of either clock, the stamps may be plainly right again.
            self._skew = 0.0 if 0 <= stamp_age < WRONG_CLOCK else stamp_age
        self.seconds = 0.0 if stamp_age is None else stamp_age - self._skew

    def test_again(self) -> None:
        self._tested = -math.inf

    def abandon_test(self) -> None:
        self._test = None

    def test(self, yaw: float, idle_for: float, now: float) -> Twist:
        """The command to give while the poses seem late."""
        if self._test is None:
            # Until then, an earlier command may still be showing.
            is_quiet = idle_for > self.seconds + MAX_DELAY
            if not is_quiet or abs(self.seconds - self._tested) < RETEST_CHANGE:
                return STOP
            self._test = now, yaw
        began, first_yaw = self._test
        duration = TEST_ANGLE / self._turn_rate
        if now - began > duration / 2 + MAX_DELAY:
            self._test, self._tested = None, self.seconds
        elif abs(wrapped(yaw - first_yaw)) > TEST_ANGLE / 2:
            self._test, self._skew, self.seconds = None, self._skew + self.seconds, 0.0
        elif now - began < duration:
            return Twist(turn=self._turn_rate)
        return STOP
