"""Collision avoidance by buffered Voronoi cells, kept with a braking-distance barrier.

Two robots split the gap between them, and each approaches the border no faster than it can stop.
"""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from swarm.robot.geometry import dot, heading, unit
from swarm.robot.settings import LEAST_GAP, PLANNED_GAP, REACTION_SECONDS, DriveSettings

#: A false pose or a dead motor can send a robot in any direction, and takes this long to notice.
NOTICE_SECONDS = 0.6
#: The speed that is left for getting out of a tight spot, m/s.
CREEP_SPEED = 0.05
NEAREST_CONSIDERED = 9


class Body(NamedTuple):
    """A disc, whose centre lies within `doubt` of `position`."""

    position: complex
    radius: float
    doubt: float = 0.0

    def gap_to(self, other: "Body") -> float:
        """The least that can be left between the two."""
        sizes = self.radius + self.doubt + other.radius + other.doubt
        return abs(other.position - self.position) - sizes


class Border(NamedTuple):
    """A robot may advance `room` metres along `normal`."""

    room: float
    normal: complex


class Cell:
    """The part of the floor that is one robot's own, for now."""

    def __init__(self, own: Body, others: Iterable[Body], settings: DriveSettings) -> None:
        # The rest of the acceleration limit is left for changing direction.
        self._braking = 0.7 * settings.max_acceleration
        #: The gap to the nearest robot.
        self.clearance = math.inf
        far = PLANNED_GAP + 2 * self._stopping_distance(settings.max_speed)
        borders = []
        for other in others:
            gap = own.gap_to(other)
            self.clearance = min(self.clearance, gap)
            if gap < far:
                borders += _borders(own, other, gap)
        self.borders = sorted(borders, key=lambda border: border.room)[:NEAREST_CONSIDERED]

    def speed_limit(self, room: float, seconds: float = REACTION_SECONDS) -> float:
        """The speed at which reacting for `seconds`, and then braking, just uses up the room."""
        lag = self._braking * seconds
        return math.sqrt(lag * lag + 2 * self._braking * max(room, 0.0)) - lag

    def nearest_allowed(self, wanted: complex) -> complex:
        """The velocity closest to `wanted` that keeps the planned gap.

        It is `wanted`, or lies on one border, or on two. Standing still is always allowed.
        """
        limits = [(self.speed_limit(room - PLANNED_GAP / 2), way) for room, way in self.borders]

        def is_allowed(velocity: complex) -> bool:
            return all(dot(velocity, normal) <= limit + 1e-9 for limit, normal in limits)

        if is_allowed(wanted):
            return wanted
        candidates = [0j]
        candidates += [wanted - (dot(wanted, normal) - limit) * normal for limit, normal in limits]
        for (limit_a, a), (limit_b, b) in combinations(limits, 2):
            cross = dot(1j * a, b)
            if abs(cross) > 1e-6:
                candidates.append(1j * (limit_b * a - limit_a * b) / cross)
        return min(filter(is_allowed, candidates), key=lambda velocity: abs(velocity - wanted))

    def top_speed(self, direction: complex) -> float:
        """How fast the robot may go along a unit vector."""
        speed = max(self.speed_limit(self.clearance, NOTICE_SECONDS), CREEP_SPEED)
        for room, normal in self.borders:
            if (toward := dot(direction, normal)) > 1e-6:
                speed = min(speed, self.speed_limit(room - LEAST_GAP / 2) / toward)
        return speed

    def _stopping_distance(self, speed: float) -> float:
        return speed * REACTION_SECONDS + speed * speed / (2 * self._braking)


def _borders(own: Body, other: Body, gap: float) -> list[Border]:
    offset = other.position - own.position
    toward = unit(offset) or 1
    if gap > 0:
        return [Border(gap / 2, toward)]
    # Within the other's doubt, it may be alongside. Then only a way straight out is safe, and there
    # is none if it may be on every side.
    doubt, apart = own.doubt + other.doubt, abs(offset)
    spread = math.asin(doubt / apart) if doubt < apart else math.tau / 3
    return [Border(gap / 2, toward * heading(side * spread)) for side in (-1, 0, 1)]
