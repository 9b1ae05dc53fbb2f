"""A localiser's fixes, which may be slow and late, carried forward by wheel odometry.

Each fix says where the wheels' frame lies in the map. The wheels are checked against the commands
elsewhere. Here, the fixes are checked against the wheels.
"""

import math
from collections import deque
from typing import NamedTuple

from swarm.protocol.frame import MAX_POSITION
from swarm.robot.geometry import Pose, wrapped
from swarm.robot.motion_monitor import SMALL_CORRECTION, STILL_SECONDS, YAW_LIMIT
from swarm.robot.noise import NoiseEstimate, PositionFilter
from swarm.robot.settings import DriveSettings
from swarm.robot.status import Hold

#: A fix may be this many seconds late.
HISTORY_SECONDS = 10.0
#: The robot drives this many metres past a fix, or this many seconds at top speed if that is more.
#: It goes by distance because AMCL publishes nothing while the robot stands.
REACH, REACH_SECONDS = 1.0, 5.0
#: Wheel odometry may be off by this share of the way.
DRIFT = 0.05
#: A localiser that gives a larger standard deviation, in metres, has not found the robot.
MAX_DEVIATION = 1.0
#: Fixes and wheels are compared over stretches of at least this many metres or radians.
STRETCH, STRETCH_TURN = 0.15, 0.8
#: They disagree if they differ by this share of the motion. One such stretch is a correction.
DISAGREEMENT = 0.6
#: After a disagreement, the others keep further off until the robot has stood for this long.
DOUBT_SECONDS = 3.0
#: A localiser that has not changed its mind for this long is taken at its word, with no averaging.
SETTLED_SECONDS = 3.0


class Fix(NamedTuple):
    frame: str
    pose: Pose
    #: Seconds on the clock of the odometry's stamps.
    stamp: float = 0.0
    #: The standard deviation of the position, in metres.
    deviation: float = 0.0


class _Match(NamedTuple):
    """One moment's pose by the localiser, and by the wheels."""

    fixed: Pose
    wheels: Pose

    def predict(self, wheels: Pose) -> Pose:
        return self.fixed.then(wheels.seen_from(self.wheels))


