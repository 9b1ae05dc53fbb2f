"""From a goal to a smooth, safe velocity command."""

import cmath
import math

from swarm.robot.avoidance import Body, Cell
from swarm.robot.geometry import STOP, Pose, Twist, clip, heading, unit
from swarm.robot.goal_checker import GoalChecker
from swarm.robot.settings import LEAST_GAP, DriveSettings, least_spacing
from swarm.robot.status import NEW_GOAL

CONTROL_SECONDS = 0.05
#: A robot has come nearer to its goal once it has gained this many metres.
PROGRESS = 0.022
APPROACH_GAIN = 1.5
TURN_GAIN = 3.0
#: A hindered robot turns its wish to the right at this rate, in rad/s, until it can move.
SWERVE_RATE = 0.8
HINDERED_BELOW = 0.35
#: It is blocked if it has come no nearer to its goal for this long. Traffic clears sooner.
BLOCKED_SECONDS = 12.0


class Controller:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        self.command = STOP
        self.goal_checker = GoalChecker(settings)
        self._swerve = self._stalled_for = self._braking_for = 0.0
        self._goal, self._nearest = 0j, math.inf

    def halt(self, seconds: float) -> None:
        """Command a stop at once, `seconds` after the last command."""
        braking = abs(self.command.linear) / self._settings.max_acceleration
        self.command, self._braking_for = STOP, max(braking, self._braking_for - seconds)
        self._swerve = self._stalled_for = 0.0
        self.goal_checker.interrupt()
        self._nearest = math.inf

    def brake(self, seconds: float) -> Twist:
        """Slow down within the limits, `seconds` after the last command."""
        self.command = self._ramp(STOP, min(seconds, 2 * CONTROL_SECONDS))
        return self.command

    @property
    def is_blocked(self) -> bool:
        return self._stalled_for > BLOCKED_SECONDS

    def steer(
        self, pose: Pose, goal: complex, cell: Cell, seconds: float, is_taken: bool, may_drive: bool
    ) -> Twist:
        """The next command, `seconds` after the last one.

        If the goal `is_taken`, the robot waits nearby. Unless it `may_drive`, it only turns.
        """
        if self._braking_for > seconds:
            # The ramp starts from rest, so the base has to have come to rest too.
            self.halt(seconds)
            return STOP
        self._braking_for, seconds = 0.0, min(seconds, 2 * CONTROL_SECONDS)
        settings, distance = self._settings, abs(goal - pose.position)
        self._watch_progress(pose.position, goal, seconds)
        speed = min(APPROACH_GAIN * distance, math.sqrt(settings.max_acceleration * distance))
        speed = 0.0 if self.goal_checker.is_resting else min(speed, settings.max_speed)
        wanted = unit(goal - pose.position) * speed
        radius = settings.robot_radius
        waiting = is_taken and distance < 2 * least_spacing(radius, radius)
        body = self._around(wanted, cell, waiting, seconds) * heading(-pose.yaw)
        linear, turn = Twist(body) if settings.drive == "holonomic" else self._wheels(body)
        allowed = cell.top_speed(unit(linear) * heading(pose.yaw)) if may_drive else 0.0
        self.command = self._ramp(Twist(unit(linear) * min(abs(linear), allowed), turn), seconds)
        return self.command

    def is_in_the_way(self, other: Body, goal: complex) -> bool:
        """Whether `other` keeps this robot from resting on its goal."""
        spacing = least_spacing(self._settings.robot_radius, other.radius)
        return abs(other.position - goal) < spacing + max(other.doubt - LEAST_GAP, 0.0)

    def _watch_progress(self, position: complex, goal: complex, seconds: float) -> None:
        distance, is_new = abs(goal - position), abs(goal - self._goal) > NEW_GOAL
        self.goal_checker.update(position, goal, is_new, seconds)
        if self.goal_checker.is_resting or is_new or distance < self._nearest - PROGRESS:
            self._goal, self._nearest, self._stalled_for = goal, distance, 0.0
        else:
            self._stalled_for += seconds

    def _around(self, wanted: complex, cell: Cell, waiting: bool, seconds: float) -> complex:
        """The right-hand rule breaks deadlocks. A robot whose goal is taken just waits."""
        velocity = cell.nearest_allowed(wanted * heading(-self._swerve))
        hindered = abs(velocity) < HINDERED_BELOW * abs(wanted) and not waiting
        change = (SWERVE_RATE if hindered else -SWERVE_RATE / 2) * seconds
        self._swerve = (
            0.0 if self.goal_checker.is_resting else clip(self._swerve + change, 0, math.pi)
        )
        return 0j if waiting and abs(velocity) <= 0.05 * abs(wanted) else velocity

    def _wheels(self, body: complex) -> Twist:
        """A differential drive turns toward the velocity, and drives as far as it faces it."""
        settings = self._settings
        error = cmath.phase(body) if abs(body) > 1e-4 else 0.0
        stoppable = math.sqrt(settings.max_turn_acceleration * abs(error))
        turn = min(TURN_GAIN * abs(error), stoppable, settings.max_turn_rate)
        return Twist(complex(abs(body) * max(math.cos(error), 0) ** 3), math.copysign(turn, error))

    def _ramp(self, wanted: Twist, seconds: float) -> Twist:
        settings, (linear, turn) = self._settings, self.command
        most = settings.max_acceleration * seconds
        most_turn = settings.max_turn_acceleration * seconds
        change = wanted.linear - linear
        return Twist(
            wanted.linear if abs(change) <= most else linear + most * unit(change),
            clip(wanted.turn, turn - most_turn, turn + most_turn),
        )
