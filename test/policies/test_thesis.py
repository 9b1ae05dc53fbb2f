import json

import numpy as np
import pytest
import torch
from helpers import SHARED, needs_shared

from swarm.policies import catalogue
from swarm.policies.base import Observation
from swarm.policies.marl_transfer import THEIR_ACTIONS, read_checkpoint
from swarm.policies.team import Moment, think
from swarm.training.evaluation import evaluate
from swarm.world.settings import WorldSettings

REFERENCE = SHARED / "reference"


def moment(own, landmarks, radius):
    ids = torch.arange(len(own))[None]
    links = torch.cdist(own[:, :2], own[:, :2]) <= radius
    return Moment(
        Observation(ids, ids * 0, own[None], landmarks[None]), {}, links.expand(1, 3, -1, -1), None
    )


def as_written(block, kind, hidden, sources, mask):
    """One round, straight from the equations. sources: [robots, sources, width]."""
    values = block.value(sources).unflatten(-1, (block.heads, -1))
    if kind == "mha":
        queries, keys = (
            rows.unflatten(-1, (block.heads, -1))
            for rows in (block.query(hidden), block.key(sources))
        )
        scores = torch.einsum("rhd,rshd->rsh", queries, keys) / queries.shape[-1] ** 0.5
    elif kind == "exp":
        scores = -((block.key(hidden)[:, None] - block.key(sources)) ** 2)
    else:
        scores = torch.ones(*mask.shape, 1).double()
    weights = scores.masked_fill(~mask[..., None], -torch.inf).softmax(1)
    mixed = (weights[..., None] * values).sum(1).flatten(1)
    return block.update(
        torch.cat([hidden, block.output(mixed) if kind == "mha" else mixed], -1)
    ).relu()


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("landmark_count", [1, 4])
@pytest.mark.parametrize(("kind", "heads"), [("mha", 1), ("mha", 4), ("exp", 1), ("uniform", 2)])
def test_the_folded_network_is_the_thesiss_function(kind, heads, landmark_count, training):
    torch.manual_seed(0)
    net = catalogue.build("thesis", "coverage", {"attention": kind, "heads": heads}).for_acting()
    for weights in net.train(training).parameters():
        weights += 0.01 * torch.randn_like(weights)  # the biases start at zero
    own, landmarks = torch.randn(5, 4).double(), torch.randn(landmark_count, 2).double()
    now = moment(own, landmarks, 1.5)
    entities = net.entity_encoder(landmarks - own[:, None, :2]).relu()
    hidden = as_written(
        net.entities, "mha", net.encoder(own).relu(), entities, torch.ones(5, landmark_count) > 0
    )
    for _ in range(3):
        hidden = as_written(net.messages, kind, hidden, hidden.expand(5, -1, -1), now.heard[0, 0])
    torch.testing.assert_close(
        think(net, now)[0].logits[0], net.policy_head(hidden), atol=1e-6, rtol=0
    )


def test_a_robot_folds_its_weights_only_once():
    net = catalogue.load_for_acting("thesis", "coverage")
    seen = moment(torch.ones(2, 4).double(), torch.ones(2, 2).double(), 1).observation
    assert net.encode(seen, {}).weights is net.encode(seen, {}).weights


def test_weights_start_orthogonal():
    weight = catalogue.build("thesis", "coverage", {}).messages.update.weight
    torch.testing.assert_close(weight @ weight.T, torch.eye(128), atol=1e-5, rtol=0)


@needs_shared
@pytest.mark.parametrize(
    "name",
    ["coverage_3", "coverage_5", "coverage_10", "formation_5", "formation_10", "line_5", "line_10"],
)
def test_imported_models_give_their_authors_logits(name, cli, tmp_path):
    assert cli("import", REFERENCE / f"{name}.pt", "--out", tmp_path / "model")[0] == 0
    policy = catalogue.load_for_acting(str(tmp_path / "model"), name.split("_")[0])
    for links, episode in json.loads((REFERENCE / f"{name}.json").read_text()).items():
        for step in episode["steps"]:
            own = policy.tensor(np.concatenate([step["positions"], step["velocities"]], -1))
            now = moment(
                own, policy.tensor(episode["landmarks"]), np.inf if links == "unrestricted" else 1
            )
            expected = np.array(step["logits"])[:, THEIR_ACTIONS]
            np.testing.assert_allclose(think(policy, now)[0].logits[0], expected, atol=1e-3)


@needs_shared
@pytest.mark.parametrize(
    ("task", "n", "rate", "steps"), [("coverage", 5, 0.83, 22.8), ("line", 5, 0.95, 15.2)]
)
def test_imported_models_score_as_in_their_authors_program(task, n, rate, steps):
    policy = read_checkpoint(REFERENCE / f"{task}_{n}.pt").for_acting()
    score = evaluate(policy, WorldSettings(task=task, n=n, arena=2, radius="inf"), 500, 0).summary()
    assert score["success_rate"] == pytest.approx(rate, abs=0.06)
    assert score["mean_steps"] == pytest.approx(steps, abs=2)
