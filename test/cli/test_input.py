import json
import sys

import pytest
from helpers import ROOT, call
from PIL import Image

from swarm.cli.main import COMMANDS, main
from swarm.config import RunSettings, resolve
from swarm.ros.launching.plans import simulation

SCENARIO = "robots: [[-1.5, 0.00001], [0.3, 1.0]]\nlandmarks: [[1.0, 1.0], [-0.5, -1.2]]\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval juggling", "coverage, formation, line"),
        ("eval coverage --n 0", "n:"),
        ("eval coverage --n 2.5", "n.0:"),
        ("eval coverage --n 100000", "256"),
        ("eval coverage --hops 1000", "16"),
        ("eval coverage --radius nan", "radius"),
        ("eval coverage --radius -1", "radius"),
        ("eval coverage --arena inf", "arena"),
        ("eval coverage --dropout 1.5", "dropout"),
        ("eval coverage --episodes 0", "episodes"),
        ("eval coverage --seed -1", "seed"),
        ("eval coverage --policy relya", "relay"),
        ("eval coverage --policy comm-vector", "no comm-vector model"),
        ("eval coverage --nn 3", "--nn"),
        ("eval coverage --scenario missing.yaml", "missing.yaml"),
        ("eval coverage --trace /dev/null/t.npz", "cannot write"),
        ("eval coverage --n 200 --episodes 100000 --trace t.npz", "2 GB"),
        ("eval coverage --n 3,4 --trace t.npz", "one team size"),
        ("eval formation --landmarks 3", "exactly 1"),
        ("eval line --n 150", "relay keeps track of at most 128"),
        ("eval formation --n 3,129 --policy gossip", "gossip keeps track of at most 128"),
        ("run line --n 150", "128"),
        ("train line --n 3,150", "128"),
        ("robot line --id 0 --wait-for 128", "128"),
        ("rehearse line --n 150 --arena 30", "128"),
        ("eval line --n 1", "at least 2"),
        ("eval line --arena 1", "arena"),
        ("run coverage --transport peer --dropout 0.5", "radio"),
        ("run coverage --namespace 1st", "namespace"),
        ("run coverage --episodes 0 --trace t.npz", "trace"),
        ("run coverage --record /", "never overwritten"),
        ("robot coverage", "id"),
        ("robot coverage --id 0 --odom-origin -1.5,2", "at least 3 items"),
        ("rehearse formation --n 10", "apart"),
        ("rehearse coverage --n 200", "too small"),
        ("train coverage --policy gossip", "can be trained"),
        ("train coverage --policy relay --attention exp", "attention"),
        ("train coverage --policy no-comm", "pistonball"),
        ("train coverage --dropout 2", "dropout"),
        ("train coverage --preset slow", "preset"),
        ("replay nowhere --verify", "no such bag"),
        ("", "COMMAND"),
    ],
)
def test_bad_arguments_get_one_line_and_status_2(arguments, cause, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output, errors = cli(*arguments.split())
    assert (status, output, errors.count("\n")) == (2, "", 1) and cause in errors
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("scenario", "", "key: value"),
        ("scenario", "robots: [[0, 0]", "not valid YAML"),
        ("scenario", "robots: [[0, 0]]", "landmarks"),
        ("scenario", "robots: [[0, 0, 0, 0]]\nlandmarks: [[1, 1]]", "robots.0"),
        ("scenario", "robots: [[0, .nan]]\nlandmarks: [[1, 1]]", "robots.0.1"),
        ("scenario", "robots: [[0, true]]\nlandmarks: [[1, 1]]", "number"),
        ("scenario", SCENARIO + "robot: 1", "robot: unknown key"),
        ("scenario", SCENARIO + "robots: [[0, 0]]", "duplicate key"),
        ("scenario", "robots: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (
            "scenario",
            "episodes:\n- {robots: [[0, 0]], landmarks: [[1, 1]]}\n"
            "- {robots: [[0, 0], [1, 0]], landmarks: [[1, 1]]}",
            "episodes.1",
        ),
        ("scenario", "[" * 5000, "not valid YAML"),
        ("scenario", "#" * 5_000_000, "limit"),
        ("config", "raduis: 2", "raduis: unknown key"),
        ("config", "n: 3\nn: 4", "duplicate key"),
        ("config", "/**:\n  ros__parameters:\n    dropout: .inf", "dropout"),
        ("config", "/**:\n  ros_parameters: {}", "ros__parameters"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_named_with_its_cause(option, text, cause, cli, tmp_path):
    (tmp_path / "my file.yaml").write_text(text)
    status, _, errors = cli("run", "coverage", f"--{option}", tmp_path / "my file.yaml")
    assert status == 2 and "my file.yaml" in errors and cause in errors and errors.count("\n") == 1


@pytest.mark.parametrize(
    "content",
    [
        SCENARIO.encode("utf-8-sig"),
        SCENARIO.encode("utf-16"),
        SCENARIO.replace("\n", "\r\n").encode(),
        SCENARIO.replace("1.0", "1").replace("0.00001", "1e-5").encode(),
        b'{\n\t"robots": [[-1.5, 1e-5], [0.3, 1]],\n\t"landmarks": [[1, 1], [-0.5, -1.2]]\n}',
    ],
)
def test_a_file_as_people_save_it_reads_the_same(content, tmp_path):
    (tmp_path / "s.yaml").write_bytes(content)
    settings = resolve(RunSettings, {"scenario": tmp_path / "s.yaml"})
    assert (settings.n, settings.episodes) == (2, 1)
    assert settings.read_scenario().episodes[0].robots == [[-1.5, 1e-5], [0.3, 1.0]]


def test_an_argument_beats_the_file_which_beats_the_default(tmp_path):
    (tmp_path / "c.yaml").write_text("/**:\n  ros__parameters: {n: 4, radius: 1, loss: 1e-5}")
    team = simulation(
        {"task": "coverage", "config": tmp_path / "c.yaml", "n": "3", "policy": "gossip"}
    )
    given = team.nodes[0].parameters
    assert (given["n"], given["radius"], given["loss"], given["hops"]) == (3, 1.0, 1e-5, 3)
    assert [node.name for node in team.nodes] == [
        "simulator",
        "radio",
        "robot_0",
        "robot_1",
        "robot_2",
    ]


def test_a_scenario_that_contradicts_an_argument_is_refused(cli):
    status, _, errors = cli(
        "eval", "coverage", "--scenario", ROOT / "config" / "scenario.yaml", "--n", 5
    )
    assert status == 2 and "n = 3" in errors


@pytest.mark.parametrize(("lines", "episodes"), [("episodes: 50", 50), ("", 1)])
def test_a_config_file_sets_the_episodes_of_its_scenario(lines, episodes, cli, tmp_path):
    (tmp_path / "c.yaml").write_text(f"scenario: {ROOT}/config/scenario.yaml\n{lines}")
    output = cli("eval", "coverage", "--config", tmp_path / "c.yaml", "--json")[1]
    assert json.loads(output)["episodes"] == episodes
    team = simulation({"task": "coverage", "config": tmp_path / "c.yaml"})
    assert team.nodes[0].parameters["episodes"] == episodes


def test_the_default_config_gives_way_to_a_scenario():
    team = simulation({"task": "coverage", "scenario": ROOT / "config" / "scenario.yaml"})
    assert team.nodes[0].parameters["episodes"] == 1


@pytest.mark.parametrize(
    "arguments", ["line --n 128", "coverage --n 129", "line --n 150 --policy central"]
)
def test_a_large_team_that_can_succeed_is_accepted(arguments, cli):
    assert cli("eval", *arguments.split(), "--episodes", 1, "--max-steps", 1)[0] == 0


def test_several_team_sizes_in_one_call(cli):
    result = json.loads(
        cli("eval", "line", "--n", "3,5", "--episodes", 4, "--radius", "inf", "--json")[1]
    )
    assert [(row["n"], row["radius"]) for row in result["results"]] == [(3, "inf"), (5, "inf")]
    assert result["episodes"] == 8
    assert len(cli("eval", "line", "--n", "3,5", "--episodes", 4)[1].splitlines()) == 3


def test_the_animation_has_a_picture_for_each_step(cli, tmp_path):
    result = json.loads(
        cli("eval", "coverage", "--episodes", 1, "--gif", tmp_path / "a.gif", "--json")[1]
    )
    assert Image.open(tmp_path / "a.gif").n_frames == result["mean_steps"] + 1


def without(modules, *arguments, **options):
    program = f"import sys; sys.modules.update(dict.fromkeys({modules})); import swarm.__main__"
    return call(sys.executable, "-c", program, *arguments, **options)


def test_eval_and_train_need_no_ros(tmp_path):
    without(["rclpy"], "train", "coverage", "--steps", 1, "--n", 2, "--out", tmp_path / "model")
    assert (
        "solved"
        in without(
            ["rclpy"], "eval", "coverage", "--episodes", 2, "--policy", tmp_path / "model"
        ).stdout
    )
    assert "needs rclpy" in without(["rclpy"], "run", "coverage", status=1).stderr


@pytest.mark.parametrize("command", ["eval", "run", "train", "robot"])
def test_a_bad_argument_is_refused_without_loading_anything_slow(command):
    assert (
        "hops"
        in without(["torch", "scipy", "rclpy"], command, "coverage", "--hops", -1, status=2).stderr
    )


def test_eval_can_read_a_runs_config_file(cli):
    output = cli("eval", "line", "--config", ROOT / "config" / "line.yaml", "--json")[1]
    assert json.loads(output)["episodes"] == 3


@pytest.mark.parametrize("command", sorted(COMMANDS.keys() - {"send", "status"}))
def test_help_offers_no_default_for_the_argument_that_must_be_given(command, cli, capsys):
    name = COMMANDS[command].positional.upper()
    status, _, errors = cli(command)
    assert status == 2 and f"required: {name}" in errors
    with pytest.raises(SystemExit):
        main([command, "--help"])
    described = capsys.readouterr().out.partition("positional arguments:")[2].split("\n\n")[0]
    assert name in described and "default" not in described
