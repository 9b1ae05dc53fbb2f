"""Every launch file, through the `ros2 launch` command."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import ROOT, background, call, outcomes

from swarm.policies.model_file import read_card
from swarm.ros.simulation.gazebo.install import find_gazebo

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 is not on the PATH")
LAUNCH = ["ros2", "launch", "swarm"]
ENDLESS = ["coverage.launch.py", "n:=2", "episodes:=0"]


def launch(*arguments, **options):
    output = call(*LAUNCH, *arguments, **options).stdout
    assert output.count("process started") == output.count("process has finished cleanly")
    return output


@pytest.mark.parametrize(
    "path", sorted((ROOT / "launch").glob("*.launch.py")), ids=lambda path: path.name
)
def test_arguments_are_described(path):
    shown = launch(path.name, "--show-args")
    assert "'config':" in shown and "no description given" not in shown


@pytest.mark.parametrize(
    "arguments",
    [
        "coverage.launch.py n:=6",
        "coverage.launch.py n:=6 policy:=thesis",
        "formation.launch.py n:=3 rate:=0",
        "line.launch.py n:=20 radius:=inf rate:=0 loss:=1e-5",
        "simulation.launch.py task:=line n:=2 transport:=peer namespace:=a/b",
    ],
)
def test_three_episodes_then_a_clean_end(arguments):
    logged = outcomes(launch(*arguments.split()))
    assert len(logged) == 3 and any(logged)


@pytest.mark.parametrize("argument", ["n:=0", "nn:=3", "policy:=missing", "scenario:=missing"])
def test_bad_arguments_start_no_node(argument):
    output = launch("coverage.launch.py", argument, status=2)
    assert output.count("[ERROR]") == 1 and "process started" not in output


@pytest.mark.parametrize("moment", ["process started", "episode 1"])
@pytest.mark.parametrize("how", ["ctrl-c", "SIGTERM"])
def test_stopping_leaves_nothing_behind(how, moment):
    with background(*ENDLESS, program=LAUNCH) as run:
        run.wait_for(moment)
        run.ctrl_c() if how == "ctrl-c" else run.process.terminate()
        status = run.finish()
        assert "process has died" not in run.output and (status == 0 or how == "SIGTERM")


def test_a_ros2_whose_python_cannot_import_swarm(monkeypatch):
    """As with ROS 2 from apt. The environment is not even active."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(p for p in sys.path if p != str(ROOT / "src")))
    outside = [sys.executable, "-S"]
    assert "No module" in subprocess.getoutput(shlex.join([*outside, "-c", "import swarm"]))
    arguments = ["launch", "swarm", "line.launch.py", "n:=2", "rate:=0", "episodes:=1"]
    assert "episode 1: solved" in call(*outside, shutil.which("ros2"), *arguments).stdout


def test_a_dead_node_is_named():
    with background(*ENDLESS, program=LAUNCH) as run:
        run.wait_for("episode 1")
        os.kill(
            int(re.search(r"robot_1-\d+\]: process started with pid \[(\d+)", run.output)[1]),
            signal.SIGKILL,
        )
        assert run.finish() == 1 and "robot_1 was killed" in run.output


def test_train_record_and_replay(tmp_path):
    model, bag = tmp_path / "my model", tmp_path / "007"
    launch("train.launch.py", "task:=line", "n:=2,3", "steps:=10", f"out:={model}")
    assert read_card(model).task == "line"
    launch(
        "line.launch.py",
        "n:=2",
        "rate:=0",
        "episodes:=1",
        f"policy:={model}",
        "record:=007",
        cwd=tmp_path,
    )
    assert "; 0 differ" in launch("replay.launch.py", f"bag:={bag}", "rate:=0")


def test_a_robot_joins_a_rehearsal():
    place = f"namespace:=launch_{os.getpid()}"
    with background(
        "robot.launch.py", "id:=0", "wait_for:=0", "odom_origin:=0,0,0", place, program=LAUNCH
    ) as robot:
        assert "episode 1: solved" in launch(
            "rehearse.launch.py", "n:=1", "arena:=2", "episodes:=1", "robots:=false", place
        )
        robot.ctrl_c()
        assert robot.finish() == 0, robot.output


@pytest.mark.skipif(not find_gazebo(), reason="Gazebo is absent: run make gazebo")
def test_a_rehearsal_in_gazebo():
    arguments = ["simulator:=gazebo", "n:=2", "arena:=2", "episodes:=1", "use_sim_time:=true"]
    assert "episode 1: solved" in launch("rehearse.launch.py", *arguments)
