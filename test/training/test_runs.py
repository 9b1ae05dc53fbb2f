import json
import signal
import sys

import pytest
import torch
from helpers import ROOT, background, call, needs_pettingzoo, swarm, swarm_json, wait_until
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from swarm.policies.model_file import read_card
from swarm.training.checkpoint import plan_run, read_state
from swarm.training.settings import TrainSettings
from swarm.training.trainer import Trainer

TINY = {
    "n": [2, 3],
    "curriculum": True,
    "promote_at": 0,
    "evaluate_every": 2,
    "evaluation_episodes": 2,
    "worlds": [{"max_steps": 10, "dropout": [0, 0.5]}],
    "imitation": {"steps": 120, "learning_rate": 1e-3, "robots": 30, "minibatches": 2},
    "ppo": {
        "steps": 120,
        "learning_rate": 1e-3,
        "teams": 4,
        "horizon": 10,
        "epochs": 1,
        "minibatches": 2,
    },
}
EVOLUTION = {"evolution": {"steps": 120, "learning_rate": 1e-2, "robots": 6}}


@pytest.fixture
def recipe(tmp_path):
    def write(**changes):
        (tmp_path / "recipe.yaml").write_text(json.dumps({**TINY, **changes}))
        return str(tmp_path / "recipe.yaml")

    return write


def train(should_stop=lambda: False, **settings):
    trainer = Trainer(plan_run(TrainSettings(**settings)))
    trainer.run(should_stop, lambda progress: None)
    return trainer


def same_weights(first, second):
    a, b = load_file(first), load_file(second)
    return all(torch.equal(a[key], b[key]) for key in a)


@pytest.mark.parametrize(("policy", "more"), [("thesis", {}), ("relay", EVOLUTION)])
def test_a_run_stopped_after_every_round_ends_like_an_unbroken_one(policy, more, recipe, tmp_path):
    settings = {"policy": policy, "preset": recipe(**more), "seed": 3}
    whole = train(out=tmp_path / "whole", **settings)
    pieces = train(lambda: True, out=tmp_path / "pieces", **settings)
    while pieces.progress.fraction < 1:
        pieces = train(lambda: True, out=tmp_path / "pieces", resume=True, policy=policy)
    train(out=tmp_path / "other", **{**settings, "seed": 4})
    assert pieces.state.level == whole.state.level == 1
    assert same_weights(tmp_path / "whole", tmp_path / "pieces")
    assert not same_weights(tmp_path / "whole", tmp_path / "other")
    logged = EventAccumulator(str(tmp_path / "whole.run")).Reload().Tags()["scalars"]
    assert {"imitation/loss", "ppo/kl", "evaluation/success_rate"} <= set(logged)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resuming_after_a_signal(how, recipe, tmp_path):
    out, checkpoint = tmp_path / "model", tmp_path / "model.run" / "checkpoint.safetensors"
    with background(
        "train", "coverage", "--preset", recipe(), "--steps", 10**8, "--out", out
    ) as run:
        wait_until(lambda: checkpoint.exists() and read_state(checkpoint).rounds)
        assert (
            "another run" in swarm("train", "coverage", "--out", out, "--resume", status=2).stderr
        )
        run.process.send_signal(how)
        assert run.finish() == (130 if how == signal.SIGINT else -how)
    assert out.exists() == (how == signal.SIGINT)
    before = read_state(checkpoint)
    swarm("train", "coverage", "--out", out, "--resume", "--steps", before.steps + 1)
    assert read_state(checkpoint).rounds == before.rounds + 1
    assert "--resume" in read_card(out).command


def test_a_model_is_never_silently_overwritten(cli, recipe, tmp_path):
    out = tmp_path / "model"
    out.write_text("precious")
    for extra in ([], ["--resume"], ["--overwrite"]):
        assert cli("train", "coverage", "--preset", recipe(), "--out", out, *extra)[0] == 2
    assert out.read_text() == "precious"
    out.write_bytes((ROOT / "models" / "relay_line.safetensors").read_bytes()[:-100])
    assert cli("train", "coverage", "--preset", recipe(), "--out", out)[0] == 2
    for _ in range(2):
        train(preset=recipe(), out=out, overwrite=True)
    status, _, errors = cli("train", "coverage", "--out", out, "--resume", "--seed", 9)
    assert status == 2 and "seed" in errors


