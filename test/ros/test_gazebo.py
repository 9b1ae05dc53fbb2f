"""The real robots' nodes in Gazebo."""

import cmath
import math
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import background, benchmark, needs_ros, swarm_json, wait_until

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


@needs_gazebo
def test_a_lidar_sees_the_other_robot_and_gazebo_ends_with_a_killed_node(probe):
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import LaserScan

    from swarm.ros import messages, qos

    scans = probe.collect(LaserScan, "robot_0/scan", qos.best_effort(1))
    poses = [probe.collect(Odometry, f"robot_{k}/odom", qos.best_effort(1)) for k in range(2)]
    alone = ["--n", 2, "--arena", 2, "--no-robots", "--namespace", probe.namespace]
    with background("rehearse", "coverage", "--simulator", "gazebo", *alone) as run:
        probe.until(lambda: len(scans) > 1 and all(poses))
        node = run.children()[0]
        (relay,) = children_of(node)
        (server,) = children_of(relay)
        os.kill(node, signal.SIGKILL)
        assert run.finish() == 1
        wait_until(lambda: not any(map(is_running, (relay, server))))
    own, other = (messages.reading_of(each[-1]).pose for each in poses)
    scan, offset = scans[-1], other.seen_from(own).position
    ray = round((cmath.phase(offset) - scan.angle_min) / scan.angle_increment) % 360
    assert scan.ranges[ray] == pytest.approx(abs(offset) - 0.15, abs=0.02)
    assert scan.ranges[(ray + 180) % 360] == math.inf


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize(
    ("arguments", "cause"), [([], "make gazebo"), (["--drive", "holonomic"], "differential")]
)
def test_what_gazebo_cannot_run_is_refused(arguments, cause, cli, monkeypatch, tmp_path):
    monkeypatch.setenv(PREFIX_VARIABLE, str(tmp_path))
    status, _, errors = cli("rehearse", "coverage", "--simulator", "gazebo", *arguments)
    assert status == 2 and cause in errors
