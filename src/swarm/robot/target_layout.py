"""The targets that a set of landmarks stands for, and whether the robots fit on them."""

import zlib
from collections.abc import Sequence

import numpy as np

from swarm.errors import InputError
from swarm.protocol.frame import MAX_POSITION
from swarm.protocol.receipt import Scene
from swarm.robot.map_transform import MapTransform
from swarm.robot.settings import DriveSettings, least_spacing
from swarm.world.arrays import UNASSIGNED, Array, distances
from swarm.world.dynamics import Dynamics
from swarm.world.expert import CLEARANCE, goals_of
from swarm.world.settings import MAX_COORDINATE, MAX_LANDMARKS
from swarm.world.tasks import Formation, Line, Task

#: Landmarks are rounded to a tenth of a millimetre, so that float32 copies are the same ones.
DIGITS = 4


class Unsuitable(InputError):
    """Why a robot will not drive to these landmarks."""


class TargetLayout:
    def __init__(self, task: Task, landmarks: Array, settings: DriveSettings) -> None:
        """landmarks: [count, 2], in the map."""
        if not len(landmarks):
            raise Unsuitable("no landmarks")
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
        # Adding zero turns -0.0 into 0.0, which has other bytes.
        landmarks = landmarks.round(DIGITS) + 0.0
        if task.landmark_count is None or isinstance(task, Line):
            # Their order means nothing here, but must be the same on every robot.
            landmarks = landmarks[np.lexsort(landmarks.T[::-1])]
        scale = task.scale(landmarks)
        if isinstance(task, Formation):
            scale = settings.formation_radius / task.ring
        self.transform = MapTransform((landmarks.min(0) + landmarks.max(0)) / 2, scale)
        self.landmarks = self.transform.to_policy(landmarks)
        #: Equal on robots that would give each other the same targets.
        self.checksum = zlib.crc32(np.append(landmarks, scale).round(DIGITS).tobytes()) or 1
        self.targets_depend_on_team = task.targets_depend_on_team
        #: The number of robots that the landmarks suggest.
        self.team_size = len(landmarks) if task.landmark_count is None else None
        self._targets = self.transform.to_map(task.team_targets(np.ones((1, 2)), self.landmarks))
        self._spacings: dict[int, float] = {}

    def nearest_target(self, point: complex) -> complex:
        """For a task whose targets do not depend on the team."""
        return complex(*self._targets[np.abs(self._targets @ [1, 1j] - point).argmin()])

    def clear_of_targets(self, goal: complex, radius: float) -> complex:
        """A spare robot's goal is a fixed distance from the targets. Large robots need more."""
        needed = least_spacing(radius, radius)
        if self.targets_depend_on_team or needed <= CLEARANCE * self.transform.scale:
            return goal
        if not self._task.tolerance < abs(self.nearest_target(goal) - goal) < needed:
            return goal
        stretch, position = needed / CLEARANCE, np.array([[goal.real, goal.imag]])
        spots = goals_of(np.array([UNASSIGNED]), position / stretch, self._targets[None] / stretch)
        return stretch * complex(*spots[0])

    def scene(self, slowed: bool) -> Scene:
        """`slowed` tells the policy that its robots move at the base's speed."""
        usual = Dynamics()
        pace = self._settings.max_speed / self.transform.scale / usual.top_speed if slowed else 1.0
        return Scene(
            landmarks=self.landmarks.tolist(),
            dynamics=Dynamics(usual.acceleration * pace),
            centre=self.transform.centre.tolist(),
            scale=self.transform.scale,
        )

    def spacing(self, robots: int) -> float:
        """The least distance between two targets of a team of this size, in metres."""
        if robots not in self._spacings:
            targets = self._task.team_targets(np.ones((robots, 2)), self.landmarks)
            apart = distances(targets, targets)[np.triu_indices(len(targets), 1)]
            self._spacings[robots] = self.transform.scale * float(apart.min(initial=np.inf))
        return self._spacings[robots]

    def check(self, position: complex, radii: Sequence[float]) -> None:
        """`radii` has one for each robot of the team. Any two may become neighbours."""
        largest = sorted(radii)[-2:]
        spacing, needed = self.spacing(len(radii)), least_spacing(largest[0], largest[-1])
        # A teammate's radius comes in half precision, which must not tip the balance.
        if self._settings.avoid and spacing < 0.999 * needed:
            sizes = " and ".join(sorted({f"{radius:.3g}" for radius in largest}))
            raise Unsuitable(
                f"targets are {spacing:.2f} m apart, and robots of radius {sizes} m "
                f"need {needed:.2f} m"
            )
        if max(map(abs, self.transform.point_in_policy(position))) > MAX_COORDINATE:
            raise Unsuitable("the landmarks are too far from this robot to be in the same map")
