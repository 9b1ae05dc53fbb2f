"""The shipped models' figures, on fewer episodes than the benchmarks use."""

import numpy as np
import pytest
import torch
from helpers import needs_shared, referee, swarm_json

from swarm.policies import catalogue
from swarm.training.evaluation import evaluate, shuffle_values
from swarm.world.arrays import distances
from swarm.world.settings import WorldSettings
from swarm.world.trace import Trace

SEED = 77


def score(name, episodes=200, alter=None, trace=None, **world):
    settings = WorldSettings(**world)
    policy = catalogue.load_for_acting(name, settings.task)
    result = evaluate(policy, settings, episodes, SEED, alter=alter, trace=trace).summary()
    return result["success_rate"], result["mean_steps"]


@pytest.mark.parametrize(
    ("name", "world", "success", "steps"),
    [
        ("relay", {"n": 3}, 0.99, 18.5),
        ("relay", {"n": 6}, 0.99, 17),
        ("relay", {"n": 10}, 0.99, 15.5),
        ("relay", {"n": 10, "dropout": 0.5}, 0.99, 19),
        ("relay", {"n": 10, "radius": 1, "dropout": 0.5}, 0.85, 33),
        ("relay", {"n": 10, "delay": 2}, 0.9, 22),
        ("gossip", {"n": 10, "delay": 2}, 0.9, 22),
        ("relay", {"n": 50, "arena": 9, "episodes": 5}, 1, 24),
        ("relay", {"n": 4, "landmarks": 8}, 0.99, 25),
        ("relay", {"task": "formation", "n": 3}, 0.99, 11.5),
        ("relay", {"task": "formation", "n": 10}, 0.99, 11.5),
        ("relay", {"task": "line", "n": 3}, 0.99, 12.5),
        ("relay", {"task": "line", "n": 10}, 0.99, 12.5),
        ("relay", {"task": "formation", "leave_step": 8}, 0.98, 40),
        ("relay", {"task": "formation", "join_step": 15}, 0.98, 30),
        ("thesis", {"n": 3}, 0.97, 22),
        ("thesis", {"n": 10}, 0.75, 32),
        ("thesis", {"task": "formation", "n": 3}, 0.96, 16.5),
        ("thesis", {"task": "formation", "n": 6}, 0.95, 20.5),
        ("gossip", {"n": 10}, 1, 15),
        ("gossip", {"task": "formation", "n": 10}, 1, 10.5),
        ("gossip", {"task": "line", "n": 10}, 1, 11.5),
    ],
    ids=str,
)
def test_shipped_policies_solve_their_tasks(name, world, success, steps):
    measured = score(name, **world)
    assert measured[0] >= success and measured[1] <= steps


@pytest.mark.parametrize("name", ["relay", "thesis"])
def test_without_links_the_team_mostly_fails(name):
    assert score(name, radius=0)[0] < 0.2


@pytest.mark.parametrize("name", ["relay", "thesis"])
def test_untrained_weights_fail(name):
    torch.manual_seed(0)
    policy = catalogue.build(name, "coverage", {}).for_acting()
    assert evaluate(policy, WorldSettings(), 50, SEED).tally.solved == 0


def test_the_learned_values_carry_something():
    assert score("relay", n=10, alter=shuffle_values(0))[1] > score("relay", n=10)[1] + 0.3


def test_spare_robots_keep_clear():
    trace = Trace(WorldSettings(n=8, landmarks=3), 100)
    assert score("relay", 100, trace=trace, n=8, landmarks=3)[0] >= 0.99
    ends = trace.positions[np.arange(100), (trace.actions[..., 0] >= 0).sum(1)]
    crowding = (distances(ends, trace.landmarks).min(-1) < 0.25).sum(-1)
    assert (crowding == 3).mean() >= 0.9


@needs_shared
@pytest.mark.parametrize("task", ["coverage", "formation", "line"])
def test_the_referee_agrees(task, tmp_path):
    ours = swarm_json(
        "eval",
        task,
        "--episodes",
        60,
        "--dropout",
        0.5,
        "--max-steps",
        20,
        "--trace",
        tmp_path / "t.npz",
    )
    theirs = referee(tmp_path / "t.npz")
    assert (theirs["success_rate"], theirs["mean_steps"]) == (
        ours["success_rate"],
        ours["mean_steps"],
    )
    assert theirs["links_down"] == pytest.approx(0.5, abs=0.06)
