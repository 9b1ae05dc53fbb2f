"""The tasks. Positions are [..., robots, 2] and landmarks are [..., landmarks, 2]."""

from abc import ABC, abstractmethod
from functools import cache, cached_property
from pkgutil import resolve_name

import numpy as np

from swarm.plugins import installed
from swarm.world.arrays import UNASSIGNED, Array, assign, distances, gaps, pick


class Task(ABC):
    """Robots must each take a target point. A subclass says where those are."""

    name: str
    arena = 2.0
    radius = 1.0
    tolerance = 0.05
    min_robots = 1
    min_arena = 0.0
    #: Ticks of silence after which a teammate's target should be given to another robot.
    patience = 20
    #: None if any number will do.
    landmark_count: int | None = None

    @abstractmethod
    def place_landmarks(self, rng: np.random.Generator, count: int, arena: float) -> Array:
        """The landmarks of one episode: [count, 2]."""

    @abstractmethod
    def targets(self, landmarks: Array, positions: Array, robots: Array) -> tuple[Array, Array]:
        """Points to take, [..., points, 2], and how many leading ones count, [...].

        Only the first `robots`: [...] of `positions` are known to whoever asks.
        """

    def scale(self, landmarks: Array) -> float:
        """How many times as large a real site is as the training arena. landmarks: [count, 2]."""
        return 1.0

    @cached_property
    def targets_depend_on_team(self) -> bool:
        """Whether there is a target for each robot, as in a line, and not a fixed number."""
        rng = np.random.default_rng(0)
        landmarks = self.place_landmarks(rng, self.landmark_count or 3, self.arena)
        sizes = self.min_robots + np.arange(2)
        counts = (self.targets(landmarks, rng.normal(size=(n, 2)), np.array(n))[1] for n in sizes)
        return len(set(map(int, counts))) > 1

    def team_targets(self, positions: Array, landmarks: Array) -> Array:
        everyone = np.full(positions.shape[:-2], positions.shape[-2])
        return self.targets(landmarks, positions, everyone)[0]

    def travel_costs(self, positions: Array, targets: Array) -> Array:
        """What the hand-written controllers minimise: [..., robots, targets]."""
        return distances(positions, targets) ** 2

    def solved(self, positions: Array, landmarks: Array) -> Array:
        """[teams]: whether as many targets as can be have a robot of their own."""
        near = distances(positions, self.team_targets(positions, landmarks)) <= self.tolerance
        needed = min(near.shape[-2:])
        solved = (near.any(-1).sum(-1) >= needed) & (near.any(-2).sum(-1) >= needed)
        if solved.any():
            solved[solved] = _matched(~near[solved]).sum(-1) == 0
        return solved

    def distance(self, positions: Array, landmarks: Array, clip: float = np.inf) -> Array:
        """[teams]: the mean distance between matched robots and targets."""
        apart = distances(positions, self.team_targets(positions, landmarks))
        return np.minimum(_matched(apart), clip).sum(-1) / min(apart.shape[-2:])

    def reward(self, positions: Array, landmarks: Array) -> Array:
        """[teams, robots], or [teams, 1] if it is shared."""
        return -self.distance(positions, landmarks, clip=2.0)[:, None]


def _matched(costs: Array) -> Array:
    """Each row's cost in the cheapest matching; 0 for a row left over."""
    chosen = assign(costs)
    return pick(costs[..., None], chosen[..., None])[..., 0, 0] * (chosen != UNASSIGNED)


class Coverage(Task):
    name = "coverage"
    arena = 4.0
    radius = 2.0
    tolerance = 0.1
    patience = 50

    def place_landmarks(self, rng: np.random.Generator, count: int, arena: float) -> Array:
        return rng.uniform(-arena / 2, arena / 2, (count, 2))

    def targets(self, landmarks: Array, positions: Array, robots: Array) -> tuple[Array, Array]:
        return landmarks, np.full_like(robots, landmarks.shape[-2])

    def scale(self, landmarks: Array) -> float:
        usual_side = self.arena * max(1.0, len(landmarks) / 10) ** 0.5
        return max(1.0, float(np.ptp(landmarks, axis=0).max()) / usual_side)

    def travel_costs(self, positions: Array, targets: Array) -> Array:
        # Robots thrust along one axis at a time, and the slowest of them ends the episode.
        dx, dy = gaps(positions, targets)
        city_blocks = np.abs(dx) + np.abs(dy)
        return city_blocks * city_blocks * city_blocks

    def reward(self, positions: Array, landmarks: Array) -> Array:
        return -np.minimum(self.distance(positions, landmarks), 15.0)[:, None]


