"""The episodes that simulated bases are set."""

from collections.abc import Sequence

import numpy as np

from swarm.errors import InputError
from swarm.floor.base import Base
from swarm.robot.geometry import Pose
from swarm.robot.settings import BasesSettings, least_spacing
from swarm.robot.target_layout import TargetLayout
from swarm.world.arrays import Array, distances
from swarm.world.tasks import find_task

#: Starts and targets are at least this far apart.
SPACING = 0.5
ATTEMPTS = 2000


class Course:
    """Starts, and one set of landmarks after another."""

    def __init__(self, settings: BasesSettings, episode: int = 0) -> None:
        self._settings, self._task = settings, find_task(settings.task)
        self._rng = np.random.default_rng([settings.seed, episode])
        radius = settings.robot_radius
        self._spacing = max(SPACING, least_spacing(radius, radius) + 0.05)

    def starts(self) -> list[Pose]:
        yaws = self._rng.uniform(-np.pi, np.pi, self._settings.n).tolist()
        points = self._scatter(self._settings.n).tolist()
        return [Pose(complex(*point), yaw) for point, yaw in zip(points, yaws, strict=True)]

    def landmarks(self) -> Array:
        settings, count = self._settings, self._task.landmark_count
        if count is None:
            return self._scatter(settings.landmarks or settings.n)
        landmarks = self._task.place_landmarks(self._rng, count, self._task.arena)
        # Stretched, where that spreads the targets, until the robots fit on them.
        spacing = TargetLayout(self._task, landmarks, settings).spacing(settings.n)
        stretched = landmarks * max(1.0, self._spacing / spacing)
        radii = [settings.robot_radius] * settings.n
        TargetLayout(self._task, stretched, settings).check(complex(*stretched[0]), radii)
        return stretched

    def solved(self, bases: Sequence[Base], landmarks: Array) -> bool:
        """Whether the robots are at rest on their targets."""
        if not all(base.is_at_rest for base in bases):
            return False
        layout = TargetLayout(self._task, landmarks, self._settings)
        points = np.array(
            [[layout.transform.point_in_policy(base.pose.position) for base in bases]]
        )
        return bool(self._task.solved(points, layout.landmarks[None])[0])

    def _scatter(self, count: int) -> Array:
        half, points = self._settings.arena / 2, np.zeros((0, 2))
        for _ in range(ATTEMPTS):
            point = self._rng.uniform(-half, half, (1, 2))
            if distances(point, points).min(initial=np.inf) >= self._spacing:
                points = np.concatenate([points, point])
            if len(points) == count:
                return points
        raise InputError(f"arena: too small for {count} points {self._spacing:g} m apart")