class Localiser:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        #: That of the fixes, once one has been used.
        self.frame: str | None = None
        self.fault: str | None = None
        self.is_unsure = False
        self._history: deque[tuple[float, Pose]] = deque()
        self._noise, self._filter = NoiseEstimate(), PositionFilter()
        #: The latest fix, the same with its noise averaged out, and the start of this stretch.
        self._latest = self._smoothed = self._stretch = _Match(Pose(), Pose())
        self._disagreed, self._miss = False, 0.0
        self._jumped_at = self._moved_at = self._changed_at = -math.inf
        self._driven_since_change = 0.0

    @property
    def noise(self) -> float:
        return self._noise.deviation

    def in_map(self, wheels: Pose, now: float) -> Pose:
        is_settled = now - self._changed_at > SETTLED_SECONDS
        return (self._latest if is_settled else self._smoothed).predict(wheels)

    def doubt(self, now: float) -> float:
        is_recent = now - self._moved_at < DOUBT_SECONDS
        return DRIFT * self._unfixed_distance + self._miss * is_recent

    def hold(self, now: float) -> Hold | None:
        if self.is_unsure:
            return Hold("holding", "the localiser is unsure of the pose; give it an initial pose")
        if self._unfixed_distance > max(REACH, REACH_SECONDS * self._settings.max_speed):
            return Hold("holding", "the localiser has stopped; too far from its last pose")
        if now - self._jumped_at < STILL_SECONDS:
            return Hold("holding", "the localiser has moved the pose; waiting for it to settle")
        return None

    def clear(self) -> None:
        self.fault, self._disagreed, self._miss, self._stretch = None, False, 0.0, self._latest

    def follow(self, wheels: Pose, stamp: float) -> None:
        history = self._history
        if history and stamp <= history[-1][0]:
            history.clear()
        history.append((stamp, wheels))
        while stamp - history[0][0] > HISTORY_SECONDS:
            history.popleft()

    def correct(self, fix: Fix, is_judged: bool, now: float) -> None:
        """It needs the wheels' pose first. A robot that somebody else moves is not judged."""
        (position, yaw), before = fix.pose, self._latest
        is_finite = math.hypot(position.real, position.imag, yaw) <= MAX_POSITION / 2
        self.is_unsure = not (is_finite and fix.deviation <= MAX_DEVIATION)
        if self.is_unsure:
            return
        match = _Match(fix.pose, self._wheels_at(fix.stamp))
        if fix.frame != self.frame:
            self.frame, self._changed_at = fix.frame, now
            self._latest = self._smoothed = self._stretch = match
            return
        driven, turned = _difference(match.wheels, before.wheels)
        if fix.pose == before.fixed:
            # A repeat holds no news, and the wheels still know where the robot has gone since.
            if is_judged and (driven > STRETCH or turned > STRETCH_TURN):
                self.fault = "the localiser's pose does not change while the wheels turn"
            return
        self._moved_at = now if driven > 1e-3 else self._moved_at
        self._smooth(match, driven, now)
        self._latest = match
        if is_judged:
            self._judge(match)
        else:
            self._stretch = match

    @property
    def _unfixed_distance(self) -> float:
        if not (self.frame and self._history):
            return 0.0
        return abs(self._history[-1][1].position - self._latest.wheels.position)

    def _wheels_at(self, stamp: float) -> Pose:
        """A stamp from before all that is remembered, or from another clock, counts as now."""
        later_stamp, later = self._history[-1]
        if not self._history[0][0] <= stamp < later_stamp:
            return later
        for earlier_stamp, earlier in reversed(self._history):
            if earlier_stamp <= stamp:
                break
            later_stamp, later = earlier_stamp, earlier
        share = (stamp - earlier_stamp) / (later_stamp - earlier_stamp)
        position = earlier.position + share * (later.position - earlier.position)
        return Pose(position, earlier.yaw + share * wrapped(later.yaw - earlier.yaw))

    def _smooth(self, match: _Match, driven: float, now: float) -> None:
        expected = self._latest.predict(match.wheels)
        shift, turn = _difference(match.fixed, expected)
        self._driven_since_change += driven
        # In TF, a localiser repeats its correction with each scan. That is no new measurement.
        if shift + turn < 1e-6:
            return
        self._noise.add(match.fixed.position - expected.position)
        predicted, noise = self.in_map(match.wheels, now).position, self.noise
        position = self._filter.blend(
            predicted, match.fixed.position, self._driven_since_change, noise
        )
        self._changed_at, self._driven_since_change = now, 0.0
        if shift > SMALL_CORRECTION or turn > YAW_LIMIT:
            self._jumped_at, position = now, match.fixed.position
        self._smoothed = _Match(Pose(position, match.fixed.yaw), match.wheels)

    def _judge(self, match: _Match) -> None:
        noise = self.noise
        driven, turned = _difference(match.wheels, self._stretch.wheels)
        miss, yaw_miss = _difference(match.fixed, self._stretch.predict(match.wheels))
        has_driven, has_turned = driven > STRETCH, turned > STRETCH_TURN
        if not (has_driven or has_turned):
            return
        disagrees = has_driven and miss > DISAGREEMENT * driven + 2 * noise
        disagrees |= has_turned and yaw_miss > DISAGREEMENT * turned
        if disagrees and self._disagreed:
            self.fault = "the localiser's pose does not move as the wheels do"
        self._disagreed, self._miss, self._stretch = disagrees, miss * disagrees, match


def _difference(a: Pose, b: Pose) -> tuple[float, float]:
    """In metres and radians."""
    return abs(a.position - b.position), abs(wrapped(a.yaw - b.yaw))
