"""The real robots' nodes in Gazebo."""

import pytest
from helpers import benchmark, needs_ros, swarm_json

from swarm.ros.simulation.gazebo.install import PREFIX_VARIABLE, find_gazebo

pytestmark = needs_ros
needs_gazebo = pytest.mark.skipif(not find_gazebo(), reason="Gazebo is absent: run make gazebo")


@needs_gazebo
def test_a_team_finishes_through_a_pause_and_a_reset():
    result = benchmark("gazebo", "--episodes", 1, "--n", 3, "--pause", 2, "--reset")
    assert (result["solved"], result["contacts"], result["faults"]) == (1, 0, 0)
    assert result["pauses"] == result["resets"] == 1


@needs_gazebo
def test_the_contact_sensors_notice_robots_that_do_not_avoid_each_other():
    crowded = ["--formation-radius", 0.1, "--no-avoid", "--n", 2, "--arena", 2]
    limits = ["--episodes", 1, "--episode-seconds", 15]
    result = swarm_json("rehearse", "formation", "--simulator", "gazebo", *crowded, *limits)
    assert result["collisions"] > 0 and result["closest_approach"] > 0.29


@pytest.mark.parametrize(
    ("arguments", "cause"), [([], "make gazebo"), (["--drive", "holonomic"], "differential")]
)
def test_what_gazebo_cannot_run_is_refused(arguments, cause, cli, monkeypatch, tmp_path):
    monkeypatch.setenv(PREFIX_VARIABLE, str(tmp_path))
    status, _, errors = cli("rehearse", "coverage", "--simulator", "gazebo", *arguments)
    assert status == 2 and cause in errors
