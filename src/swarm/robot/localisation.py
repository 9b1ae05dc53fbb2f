"""Where the robot is in the map, how sure that is, and whether it may drive by it."""

import math
from typing import NamedTuple

from swarm.protocol.frame import MAX_POSITION
from swarm.protocol.topics import MAP
from swarm.robot.dead_reckoning import RESPONSE_SECONDS, DeadReckoning, Reckoned
from swarm.robot.geometry import Pose, Twist, heading, wrapped
from swarm.robot.localiser import Fix, Localiser
from swarm.robot.motion_monitor import JUMP, YAW_LIMIT, MotionMonitor
from swarm.robot.noise import QUIET, PositionFilter
from swarm.robot.pose_delay import JITTER, PoseDelay
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Hold

MAX_SPEED_READ = 1000.0
#: Metres and radians that odometry may creep while the robot stands.
NEAR_ZERO = 0.02


class PoseReading(NamedTuple):
    frame: str
    pose: Pose
    #: None from a source that measures none. The commands then stand in.
    twist: Twist | None = None
    #: Seconds on the base's clock; 0 if it has none.
    stamp: float = 0.0


class Localisation:
    def __init__(self, settings: RealRobotSettings) -> None:
        self._settings = settings
        x, y, yaw = settings.odom_origin or (0.0, 0.0, 0.0)
        self._origin = Pose(complex(x, y), yaw)
        self.reckoning, self.delay = DeadReckoning(), PoseDelay(settings)
        self._monitor = MotionMonitor(settings)
        #: The landmarks' frame, once there are any.
        self.map_frame: str | None = None
        #: The gap to the nearest robot, which limits how much disagreement is safe.
        self.clearance = math.inf
        #: Whether something else, such as a joystick, commands the base.
        self.is_driven_by_others = False
        #: What the status calls the readings.
        self.readings_name = "odometry"
        self.pose, self.velocity, self.doubt = Pose(), 0j, 0.0
        self.start_over()

    def start_over(self) -> None:
        """Forget the poses so far, as the next ones come from another source or another world."""
        self._reading: PoseReading | None = None
        self._localiser, self._filter = Localiser(self._settings), PositionFilter()
        #: The latest reading, with its noise averaged out.
        self._smoothed = Pose()
        #: The localiser's latest word, while a fault in the wheels keeps it from being used.
        self._unused_fix: Fix | None = None
        self._reckoned, self._received, self._is_finite = Reckoned(), -math.inf, True
        #: Added to the readings since the odometry restarted, so that the pose goes on unbroken.
        self._splice = Pose()
        #: Until an operator has seen to it: how far off the splice may be, and whether it is close
        #: enough to drive on by.
        self._splice_doubt: float | None = None
        self._splice_is_sound = True

    @property
    def has_reading(self) -> bool:
        return self._reading is not None

    def noise(self, now: float) -> float:
        """The standard deviation of the source's positions, if that is enough to matter."""
        deviation = max(self._monitor.noise, self._localiser.noise(now))
        return deviation * (deviation >= QUIET)

    @property
    def yaw_read(self) -> float:
        return self._reading.pose.yaw if self._reading else 0.0

    @property
    def is_by_wheels(self) -> bool:
        """Whether the poses come in a frame of the robot's own, which `odom_origin` places."""
        if self._localiser.frame or not (self._reading and self._settings.odom_origin):
            return False
        frame = self._reading.frame
        return frame != (self.map_frame or MAP) or is_private(frame)

    @property
    def is_at_origin(self) -> bool:
        position, yaw = self._reading.pose if self._reading else Pose()
        return self.is_by_wheels and max(abs(position), abs(wrapped(yaw))) < NEAR_ZERO

    @property
    def is_placed(self) -> bool:
        """Whether it has ever had a pose that it can put in the map."""
        if not self._reading or self.is_by_wheels:
            return self.is_by_wheels
        if self.map_frame is None:
            return not is_private(self._frame)
        return self._frame == self.map_frame

    @property
    def _frame(self) -> str:
        assert self._reading
        return self._localiser.frame or self._reading.frame

    @property
    def is_being_moved(self) -> bool:
        return self._monitor.is_waiting

    def is_stale(self, now: float) -> bool:
        return not self._is_finite or now - self._received > self._settings.odom_timeout

    def must_await_fix(self, now: float) -> bool:
        return self._localiser.must_await_fix(self.clearance, now)

    def read(self, reading: PoseReading, stamp_age: float, now: float) -> None:
        before = self._reading
        # A driver that repeats its last reading, stamp and all, has nothing new to say.
        if before and reading.stamp and reading.stamp == before.stamp:
            return
        (position, yaw), (linear, turn) = reading.pose, reading.twist or Twist()
        self._is_finite = (
            math.hypot(position.real, position.imag, yaw) <= MAX_POSITION / 2
            and math.hypot(linear.real, linear.imag, turn) <= MAX_SPEED_READ
        )
        if not self._is_finite:
            return
        delay_before = self.delay.seconds
        self.delay.measure(stamp_age if reading.stamp else None, now - self._received)
        reckoned, monitor = self.reckoning.at(now - self.delay.seconds), self._monitor
        is_same_frame = before is not None and before.frame == reading.frame
        had_gap = now - self._received > self._settings.odom_timeout
        self._reading, self._received = reading, now
        if not is_same_frame:
            self._splice = Pose()
        elif before and before.pose != reading.pose:
            self._splice_if_broken(reading.pose, reckoned, had_gap)
        pose = self._splice.then(reading.pose)
        is_same_clock = abs(self.delay.seconds - delay_before) < JITTER
        is_timely = is_same_clock and not self.delay.is_late
        if is_same_frame and is_timely and not self.is_driven_by_others:
            driven, _ = monitor.steps(reckoned)
            monitor.observe(pose, reckoned, self.clearance, now)
            predicted = self._carried_to(reckoned).position
            position = self._filter.blend(predicted, pose.position, driven, monitor.noise)
            self._smoothed = Pose(position, pose.yaw)
        else:
            monitor.start_from(pose, reckoned)
            self._smoothed = pose
        self._localiser.follow(pose, reading.stamp)
        self._reckoned = reckoned

    def correct(self, fix: Fix, now: float) -> None:
        """Take a localiser's word for where the readings lie in the map."""
        if self._splice_doubt is not None:
            # The localiser follows the same wheels, so their jump has probably misled it.
            self._unused_fix = fix
        elif self._reading:
            is_judged = not (self.is_driven_by_others or self.fault())
            self._localiser.correct(fix, is_judged, self.clearance, now)

    def update(self, now: float) -> None:
        """Carry the last reading forward to `now`, by the commands given since."""
        if not self._reading:
            return
        reckoned = self.reckoning.at(now)
        pose, localiser = self._carried_to(reckoned), self._localiser
        if localiser.frame:
            pose = localiser.in_map(pose, now)
        self.pose = self._origin.then(pose) if self.is_by_wheels else pose
        self.velocity = (self._reading.twist or reckoned.twist).linear * heading(self.pose.yaw)
        unseen = reckoned.driven - self._reckoned.driven
        usual = self._settings.max_speed * RESPONSE_SECONDS
        self.doubt = self._monitor.doubt + max(unseen - usual, 0.0) + (self._splice_doubt or 0.0)
        self.doubt += localiser.doubt(now)

    def clear_fault(self, now: float) -> None:
        self._monitor.clear()
        self.delay.test_again()
        if self._localiser.frame:
            self._localiser.is_unsure |= not self._splice_is_sound
            self._splice_is_sound = True
        if self._splice_is_sound:
            self._splice_doubt = None
        if fix := self._unused_fix:
            self._unused_fix = None
            self._localiser.correct(fix, False, self.clearance, now)
        self._localiser.clear()

    def fault(self) -> Hold | None:
        if self._splice_doubt is not None and self._localiser.frame:
            reason = "odometry jumped, or restarted; check the localiser's pose, then resume it"
            return Hold("fault", reason, "resume")
        if self._splice_doubt is not None:
            reason = "odometry jumped, or restarted; restart this node with a new odom_origin"
            offer = ", or resume it to go on from where it last was" * self._splice_is_sound
            return Hold("fault", reason + offer, "restart")
        if symptom := self._monitor.fault or self._localiser.monitor.fault:
            advice = "check its motors and the source and yaw of its pose, then resume it"
            return Hold("fault", f"{symptom}; {advice}", "resume")
        return None

    def hold(self, now: float) -> Hold | None:
        if not self._is_finite:
            return Hold("holding", f"{self.readings_name} is not finite")
        if not self._reading:
            return Hold("starting", "no odometry yet, nor any other pose")
        if self.is_stale(now):
            return Hold("holding", f"{self.readings_name} is stale")
        if hold := self._localiser.hold(now):
            return hold
        if self.map_frame is not None and not self.is_placed:
            return Hold(
                "holding",
                f"the pose is in frame {self._frame!r} and the landmarks are in "
                f"{self.map_frame!r}; give the localiser an initial pose, publish both in one "
                "frame, or set odom_origin",
            )
        if self.is_being_moved:
            return Hold("holding", "its motion does not match its commands; waiting to be still")
        return None

    def _carried_to(self, reckoned: Reckoned) -> Pose:
        return self._smoothed.then(reckoned.pose.seen_from(self._reckoned.pose))

    def _splice_if_broken(self, raw: Pose, reckoned: Reckoned, had_gap: bool) -> None:
        """A localiser may jump, but wheel odometry never does, and nothing jumps to zero."""
        monitor = self._monitor
        expected, (driven, turned) = monitor.expected(reckoned), monitor.steps(reckoned)
        has_restarted = _has_restarted(self._splice, raw, expected, driven, turned, monitor.noise)
        pose = self._splice.then(raw)
        if not has_restarted:
            if self.is_driven_by_others or not monitor.is_jump(pose, reckoned):
                return
            reach = self.doubt + 2 * self._settings.stopping_distance
            miss = raw.seen_from(expected)
            is_back = abs(miss.position) < reach and abs(wrapped(miss.yaw)) < YAW_LIMIT
            are_wheels = self.is_by_wheels or self._localiser.frame
            if not are_wheels or (self._splice != Pose() and is_back):
                self._splice, self._splice_is_sound = Pose(), True
                return
            if monitor.is_suspect and abs(pose.position - expected.position) < reach:
                # Readings that were stuck have caught up.
                return
        # The way from the last true pose must be known, and a turn that nobody saw is not.
        is_known = not monitor.is_suspect and not (had_gap and turned > NEAR_ZERO)
        self._splice_is_sound &= has_restarted and is_known
        self._splice = expected.then(raw.inverse())
        self._splice_doubt = (self._splice_doubt or JUMP) + driven + monitor.doubt


def is_private(frame: str) -> bool:
    """By REP 105, each robot's odom frame has an origin of its own, though all share the name."""
    return not frame or "odom" in frame


def _has_restarted(
    splice: Pose, raw: Pose, expected: Pose, driven: float, turned: float, noise: float
) -> bool:
    """Whether a reading is within one step's motion of zero, and was not expected to be."""
    if abs(raw.position) > 1e-3 + driven or abs(wrapped(raw.yaw)) > 1e-3 + turned:
        return False
    miss = splice.then(raw).seen_from(expected)
    # Zero to the last digit is no coincidence, so less of a miss will do.
    slack, yaw_slack = (0.01, 0.02) if raw == Pose() else (0.015 + driven, 0.04 + turned)
    return abs(miss.position) > slack + 7 * noise or abs(wrapped(miss.yaw)) > yaw_slack + 7 * noise
