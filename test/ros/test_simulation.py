"""Real node processes, started by `swarm run`."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest
from helpers import (
    SHARED,
    assert_same_as_eval,
    background,
    call,
    needs_ros,
    needs_shared,
    outcomes,
    swarm,
    wait_until,
)

pytestmark = needs_ros
ENDLESS = ("run", "coverage", "--n", 2, "--episodes", 0, "--max-steps", 5)
ROUGH = "--dropout 0.3 --loss 0.2 --delay 1 --sensing-noise 0.01 --actuation-noise 0.1"


@pytest.mark.parametrize(
    ("world", "nodes"),
    [
        ("coverage --n 6 --dropout 0.5", ""),
        (f"coverage --n 5 --landmarks 3 {ROUGH}", "--processes 2"),
        ("coverage --n 4 --policy thesis --hops 2 --delay 1", ""),
        ("formation --n 5 --leave-step 6", ""),
        ("line --n 4 --policy gossip", "--transport peer"),
        ("coverage --n 2 --hops 0 --max-steps 5", ""),
        ("coverage --n 50", ""),
    ],
)
def test_lock_step_takes_the_same_actions_as_eval(world, nodes, tmp_path):
    world = [*world.split(), "--episodes", 2, "--seed", 11]
    run = swarm(
        "run", *world, *nodes.split(), "--rate", 0, "--trace", tmp_path / "run.npz", "--json"
    )
    assert_same_as_eval(tmp_path / "run.npz", run.stderr, *world)
    result = json.loads(run.stdout)
    assert result["missed_deadlines"] == 0
    assert all(result[key] > 0 for key in ("ticks_per_second", "tick_ms_p99", "startup_s"))


@needs_shared
def test_an_imported_model_runs_on_the_nodes(tmp_path):
    swarm("import", SHARED / "reference" / "coverage_3.pt", "--out", tmp_path / "m")
    world = [
        "coverage",
        "--n",
        3,
        "--arena",
        2,
        "--radius",
        "inf",
        "--episodes",
        3,
        "--policy",
        tmp_path / "m",
    ]
    log = swarm("run", *world, "--rate", 0, "--trace", tmp_path / "run.npz").stderr
    assert_same_as_eval(tmp_path / "run.npz", log, *world)
    assert any(outcomes(log))


def test_the_default_is_three_episodes_in_real_time():
    logged = outcomes(swarm("run", "coverage").stderr)
    assert len(logged) == 3 and any(logged)


@pytest.mark.parametrize("namespaces", [("/", "/"), ("/lab", "/lab/a")])
def test_two_runs_at_once_do_not_disturb_each_other(namespaces, tmp_path):
    world = ["coverage", "--n", 3, "--episodes", 2]
    with background(*ENDLESS, "--namespace", namespaces[0]) as other:
        other.wait_for("episode 1")
        log = swarm(
            "run",
            *world,
            "--rate",
            0,
            "--namespace",
            namespaces[1],
            "--trace",
            tmp_path / "run.npz",
        ).stderr
        other.ctrl_c()
        assert other.finish() == 0, other.output
    assert ("ROS_DOMAIN_ID" in log) == (namespaces[0] == namespaces[1])
    assert_same_as_eval(tmp_path / "run.npz", log, *world)


@pytest.mark.parametrize("moment", ["starting", "forked", "running"])
@pytest.mark.parametrize("how", ["ctrl-c twice", "SIGTERM", "SIGKILL"])
def test_stopping_leaves_no_process_and_no_traceback(how, moment):
    with background(*ENDLESS) as run:
        if moment == "starting":
            maps = f"/proc/{run.process.pid}/maps"
            wait_until(lambda: "numpy" in Path(maps).read_text())
        elif moment == "forked":
            wait_until(run.children)
        else:
            run.wait_for("episode 1")
        if how == "ctrl-c twice":
            run.ctrl_c()
            time.sleep(0.05)
            run.ctrl_c()
        else:
            run.process.send_signal(getattr(signal, how))
        status = run.finish()
    assert status == 0 if moment != "starting" and how != "SIGKILL" else status <= 0


@pytest.mark.parametrize(
    ("index", "name", "how", "rate"),
    [
        (3, "robot_1", signal.SIGKILL, 10),
        (1, "radio", signal.SIGKILL, 0),
        (0, "simulator", signal.SIGKILL, 0),
        (2, "robot_0", signal.SIGTERM, 0),
        (3, "robot_1 stopped answering", signal.SIGSTOP, 0),
        (1, "radio stopped answering", signal.SIGSTOP, 10),
    ],
)
def test_a_node_that_dies_or_hangs_is_named(index, name, how, rate):
    with background(*ENDLESS, "--rate", rate, "--max-steps", 30, "--policy", "gossip") as run:
        run.wait_for("episode 1")
        os.kill(run.children()[index], how)
        assert run.finish() == 1
        assert name in run.output


@pytest.mark.parametrize(("index", "name"), [(3, "robot_1"), (1, "radio")])
def test_a_node_that_never_starts_is_named(index, name):
    program = (
        "import swarm.ros.simulation.settings as s; s.START_SECONDS = 8\n"
        "from swarm.ros.launching import plans, supervisor\n"
        "team = plans.simulation({'task': 'coverage', 'n': 3, 'policy': 'gossip'})\n"
        f"del team.nodes[{index}]\n"
        "try: supervisor.supervise(team)\n"
        "except Exception: raise SystemExit(1)"
    )
    assert f": {name} never started" in call(sys.executable, "-c", program, status=1).stderr
