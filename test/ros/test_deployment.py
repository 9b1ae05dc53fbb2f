"""The real robots' node, on simulated bases."""

import math
import runpy

import pytest
from helpers import ROOT, background, benchmark, needs_ros, swarm, swarm_json

pytestmark = needs_ros


def test_a_rehearsal_comes_to_rest_on_its_targets():
    limits = ["--drive", "holonomic", "--max-speed", 0.4, "--cmd-vel-type", "Twist"]
    result = swarm_json("rehearse", "formation", "--n", 3, "--episodes", 1, "--arena", 2, *limits)
    assert result["success_rate"] == 1 and result["collisions"] == 0


def test_one_robot_through_its_topics(probe, tmp_path):
    import numpy as np
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import PoseArray, TwistStamped
    from nav_msgs.msg import Odometry
    from std_msgs.msg import Bool, UInt8MultiArray

    from swarm.ros import wire

    node, state = probe.node, {"x": 0.0, "on": True}
    commands, health = (
        probe.collect(TwistStamped, "robot_3/cmd_vel"),
        probe.collect(DiagnosticArray, "diagnostics"),
    )
    odometry = node.create_publisher(Odometry, "robot_3/odom", wire.reliable(1))
    landmarks = node.create_publisher(PoseArray, "swarm/landmarks", wire.kept(1))
    estop = node.create_publisher(Bool, "swarm/estop", wire.kept(1))
    frames = node.create_publisher(UInt8MultiArray, "swarm/frames", wire.reliable(1))

    def sense():
        now = node.get_clock().now().to_msg()
        if state["on"]:
            odometry.publish(
                wire.fill_odometry(
                    wire.blank_odometry("map", "r"), now, [state["x"], 0.0, 0.0], [0.0] * 3
                )
            )
        frames.publish(wire.bytes_message(b"junk"))

    def holds(reason):
        health.clear()
        probe.until(
            lambda: (
                health
                and health[-1].status[0].message == reason
                and not commands[-1].twist.linear.x
            )
        )

    def drives():
        commands.clear()
        probe.until(lambda: commands and commands[-1].twist.linear.x > 0)

    node.create_timer(0.03, sense)
    alone = ["--id", 3, "--wait-for", 0, "--namespace", probe.namespace]
    with background("robot", "coverage", *alone, "--record", tmp_path / "bag") as run:
        probe.until(lambda: commands)
        holds("no landmarks")
        landmarks.publish(wire.landmarks_message(np.array([[2.0, 0.0]]), "map", wire.stamp_of(0)))
        drives()
        estop.publish(Bool(data=True))
        holds("emergency stop")
        estop.publish(Bool(data=False))
        drives()
        state["x"] = math.nan
        holds("odometry is not finite")
        state["x"] = 0.0
        drives()
        state["on"] = False
        holds("odometry is stale")
        state["on"] = True
        drives()
        run.ctrl_c()
        probe.until(lambda: run.process.poll() is not None and not commands[-1].twist.linear.x)
        assert run.finish() == 0, run.output
    values = {pair.key: pair.value for pair in health[-1].status[0].values}
    assert int(values["dropped: cut short"]) > 0 and values["peers heard"] == "0"
    assert "actions match" in swarm("replay", tmp_path / "bag", "--verify").stdout
    assert "; 0 differ" in swarm("replay", tmp_path / "bag", "--rate", 0).stdout
    swarm("report", tmp_path / "bag", "--out", tmp_path / "page.html")


@pytest.mark.parametrize("trial", ["bad", "partition", "kill"])
def test_robots_on_hosts_of_their_own(trial):
    if not runpy.run_path(str(ROOT / "benchmarks" / "hosts.py"))["available"]():
        pytest.skip("cannot make network namespaces here")
    result = benchmark("across_hosts", trial, "--n", 3, "--episodes", 1)
    assert result["success_rate"] == 1 and result["collisions"] == 0
