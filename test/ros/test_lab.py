"""A real robot's node among what labs really have: their bases, their poses and their clocks."""

import math
import sys
from importlib.util import find_spec

import pytest
from bench import STEP_SECONDS, Bench, place, publish_landmarks, stamped
from helpers import background, call, needs_ros, swarm_json

from swarm.robot.geometry import STOP, Pose

pytestmark = needs_ros
needs_tf = pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is not installed")
START, GOAL = 2 + 1j, 2.5 + 1.25j


def set_parameter(probe, name, value):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter

    client = probe.node.create_client(SetParameters, "robot_0/set_parameters")
    probe.until(client.service_is_ready)
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    probe.until((answer := client.call_async(request)).done)
    return answer.result().results[0]


def test_a_base_with_its_own_name_and_type_and_limits_that_change(probe):
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import Bool

    bench, health = (
        Bench(probe, 0, base="tb3_0", takes=None),
        probe.collect(DiagnosticArray, "/diagnostics"),
    )
    stop = probe.node.create_publisher(Bool, "big_red_button", 1)
    ros = ["--ros-args", "-p", "max_speed:=0.1", "-r", "swarm/estop:=big_red_button"]
    with bench.alone("--base", "tb3_{id}", *ros):
        publish_landmarks(probe, [[50, 0]])
        bench.stands("holding", f"nobody listens to {probe.namespace}/tb3_0/cmd_vel")
        probe.until(lambda: any(probe.namespace[1:] in each.status[0].name for each in health))
        listener = bench.listen("Twist")
        probe.until(lambda: abs(bench.base.command.linear) == pytest.approx(0.1))
        assert set_parameter(probe, "max_speed", 0.3).successful
        probe.until(lambda: abs(bench.base.command.linear) == pytest.approx(0.3))
        assert "max_speed" in set_parameter(probe, "max_speed", -1).reason
        assert not set_parameter(probe, "robot_radius", 0.3).successful
        assert not set_parameter(probe, "use_sim_time", True).successful
        assert set_parameter(probe, "goal_tolerance", 1).successful
        probe.node.destroy_subscription(listener)
        bench.stands("holding", "nobody listens")
        bench.listen("TwistStamped")
        bench.drives()
        stop.publish(Bool(data=True))
        bench.stands("holding", "emergency stop")
    assert not any("fault" in status.data for status in bench.statuses)


def test_a_type_that_is_set_stays_and_a_recorder_is_no_base(probe):
    import rclpy
    from geometry_msgs.msg import TwistStamped

    bench = Bench(probe, 0, takes=None)
    recorder = rclpy.create_node("rosbag2_recorder", namespace=probe.namespace)
    watching = recorder.create_subscription(TwistStamped, "robot_0/cmd_vel", lambda _: None, 1)
    with bench.alone("--cmd-vel-type", "TwistStamped"):
        bench.stands("starting", "no landmarks; nobody listens")
        publish_landmarks(probe, [[1, 0]])
        bench.stands("holding", "start the base")
        recorder.destroy_subscription(watching)
        bench.listen("Twist")
        bench.stands("holding", "set cmd_vel_type to Twist")
    recorder.destroy_node()


def test_motion_capture_alone_is_enough(probe):
    from geometry_msgs.msg import PoseStamped

    def capture(reading):
        message = stamped(PoseStamped(), "map", reading.stamp)
        place(message.pose.position, message.pose.orientation, reading.pose)
        bench.publish("robot_0/pose", message)

    bench = Bench(probe, 0, START)
    bench.outputs = [capture]
    with bench.alone():
        publish_landmarks(probe, [[GOAL.real, GOAL.imag]])
        bench.arrives_at(GOAL)
        assert bench.status["pose_source"] == "pose"
        bench.poses.is_frozen = True
        publish_landmarks(probe, [[50, 0]])
        bench.stands("fault", "does not")


@pytest.mark.parametrize("topic", ["amcl_pose", "pose"])
def test_a_localiser_that_speaks_only_after_each_quarter_metre(probe, topic):
    from geometry_msgs.msg import PoseWithCovarianceStamped

    from swarm.ros import qos

    bench, last = Bench(probe, 0, START), [math.inf]

    def localise(reading):
        if abs(bench.base.pose.position - last[0]) > 0.25:
            message = stamped(PoseWithCovarianceStamped(), "map", reading.stamp)
            place(message.pose.pose.position, message.pose.pose.orientation, bench.base.pose)
            message.pose.covariance[[0, 7]], last[0] = 0.25, bench.base.pose.position
            bench.publish(f"robot_0/{topic}", message, qos.latched(1))

    bench.poses.origin = Pose(1j, 2.0)
    bench.outputs.append(localise)
    probe.until(lambda: last[0] == START)
    with bench.alone():
        publish_landmarks(probe, [[GOAL.real, GOAL.imag]])
        bench.arrives_at(GOAL)
        assert bench.status["pose_source"] == "localiser"
        bench.poses.restart()
        bench.stands("fault", "odometry jumped")


def transform(parent, child, pose, seconds):
    from geometry_msgs.msg import TransformStamped

    message = stamped(TransformStamped(child_frame_id=child), parent, seconds)
    place(message.transform.translation, message.transform.rotation, pose)
    return message


