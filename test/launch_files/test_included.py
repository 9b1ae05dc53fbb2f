"""The launch files inside a lab's own."""

import os
import re
import shutil
import signal

import pytest
from bench import Bench, publish_landmarks
from helpers import background, wait_until

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 is not on the PATH")
PARENT = """
from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import *
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import *

def include(name="robot", **arguments):
    path = f"{{get_package_share_directory('swarm')}}/launch/{{name}}.launch.py"
    source = PythonLaunchDescriptionSource(path)
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())

def generate_launch_description():
    return LaunchDescription([ExecuteProcess(cmd=["sleep", "600"], name="driver"), {}])
"""


@pytest.fixture
def parent(tmp_path):
    def start(actions, *arguments):
        # It has the name of one of ours, which must not make it pass for that.
        (path := tmp_path / "robot.launch.py").write_text(PARENT.format(actions))
        return background(path, *arguments, program=["ros2", "launch"])

    return start


def process(run, name):
    run.wait_for(f"[{name}-")
    return int(
        wait_until(
            lambda: re.search(rf"{name}-\d+\]: process started with pid \[(\d+)", run.output)
        )[1]
    )


def parameters(probe, node, *names):
    from rcl_interfaces.srv import GetParameters
    from rclpy.parameter import parameter_value_to_python

    client = probe.node.create_client(GetParameters, f"{node}/get_parameters")
    probe.until(client.service_is_ready)
    probe.until((answer := client.call_async(GetParameters.Request(names=names))).done)
    return [parameter_value_to_python(value) for value in answer.result().values]


def test_a_pushed_namespace_and_a_parents_parameters(parent, probe):
    from std_msgs.msg import Bool

    bench, estop = Bench(probe, 0), probe.node.create_publisher(Bool, "swarm/estop", 1)
    actions = f"""
        PushRosNamespace({probe.namespace[1:]!r}),
        SetParameter("frame_prefix", "tb3_0/"), SetParameter("publish_frequency", 30.0),
        SetParameter("max_speed", 0.1), SetParameter("rate", 20),
        SetParameter("use_sim_time", False),
        include(id="0", wait_for="0", policy="gossip", rate="5"),
    """
    with parent(actions) as run:
        publish_landmarks(probe, [[50, 0]])
        bench.drives()
        assert parameters(probe, "robot_0", "max_speed", "rate") == [0.1, 5.0]
        estop.publish(Bool(data=True))
        bench.stands("holding", "emergency stop")
        run.ctrl_c()
        assert run.finish() == 0, run.output


def test_an_include_leaves_nothing_to_the_next_or_to_its_parent(parent, probe):
    benches = [Bench(probe, robot) for robot in range(2)]
    for bench in benches:
        bench.poses.restart()
    actions = """
        PushRosNamespace(LaunchConfiguration("namespace")),
        include(id="0", odom_origin="1,2,0", robot_radius="0.3",
                drive=LaunchConfiguration("drive")),
        TimerAction(period=0.1, actions=[include(id="1", drive=LaunchConfiguration("drive"))]),
        GroupAction([
            DeclareLaunchArgument("radius", default_value="its default"),
            LogInfo(msg=["the parent has ", LaunchConfiguration("radius"), ", ",
                         LaunchConfiguration("drive")]),
        ]),
    """
    shared = [f"namespace:={probe.namespace[1:]}", "policy:=gossip", "drive:=holonomic"]
    with parent(actions, *shared) as run:
        probe.until(lambda: all(bench.status.get("pose_source") for bench in benches))
        assert [bench.status["position"] for bench in benches] == [[1, 2], None]
        names = "robot_radius", "policy", "drive"
        assert parameters(probe, "robot_0", *names) == [0.3, "gossip", "holonomic"]
        assert parameters(probe, "robot_1", *names) == [0.15, "gossip", "holonomic"]
        run.wait_for("the parent has its default, holonomic")
        run.ctrl_c()
        assert run.finish() == 0, run.output


@pytest.mark.parametrize("end", ["killed", "stopped", "refused", "finished"])
def test_the_end_of_our_nodes_leaves_the_parents_running(parent, end):
    place = f'namespace="included_{os.getpid()}", policy="gossip"'
    actions = {
        "refused": 'include(id="0", max_speed="-1")',
        "finished": f'include("line", n="2", rate="0", episodes="1", {place})',
    }.get(end, f'include(id="0", {place})')
    with parent(f'{actions}, TimerAction(period=1.0, actions=[LogInfo(msg="later")])') as run:
        driver = process(run, "driver")
        if end in ("killed", "stopped"):
            run.wait_for("no odometry yet")
            os.kill(process(run, "robot_0"), signal.SIGKILL if end == "killed" else signal.SIGTERM)
        if end == "refused":
            run.wait_for("max_speed")
        else:
            process(run, "robot_0")
        run.wait_for("later")
        wait_until(lambda: run.children() == [driver])
        assert "[driver" not in run.output.partition("process started")[2]
        run.ctrl_c()
        assert run.finish() == 0, run.output


def test_one_file_and_one_command_start_any_robot_of_a_fleet(probe, tmp_path):
    (fleet := tmp_path / "fleet.yaml").write_text(
        f"/**: {{ros__parameters: {{namespace: {probe.namespace}, max_speed: 0.1}}}}\n"
        "/**/robot_1: {ros__parameters: {max_speed: 0.3}}\n"
        "/**/amcl: {ros__parameters: {max_particles: 2000}}"
    )
    arguments = ["robot.launch.py", f"config:={fleet}", "id:=1", "use_sim_time:=true"]
    with background(*arguments, program=["ros2", "launch", "swarm"]) as run:
        run.wait_for("time stands still")
        assert parameters(probe, "robot_1", "max_speed", "use_sim_time") == [0.3, True]
        run.ctrl_c()
        assert run.finish() == 0, run.output
