"""What the nodes look like from the outside."""

import json
import sys

import pytest
from helpers import ROOT, background, call, needs_ros, outcomes, swarm

pytestmark = needs_ros


def node(executable, *parameters, namespace="/"):
    words = [word for parameter in parameters for word in ("-p", parameter)]
    return [
        sys.executable,
        ROOT / "scripts" / executable,
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
        *words,
    ]


def test_a_robot_hears_of_others_only_through_its_inbox_and_markers_are_drawn(probe):
    from visualization_msgs.msg import MarkerArray

    markers = probe.collect(MarkerArray, "swarm/markers")
    with background(
        "run", "coverage", "--n", 3, "--episodes", 0, "--namespace", probe.namespace
    ) as run:
        probe.until(
            lambda: (
                markers
                and ("robot_1", probe.namespace) in probe.node.get_node_names_and_namespaces()
            )
        )

        def subscribed():
            found = probe.node.get_subscriber_names_and_types_by_node("robot_1", probe.namespace)
            return {topic.removeprefix(probe.namespace + "/") for topic, _ in found} - {
                "/parameter_events"
            }

        probe.until(lambda: len(subscribed()) >= 3)
        assert subscribed() == {"robot_1/odom", "robot_1/inbox", "swarm/landmarks"}
        run.ctrl_c()
        assert run.finish() == 0, run.output
    drawn = {marker.ns: len(marker.points) for marker in markers[0].markers}
    assert drawn["swarm/robots"] == drawn["swarm/landmarks"] == 3


@pytest.mark.parametrize(
    ("executable", "parameter", "cause"),
    [
        ("simulator", "raduis:=2", "raduis: unknown key"),
        ("radio", "n:=1000", "256"),
        ("robot", "id:=-1", "id"),
    ],
)
def test_bad_node_parameters_get_status_2(executable, parameter, cause):
    assert cause in call(*node(executable, parameter), status=2).stderr


def test_the_trainer_node_reports_answers_and_saves_on_shutdown(probe, tmp_path):
    from rcl_interfaces.srv import GetParameters
    from std_msgs.msg import String

    progress, out = probe.collect(String, "swarm/training"), tmp_path / "model.safetensors"
    settings = ["minutes:=30", "n:=2", "radius:=2", "loss:=1e-5", f"out:={out}"]
    with background(program=node("trainer", *settings, namespace=probe.namespace)) as run:
        probe.until(lambda: progress and json.loads(progress[-1].data)["steps"])
        client = probe.node.create_client(GetParameters, "trainer/get_parameters")
        probe.until(client.service_is_ready)
        answer = client.call_async(GetParameters.Request(names=["policy"]))
        probe.until(answer.done)
        assert answer.result().values[0].string_value == "relay"
        run.ctrl_c()
        assert run.finish() == 0, run.output
    log = swarm("run", "coverage", "--n", 2, "--episodes", 1, "--rate", 0, "--policy", out).stderr
    assert len(outcomes(log)) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("/**: {ros__parameters: {n: [}}", "p.yaml"),
        # Only the last key is at fault: the rest is a shared file as Windows saves it.
        (
            "\ufeff/**:\r\n  ros__parameters:\r\n    policy: relay\r\n"
            "    rate: 1e-5\r\n    hops: 99",
            "radio: hops:",
        ),
    ],
)
def test_a_bad_parameter_file_gets_status_2(content, cause, tmp_path):
    (tmp_path / "p.yaml").write_bytes(content.encode())
    errors = call(*node("radio"), "--params-file", tmp_path / "p.yaml", status=2).stderr
    assert cause in errors and "unknown key" not in errors


@pytest.mark.parametrize("status", [0, 2])
def test_a_deadlock_in_teardown_does_not_change_the_exit_status(status):
    program = (
        "import ctypes; from swarm.ros.launching.exit_timer import exit_within\n"
        f"print('result'); exit_within(1, {status}); ctypes.PyDLL(None).pause(); print('woke')"
    )
    assert call(sys.executable, "-c", program, status=status).stdout == "result\n"