@needs_tf
@pytest.mark.parametrize("tree", ["shared", "its own", "static", "no odometry"])
def test_the_pose_comes_from_tf(probe, tree):
    from tf2_msgs.msg import TFMessage
    from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster

    bench, origin, localised = Bench(probe, 0, START, base="tb3_0"), Pose(1j, 2.0), [0.0]
    prefix, send = "tb3_0/", TransformBroadcaster(probe.node).sendTransform
    if tree == "its own":
        prefix, send = "", lambda each: bench.publish("tb3_0/tf", TFMessage(transforms=[each]), 10)
    if tree == "static":
        static = StaticTransformBroadcaster(probe.node)
        static.sendTransform(transform("map", "tb3_0/odom", origin, 0))

    def broadcast(reading):
        if tree == "no odometry":
            return send(transform("map", "tb3_0/base_link", reading.pose, reading.stamp))
        send(transform(f"{prefix}odom", f"{prefix}base_footprint", reading.pose, reading.stamp))
        if tree != "static" and reading.stamp > localised[0] + 1:
            localised[0] = reading.stamp
            send(transform("map", f"{prefix}odom", origin, reading.stamp - 0.3))

    bench.outputs = [broadcast] + bench.outputs * (tree != "no odometry")
    bench.poses.origin = None if tree == "no odometry" else origin
    with bench.alone("--base", "tb3_0"):
        publish_landmarks(probe, [[GOAL.real, GOAL.imag]])
        bench.arrives_at(GOAL)
        assert bench.status["pose_source"] == "tf"
        bench.poses.is_silent = True
        bench.stands("holding", "stale")
        # The base's clock is set back, which leaves tf2 with what seem to be later transforms.
        bench.poses.is_silent, bench.poses.skew, localised[0] = False, -1e6, 0
        bench.stands("arrived", "")
        bench.poses.is_frozen = True
        publish_landmarks(probe, [[50, 0]])
        bench.stands("fault", "does not")


@needs_tf
@pytest.mark.parametrize(("command", "frame"), [("run", "simulation"), ("rehearse", "map")])
def test_a_simulation_publishes_tf(probe, command, frame):
    from tf2_msgs.msg import TFMessage

    heard = probe.collect(TFMessage, "tf")
    own = ["--no-robots"] if command == "rehearse" else ["--policy", "gossip"]
    with background(
        command, "coverage", "--n", 2, "--episodes", 0, "--namespace", probe.namespace, *own
    ):
        probe.until(lambda: len(heard) > 3)
    links = {(t.header.frame_id, t.child_frame_id) for each in heard for t in each.transforms}
    assert links == {(frame, "robot_0/base_link"), (frame, "robot_1/base_link")}


@pytest.mark.skipif(bool(find_spec("tf2_ros")), reason="tf2_ros is installed")
def test_tf_is_refused_without_tf2(cli):
    status, _, errors = cli("robot", "coverage", "--id", 0, "--pose-source", "tf")
    assert status == 2 and "needs tf2_ros" in errors


def test_simulated_time_that_is_slow_stops_and_is_reset(probe):
    from rclpy.time import Time
    from rosgraph_msgs.msg import Clock

    bench, clock = Bench(probe, 0), {"now": 5000.0, "factor": 1.0, "is_heard": True}

    def tick():
        clock["now"] += clock["factor"] * STEP_SECONDS
        if clock["is_heard"]:
            bench.publish("clock", Clock(clock=Time(seconds=clock["now"]).to_msg()))

    def passes(seconds):
        end = clock["now"] + seconds
        probe.until(lambda: clock["now"] > end)

    bench.now = lambda: clock["now"]
    bench.poses.origin, bench.poses.period = Pose(), 0.09
    with bench.alone(
        "--use-sim-time", "--odom-origin", "0,0,0", "--ros-args", "-r", "/clock:=clock"
    ):
        bench.stands("holding", "time stands still")
        probe.node.create_timer(STEP_SECONDS, tick)
        publish_landmarks(probe, [[50, 0]])
        bench.drives()
        passes(1)
        clock["factor"], commands, statuses = 0.15, len(bench.commands), len(bench.statuses)
        passes(1)
        assert len(bench.commands) - commands < 40
        assert not any("stale" in each.data for each in bench.statuses[statuses:])
        assert abs(bench.commands[-1].header.stamp.sec - clock["now"]) < 2
        # The base rolls on here, and only the robot's clock has stopped.
        clock["is_heard"] = False
        probe.until(lambda: bench.commands[-1].twist.linear.x == 0)
        clock["factor"] = 0
        bench.stands("holding", "time stands still")
        clock.update(factor=1.0, is_heard=True)
        bench.drives()
        clock["now"], bench.base.pose, bench.base.twist = 0.0, Pose(), STOP
        publish_landmarks(probe, [[0.25, 0]])
        bench.arrives_at(0.25 + 0j)
    assert not any("fault" in status.data for status in bench.statuses)


def test_a_rehearsal_in_simulated_time_with_a_fleets_file(tmp_path):
    (fleet := tmp_path / "fleet.yaml").write_text(
        "/**:\n  ros__parameters: {task: line, n: 3, policy: gossip, base: 'tb3_{id}'}\n"
        "/robot_1:\n  ros__parameters: {drive: holonomic, cmd_vel_type: Twist, odom_origin: 1 2 3}"
    )
    result = swarm_json("rehearse", "--config", fleet, "--episodes", 1, "--real-time-factor", 2)
    assert (result["task"], result["success_rate"], result["collisions"]) == ("line", 1, 0)


def test_the_node_imports_nothing_that_humble_lacks():
    program = (
        "import sys, rclpy.node; sys.modules['rclpy.event_handler'] = None\n"
        "import swarm.ros.robot.node as node; print(node.RobotNode.__name__)"
    )
    assert call(sys.executable, "-c", program).stdout == "RobotNode\n"
