import numpy as np
import pytest
import torch
from helpers import needs_pettingzoo
from hypothesis import given
from hypothesis import strategies as st

from swarm.policies import catalogue
from swarm.policies.team import Teams, observe, think
from swarm.training.mixture import Mixture
from swarm.training.ppo import estimate_advantages
from swarm.training.recipe import Recipe
from swarm.training.rollout import Outcome, collect
from swarm.training.settings import TrainSettings
from swarm.world.environment import Purpose
from swarm.world.kinds import make, settings_type
from swarm.world.scenario import Scenario
from swarm.world.settings import WorldSettings
from swarm.world.world import World


@given(st.integers(0, 2**32), st.floats(0, 1), st.floats(0, 1))
def test_advantages_are_the_discounted_sum_of_errors_within_an_episode(seed, discount, gae_lambda):
    rng = np.random.default_rng(seed)
    values, rewards, next_values = torch.tensor(rng.normal(size=(3, 8)))
    continues = torch.tensor(rng.random(8) < 0.7).double()
    outcome = Outcome(None, None, values, rewards, next_values, continues)
    errors = rewards + discount * next_values - values
    expected = [
        sum(
            (discount * gae_lambda) ** (k - t) * continues[t:k].prod() * errors[k]
            for k in range(t, 8)
        )
        for t in range(8)
    ]
    torch.testing.assert_close(
        estimate_advantages(outcome, discount, gae_lambda), torch.stack(expected)
    )


def test_a_time_out_is_bootstrapped_from_the_state_that_it_reached():
    torch.manual_seed(0)
    policy, settings = catalogue.build("thesis", "coverage", {}), WorldSettings(n=3, max_steps=2)
    outcome = collect(policy, World(settings, 0, [0]), 4, 0, expert=None, rewarded=True).outcome
    again = World(settings, 0, [0])
    for actions in outcome.actions[:2]:
        again.step(actions.numpy())
    reached = think(policy, Teams(policy, 1, 3).moment(*observe(policy, again)))[0].values
    assert not outcome.continues[1].any()
    torch.testing.assert_close(outcome.next_values[1], reached)
    torch.testing.assert_close(outcome.next_values[0], outcome.values[1])


def test_success_is_a_true_end():
    there = Scenario(episodes=[{"robots": [[1, 1]], "landmarks": [[1, 1]]}])
    world = World(WorldSettings(n=1), 0, [0], there)
    outcome = collect(
        catalogue.build("thesis", "coverage", {}), world, 3, 0, expert=None, rewarded=True
    ).outcome
    assert not outcome.next_values.any()


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize("name", ["relay", "thesis"])
def test_stored_moments_give_the_same_probabilities_again(name, delay):
    policy, settings = (
        catalogue.build(name, "coverage", {}),
        WorldSettings(n=3, max_steps=5, delay=delay),
    )
    experience = collect(policy, World(settings, 0, range(2)), 8, delay, expert=None, rewarded=True)
    again = think(policy, experience.moments)[0].logits.log_softmax(-1)
    taken = again.gather(-1, experience.outcome.actions.flatten(0, 1)[..., None])[..., 0]
    torch.testing.assert_close(taken, experience.outcome.log_probabilities.flatten(0, 1))


@pytest.mark.parametrize(
    ("task", "name", "layers"),
    [
        ("coverage", "thesis", ["messages.key", "messages.value"]),
        pytest.param(
            "pistonball", "thesis", ["messages.key", "messages.value"], marks=needs_pettingzoo
        ),
        pytest.param("pistonball", "comm-vector", ["speaker"], marks=needs_pettingzoo),
        pytest.param("pistonball", "comm-attention", ["speaker", "query"], marks=needs_pettingzoo),
    ],
)
def test_a_robots_action_has_gradients_through_its_neighbours_message(task, name, layers):
    torch.manual_seed(0)
    policy = catalogue.build(name, task, {})
    world = make(settings_type(task)(n=6), 0, [0], Purpose.TRAINING)
    now = Teams(policy, 1, 6).moment(*observe(policy, world))
    now.observation.own.requires_grad_()
    think(policy, now)[0].logits[0, 0].log_softmax(-1)[0].backward()
    assert now.observation.own.grad[0, 1:].abs().sum() > 0
    for layer in layers:
        assert all(
            w.grad.abs().sum() > 0 for w in policy.get_submodule(layer).parameters() if w.ndim > 1
        )


def test_relays_encoder_learns_from_what_others_read():
    policy = catalogue.build("relay", "coverage", {})
    experience = collect(
        policy, World(WorldSettings(), 0, range(2)), 4, 0, expert="task", rewarded=False
    )
    decision, _ = think(policy, experience.moments)
    policy.imitation_loss(experience.moments.observation, decision, experience.advice).backward()
    assert all(weights.grad.abs().sum() > 0 for weights in policy.encoder.parameters())


def test_relay_acts_the_same_in_training_as_when_deployed():
    policy, world = (
        catalogue.load("relay", "coverage").double(),
        World(WorldSettings(dropout=0.5), 0, range(4)),
    )
    deployed = Teams(catalogue.load_for_acting("relay", "coverage"), 4, 6)
    training = Teams(policy.train(), 4, 6)
    for _ in range(12):
        logits = [
            teams.tick(teams.moment(*observe(policy, world))).logits
            for teams in (deployed, training)
        ]
        torch.testing.assert_close(*logits, atol=1e-3, rtol=0)
        world.step(logits[0].argmax(-1).numpy())


def test_the_curriculum_moves_on_only_after_success():
    recipe = Recipe(n=[3, 5], curriculum=True, ppo={"steps": 1, "learning_rate": 1})
    mixture, sizes = Mixture("coverage", recipe), []
    for success in (0.5, 0.9, 0.9):
        mixture.consider_promotion(success)
        sizes.append(mixture.draw(np.random.default_rng(0)).n)
    assert sizes == [3, 5, 5]


def test_the_thesis_preset_has_the_thesiss_values():
    recipe = TrainSettings(policy="thesis", preset="thesis").recipe()
    ppo = recipe.ppo
    assert recipe.imitation is None and (recipe.evaluate_every, recipe.evaluation_episodes) == (
        50,
        30,
    )
    assert (ppo.learning_rate, ppo.discount, ppo.gae_lambda, ppo.clip) == (1e-4, 0.99, 0.95, 0.2)
    assert (ppo.entropy_weight, ppo.value_weight, ppo.max_gradient_norm) == (0.01, 0.5, 0.5)
    assert (ppo.teams, ppo.epochs) == (32, 4)
