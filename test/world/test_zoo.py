import numpy as np
import pytest
from helpers import needs_pettingzoo

from swarm.world.environment import Purpose
from swarm.world.pistonball import Pistonball, PistonSettings
from swarm.world.settings import WorldSettings
from swarm.world.world import World

pytestmark = needs_pettingzoo


@pytest.mark.parametrize("task", ["coverage", "formation", "line"])
def test_pettingzoos_own_tests_pass(task):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    from swarm.world.zoo import parallel_env

    parallel_api_test(parallel_env(task, n=3), num_cycles=120)
    parallel_seed_test(lambda: parallel_env(task, n=3, dropout=0.5, sensing_noise=0.1))
    env = parallel_env(task, n=3)
    observations, _ = env.reset(seed=5)
    assert env.observation_space("robot_1").contains(observations["robot_1"])
    assert env.state_space.contains(env.state())
    start = World(WorldSettings(task=task, n=3), 5, [0]).positions[0, 1]
    np.testing.assert_allclose(observations["robot_1"][:2], start, rtol=1e-6)


def test_an_outside_learner_sees_no_robot_that_is_out_of_range():
    from swarm.world.zoo import parallel_env

    observations, _ = parallel_env(n=3, radius=0).reset(seed=0)
    assert not observations["robot_0"][4 + 2 * 3 :].any()


def pistons(**settings):
    return Pistonball(PistonSettings(**settings), 0, [0], Purpose.EVALUATION)


def test_only_pistons_under_the_ball_see_it():
    local, displaced = (
        pistons(observation=o).sensed()[0, :, 3:].any(-1) for o in ("local", "displaced")
    )
    assert local[-1] and not local[:15].any()
    assert displaced[:-3].tolist() == local[3:].tolist()


@pytest.mark.parametrize(("neighbours", "heard"), [(1, 2), (3, 6), ("all", 19)])
def test_the_neighbour_range(neighbours, heard):
    assert pistons(neighbours=neighbours).deliveries[0, 0, 10].sum() == heard


def test_the_pixels_change():
    game = pistons(n=4, observation="pixels")
    before = game.sensed()
    game.step(np.full((1, 4), 2))
    assert (game.sensed() != before).any()
