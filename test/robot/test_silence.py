"""Frames stop, for some or for all, briefly or for good."""

import cmath
import math

import pytest
from floors import (
    at_rest,
    covers,
    cut,
    driving,
    finishes,
    floor_of,
    furthest_moved,
    positions,
    stands,
    started,
    states,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.policies.table import CLOCK_PERIOD
from swarm.robot.roster import LEASE_SECONDS

SHAPES = {
    "all": lambda sender, receiver: True,
    "one": lambda sender, receiver: 1 in (sender, receiver),
    "deaf": lambda sender, receiver: receiver == 1,
    "mute": lambda sender, receiver: sender == 1,
    "halves": lambda sender, receiver: sender % 2 != receiver % 2,
    "one way": lambda sender, receiver: sender % 2 > receiver % 2,
    "one link": lambda sender, receiver: {sender, receiver} == {0, 1},
}
each_shape = pytest.mark.parametrize("shape", SHAPES)
#: Every path from these starts to these landmarks goes through one gap.
HUDDLE = [-1.5 + 0.5j * k for k in (-1, 0, 1)] + [-2 + 0.5j * k for k in (-1, 0, 1)]
ACROSS = [[0.5 * k, 0] for k in range(6)]


@each_shape
@pytest.mark.parametrize(("task", "n"), [("line", 4), ("formation", 6), ("coverage", 3)])
def test_a_team_at_rest_stays_at_rest(task, n, shape):
    floor = at_rest(task, n)
    cut(floor, SHAPES[shape])
    assert furthest_moved(floor, 12) == 0
    assert all(m.status.reason for m in floor.machines if shape in ("all", "one", "halves"))
    floor.cuts.clear()
    assert furthest_moved(floor, 3) == 0
    assert {(m.status.state, m.status.reason) for m in floor.machines} == {("arrived", "")}


def test_so_does_one_whose_policy_has_no_table():
    floor = at_rest("line", 3, policy="thesis")
    floor.run(15)
    cut(floor, SHAPES["one"])
    assert furthest_moved(floor, 12) == 0


@each_shape
def test_a_moving_team_does_not_collide_and_finishes_when_the_link_returns(shape):
    floor = driving(*HUDDLE, to=ACROSS, seconds=3, policy="gossip")
    cut(floor, SHAPES[shape])
    floor.run(12)
    floor.cuts.clear()
    assert finishes(floor) and covers(floor, [complex(*point) for point in ACROSS])
    assert not floor.had_contact


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 2**16), st.floats(0.2, 4)), min_size=3, max_size=6))
def test_robots_that_are_driving_hear_each_other_whatever_links_are_cut(outages):
    # Four swarms of one, so that no two settle for swapping their targets.
    ring = [cmath.rect(0.8, k * math.tau / 4) for k in range(4)]
    floor = started(floor_of(*ring, each=[{"swarm": name} for name in "abcd"], wait_for=0), [])
    for machine, start in zip(floor.machines, ring, strict=True):
        machine.give_landmarks([[-start.real, -start.imag]])
    for links, seconds in outages:
        floor.cuts.clear()
        cut(floor, lambda a, b, links=links: links >> (4 * a + b) & links >> (a + 4 * b) % 7 & 1)
        floor.run(seconds)
        moving = [machine for machine in floor.machines if not stands(machine)]
        if seconds > 2 * LEASE_SECONDS:
            assert not any(floor.cuts[0](a, b) for a in moving for b in moving if a is not b)
    assert not floor.had_contact


@pytest.mark.parametrize("shape", ["one", "deaf", "mute"])
def test_a_robot_that_loses_the_team_stops_where_the_others_expect_it(shape):
    floor = driving(-1j, 0, 1j, to=[[9, -1], [9, 0], [9, 1]], seconds=3)
    cut(floor, SHAPES[shape])
    floor.run(LEASE_SECONDS + 0.1)
    assert stands(floor.machines[1]) and "out of touch" in floor.machines[1].status.reason
    floor.run(3)
    assert states(floor) == ["driving", "holding", "driving"]
    _, body = next(p for p in floor.robots[0].roster.bodies(1e9) if p[0].beat.sender == 1)
    assert abs(body.position - positions(floor)[1]) <= body.doubt <= 0.301


@pytest.mark.parametrize("from_the_start", [False, True])
def test_frames_that_come_seconds_late_are_an_outage(from_the_start):
    floor = floor_of(0, 1j)
    floor.delay = 2 * from_the_start
    started(floor, [[9, 0], [9, 1]]).run(5)
    floor.delay = 2
    floor.run(2)
    assert furthest_moved(floor, 8) == 0 and states(floor) == ["holding"] * 2
    floor.delay = 0
    assert furthest_moved(floor, 8) > 0.5


def test_a_poor_link_is_no_outage():
    floor = floor_of(*HUDDLE, policy="gossip")
    floor.loss, floor.delay = 0.3, 0.05
    assert finishes(started(floor, ACROSS)) and not floor.had_contact


@pytest.mark.parametrize("policy", ["relay", "gossip"])
def test_a_dead_robot_keeps_its_place_in_a_line_until_it_is_forgotten(policy):
    floor = at_rest("line", 4, policy=policy)
    dead, living = floor.machines[1], [floor.machines[k] for k in (0, 2, 3)]
    dead.kill()
    floor.publish_landmarks([[0, 1], [1.8, 1]])
    assert finishes(floor, living) and covers(floor, [1j, 1.2 + 1j, 1.8 + 1j], living)
    assert all(m.status.silent == (1,) and m.status.remedy == "forget" for m in living)
    floor.machines.remove(dead)
    floor.forget(1)
    assert finishes(floor) and covers(floor, [1j, 0.9 + 1j, 1.8 + 1j])
    assert not any(machine.status.reason for machine in living)


