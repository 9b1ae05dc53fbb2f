from itertools import pairwise

import pytest
from floors import covers, driving, finishes

from swarm.errors import InputError
from swarm.robot.controller import CONTROL_SECONDS


@pytest.mark.parametrize("speed", [0.05, 0.4])
def test_a_new_speed_limit_is_reached_smoothly_and_the_others_hear_of_it_first(speed):
    floor = driving(0, 1j, to=[[9, 0], [9, 1]])
    (first, second), speeds = floor.machines, []
    (seen,) = second.robot.roster.peers.values()

    def note():
        speeds.append(abs(first.base.command.linear))
        assert speeds[-1] <= seen.beat.max_speed + 1e-3

    first.robot.limits.request({"max_speed": speed})
    floor.run(4, note)
    assert speeds[-1] == pytest.approx(speed, abs=1e-3) and first.states <= {"starting", "driving"}
    assert max(abs(a - b) for a, b in pairwise(speeds)) <= 0.5 * CONTROL_SECONDS + 1e-5


def test_a_robot_brakes_as_hard_as_before_until_it_has_stopped():
    floor = driving((0, 0), (2, 3.14), to=[], each=[{"swarm": "other"}], wait_for=0)
    for machine, x in zip(floor.machines, (2, 0), strict=True):
        machine.give_landmarks([[x, 0]])
    floor.run(20, lambda: floor.least_gap < 0.4)
    for robot in floor.robots:
        robot.limits.request({"max_acceleration": 0.03})
    assert finishes(floor) and not floor.had_contact


def test_a_wrong_change_changes_nothing():
    floor = driving(0, to=[[2, 0]], radio_range=1.0)
    limits = floor.robots[0].limits
    with pytest.raises(InputError, match="max_speed"):
        limits.request({"goal_tolerance": 1, "max_speed": -1})
    with pytest.raises(InputError, match="radio_range"):
        limits.request({"max_speed": 2})
    assert finishes(floor) and covers(floor, [2])
