import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.world.arrays import distances
from swarm.world.settings import WorldSettings
from swarm.world.tasks import find_task
from swarm.world.world import World

COVERAGE, FORMATION = find_task("coverage"), find_task("formation")


@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 4))
def test_coverage_is_solved_exactly_when_a_matching_exists(seed, n, m):
    rng = np.random.default_rng(seed)
    robots, landmarks = rng.uniform(0, 0.25, (20, n, 2)), rng.uniform(0, 0.25, (20, m, 2))
    near = distances(robots, landmarks) <= 0.1
    near = near if n <= m else near.swapaxes(1, 2)
    ways = list(itertools.permutations(range(max(n, m)), min(n, m)))
    expected = [any(team[range(min(n, m)), way].all() for way in ways) for team in near]
    assert COVERAGE.solved(robots, landmarks).tolist() == expected


def test_the_coverage_reward_is_the_mean_matched_distance():
    robots, landmarks = np.array([[[0.0, 0], [1, 0]]]), np.array([[[1.0, 1], [0, 3]]])
    assert COVERAGE.reward(robots, landmarks).item() == pytest.approx(-2)
    assert COVERAGE.reward(robots, 100 * landmarks).item() == -15


@given(st.sampled_from(["coverage", "formation", "line"]), st.integers(2, 12), st.integers(0, 999))
def test_robots_on_the_targets_solve_the_task_in_any_order(task, n, seed):
    world = World(WorldSettings(task=task, n=n), seed, range(3))
    targets = world.task.team_targets(world.positions, world.landmarks)
    shuffled = np.random.default_rng(seed).permutation(targets, axis=1)
    assert world.task.solved(shuffled, world.landmarks).all()
    np.testing.assert_allclose(world.task.reward(shuffled, world.landmarks), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("radius", "turn", "solved"),
    [(0.54, 0, True), (0.56, 0, False), (0.5, 0.09, True), (0.5, 0.11, False)],
)
def test_the_polygons_tolerances(radius, turn, solved):
    angles = np.array([turn, 2 * np.pi / 3, -2 * np.pi / 3])
    robots = radius * np.stack([np.cos(angles), np.sin(angles)], -1)
    assert FORMATION.solved(robots[None], np.zeros((1, 1, 2))).item() == solved


def test_the_formation_reward_has_a_radial_and_an_angular_term():
    robots = np.array([[[0.7, 0], [0, 0.5]]])
    np.testing.assert_allclose(FORMATION.reward(robots, np.zeros((1, 1, 2))), [[-0.7, -0.5]])
