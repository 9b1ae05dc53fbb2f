import numpy as np
import pytest
from helpers import benchmark
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.floor.bases import CONTROL_SECONDS, closest_approach, move
from swarm.robot.avoidance import PLANNED_GAP, STOPPED_SECONDS, Neighbours, cell_of
from swarm.robot.pilot import Pilot
from swarm.robot.settings import BasesSettings

drives = pytest.mark.parametrize("drive", ["diff", "holonomic"])


def play(drive, starts, goals, seconds, silent=lambda time: False, dead=()):
    """Poses and commands over time. While `silent`, robots hear nothing new of each other."""
    limits, n = BasesSettings(drive=drive), len(starts)
    poses, goals, pilot = np.array(starts, float), np.array(goals, float), Pilot(limits, (n,))
    others = np.nonzero(~np.eye(n, dtype=bool))[1].reshape(n, n - 1)
    history, heard, heard_at = [], poses, 0.0
    for time in np.arange(0, seconds, CONTROL_SECONDS):
        if not silent(time):
            heard, heard_at = poses, time
        ages = np.where(np.isin(others, dead), time, time - heard_at)
        known = Neighbours(heard[others, :2], ages, heard[:, None, :2])
        commands = (
            pilot.steer(poses, goals, known, CONTROL_SECONDS) * ~np.isin(range(n), dead)[:, None]
        )
        poses, _ = move(poses, commands, limits, CONTROL_SECONDS)
        history.append((poses, commands))
    return map(np.array, zip(*history, strict=True))


@drives
@settings(max_examples=8)
@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-3.2, 3.2))
def test_a_robot_keeps_its_limits_and_comes_to_rest_on_its_goal(drive, x, y, yaw):
    poses, commands = play(drive, [[0, 0, yaw]], [[x, y]], 22)
    changes = np.diff(commands, axis=0, prepend=0) / CONTROL_SECONDS
    assert np.linalg.norm(commands[..., :2], axis=-1).max() <= 0.2 + 1e-9
    assert np.linalg.norm(changes[..., :2], axis=-1).max() <= 0.5 + 1e-9
    assert np.abs(commands[..., 2]).max() <= 1.5 and np.abs(changes[..., 2]).max() <= 4 + 1e-9
    assert drive == "holonomic" or not commands[..., 1].any()
    assert np.linalg.norm(poses[-1, 0, :2] - [x, y]) < 0.025 and not commands[-20:].any()


@drives
@pytest.mark.parametrize("n", [2, 4, 6])
def test_a_perfectly_symmetric_crossing_does_not_deadlock(drive, n):
    angles = 2 * np.pi * np.arange(n) / n
    ring = np.stack([np.cos(angles), np.sin(angles)], -1)
    poses, _ = play(drive, np.c_[ring, angles + np.pi], -ring, 60)
    assert closest_approach(poses).min() > 0.3
    np.testing.assert_allclose(poses[-1, :, :2], -ring, atol=0.03)


@drives
def test_robots_that_stop_hearing_each_other_do_not_collide(drive):
    starts, goals = [[-0.8, 0, 0], [0.8, 0, np.pi]], [[0.8, 0], [-0.8, 0]]
    poses, _ = play(drive, starts, goals, 40, silent=lambda time: 1 < time < STOPPED_SECONDS)
    assert closest_approach(poses).min() > 0.3
    np.testing.assert_allclose(poses[-1, :, :2], goals, atol=0.03)


@drives
def test_a_silent_robot_is_driven_around(drive):
    poses, _ = play(drive, [[-1, 0, 0], [0, 0, 0]], [[1, 0], [0, 0]], 40, dead=[1])
    assert closest_approach(poses).min() > 0.3
    np.testing.assert_allclose(poses[-1, 0, :2], [1, 0], atol=0.03)


@drives
def test_a_robot_whose_goal_is_taken_waits_at_rest(drive):
    poses, commands = play(drive, [[-1, 0.1, 0], [0, 0, 0]], [[0.05, 0], [0, 0]], 40, dead=[1])
    assert closest_approach(poses).min() > 0.3 and not commands[-20:].any()


@given(st.integers(0, 2**32))
def test_the_filter_gives_the_nearest_velocity_that_is_allowed(seed):
    rng = np.random.default_rng(seed)
    others, wanted = rng.uniform(-0.7, 0.7, (5, 2)), rng.uniform(-0.2, 0.2, 2)
    cell = cell_of(np.zeros(2), Neighbours(others, np.zeros(5), np.zeros((5, 2))), BasesSettings())
    limits, chosen, tried = (
        cell.speed_limits(PLANNED_GAP),
        cell.nearest_allowed(wanted),
        rng.uniform(-0.3, 0.3, (500, 2)),
    )
    allowed = tried[(tried @ cell.normals.T <= limits).all(-1)]
    assert (cell.normals @ chosen <= limits + 1e-8).all()
    assert (
        np.linalg.norm(chosen - wanted)
        <= np.linalg.norm(allowed - wanted, axis=-1).min(initial=1) + 1e-8
    )


@pytest.mark.parametrize(
    ("task", "n", "drive"),
    [("coverage", 10, "diff"), ("formation", 6, "diff"), ("line", 5, "holonomic")],
)
def test_whole_teams_offline(task, n, drive):
    result = benchmark(
        "offline_driving", "--task", task, "--n", n, "--drive", drive, "--episodes", 20
    )
    assert result["collisions"] == 0 and result["success_rate"] >= 0.95
