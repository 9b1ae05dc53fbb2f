"""Poses and velocities in the plane.

A point or a vector is a complex number, x + iy, and multiplying by `heading(angle)` turns it. For
one robot's few points that is many times as fast as NumPy.
"""

import cmath
import math
from typing import NamedTuple


def heading(angle: float) -> complex:
    return cmath.rect(1.0, angle)


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 0j


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def wrapped(angle: float) -> float:
    """The same direction, between -pi and pi."""
    return math.remainder(angle, math.tau)


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class Twist(NamedTuple):
    """A velocity in the body's frame."""

    linear: complex = 0j  # forward + i left, m/s
    turn: float = 0.0  # rad/s


STOP = Twist()


class Pose(NamedTuple):
    position: complex = 0j
    yaw: float = 0.0

    def then(self, step: "Pose") -> "Pose":
        """`step`, which is given in this pose's own frame, in the frame that this pose is in."""
        return Pose(self.position + step.position * heading(self.yaw), self.yaw + step.yaw)

    def seen_from(self, origin: "Pose") -> "Pose":
        return Pose((self.position - origin.position) * heading(-origin.yaw), self.yaw - origin.yaw)

    def inverse(self) -> "Pose":
        return Pose().seen_from(self)

    def moved(self, twist: Twist, seconds: float) -> "Pose":
        turn = twist.turn * seconds
        shift = twist.linear * seconds * heading(self.yaw + turn / 2)
        return Pose(self.position + shift, self.yaw + turn)


def difference(a: Pose, b: Pose) -> tuple[float, float]:
    """In metres and radians."""
    return abs(a.position - b.position), abs(wrapped(a.yaw - b.yaw))
