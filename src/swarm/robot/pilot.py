"""From a goal to a smooth, safe velocity command. It works on one robot or on a batch."""

import numpy as np

from swarm.robot.avoidance import Cell, Neighbours, cell_of, least_spacing
from swarm.robot.settings import DriveSettings
from swarm.world.arrays import Array

#: A robot stops this close to its goal, and starts again only once it is further than the second.
ARRIVED, DISPLACED = 0.008, 0.022
APPROACH_GAIN = 1.5
TURN_GAIN = 3.0
#: A blocked robot turns its wish to the right at this rate, in rad/s, until it can move.
SWERVE_RATE = 0.8
BLOCKED_BELOW = 0.35


def rotate(vectors: Array, angles: Array) -> Array:
    cos, sin, x, y = np.cos(angles), np.sin(angles), vectors[..., 0], vectors[..., 1]
    return np.stack([cos * x - sin * y, sin * x + cos * y], -1)


def _length(vectors: Array) -> Array:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(_length(vectors), 1e-12)[..., None]


class Pilot:
    """A pose is x, y, yaw in the map. A command is forward, left and turn speed, in the body."""

    def __init__(self, settings: DriveSettings, shape: tuple[int, ...] = ()) -> None:
        self.settings, self._shape = settings, shape
        self.halt()

    def halt(self) -> None:
        self.command = np.zeros((*self._shape, 3))
        self._resting = np.zeros(self._shape, bool)
        self._swerve = np.zeros(self._shape)

    def steer(self, poses: Array, goals: Array, others: Neighbours, seconds: float) -> Array:
        """The next command, `seconds` after the last one."""
        settings, positions, yaws = self.settings, poses[..., :2], poses[..., 2]
        wanted = self._wanted_velocity(goals - positions)
        cell = cell_of(positions, others, settings) if settings.avoid else None
        if cell:
            taken = _length(others.positions - goals[..., None, :]) < least_spacing(settings)
            close = _length(goals - positions) < 2 * least_spacing(settings)
            wanted = self._around(wanted, cell, taken.any(-1) & close, seconds)
        body = rotate(wanted, -yaws)
        linear, turn = (body, 0 * yaws) if settings.drive == "holonomic" else self._wheels(body)
        if cell:
            allowed = cell.top_speed(rotate(_unit(linear), yaws))
            linear = _unit(linear) * np.minimum(_length(linear), allowed)[..., None]
        self.command = self._ramp(linear, turn, seconds)
        return self.command

    def _wanted_velocity(self, offsets: Array) -> Array:
        settings, distance = self.settings, _length(offsets)
        self._resting = distance < np.where(self._resting, DISPLACED, ARRIVED)
        speed = np.minimum(APPROACH_GAIN * distance, np.sqrt(settings.max_acceleration * distance))
        return _unit(offsets) * (np.minimum(speed, settings.max_speed) * ~self._resting)[..., None]

    def _around(self, wanted: Array, cell: Cell, waiting: Array, seconds: float) -> Array:
        """The right-hand rule breaks deadlocks. A robot whose goal is taken just waits."""
        velocity = cell.nearest_allowed(rotate(wanted, -self._swerve))
        blocked = (_length(velocity) < BLOCKED_BELOW * _length(wanted)) & ~waiting
        change = np.where(blocked, SWERVE_RATE, -SWERVE_RATE / 2) * seconds
        self._swerve = np.clip(self._swerve + change, 0, np.pi) * ~self._resting
        return velocity * (~waiting | (_length(velocity) > 0.05 * _length(wanted)))[..., None]

    def _wheels(self, body: Array) -> tuple[Array, Array]:
        """A differential drive turns toward the velocity, and drives as far as it faces it."""
        settings, speed = self.settings, _length(body)
        error = np.arctan2(body[..., 1], body[..., 0]) * (speed > 1e-4)
        size = np.abs(error)
        stoppable = np.sqrt(settings.max_turn_acceleration * size)
        turn = np.sign(error) * np.minimum(
            np.minimum(TURN_GAIN * size, stoppable), settings.max_turn_rate
        )
        forward = speed * np.maximum(np.cos(error), 0) ** 3
        return np.stack([forward, 0 * forward], -1), turn

    def _ramp(self, linear: Array, turn: Array, seconds: float) -> Array:
        settings, change = self.settings, linear - self.command[..., :2]
        most, most_turn = (
            settings.max_acceleration * seconds,
            settings.max_turn_acceleration * seconds,
        )
        small = (_length(change) <= most)[..., None]
        linear = np.where(small, linear, self.command[..., :2] + most * _unit(change))
        turn = np.clip(turn, self.command[..., 2] - most_turn, self.command[..., 2] + most_turn)
        return np.concatenate([linear, turn[..., None]], -1)
