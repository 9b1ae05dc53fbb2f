"""The real robots' node, on simulated bases."""

import json
import math
import os
import random
import runpy
import time
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import ROOT, background, benchmark, needs_ros, swarm, swarm_json

from swarm.bags.recording import Recording
from swarm.floor.base import Base
from swarm.floor.pose_source import PoseSource
from swarm.robot.geometry import STOP, Pose, Twist
from swarm.robot.settings import DriveSettings, RealRobotSettings
from swarm.ros.robot.teammates_file import KEPT_SECONDS, TeammatesFile

OK, WARN, ERROR = range(3)
pytestmark = needs_ros


def test_a_rehearsal_comes_to_rest_on_its_targets():
    limits = ["--drive", "holonomic", "--max-speed", 0.4, "--cmd-vel-type", "Twist"]
    result = swarm_json("rehearse", "formation", "--n", 3, "--episodes", 1, "--arena", 2, *limits)
    assert result["success_rate"] == 1 and result["collisions"] == 0


class Bench:
    """A base behind a real robot's topics, and what its node publishes."""

    def __init__(self, probe, robot, position=0j):
        from diagnostic_msgs.msg import DiagnosticArray
        from geometry_msgs.msg import TwistStamped
        from nav_msgs.msg import Odometry
        from std_msgs.msg import Bool, String

        from swarm.ros import qos

        self.probe, self._robot, node = probe, robot, probe.node
        self.base = Base(Pose(position), DriveSettings())
        self.poses, self._moved = PoseSource(self.base, random.Random(0)), time.monotonic()
        self.commands = probe.collect(TwistStamped, f"robot_{robot}/cmd_vel")
        self._statuses = probe.collect(String, f"robot_{robot}/status")
        self._health = probe.collect(DiagnosticArray, "diagnostics")
        self._odometry = node.create_publisher(Odometry, f"robot_{robot}/odom", qos.reliable(1))
        self._pause = node.create_publisher(Bool, f"robot_{robot}/pause", qos.latched(1))
        node.create_subscription(TwistStamped, f"robot_{robot}/cmd_vel", self._obey, 1)
        node.create_timer(0.03, self._step)

    @property
    def status(self):
        return json.loads(self._statuses[-1].data) if self._statuses else {}

    @property
    def health(self):
        statuses = (message.status[0] for message in reversed(self._health))
        return next((s for s in statuses if s.hardware_id == f"robot_{self._robot}"), None)

    def node(self, task, *arguments):
        place = ["--id", self._robot, "--namespace", self.probe.namespace]
        return background("robot", task, *place, *arguments)

    def pause(self, is_set):
        from std_msgs.msg import Bool

        self._pause.publish(Bool(data=is_set))

    def stands(self, state, reason):
        """Wait until its status, its diagnostics and its command all agree on that."""
        self.probe.until(
            lambda: (
                self.status.get("state") == state
                and reason in self.status["reason"]
                and self.health
                and self.health.message == (self.status["reason"] or "ok")
                and self.base.command == STOP
            )
        )
        return ord(self.health.level)

    def drives(self):
        self.probe.until(lambda: self.base.command.linear and self.status["state"] == "driving")

    def _obey(self, message):
        twist = message.twist
        self.base.obey(Twist(complex(twist.linear.x), twist.angular.z), time.monotonic())

    def _step(self):
        from rclpy.time import Time

        from swarm.ros import messages

        now = time.monotonic()
        self.base.step(now - self._moved, now)
        self._moved = now
        if reading := self.poses.read(time.time()):
            (position, yaw), stamp = reading.pose, Time(seconds=reading.stamp).to_msg()
            pose, blank = [position.real, position.imag, yaw], messages.blank_odometry("map", "r")
            self._odometry.publish(messages.fill_odometry(blank, stamp, pose, [0.0] * 3))


def publish_landmarks(probe, points):
    from geometry_msgs.msg import PoseArray

    from swarm.ros import messages, qos

    publisher = probe.node.create_publisher(PoseArray, "swarm/landmarks", qos.latched(1))
    publisher.publish(
        messages.landmarks_message(np.array(points, float), "map", messages.stamp_of(0))
    )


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
        probe.until(lambda: time.monotonic() - bench.base.commanded > 1)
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
