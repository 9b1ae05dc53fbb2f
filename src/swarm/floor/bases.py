"""Simulated bases, which stand in for the hardware, and the episodes that they are set."""

import numpy as np

from swarm.errors import InputError
from swarm.robot.avoidance import least_spacing
from swarm.robot.pilot import rotate
from swarm.robot.settings import BasesSettings
from swarm.robot.site import Site
from swarm.world.arrays import Array, distances
from swarm.world.tasks import find_task

CONTROL_SECONDS = 0.05
#: Starts and targets are at least this far apart.
SPACING = 0.5
ATTEMPTS = 2000


def move(
    poses: Array, commands: Array, settings: BasesSettings, seconds: float
) -> tuple[Array, Array]:
    """The poses after `seconds`, and the part of the commands that this drive can follow."""
    followed = commands * [1, settings.drive == "holonomic", 1]
    turn = followed[..., 2] * seconds
    shift = rotate(followed[..., :2], poses[..., 2] + turn / 2) * seconds
    return poses + np.concatenate([shift, turn[..., None]], -1), followed


def closest_approach(poses: Array) -> Array:
    """[...]: the least distance between two robots of `poses`: [..., robots, 3]."""
    apart = distances(poses[..., :2], poses[..., :2])
    first, second = np.triu_indices(poses.shape[-2], 1)
    return apart[..., first, second].min(-1, initial=np.inf)


class Course:
    """Starts, and one set of landmarks after another."""

    def __init__(self, settings: BasesSettings, episode: int = 0) -> None:
        self._settings, self._task = settings, find_task(settings.task)
        self._rng = np.random.default_rng([settings.seed, episode])
        self._spacing = max(SPACING, least_spacing(settings) + 0.05)

    def starts(self) -> Array:
        yaws = self._rng.uniform(-np.pi, np.pi, (self._settings.n, 1))
        return np.concatenate([self._scatter(self._settings.n), yaws], -1)

    def landmarks(self) -> Array:
        settings, count = self._settings, self._task.landmark_count
        if count is None:
            return self._scatter(settings.landmarks or settings.n)
        landmarks = self._task.place_landmarks(self._rng, count, self._task.arena)
        # Stretched, where that spreads the targets, until the robots fit on them.
        spacing = Site(self._task, landmarks, settings).spacing(settings.n)
        stretched = landmarks * max(1.0, self._spacing / spacing)
        Site(self._task, stretched, settings).check(stretched[0], settings.n)
        return stretched

    def solved(self, poses: Array, commands: Array, landmarks: Array) -> bool:
        """Whether the robots are at rest on their targets."""
        if commands.any():
            return False
        site = Site(self._task, landmarks, self._settings)
        return bool(self._task.solved(site.to_policy(poses[None, :, :2]), site.landmarks[None])[0])

    def _scatter(self, count: int) -> Array:
        half, points = self._settings.arena / 2, np.zeros((0, 2))
        for _ in range(ATTEMPTS):
            point = self._rng.uniform(-half, half, (1, 2))
            if distances(point, points).min(initial=np.inf) >= self._spacing:
                points = np.concatenate([points, point])
            if len(points) == count:
                return points
        raise InputError(f"arena: too small for {count} points {self._spacing:g} m apart")
