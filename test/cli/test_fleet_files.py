"""Parameter files with sections, --ros-args, and the ways to type a point."""

import json
from textwrap import indent

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from swarm.cli import operate
from swarm.cli.main import parse
from swarm.errors import InputError
from swarm.ros.launching import plans
from swarm.ros.operating.landmark_file import read_landmarks
from swarm.world.scenario import read_scenario

FLEET = """
/robot_0:
  ros__parameters: {max_speed: 0.05, odom_origin: {x: 1, y: 2, yaw: 3}}
/**/robot_0:
  ros__parameters: {max_speed: 0.1, robot_radius: 0.2}
/**:
  ros__parameters: {task: line, policy: gossip, max_speed: 0.3, base: "tb3_{id}", n: 2}
team_a:
  robot_1:
    ros__parameters: {max_speed: 0.4}
/*/robot_2:
  ros__parameters: {max_speed: 0.5}
amcl:
  ros__parameters: {max_particles: 2000, initial_pose: {x: 0.0}}
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="file.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def robot(*arguments):
    plan = plans.real_robot(parse(["robot", *map(str, arguments)])[1])
    return plan, plan.nodes[0].parameters


@pytest.mark.parametrize(
    ("number", "namespace", "speed", "radius"),
    [
        (0, "/", 0.05, 0.2),
        (0, "team_a", 0.1, 0.2),
        (1, "/", 0.3, 0.15),
        (1, "team_a", 0.4, 0.15),
        (2, "team_a", 0.5, 0.15),
        (2, "team_a/b", 0.3, 0.15),
        (10, "/", 0.3, 0.15),
    ],
)
def test_the_most_specific_section_counts(write, number, namespace, speed, radius):
    _, values = robot("--config", write(FLEET), "--id", number, "--namespace", namespace)
    assert (values["task"], values["max_speed"], values["robot_radius"]) == ("line", speed, radius)
    assert values.get("odom_origin") == ([1, 2, 3] if speed == 0.05 else None)


def test_a_section_may_come_twice_as_in_turtlebot3s_files(write):
    text = "/**:\n  turtlebot3_node: {ros__parameters: {wheels: {radius: 0.033}}}\n"
    text += "/**: {ros__parameters: &both {hops: 2, rate: 5}}\n"
    text += "/**:\n  robot_0: {ros__parameters: {<<: *both, policy: gossip, rate: 20}}"
    _, values = robot("--config", write(text), "--id", 0)
    assert (values["hops"], values["rate"], values["policy"]) == (2, 20, "gossip")


def test_the_guides_fleet_file_is_the_shipped_one_and_starts_a_robot():
    path = ROOT / "config" / "fleet.yaml"
    assert (
        indent(path.read_text().partition("\n")[2], "   ")
        in (ROOT / "docs/deployment.md").read_text()
    )
    assert robot("--config", path, "--id", 2)[1]["robot_radius"] == 0.28


def test_a_fleets_file_without_an_id_and_for_an_operator(write, cli, monkeypatch):
    with pytest.raises(InputError, match="id: Field required"):
        robot("--config", write("/robot_0: {ros__parameters: {hops: 2}}"))
    monkeypatch.setattr(operate, "check_rclpy_is_installed", lambda: None)
    monkeypatch.setattr(operate, "run_here", lambda _, settings, is_endless: print(settings))
    fleet = write("/**: {ros__parameters: {namespace: lab, wait_for: 2, n: 3}}")
    assert "namespace='/lab'" in cli("status", "--config", fleet)[1]


def test_a_file_may_hold_the_id_and_the_namespace(write):
    text = "/**: {ros__parameters: {id: 1, policy: gossip}}\n"
    text += (
        "/**/robot_1: {ros__parameters: {namespace: a}}\n/a/robot_1: {ros__parameters: {hops: 2}}"
    )
    plan, values = robot("--config", write(text))
    assert (plan.namespace, values["id"], values["hops"]) == ("/a", 1, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/robot_1: {ros__parameters: {hops: 2}}", "no section for the node /robot_0"),
        ("/robot_0: {ros__parameters: {max_sped: 2}}", "file.yaml: max_sped: unknown key"),
        ("/robot_0: {ros_parameters: {max_speed: 2}}", "ros__parameters"),
        ("/**: {ros__parameters: {hops: 2}}\nmax_speed: 1", "/max_speed"),
        ("ros__parameters: {hops: 2}", "under a node's name"),
        ("/a: &a {b: *a}", "too deeply"),
        ("base: tb3-0", "base: should be names"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        robot("coverage", "--config", write(text), "--id", 0)


def test_ros_arguments_are_settings_or_are_passed_on(write):
    ros = f"-p id:=1 -p rate:=20 -p hops:=2 -r __ns:=/team_a -r a:=b --params-file {write(FLEET)}"
    plan, values = robot("--ros-args", *ros.split(), "--log-level", "warn", "--", "--hops", 4)
    assert (plan.namespace, values["max_speed"], values["rate"], values["hops"]) == (
        "/team_a",
        0.4,
        20,
        4,
    )
    assert plan.nodes[0].arguments == ["--log-level", "warn", "--remap", "a:=b"]
    for wrong, cause in (
        ("-p max_sped:=1", "unknown key"),
        ("-p rate", "name:=value"),
        ("-r", "-r"),
    ):
        with pytest.raises(InputError, match=cause):
            robot("coverage", "--id", 0, "--ros-args", *wrong.split())


@pytest.mark.parametrize(
    ("pushed", "own", "namespace"),
    [
        ("/a", None, "/a"),
        ("/a", "b", "/a/b"),
        ("/a", "a", "/a"),
        ("/a", "/", "/"),
        ("/ba", "a", "/ba/a"),
    ],
)
def test_a_namespace_under_a_parents(pushed, own, namespace):
    values = {"id": 0, "policy": "gossip", "surroundings": {"namespace": pushed}}
    assert plans.real_robot(values | ({"namespace": own} if own else {})).namespace == namespace


def test_a_rehearsal_gives_each_robot_and_its_base_their_own_section(write):
    bases, *robots = plans.rehearsal({"config": write(FLEET)}).nodes
    assert [node.parameters["max_speed"] for node in robots] == [0.05, 0.3]
    assert [base["robot_radius"] for base in json.loads(bases.parameters["fleet"])] == [0.2, 0.15]
    assert not any({"base", "odom_origin"} & node.parameters.keys() for node in robots)


def test_a_simulation_takes_its_sections_but_no_robot_that_differs(write):
    text = "/**: {ros__parameters: {policy: gossip}}\n/simulator: {ros__parameters: {n: 2}}\n"
    assert len(plans.simulation({"task": "line", "config": write(text)}).nodes) == 4
    with pytest.raises(InputError, match="robot_1: hops"):
        plans.simulation({"config": write(text + "/robot_1: {ros__parameters: {hops: 1}}")})


coordinates = st.floats(-100, 100)
FORMS = [
    "[{x}, {y}]",
    "[{x}, {y}, 0.3]",
    "{{x: {x}, y: {y}}}",
    "{{z: 1, y: {y}, x: {x}}}",
    "{{x:{x}, y:{y}}}",
]


@given(st.lists(st.tuples(coordinates, coordinates, st.sampled_from(FORMS)), min_size=1))
def test_a_point_is_the_same_however_it_is_typed(tmp_path_factory, points):
    typed = ", ".join(form.format(x=x, y=y) for x, y, form in points)
    path = tmp_path_factory.mktemp("points") / "scenario.yaml"
    path.write_text(f"robots: [{typed}]\nlandmarks: [{typed}]")
    start, pairs = read_scenario(path).episodes[0], [[x, y] for x, y, _ in points]
    assert start.robots == start.landmarks == read_landmarks(path)[1].tolist() == pairs


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n-3.5,4e-1",
        "Dock;\nx;y\n1;2\n-3,5;0,4",
        "1\t2\n-3.5\t0.4\n",
        "\ufeffX, Y, Z\r\n1, 2, 0\r\n\r\n-3.5, 0.4, 0\r\n",
        '# dock\n"1","2",\n-3.5,0.4,\n,,\n',
        "name,y,x\ncaf\xe9,2,1\nb,0.4,-3.5".encode("cp1252"),
    ],
)
def test_csv_as_people_save_it(write, text):
    frame, landmarks = read_landmarks(write(text, "points.CSV"))
    assert (frame, landmarks.tolist()) == ("map", [[1, 2], [-3.5, 0.4]])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "1 2\n3 4", "rows of x,y"),
        ("a.csv", "1,2\n#N/A,4", "landmarks.1"),
        ("a.csv", "", "rows of x,y"),
        ("a.csv", "x,y\n1,2\n3", "landmarks.1"),
        ("a.csv", "1,2,3,4", "at most 2"),
        ("a.csv", "1,nan", "landmarks.0.1"),
        ("a.csv", "1,2\n" * 257, "256"),
        ("a.yaml", "", "a list of points"),
        ("a.yaml", "- {x: 1}", "keys x and y"),
        ("a.yaml", "- [1, 2, up]", "z should be a number"),
        ("a.yaml", "landmark: [[1, 2]]", "landmark: unknown key"),
    ],
)
def test_a_wrong_file_of_landmarks_is_refused(cli, write, name, text, cause):
    status, _, errors = cli("send", write(text, name))
    assert status == 2 and name in errors and cause in errors