def test_the_rest_cover_what_a_dead_robot_does_not_stand_on():
    # The shortest plan for all three would have the dead one move along.
    floor = started(floor_of(-1, 0, -2), [])
    floor.machines[1].kill()
    floor.publish_landmarks([[0, 0], [1, 0], [2, 0]])
    assert finishes(floor, floor.machines[::2]) and covers(floor, [0, 1, 2])
    assert not floor.had_contact


def test_a_spare_robot_takes_over_from_one_that_died_on_the_way():
    floor = driving(0, 1j, -2, to=[[3, 0], [3, 1]])
    floor.machines[0].kill()
    floor.run(6)
    assert finishes(floor, floor.machines[1:]) and covers(floor, [3, 3 + 1j])


def test_a_robot_that_was_switched_off_and_carried_away_is_reported_until_forgotten():
    floor = at_rest("coverage", 3)
    floor.machines.pop(1).kill()
    floor.publish_landmarks([[0.6, 0], [3, 0]])
    floor.run(20)
    assert not covers(floor, [0.6])
    assert all("no word from robot 1" in machine.status.reason for machine in floor.machines)
    # One robot's hearing it is enough.
    floor.robots[0].on_forget(1)
    assert finishes(floor) and covers(floor, [0.6, 3])


def test_one_of_a_pair_waits_for_the_other_unless_that_said_goodbye_or_is_forgotten():
    for ending in ("kill", "shut_down"):
        floor = driving(0, 1j, to=[[3, 0], [3, 1]])
        getattr(floor.machines[1], ending)()
        floor.run(3)
        if ending == "kill":
            assert floor.machines[0].status[::2][:2] == ("holding", "forget")
            floor.forget(1)
        assert finishes(floor, floor.machines[:1])


def test_forgetting_a_robot_that_is_heard_does_nothing():
    floor = at_rest("line", 4)
    floor.forget(2)
    floor.run(5)
    floor.machines[2].kill()
    assert furthest_moved(floor, 5) == 0 and floor.machines[0].status.silent == (2,)


def test_a_restarted_robot_learns_of_a_dead_one_from_the_others():
    floor = started(floor_of(-1, 0, 2j, 3j), [])
    floor.machines[1].kill()
    floor.run(3)
    floor.machines[0].start()
    floor.publish_landmarks([[1, 0], [0, 2], [0, 3]])
    floor.run(5)
    assert finishes(floor, floor.machines[:1]) and covers(floor, [1]) and not floor.had_contact


@pytest.mark.parametrize("ending", ["kill", "shut_down"])
def test_a_robot_that_restarts_in_an_outage_waits_for_its_team(ending):
    floor = at_rest("coverage", 3, wait_for=None)
    cut(floor, SHAPES["one"])
    floor.run(2)
    getattr(floor.machines[1], ending)()
    floor.machines[1].start()
    floor.machines[1].give_landmarks([[3, 0]])
    assert furthest_moved(floor, 45) == 0 and "robots 0, 2" in floor.machines[1].status.reason


@pytest.mark.parametrize("task", ["line", "formation"])
def test_a_parked_team_stays_parked_when_the_stamps_wrap(task):
    floor = at_rest(task, 4)
    floor.epoch = 2000 * CLOCK_PERIOD / 10 - floor.now - 8
    for machine in floor.machines:
        machine.start()
    assert furthest_moved(floor, 20) < 0.02 and states(floor) == ["arrived"] * 4


@pytest.mark.parametrize("task", ["coverage", "line"])
def test_with_a_short_radio_robots_that_part_drive_on(task):
    floor = floor_of(-0.6, 0, 0.6, task=task, radio_range=2.5)
    floor.radio_range = 2.5
    started(floor, [[-3, 1], [3, 1]] + [[0, 1]] * (task == "coverage"))
    assert finishes(floor) and covers(floor, [-3 + 1j, 1j, 3 + 1j])
    assert furthest_moved(floor, 12) == 0
    assert not any(m.states & {"holding", "blocked"} or m.status.reason for m in floor.machines)


def test_by_default_the_same_silence_is_an_outage():
    floor = floor_of(-0.6, 0.6)
    floor.radio_range = 2.5
    started(floor, [[-3, 0], [3, 0]]).run(20)
    assert states(floor) == ["holding"] * 2


def test_with_a_short_radio_a_robot_that_dies_nearby_is_still_avoided():
    floor = started(floor_of(-1, 0, 1j, radio_range=2.5), [])
    floor.machines[1].kill()
    floor.publish_landmarks([[1, 0], [0, 1]])
    assert finishes(floor, floor.machines[::2]) and covers(floor, [1]) and not floor.had_contact


@pytest.mark.parametrize("setting", ["radio_range", "radius"])
def test_with_a_short_radio_a_line_at_rest_outlasts_a_broken_chain(setting):
    floor = floor_of(*(0.9 * k for k in range(5)), task="line", **{setting: 1.5})
    floor.radio_range = floor.machines[0].settings.radio_range
    floor.start()
    floor.publish_landmarks([[0, 0], [3.6, 0]])
    assert finishes(floor)
    floor.machines.pop(2).kill()
    assert furthest_moved(floor, 20) == 0
    floor.forget(2)
    assert finishes(floor) and covers(floor, [0, 1.2, 2.4, 3.6])
