import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.world.arrays import distances
from swarm.world.dynamics import DIRECTIONS, Dynamics
from swarm.world.environment import Purpose
from swarm.world.settings import WorldSettings
from swarm.world.world import World

seeds = st.integers(0, 2**32)
ROUGH = {"dropout": 0.4, "loss": 0.2, "sensing_noise": 0.05, "actuation_noise": 0.2}


def idle(world, steps):
    for _ in range(steps):
        world.step(np.zeros(world.positions.shape[:2], int))


def test_a_step_follows_the_benchmarks_constants():
    position, velocity = Dynamics().step(np.zeros(2), np.array([1.0, 0.0]), DIRECTIONS[3])
    np.testing.assert_allclose(velocity, [0.75, 0.5])
    np.testing.assert_allclose(position, [0.075, 0.05])


@given(seeds, st.sampled_from(["coverage", "formation", "line"]))
def test_an_episode_does_not_depend_on_its_batch(seed, task):
    settings = WorldSettings(task=task, n=4, **ROUGH)
    batch, alone = World(settings, seed, range(5)), World(settings, seed, [3])
    idle(batch, 12)
    idle(alone, 12)
    for name in ("positions", "landmarks", "sensed_positions", "deliveries"):
        np.testing.assert_array_equal(getattr(batch, name)[3], getattr(alone, name)[0])


def test_evaluation_never_replays_training():
    worlds = [World(WorldSettings(), 0, [0], purpose=purpose) for purpose in Purpose]
    assert len({world.positions.tobytes() for world in worlds}) == len(Purpose)


@given(seeds, st.floats(0, 5), st.floats(0, 1))
def test_links_are_mutual_and_within_the_radius(seed, radius, dropout):
    world = World(WorldSettings(radius=radius, dropout=dropout, loss=0.3), seed, range(4))
    assert (world.links == world.links.swapaxes(1, 2)).all()
    assert (distances(world.positions, world.positions)[world.links] <= radius).all()
    assert not (world.deliveries & ~world.links[:, None]).any()


def test_dropout_cuts_its_share_and_is_redrawn_every_period():
    world = World(WorldSettings(radius="inf", dropout=0.3), 0, range(300))
    first = world.links.copy()
    assert first.sum() / (300 * 6 * 5) == pytest.approx(0.7, abs=0.02)
    idle(world, 9)
    assert (world.links == first).all()
    idle(world, 1)
    assert (world.links != first).any()


def test_loss_and_noise_have_their_stated_sizes():
    world = World(WorldSettings(radius="inf", **ROUGH), 0, range(400))
    assert world.deliveries.sum() / (3 * world.links.sum()) == pytest.approx(0.8, abs=0.02)
    assert (world.sensed_positions - world.positions).std() == pytest.approx(0.05, rel=0.05)
    idle(world, 1)
    assert world.velocities.std() == pytest.approx(0.2 * 0.5, rel=0.05)


def test_nothing_arrives_before_the_delay_has_passed():
    world = World(WorldSettings(radius="inf", delay=2), 0, [0])
    idle(world, 1)
    assert not world.deliveries.any()
    idle(world, 1)
    assert world.deliveries.any()


@pytest.mark.parametrize(("key", "before"), [("leave_step", True), ("join_step", False)])
def test_a_robot_that_is_away_is_silent(key, before):
    world = World(WorldSettings(radius="inf", **{key: 2}), 0, [0])
    assert world.links[0, :, -1].any() == before
    idle(world, 2)
    assert world.links[0, :, -1].any() != before


@given(seeds)
def test_the_lines_ends_lie_in_the_arena(seed):
    ends = World(WorldSettings(task="line"), seed, range(8)).landmarks
    np.testing.assert_allclose(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1), 1.25)
    assert np.abs(ends).max() <= 1 and np.abs(ends[:, 0]).max() <= 0.25
