"""Comparing how the pose moves with how the base was told to move.

A frozen pose, a wrong yaw and a dead motor all show as a disagreement between the two. So does a
hand that carries the robot, but then the pose goes on moving after the commands have stopped.
"""

import math
from dataclasses import dataclass

from swarm.robot.dead_reckoning import Reckoned
from swarm.robot.geometry import Pose, clip, dot, unit, wrapped
from swarm.robot.noise import NoiseEstimate
from swarm.robot.settings import DriveSettings

#: The disagreement that stops a robot, in metres: close to another robot, and in the open.
TIGHT_LIMIT, OPEN_LIMIT = 0.04, 0.12
YAW_LIMIT = 0.5
#: A base may answer this many seconds earlier or later than dead reckoning assumes.
TIMING_SLACK = 0.2
#: Disagreement fades by this share of the motion, so that small errors do not add up.
FADING = 0.35
#: A base may be this much slower or faster than it is told. That is learned over so many metres.
SPEED_TOLERANCE, LEARNING_DISTANCE = 0.25, 0.3
#: A pose that has not changed at all is stuck once the base should have gone this far.
STUCK_LIMIT = 0.03
#: Between two readings, the motion cannot explain this many metres or radians more than commanded.
JUMP, YAW_JUMP = 0.04, 0.25
#: Seconds between two readings that mean a stall, at the 10 Hz or more that odometry should have.
LONG_GAP = 0.15
#: A robot drives on through a localiser's corrections up to this size.
SMALL_CORRECTION = 0.25
#: A pose is still once it has stayed within this many metres for this many seconds.
STILL, STILL_SECONDS = 0.02, 1.0
#: No base rolls this much further than it needs to stop, so it must have been carried.
CARRIED = 0.4


@dataclass
class _Stop:
    """The robot has stopped, and waits for its pose to be still."""

    where: complex
    #: The symptom, if the motion disagreed. A jump, or a push while at rest, has none.
    symptom: str | None
    still_at: complex
    still_since: float