def test_two_processes_share_one_run(recipe, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
    ]
    command = [
        "-m",
        "swarm",
        "train",
        "coverage",
        "--preset",
        recipe(**EVOLUTION),
        "--out",
        tmp_path / "both",
    ]
    assert (
        call(*torchrun, "--standalone", "--local-addr", "127.0.0.1", *command).stdout.count("saved")
        == 1
    )
    alone = train(preset=recipe(**EVOLUTION), out=tmp_path / "alone")
    assert read_state(tmp_path / "both.run" / "checkpoint.safetensors").rounds < alone.state.rounds
    assert not same_weights(tmp_path / "both", tmp_path / "alone")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize(("policy", "more"), [("thesis", {}), ("relay", EVOLUTION)])
def test_training_on_a_gpu(policy, more, recipe, tmp_path):
    trainer = train(policy=policy, preset=recipe(**more), out=tmp_path / "model", device="cuda")
    assert trainer.policy.device.type == "cuda" and read_card(tmp_path / "model").policy == policy


def test_a_missing_gpu_is_named(cli, tmp_path):
    status, _, errors = cli("train", "coverage", "--device", "cuda:99", "--out", tmp_path / "model")
    assert status == 2 and "CUDA" in errors


def test_imitation_learns_coverage(recipe, tmp_path):
    stage = {"steps": 60_000, "learning_rate": 1e-2, "robots": 256, "minibatches": 40, "epochs": 2}
    train(preset=recipe(imitation=stage, ppo=None, worlds=[{}], n=[3]), out=tmp_path / "model")
    score = swarm_json(
        "eval", "coverage", "--policy", tmp_path / "model", "--n", 4, "--episodes", 100
    )
    assert score["success_rate"] > 0.9


def test_ppo_alone_learns_to_approach_a_landmark(recipe, tmp_path):
    stage = {
        "steps": 60_000,
        "learning_rate": 2e-3,
        "horizon": 50,
        "minibatches": 4,
        "discount": 0.9,
    }
    preset = recipe(
        imitation=None,
        ppo=stage,
        worlds=[{"hops": 0}],
        n=[1],
        architecture={"width": 32},
        evaluation_episodes=50,
        evaluate_every=999,
    )
    trainer = train(policy="thesis", preset=preset, out=tmp_path / "model")
    assert trainer.progress.figures["evaluation/mean_distance"] < 0.4


@needs_pettingzoo
@pytest.mark.parametrize("policy", ["no-comm", "comm-vector", "comm-attention"])
def test_shipped_pistonball_models_reach_the_wall(policy, cli):
    status, output, _ = cli("eval", "pistonball", "--policy", policy, "--episodes", 30, "--json")
    assert status == 0 and json.loads(output)["success_rate"] >= 0.9


@needs_pettingzoo
@pytest.mark.parametrize(
    ("policy", "observation"), [("comm-attention", "pixels"), ("thesis", "local")]
)
def test_pistonball_updates_reach_the_encoder(policy, observation, recipe, tmp_path):
    stage = {**TINY["ppo"], "steps": 8, "teams": 1, "horizon": 4}
    preset = recipe(
        imitation=None, ppo=stage, n=[6], worlds=[{"max_steps": 3}], evaluation_episodes=1
    )
    settings = {
        "task": "pistonball",
        "policy": policy,
        "observation": observation,
        "preset": preset,
    }
    trainer = Trainer(plan_run(TrainSettings(**settings, out=tmp_path / "model")))
    before = next(trainer.policy.encoder.parameters()).clone()
    trainer.run(lambda: False, lambda progress: None)
    assert trainer.state.rounds == 2
    assert not torch.equal(before, next(trainer.policy.encoder.parameters()))


def test_an_overwriting_run_that_was_killed_can_be_resumed(recipe, tmp_path):
    out = tmp_path / "model"
    out.write_bytes((ROOT / "models" / "thesis_line.safetensors").read_bytes())
    trainer = Trainer(plan_run(TrainSettings(preset=recipe(), out=out, overwrite=True)))
    with pytest.raises(ZeroDivisionError):
        trainer.run(lambda: False, lambda progress: 1 / 0)
    train(out=out, resume=True)
    assert read_card(out).policy == "relay"
