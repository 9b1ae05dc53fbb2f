"""A real site, moved and scaled to look like the arena that the policy was trained in."""

import numpy as np

from swarm.errors import InputError
from swarm.protocol.frame import MAX_POSITION
from swarm.protocol.receipt import Scene
from swarm.robot.avoidance import least_spacing
from swarm.robot.settings import DriveSettings
from swarm.world.arrays import Array, distances
from swarm.world.dynamics import DIRECTIONS, Dynamics
from swarm.world.expert import CLEARANCE
from swarm.world.settings import MAX_COORDINATE, MAX_LANDMARKS
from swarm.world.tasks import Formation, Task


class Unsuitable(InputError):
    """Why a robot will not drive to these landmarks."""


class Site:
    def __init__(self, task: Task, landmarks: Array, settings: DriveSettings) -> None:
        """landmarks: [count, 2], in the map."""
        if task.landmark_count not in (None, len(landmarks)):
            raise Unsuitable(
                f"{task.name} takes {task.landmark_count} landmarks, not {len(landmarks)}"
            )
        if len(landmarks) > MAX_LANDMARKS:
            raise Unsuitable(
                f"{len(landmarks)} landmarks are more than the limit of {MAX_LANDMARKS}"
            )
        if not np.abs(landmarks).max() <= MAX_POSITION:
            raise Unsuitable("a landmark is not finite, or is absurdly far away")
        self._task, self._settings = task, settings
        self.centre = (landmarks.min(0) + landmarks.max(0)) / 2
        self.scale = task.scale(landmarks)
        if isinstance(task, Formation):
            self.scale = settings.formation_radius / task.ring
        elif task.landmark_count is None:
            # A spare robot keeps a fixed distance in the policy's units, which must fit this one.
            self.scale = max(self.scale, least_spacing(settings) / CLEARANCE)
        self.landmarks = self.to_policy(landmarks)
        self._spacings: dict[int, float] = {}

    def to_policy(self, points: Array) -> Array:
        return (points - self.centre) / self.scale

    def to_map(self, points: Array) -> Array:
        return self.centre + self.scale * points

    def scene(self, slowed: bool) -> Scene:
        """`slowed` tells the policy that its robots move at the base's speed."""
        usual = Dynamics()
        pace = self._settings.max_speed / self.scale / usual.top_speed if slowed else 1.0
        return Scene(
            landmarks=self.landmarks.tolist(),
            dynamics=Dynamics(usual.acceleration * pace),
            centre=self.centre.tolist(),
            scale=self.scale,
        )

    def spacing(self, robots: int) -> float:
        """The least distance between two targets of a team of this size, in metres."""
        if robots not in self._spacings:
            targets = self._task.team_targets(np.ones((robots, 2)), self.landmarks)
            apart = distances(targets, targets)[np.triu_indices(len(targets), 1)]
            self._spacings[robots] = self.scale * float(apart.min(initial=np.inf))
        return self._spacings[robots]

    def check(self, position: Array, robots: int) -> None:
        spacing, needed = self.spacing(robots), least_spacing(self._settings)
        if self._settings.avoid and spacing < needed:
            raise Unsuitable(
                f"targets are {spacing:.2f} m apart, and robots of radius "
                f"{self._settings.robot_radius:g} m need {needed:.2f} m"
            )
        if np.abs(self.to_policy(position)).max() > MAX_COORDINATE:
            raise Unsuitable("the landmarks are too far from this robot to be in the same map")


class Shadow:
    """For a policy that gives actions but no goal: a point that obeys them, for the base to follow.

    The point dithers as a simulated robot does. Its running mean does not.
    """

    SMOOTHING = 0.05
    #: The mean is held until it has moved this far, so that the base can come to rest.
    DEADBAND = 0.04

    def __init__(self, position: Array) -> None:
        self.position, self.velocity = position, np.zeros(2)
        self._mean = self._held = position

    def follow(self, action: int) -> Array:
        self.position, self.velocity = Dynamics().step(
            self.position, self.velocity, DIRECTIONS[action]
        )
        self._mean = self._mean + self.SMOOTHING * (self.position - self._mean)
        if np.linalg.norm(self._mean - self._held) > self.DEADBAND:
            self._held = self._mean
        return self._held
