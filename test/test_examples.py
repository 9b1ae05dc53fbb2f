"""The guide's own task and policy: installed from outside, trained, and run on the nodes."""

import os
import shutil
import sys

import pytest
from helpers import ROOT, assert_same_as_eval, call, needs_ros, outcomes, swarm, swarm_json


@pytest.fixture
def extras(tmp_path, monkeypatch):
    source, site = shutil.copytree(ROOT / "examples", tmp_path / "examples"), tmp_path / "site"
    call(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        source,
    )
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)


@needs_ros
def test_a_new_policy_learns_a_new_task_and_runs_on_the_nodes(extras, tmp_path):
    assert swarm_json("eval", "column", "--policy", "gossip", "--episodes", 50)["success_rate"] == 1
    swarm(
        "train",
        "column",
        "--policy",
        "mean-field",
        "--n",
        2,
        "--steps",
        150_000,
        "--out",
        tmp_path / "model",
    )
    world = ["column", "--n", 2, "--policy", tmp_path / "model", "--episodes", 5]
    log = swarm("run", *world, "--rate", 0, "--trace", tmp_path / "run.npz").stderr
    assert_same_as_eval(tmp_path / "run.npz", log, *world)
    assert sum(map(bool, outcomes(log))) >= 3