class MotionMonitor:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        self.fault: str | None = None
        self._noise, self._speed_share = NoiseEstimate(), 1.0
        self._pose, self._reckoned = Pose(), Reckoned()
        self._stop: _Stop | None = None
        self._jumped = self._excused_at = -math.inf
        #: How fast the base may still be going.
        self._speed = self._turn_rate = 0.0
        #: The highest speed of late. It fades as slowly as the disagreement that it caused.
        self._fastest = 0.0
        #: How far the pose is from where the commands led, and where it came to rest.
        self._miss = self._rest = 0j
        self._yaw_miss = self._stuck_for = 0.0
        self._is_stuck = False

    @property
    def noise(self) -> float:
        """The standard deviation of the position's noise."""
        return self._noise.deviation

    @property
    def is_waiting(self) -> bool:
        """Whether the robot must stand until its pose is still."""
        return self._stop is not None and not self.fault

    @property
    def is_suspect(self) -> bool:
        """Whether the last pose may have been false."""
        return bool(self._stop and self._stop.symptom) or self._is_stuck

    @property
    def doubt(self) -> float:
        """How far from its pose the robot may be, if the commands are right and the pose is not."""
        if self._stop and self._stop.symptom:
            # Some of the disagreement has faded, and the base has rolled on.
            return (1 + FADING + SPEED_TOLERANCE) * abs(self._miss) + TIGHT_LIMIT
        return max(abs(self._miss) - self._slack - TIGHT_LIMIT / 2, 0.0)

    def clear(self) -> None:
        self.fault, self._stop = None, None
        self._agree()

    def start_from(self, pose: Pose, reckoned: Reckoned) -> None:
        """Take a reading without judging the way there."""
        self._pose, self._reckoned = pose, reckoned
        if not self._stop:
            self._agree()

    def expected(self, reckoned: Reckoned) -> Pose:
        shift, turn = reckoned.pose.seen_from(self._reckoned.pose)
        return self._pose.then(Pose(self._speed_share * shift, turn))

    def steps(self, reckoned: Reckoned) -> tuple[float, float]:
        """The metres and radians that were commanded since the last reading."""
        before = self._reckoned
        return abs(reckoned.driven - before.driven), abs(reckoned.turned - before.turned)

    def is_jump(self, pose: Pose, reckoned: Reckoned) -> bool:
        expected, (driven, turned) = self.expected(reckoned), self.steps(reckoned)
        # A base rolls on for a while after it is told to stop.
        rolling = min(abs(reckoned.time - self._reckoned.time), self._settings.stopping_seconds)
        reach = JUMP + 2 * driven + rolling * self._speed + 7 * self.noise
        swing = YAW_JUMP + 2 * turned + min(rolling, 2 * TIMING_SLACK) * self._turn_rate
        return self._noise.is_learned and (
            abs(pose.position - expected.position) > reach
            or abs(wrapped(pose.yaw - expected.yaw)) > swing
        )

    def observe(self, pose: Pose, reckoned: Reckoned, clearance: float, now: float) -> None:
        """`reckoned` is as of the time at which the reading was taken."""
        settings, seconds = self._settings, abs(reckoned.time - self._reckoned.time)
        expected, jumped = self.expected(reckoned), self.is_jump(pose, reckoned)
        surprise, yaw_surprise = pose.position - expected.position, wrapped(pose.yaw - expected.yaw)
        driven, turned = self.steps(reckoned)
        self._stuck_for = self._stuck_for + driven if pose == self._pose else 0.0
        self._is_stuck = pose == self._pose and (self._is_stuck or turned + driven > 0)
        way = unit(expected.position - self._pose.position)
        self._pose, self._reckoned = pose, reckoned
        self._noise.add(surprise)
        # Half of the limits, since the base also slows down later than its commands do.
        slower = self._speed - settings.max_acceleration * seconds / 2
        self._speed = max(abs(reckoned.twist.linear), slower)
        straighter = self._turn_rate - settings.max_turn_acceleration * seconds / 2
        self._turn_rate = max(abs(reckoned.twist.turn), straighter)
        if seconds > LONG_GAP:
            # Whatever held up the poses may have held up the commands too.
            surprise -= unit(surprise) * min(abs(surprise), driven)
            yaw_surprise -= clip(yaw_surprise, -turned, turned)
        if self._stop:
            self._add_miss(surprise, yaw_surprise, driven, turned)
            self._watch(self._stop, now)
        elif jumped:
            self._on_jump(abs(surprise) > SMALL_CORRECTION or abs(yaw_surprise) > YAW_LIMIT, now)
        elif driven or turned:
            self._add_miss(surprise, yaw_surprise, driven, turned)
            share = self._speed_share + dot(surprise, way) / LEARNING_DISTANCE
            self._speed_share = clip(share, 1 - SPEED_TOLERANCE, 1 + SPEED_TOLERANCE)
            if symptom := self._symptom(clearance):
                self._halt(symptom, now)
        else:
            self._stand(surprise, yaw_surprise, reckoned.idle_for, now)

    def _stand(self, surprise: complex, yaw_surprise: float, idle_for: float, now: float) -> None:
        position = self._pose.position
        if idle_for < self._settings.stopping_seconds + TIMING_SLACK:
            # Rolling to a stop makes up for a slow start, and is no disagreement of its own.
            self._miss = min(self._miss, self._miss + surprise, key=abs)
            self._yaw_miss = min(self._yaw_miss, self._yaw_miss + yaw_surprise, key=abs)
            self._rest = position
        elif abs(position - self._rest) > self._still:
            self._halt(None, now)
        else:
            self._miss = 0j
            self._yaw_miss = self._stuck_for = self._fastest = 0.0
            self._rest += 0.02 * (position - self._rest)

    @property
    def _slack(self) -> float:
        return TIMING_SLACK * self._fastest + 4 * self.noise

    @property
    def _still(self) -> float:
        return STILL + 7 * self.noise

    def _agree(self) -> None:
        self._miss, self._yaw_miss, self._stuck_for = 0j, 0.0, 0.0
        self._rest = self._pose.position

    def _add_miss(
        self, surprise: complex, yaw_surprise: float, driven: float, turned: float
    ) -> None:
        widest = OPEN_LIMIT + TIMING_SLACK * self._settings.max_speed + 4 * self.noise
        faded = FADING * driven / widest
        self._miss = self._miss * math.exp(-faded) + surprise
        self._fastest = max(self._fastest * math.exp(-faded), self._speed)
        yaw_faded = faded + FADING * turned / YAW_LIMIT
        self._yaw_miss = self._yaw_miss * math.exp(-yaw_faded) + yaw_surprise

    def _symptom(self, clearance: float) -> str | None:
        if self._stuck_for > STUCK_LIMIT + TIMING_SLACK * self._speed:
            return "the pose does not change while the base is told to move"
        if abs(self._miss) > clip(clearance / 3, TIGHT_LIMIT, OPEN_LIMIT) + self._slack:
            return "the base does not move as it is told to"
        if abs(self._yaw_miss) > YAW_LIMIT + TIMING_SLACK * self._turn_rate:
            return "the base does not turn as it is told to"
        return None

    def _on_jump(self, is_large: bool, now: float) -> None:
        """One jump is a localiser's correction. Several in a row are motion."""
        is_repeated, self._jumped = now - self._jumped < STILL_SECONDS / 4, now
        self._agree()
        if is_large or is_repeated:
            self._halt(None if is_large else "the base moves faster than it is told to", now)

    def _halt(self, symptom: str | None, now: float) -> None:
        self._stop = _Stop(self._pose.position, symptom, self._pose.position, now)

    def _watch(self, stop: _Stop, now: float) -> None:
        position = self._pose.position
        if abs(position - stop.still_at) > self._still:
            stop.still_at, stop.still_since = position, now
        rolled = abs(position - stop.where) - self._settings.stopping_distance - 4 * self.noise
        if rolled > CARRIED:
            self.fault = stop.symptom = None
        if self.fault or now - stop.still_since < STILL_SECONDS:
            return
        # A short push is excused, but not twice running. A pose that only came late ends up where
        # the commands led.
        was_pushed = rolled > 0 and abs(self._miss) > OPEN_LIMIT
        if not stop.symptom:
            self.clear()
        elif was_pushed and self._reckoned.driven - self._excused_at > 2 * CARRIED:
            self._excused_at = self._reckoned.driven
            self.clear()
        else:
            self.fault = stop.symptom
