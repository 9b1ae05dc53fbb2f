"""Collision avoidance by buffered Voronoi cells, kept with a braking-distance barrier.

Two robots split the gap between them, and each approaches the border no faster than it can stop.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swarm.robot.settings import DriveSettings
from swarm.world.arrays import Array

#: Plans keep this gap between footprints. The wheels' own cap keeps the smaller one.
PLANNED_GAP, LEAST_GAP = 0.12, 0.05
#: Seconds from a robot's true position to its base acting on a command.
REACTION_SECONDS = 0.3
#: How long a base may roll on after its node dies.
ROLL_ON_SECONDS = 0.7
#: A robot unheard for this long keeps the half of the floor that it had, as it may be driving on.
STALE_SECONDS = 0.4
#: After this long it is taken to have stopped, and is driven around.
STOPPED_SECONDS = 8.0
NEAREST_CONSIDERED = 6


class Neighbours(NamedTuple):
    """What each robot knows of the others. It has [..., neighbours] of each."""

    positions: Array
    ages: Array  # seconds since it was heard
    #: Where this robot itself was at that time.
    seen_from: Array


@dataclass
class Cell:
    """Borders: a robot may advance `room`: [..., borders] along `normals`: [..., borders, 2]."""

    normals: Array
    room: Array
    braking: float

    def speed_limits(self, gap: float) -> Array:
        """The speed toward each border at which reacting and braking just use up the room."""
        room, lag = np.maximum(self.room - gap / 2, 0.0), self.braking * REACTION_SECONDS
        return np.sqrt(lag**2 + 2 * self.braking * room) - lag

    def nearest_allowed(self, wanted: Array) -> Array:
        """The velocity closest to `wanted`: [..., 2] that keeps the planned gap.

        It is `wanted`, or lies on one border, or on two. Standing still is always allowed.
        """
        normals, limits = self.normals, self.speed_limits(PLANNED_GAP)
        excess = (normals * wanted[..., None, :]).sum(-1) - limits
        on_one = wanted[..., None, :] - excess[..., None] * normals
        first, second = np.triu_indices(normals.shape[-2], 1)
        a, b = normals[..., first, :], normals[..., second, :]
        cross = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
        across = limits[..., first, None] * b - limits[..., second, None] * a
        on_two = (
            across[..., ::-1] * [1, -1] / np.where(np.abs(cross) < 1e-6, np.inf, cross)[..., None]
        )
        plain = np.stack([wanted, np.zeros_like(wanted)], -2)
        candidates = np.concatenate([plain, on_one, on_two], -2)
        allowed = (candidates @ normals.swapaxes(-1, -2) <= limits[..., None, :] + 1e-9).all(-1)
        misses = np.where(allowed, np.square(candidates - wanted[..., None, :]).sum(-1), np.inf)
        return np.take_along_axis(candidates, misses.argmin(-1)[..., None, None], -2)[..., 0, :]

    def top_speed(self, directions: Array) -> Array:
        """[...]: how fast a robot may go along `directions`: [..., 2], which are unit vectors."""
        toward = np.maximum((self.normals * directions[..., None, :]).sum(-1), 1e-9)
        return ((self.speed_limits(LEAST_GAP) + 1e-6) / toward).min(-1, initial=np.inf)


def cell_of(positions: Array, others: Neighbours, settings: DriveSettings) -> Cell:
    here = positions[..., None, :]
    stopped = others.ages > STOPPED_SECONDS
    stale = (others.ages > STALE_SECONDS) & ~stopped
    origin = np.where(stale[..., None], others.seen_from, here)
    offsets = others.positions - origin
    apart = np.linalg.norm(offsets, axis=-1)
    normals = offsets / np.maximum(apart, 1e-9)[..., None]
    may_have_moved = settings.max_speed * np.minimum(others.ages, ROLL_ON_SECONDS)
    gap = apart - 2 * settings.robot_radius - may_have_moved
    room = np.where(stopped, gap, gap / 2) - ((here - origin) * normals).sum(-1)
    tightest = np.argsort(room, -1)[..., :NEAREST_CONSIDERED]
    return Cell(
        np.take_along_axis(normals, tightest[..., None], -2),
        np.take_along_axis(room, tightest, -1),
        # The rest of the limit is left for changing direction.
        braking=0.7 * settings.max_acceleration,
    )


def least_spacing(settings: DriveSettings) -> float:
    """How close two targets may be, for both robots to rest on them."""
    return 2 * settings.robot_radius + PLANNED_GAP + 0.03
