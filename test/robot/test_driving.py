import cmath
import math
import random
from itertools import pairwise

import pytest
from floors import covers, driving, finishes, floor_of, positions, stands, started
from helpers import benchmark
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.robot.avoidance import Body, Cell
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import STOP, Pose, dot, unit
from swarm.robot.settings import PLANNED_GAP, DriveSettings

drives = pytest.mark.parametrize("drive", ["diff", "holonomic"])
seeds = st.integers(0, 2**32)


def point(chance, reach):
    return complex(chance.uniform(-reach, reach), chance.uniform(-reach, reach))


@drives
@settings(max_examples=8)
@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-3.2, 3.2))
def test_a_robot_keeps_its_limits_and_comes_to_rest_on_its_goal(drive, x, y, yaw):
    floor, commands = started(floor_of((0, yaw), drive=drive, policy="gossip"), [[x, y]]), [STOP]
    floor.run(22, lambda: commands.append(floor.machines[0].base.command))
    for before, (linear, turn) in pairwise(commands):
        assert abs(linear) <= 0.2 + 1e-9 and abs(turn) <= 1.5
        assert abs(linear - before.linear) <= 0.5 * CONTROL_SECONDS + 1e-5
        assert abs(turn - before.turn) <= 4 * CONTROL_SECONDS + 1e-5
        assert drive == "holonomic" or not linear.imag
    assert covers(floor, [complex(x, y)], tolerance=0.025) and set(commands[-20:]) == {STOP}


@drives
@pytest.mark.parametrize("n", [2, 4, 6])
def test_a_perfectly_symmetric_crossing_does_not_deadlock(drive, n):
    angles, swarms = [math.tau * k / n for k in range(n)], [{"swarm": str(k)} for k in range(n)]
    starts = [(cmath.rect(1, angle), angle + math.pi) for angle in angles]
    floor = started(floor_of(*starts, each=swarms, drive=drive, policy="gossip", wait_for=0), [])
    for machine, (start, _) in zip(floor.machines, starts, strict=True):
        machine.give_landmarks([[-start.real, -start.imag]])
    assert finishes(floor) and not floor.had_contact
    assert positions(floor) == pytest.approx([-start for start, _ in starts], abs=0.03)


@drives
def test_a_robot_whose_goal_is_taken_waits_at_rest_and_says_so(drive):
    floor = started(floor_of(-1 + 0.1j, 0, each=[{"swarm": "other"}], drive=drive, wait_for=0), [])
    floor.machines[0].give_landmarks([[0.05, 0]])
    floor.run(20)
    assert not floor.had_contact and stands(floor.machines[0])
    assert floor.machines[0].status[:2] == ("blocked", "its goal is taken by robot 1")


def test_friction_in_the_last_centimetre_is_no_fault():
    floor = driving(0, to=[[1, 0]], drive="holonomic")
    base, obey = floor.machines[0].base, floor.machines[0].base.obey
    base.obey = lambda command, now: obey(command if abs(command.linear) > 0.025 else STOP, now)
    assert finishes(floor) and covers(floor, [1])


@given(seeds)
def test_the_filter_gives_the_nearest_velocity_that_is_allowed(seed):
    chance = random.Random(seed)
    others, wanted = [Body(point(chance, 0.7), 0.15) for _ in range(5)], point(chance, 0.2)
    cell = Cell(Body(0j, 0.15), others, DriveSettings())
    limits = [(cell.speed_limit(room - PLANNED_GAP / 2), normal) for room, normal in cell.borders]
    chosen, tried = cell.nearest_allowed(wanted), [point(chance, 0.3) for _ in range(500)]
    allowed = [v for v in tried if all(dot(v, normal) <= limit for limit, normal in limits)]
    assert all(dot(chosen, normal) <= limit + 1e-8 for limit, normal in limits)
    assert abs(chosen - wanted) <= min((abs(v - wanted) for v in allowed), default=1) + 1e-8


@settings(max_examples=200)
@given(seeds)
def test_within_anothers_doubt_a_robot_moves_away_from_everywhere_that_it_may_be(seed):
    chance = random.Random(seed)
    other = Body(point(chance, 0.4), 0.15, doubt=0.3)
    velocity = Cell(Body(0j, 0.15), [other], DriveSettings()).nearest_allowed(point(chance, 0.2))
    for _ in range(20):
        assert dot(velocity, other.position + other.doubt * unit(point(chance, 1))) <= 1e-8


@given(seeds)
def test_a_pose_seen_from_another_leads_back_to_it(seed):
    chance = random.Random(seed)
    a, b = (Pose(point(chance, 9), chance.uniform(-7, 7)) for _ in range(2))
    assert a.then(b.seen_from(a)) == pytest.approx(b)
    assert a.then(a.inverse()) == pytest.approx(Pose())


@pytest.mark.parametrize(
    ("task", "n", "drive"),
    [("coverage", 10, "diff"), ("formation", 6, "diff"), ("line", 5, "holonomic")],
)
def test_whole_teams_finish_without_an_alarm(task, n, drive):
    result = benchmark(
        "offline_driving", "--task", task, "--n", n, "--drive", drive, "--episodes", 5
    )
    assert (result["collisions"], result["success_rate"], result["false_alarms"]) == (0, 1, 0)


def test_a_sample_of_the_fault_campaign():
    result = benchmark("fault_campaign", "--episodes", 15, "--seed", 5)
    assert (result["contacts"], result["finished"]) == (0, 15) and result["with_an_alarm"] > 5
