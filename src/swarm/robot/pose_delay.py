"""How late the poses are.

An old stamp means either that the pose is late or that the base's clock is behind. The robot takes
it for the first, and finds out by turning a little on the spot and timing the answer.
"""

import math

from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import STOP, Twist, wrapped
from swarm.robot.settings import DriveSettings
from swarm.robot.status import Hold

#: A pose up to this many seconds old is carried forward by the commands. An older one is no use.
MAX_DELAY = 0.45
#: A stamp that is older still must come from a clock that was never set.
WRONG_CLOCK = 60.0
#: The delay may vary by this many seconds from one pose to the next. More is a step.
JITTER = 0.2
#: A clock that is off may also run slow, by up to this share.
MAX_DRIFT = 0.05
#: The test turn, in radians. It shows once half of it has been seen.
TEST_ANGLE = 0.2
LATE = Hold(
    "holding",
    f"poses arrive over {MAX_DELAY:g} s late, by their stamps; check their source and its clock",
)


class PoseDelay:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        self.seconds = 0.0
        #: This robot's clock less the base's.
        self._skew = 0.0
        #: The delay at which the test last failed. It is repeated only for another.
        self._tested = -math.inf
        self._test: tuple[float, float] | None = None

    @property
    def is_late(self) -> bool:
        return self.seconds > MAX_DELAY

    def measure(self, stamp_age: float | None, elapsed: float) -> None:
        """`stamp_age` is this robot's time less the stamp, and `elapsed` since the last pose."""
        if stamp_age is None:
            self.seconds = 0.0
            return
        if abs(self._skew) > JITTER and not self.is_late:
            self._skew += MAX_DRIFT * min(elapsed, 1.0)
        if not -JITTER < stamp_age - self._skew < WRONG_CLOCK:
            # One of the clocks has been set, so what was known of their difference is void.
            self._skew = 0.0 if stamp_age < WRONG_CLOCK else stamp_age
        # No pose comes before it was taken.
        self._skew = min(self._skew, stamp_age)
        self.seconds = stamp_age - self._skew

    def test_again(self) -> None:
        self._tested = -math.inf

    def abandon_test(self) -> None:
        self._test = None

    def test(self, yaw: float, idle_for: float, now: float) -> Twist:
        """The command to give while the poses seem late."""
        if self._test is None:
            # Until then, an earlier command may still be showing.
            is_quiet = idle_for > self.seconds + MAX_DELAY
            if not is_quiet or abs(self.seconds - self._tested) < JITTER:
                return STOP
            self._test = now, yaw
        elapsed, turned = now - self._test[0], wrapped(yaw - self._test[1])
        rate = min(0.6, self._settings.max_turn_rate)
        acceleration = self._settings.max_turn_acceleration
        turning, speeding_up = TEST_ANGLE / rate, rate / acceleration
        if elapsed > (turning + speeding_up) / 2 + MAX_DELAY:
            self._test, self._tested = None, self.seconds
        elif turned > TEST_ANGLE / 2:
            self._test, self._skew, self.seconds = None, self._skew + self.seconds, 0.0
        elif elapsed < turning + speeding_up / 2:
            ramped = acceleration * (elapsed + CONTROL_SECONDS)
            return Twist(turn=min(ramped, rate))
        return STOP
