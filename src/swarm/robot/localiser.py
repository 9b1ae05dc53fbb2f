"""A localiser's fixes, which may be slow and late, carried forward by wheel odometry.

Each fix says where the wheels' frame lies in the map. `MotionMonitor` checks the wheels against the
commands, and `FixMonitor` the fixes against the wheels.
"""

import math
from collections import deque
from typing import NamedTuple

from swarm.protocol.frame import MAX_POSITION
from swarm.robot.fix_monitor import FixMonitor, Match
from swarm.robot.geometry import Pose, difference, wrapped
from swarm.robot.motion_monitor import SMALL_CORRECTION, STILL_SECONDS, YAW_JUMP, YAW_LIMIT
from swarm.robot.noise import NoiseEstimate, PositionFilter
from swarm.robot.settings import PLANNED_GAP, DriveSettings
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
#: After a disagreement, the others keep further off until the robot has stood for this long.
DOUBT_SECONDS = 3.0
#: A localiser that has not changed its mind for this long is taken at its word, with no averaging.
SETTLED_SECONDS = 3.0
#: Until its yaw is proven, a robot near another goes only this many metres past each fix.
LEAST_STEP = 0.02


class Fix(NamedTuple):
    frame: str
    pose: Pose
    #: Seconds on the clock of the odometry's stamps.
    stamp: float = 0.0
    #: The standard deviation of the position, in metres.
    deviation: float = 0.0


class Localiser:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        #: That of the fixes, once one has been used.
        self.frame: str | None = None
        self.monitor = FixMonitor()
        self.is_unsure = self._is_vouched_for = False
        self._history: deque[tuple[float, Pose]] = deque()
        self._noise, self._filter = NoiseEstimate(), PositionFilter()
        #: The latest fix, and the same with its noise averaged out.
        self._latest = self._smoothed = Match()
        self._jumped_at = self._moved_at = self._changed_at = -math.inf
        self._driven_since_change = 0.0
        self._stamp, self._heard_at, self._period = math.nan, math.nan, 0.0

    def noise(self, now: float) -> float:
        """The standard deviation of the fixes. A few corrections long ago are no noise."""
        return 0.0 if now - self._changed_at > SETTLED_SECONDS else self._noise.deviation

    def in_map(self, wheels: Pose, now: float) -> Pose:
        return (self._smoothed if self.noise(now) else self._latest).predict(wheels)

    def doubt(self, now: float) -> float:
        is_recent = now - self._moved_at < DOUBT_SECONDS
        share = 2.0 if self._may_be_astray(now) else DRIFT
        return share * self._unfixed_distance + self.monitor.miss * is_recent

    def must_await_fix(self, clearance: float, now: float) -> bool:
        """`clearance` allows for the doubt."""
        is_near = clearance < PLANNED_GAP and self._unfixed_distance > LEAST_STEP
        return is_near and self._may_be_astray(now)

    def hold(self, now: float) -> Hold | None:
        if self.is_unsure:
            return Hold("holding", "the localiser is unsure of the pose; give it an initial pose")
        if self._unfixed_distance > max(REACH, REACH_SECONDS * self._settings.max_speed):
            return Hold("holding", "the localiser has stopped; too far from its last pose")
        if now - self._jumped_at < STILL_SECONDS:
            return Hold("holding", "the localiser has moved the pose; waiting for it to settle")
        return None

    def clear(self) -> None:
        """An operator vouches for the localiser, so its next fix counts even if it is a repeat."""
        self.monitor.clear(self._latest)
        self._is_vouched_for = True

    def follow(self, wheels: Pose, stamp: float) -> None:
        history = self._history
        if history and stamp <= history[-1][0]:
            history.clear()
        history.append((stamp, wheels))
        while stamp - history[0][0] > HISTORY_SECONDS:
            history.popleft()

    def correct(self, fix: Fix, is_judged: bool, clearance: float, now: float) -> None:
        """It needs the wheels' pose first. A robot that somebody else moves is not judged."""
        (position, yaw), before = fix.pose, self._latest
        is_finite = math.hypot(position.real, position.imag, yaw) <= MAX_POSITION / 2
        self.is_unsure = not (is_finite and fix.deviation <= MAX_DEVIATION)
        if self.is_unsure:
            return
        if fix.stamp != self._stamp or not fix.stamp:
            self._period = now - self._heard_at if self.frame else 0.0
            self._stamp, self._heard_at = fix.stamp, now
        match = Match(fix.pose, self._wheels_at(fix.stamp))
        if fix.frame != self.frame:
            self.frame, self._changed_at = fix.frame, now
            self._latest = self._smoothed = match
            self.monitor.start_from(match)
            return
        driven, turned = difference(match.wheels, before.wheels)
        is_vouched_for, self._is_vouched_for = self._is_vouched_for, False
        if fix.pose == before.fixed and not is_vouched_for:
            # A repeat holds no news, and the wheels still know where the robot has gone since.
            if is_judged:
                self.monitor.observe_frozen(driven, turned)
            return
        self._moved_at = now if driven > 1e-3 else self._moved_at
        # In TF, a localiser repeats its correction with each scan. That is no new measurement.
        is_news = sum(difference(fix.pose, before.predict(match.wheels))) >= 1e-6
        if is_judged and not is_vouched_for:
            self.monitor.observe(match, is_news, self._noise.deviation, clearance)
        else:
            self.monitor.start_from(match)
        self._driven_since_change += driven
        if is_news:
            self._smooth(match, now)
        self._latest = match

    @property
    def _unfixed_distance(self) -> float:
        if not (self.frame and self._history):
            return 0.0
        return abs(self._history[-1][1].position - self._latest.wheels.position)

    def _may_be_astray(self, now: float) -> bool:
        """With a wrong yaw, it would have gone the opposite way since the last fix.

        That is allowed for only while the next fix is due. A localiser that speaks only after more
        motion would otherwise leave the robot stuck.
        """
        is_due = now - self._heard_at < 2 * min(self._period, REACH_SECONDS)
        return is_due and not self.monitor.is_yaw_proven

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

    def _smooth(self, match: Match, now: float) -> None:
        expected = self._latest.predict(match.wheels)
        shift, turn = difference(match.fixed, expected)
        predicted, driven = self.in_map(match.wheels, now).position, self._driven_since_change
        self._changed_at, self._driven_since_change = now, 0.0
        self.monitor.is_yaw_proven &= turn < YAW_JUMP
        position = match.fixed.position
        if shift > SMALL_CORRECTION or turn > YAW_LIMIT:
            self._jumped_at = now
        # With a wrong yaw, driving would pass for noise and be averaged away.
        elif self.monitor.is_yaw_proven or driven < LEAST_STEP / 10:
            self._noise.add(position - expected.position)
            position = self._filter.blend(predicted, position, driven, self._noise.deviation)
        self._smoothed = Match(Pose(position, match.fixed.yaw), match.wheels)
