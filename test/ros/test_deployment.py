"""The real robots' node, on simulated bases."""

import math
import os
import runpy
import time
from contextlib import ExitStack

import pytest
from bench import Bench, publish_landmarks
from helpers import ROOT, benchmark, needs_ros, swarm, swarm_json

from swarm.bags.recording import Recording
from swarm.robot.geometry import STOP, Pose
from swarm.robot.settings import RealRobotSettings
from swarm.ros.robot.teammates_file import KEPT_SECONDS, TeammatesFile

OK, WARN, ERROR = range(3)
pytestmark = needs_ros


def test_a_rehearsal_comes_to_rest_on_its_targets():
    limits = ["--drive", "holonomic", "--max-speed", 0.4, "--cmd-vel-type", "Twist"]
    result = swarm_json("rehearse", "formation", "--n", 3, "--episodes", 1, "--arena", 2, *limits)
    assert result["success_rate"] == 1 and result["collisions"] == 0


def assert_bag_plays(bag, tmp_path):
    assert "actions match" in swarm("replay", bag, "--verify").stdout
    assert "; 0 differ" in swarm("replay", bag, "--rate", 0).stdout
    swarm("report", bag, "--out", tmp_path / "page.html")


def test_one_robot_through_its_topics(probe, tmp_path):
    from std_msgs.msg import Bool, UInt8MultiArray

    from swarm.ros import messages, qos

    node, bench = probe.node, Bench(probe, 3)
    estop = node.create_publisher(Bool, "swarm/estop", qos.latched(1))
    frames = node.create_publisher(UInt8MultiArray, "swarm/frames", qos.reliable(1))
    node.create_timer(0.1, lambda: frames.publish(messages.bytes_message(b"junk")))
    with bench.node("coverage", "--wait-for", 0, "--record", tmp_path / "bag") as run:
        assert bench.stands("starting", "no landmarks") == WARN
        publish_landmarks(probe, [[50, 0]])
        bench.drives()
        assert bench.status["goal"] == [50, 0]
        probe.until(lambda: bench.commands[-1].header.stamp.sec)
        estop.publish(Bool(data=True))
        assert bench.stands("holding", "emergency stop") == WARN
        estop.publish(Bool(data=False))
        bench.drives()
        bench.poses.error = Pose(complex(math.nan))
        bench.stands("holding", "odometry is not finite")
        bench.poses.error = Pose()
        bench.drives()
        bench.poses.is_silent = True
        bench.stands("holding", "odometry is stale")
        bench.poses.is_silent, bench.poses.skew = False, -1e7
        bench.drives()
        # The base would discard a command stamped by a clock that is not its own.
        assert bench.commands[-1].header.stamp.sec == 0
        bench.base.motors = 0, 0
        assert bench.stands("fault", "told to move") == ERROR
        bench.base.motors = 1, 1
        bench.pause(True)
        bench.stands("paused", "")
        probe.until(lambda: bench.now() - bench.base.commanded > 1)
        bench.pause(False)
        bench.drives()
        run.ctrl_c()
        probe.until(lambda: run.process.poll() is not None and bench.base.command == STOP)
        assert run.finish() == 0, run.output
    values = {pair.key: pair.value for pair in bench.health.values}
    assert int(values["dropped: cut short"]) > 0 and values["peers heard"] == "0"
    assert_bag_plays(tmp_path / "bag", tmp_path)


def test_a_teammate_that_is_shut_down_keeps_its_place_until_it_is_forgotten(probe, tmp_path):
    from std_msgs.msg import UInt16

    benches = [Bench(probe, robot, 0.6 * robot + 0j) for robot in range(4)]
    forget, first, second = probe.node.create_publisher(UInt16, "swarm/forget", 1), *benches[:2]
    with ExitStack() as stack:
        runs = [
            stack.enter_context(bench.node("line", "--wait-for", 3, "--record", tmp_path / str(k)))
            for k, bench in enumerate(benches)
        ]
        publish_landmarks(probe, [[0, 0], [1.8, 0]])
        probe.until(lambda: all(b.health and ord(b.health.level) == OK for b in benches))
        probe.until(lambda: all(b.status["state"] == "arrived" for b in benches))
        # Killed, it would leave shared-memory ports with a short health check for later tests.
        runs[2].ctrl_c()
        assert runs[2].finish() == 0, runs[2].output
        assert first.stands("arrived", "no word from robot 2") == WARN
        # For longer than that robot's rows last.
        seen = len(second.commands)
        probe.until(lambda: len(second.commands) > seen + 80)
        assert second.base.pose.position == 0.6 and second.status["silent"] == [2]
        forget.publish(UInt16(data=2))
        probe.until(lambda: abs(second.base.pose.position - 0.9) < 0.03)
        for run in (runs[0], runs[1], runs[3]):
            run.ctrl_c()
            assert run.finish() == 0, run.output
    assert any(tick.receipts[0].standing for tick in Recording(tmp_path / "1").ticks())
    assert_bag_plays(tmp_path / "1", tmp_path)


def test_a_robot_remembers_its_teammates_for_a_while(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))

    def note_of(**settings):
        return TeammatesFile("/lab", RealRobotSettings(**{"id": 0, **settings}))

    note = note_of()
    note.keep({1, 2}, 0)
    note_of(id=2, wait_for=2).keep({0, 1}, 0)
    assert note_of().read() == {1, 2}
    assert not note_of(swarm="other").read() and not note_of(id=1).read()
    (path,) = (tmp_path / "swarm").iterdir()
    os.utime(path, (0, time.time() - KEPT_SECONDS - 1))
    assert not note.read()
    path.write_text("[1, ")
    assert not note.read()
    note.keep(set(), 1)
    assert not path.exists()


@pytest.mark.parametrize("trial", ["bad", "one-way", "kill"])
def test_robots_on_hosts_of_their_own(trial):
    if not runpy.run_path(str(ROOT / "benchmarks" / "hosts.py"))["available"]():
        pytest.skip("cannot make network namespaces here")
    result = benchmark("across_hosts", trial, "--n", 3, "--episodes", 1)
    assert result["success_rate"] == 1 and result["collisions"] == 0
