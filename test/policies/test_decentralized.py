"""A robot acts on its own observation and its messages only."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from swarm.policies import catalogue, table
from swarm.policies.team import MAX_SENDERS, Teams, observe
from swarm.protocol.agent import Agent
from swarm.protocol.frame import HEADER_BYTES
from swarm.protocol.receipt import Scene
from swarm.world.scenario import Scenario
from swarm.world.settings import WorldSettings
from swarm.world.world import World

POLICIES = {
    name: catalogue.load_for_acting(name, "coverage") for name in ("relay", "thesis", "gossip")
}
each_policy = pytest.mark.parametrize("name", POLICIES)


def logits(name, robots, landmarks, steps=1):
    scenario = Scenario(episodes=[{"robots": robots, "landmarks": landmarks}])
    world = World(
        WorldSettings(n=len(robots), landmarks=len(landmarks), radius=1), 0, [0], scenario
    )
    teams, history = Teams(POLICIES[name], 1, len(robots)), []
    for _ in range(steps):
        history.append(teams.tick(teams.moment(*observe(teams.policy, world))).logits[0])
        world.step(history[-1].argmax(-1)[None].numpy())
    return torch.stack(history), teams


@each_policy
@given(seed=st.integers(0, 2**32))
def test_a_robot_out_of_range_affects_nobody(name, seed):
    rng = np.random.default_rng(seed)
    near, landmarks = rng.uniform(-1, 1, (3, 2)).tolist(), rng.uniform(-1, 1, (4, 2)).tolist()
    here, there = (logits(name, [*near, far], landmarks, steps=5)[0] for far in ([9, 9], [-8, 7]))
    assert torch.equal(here[:, :3], there[:, :3])


@each_policy
def test_news_travels_exactly_as_many_links_as_there_are_hops(name):
    def first_robot(moved):
        chain = [[0.9 * k - 1.8, 0.1 * (k == moved)] for k in range(5)]
        history, teams = logits(name, chain, [[k - 2, 1.0] for k in range(5)])
        return history[0, 0] if name == "thesis" else teams._memory["table"][0, 0]

    assert torch.equal(first_robot(None), first_robot(4))
    assert not torch.equal(first_robot(None), first_robot(3))


def assert_agents_match_the_batch(policy, settings, seed, steps):
    world, teams = World(settings, seed, [0]), Teams(policy, 1, settings.n)
    agents = [Agent(policy, robot, "test") for robot in range(settings.n)]
    for agent in agents:
        agent.reset(Scene(landmarks=world.landmarks[0].tolist()))
    for step in range(steps):
        for agent, own in zip(agents, world.sensed()[0].tolist(), strict=True):
            agent.begin(step, step, own, own[:2])
        for deliveries in world.deliveries[0]:
            frames = [agents[0].read(agent.speak().data) for agent in agents]
            for agent, hears in zip(agents, deliveries, strict=True):
                agent.listen([frames[sender] for sender in np.flatnonzero(hears)[::-1]])
        receipts = [agent.decide() for agent in agents]
        actions = teams.tick(teams.moment(*observe(policy, world))).logits.argmax(-1).numpy()
        assert [receipt.action for receipt in receipts] == actions[0].tolist()
        world.step(actions)
    return frames, receipts


@pytest.mark.parametrize("task", ["coverage", "formation", "line"])
@each_policy
def test_robots_alone_act_as_they_do_in_a_batch(name, task):
    policy = catalogue.load_for_acting(name, task)
    for seed, n in enumerate((2, 5, 7)):
        settings = WorldSettings(task=task, n=n, dropout=0.3, loss=0.2, sensing_noise=0.01)
        assert_agents_match_the_batch(policy, settings, seed, steps=25)


@pytest.mark.parametrize("attention", ["mha", "exp", "uniform"])
def test_each_attention_kind_does_too(attention):
    torch.manual_seed(0)
    policy = catalogue.build("thesis", "coverage", {"attention": attention}).for_acting()
    assert_agents_match_the_batch(policy, WorldSettings(n=4), 0, steps=5)


def test_frames_and_work_are_bounded_in_a_large_team():
    policy, settings = POLICIES["relay"], WorldSettings(n=140, arena=6, radius="inf")
    frames, receipts = assert_agents_match_the_batch(policy, settings, 0, steps=1)
    assert (
        max(len(f.data) for f in frames) == HEADER_BYTES + 4 * table.MAX_ROWS * policy.message_width
    )
    assert max(len(hop) for receipt in receipts for hop in receipt.heard) == MAX_SENDERS


@pytest.mark.parametrize("delay", [0, 1, 4])
def test_a_silent_robot_is_forgotten_even_if_its_rows_echo(delay):
    policy = catalogue.load_for_acting("gossip", "formation")
    world = World(
        WorldSettings(task="formation", n=4, radius="inf", delay=delay, leave_step=6), 0, [0]
    )
    teams = Teams(policy, 1, 4, delay)
    for _ in range(70):
        teams.tick(teams.moment(*observe(policy, world)))
        world.step(np.zeros((1, 4), int))
    assert (teams._memory["table"][0, :3, :, table.LABEL] > 0).sum(-1).tolist() == [3, 3, 3]


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_robots_measure_the_radios_delay_from_their_echoes(delay):
    policy, settings = POLICIES["relay"], WorldSettings(n=5, radius="inf", loss=0.1, delay=delay)
    world, teams = World(settings, 0, range(4)), Teams(policy, 4, 5, delay)
    for _ in range(12):
        decision = teams.tick(teams.moment(*observe(policy, world)))
        world.step(decision.logits.argmax(-1).numpy())
    assert (decision.memory["delays"] == delay).all()


@given(st.lists(st.integers(-12, 3), min_size=3, max_size=3), st.sampled_from(["relay", "gossip"]))
def test_stamps_that_wrap_change_nothing(offsets, name):
    def goals(first_clocks):
        world = World(WorldSettings(n=3, radius="inf", loss=0.3), 0, [0])
        teams, history = Teams(POLICIES[name], 1, 3), []
        for _ in range(16):
            seen, heard = observe(teams.policy, world)
            seen = seen._replace(clocks=seen.clocks + torch.tensor(first_clocks))
            decision = teams.tick(teams.moment(seen, heard))
            history.append((decision.goals.tolist(), decision.memory["table"][..., 2:].tolist()))
            world.step(decision.logits.argmax(-1).numpy())
        return history

    assert goals([table.CLOCK_PERIOD + offset for offset in offsets]) == goals([0, 0, 0])