class Formation(Task):
    name = "formation"
    landmark_count = 1
    ring = 0.5
    angle_tolerance = 0.1

    def place_landmarks(self, rng: np.random.Generator, count: int, arena: float) -> Array:
        return rng.uniform(-0.5, 0.5, (1, 2))

    def targets(self, landmarks: Array, positions: Array, robots: Array) -> tuple[Array, Array]:
        """The polygon, turned to lie closest to the robots."""
        slots = np.arange(positions.shape[-2])
        known = slots < robots[..., None]
        corners = 2 * np.pi * slots / robots[..., None]
        offsets = (positions - landmarks) @ np.array([1, 1j])
        order = np.argsort(np.where(known, np.angle(offsets), np.inf), -1)
        in_turn = np.take_along_axis(offsets * known, order, -1)
        turn = np.angle((in_turn * np.exp(-1j * corners)).sum(-1, keepdims=True))
        angles = corners + turn
        return landmarks + self.ring * np.stack([np.cos(angles), np.sin(angles)], -1), robots

    def solved(self, positions: Array, landmarks: Array) -> Array:
        radial, ahead, _ = self._errors(positions, landmarks)
        return np.asarray(((radial <= self.tolerance) & (ahead <= self.angle_tolerance)).all(-1))

    def reward(self, positions: Array, landmarks: Array) -> Array:
        radial, ahead, behind = self._errors(positions, landmarks)
        return -np.minimum(radial, 2.0) - (ahead + behind) / (2 * np.pi)

    def _errors(self, positions: Array, landmarks: Array) -> tuple[Array, Array, Array]:
        """Each robot's error in radius, and in the angle to its neighbour on either side."""
        offsets = (positions - landmarks) @ np.array([1, 1j])
        order = np.argsort(np.angle(offsets), -1)
        angles = np.take_along_axis(np.angle(offsets), order, -1)
        steps = np.diff(angles, append=angles[..., :1] + 2 * np.pi)
        errors = np.abs(steps - 2 * np.pi / angles.shape[-1])
        rank = np.argsort(order, -1)
        ahead, behind = (np.take_along_axis(errors, rank - back, -1) for back in (0, 1))
        return np.abs(np.abs(offsets) - self.ring), ahead, behind


class Line(Task):
    name = "line"
    landmark_count = 2
    min_robots = 2
    min_arena = 2.0
    length = 1.25

    def place_landmarks(self, rng: np.random.Generator, count: int, arena: float) -> Array:
        start = rng.uniform(-0.25, 0.25, 2)
        while True:
            angle = rng.uniform(0, 2 * np.pi)
            end = start + self.length * np.array([np.cos(angle), np.sin(angle)])
            if np.abs(end).max() <= arena / 2:
                return np.stack([start, end])

    def scale(self, landmarks: Array) -> float:
        return max(float(np.linalg.norm(landmarks[1] - landmarks[0])) / self.length, 1e-3)

    def targets(self, landmarks: Array, positions: Array, robots: Array) -> tuple[Array, Array]:
        """A robot that knows of nobody makes for the middle, where it will meet the others."""
        spaces = robots[..., None] - 1
        along = np.where(spaces > 0, np.arange(positions.shape[-2]) / np.maximum(spaces, 1), 0.5)
        start, end = landmarks[..., :1, :], landmarks[..., 1:, :]
        return start + np.minimum(along, 1.0)[..., None] * (end - start), robots


BUILT_IN: dict[str, type[Task]] = {"coverage": Coverage, "formation": Formation, "line": Line}


@cache
def find_task(name: str) -> Task:
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if name not in installed("tasks"):
        raise ValueError(f"should be one of {', '.join([*BUILT_IN, *installed('tasks')])}")
    return resolve_name(installed("tasks")[name])()
