"""Robots that differ: in model, name, size or landmarks."""

import pytest
from floors import (
    at_rest,
    covers,
    driving,
    finishes,
    floor_of,
    furthest_moved,
    positions,
    started,
    states,
)

from swarm.protocol import heartbeat

TWO = [[1, 0], [1, 2]]


@pytest.mark.parametrize("odd", [{"policy": "gossip"}, {"policy": "thesis"}, {"task": "line"}])
def test_a_teammate_with_another_model_holds_the_team_and_is_named(odd):
    floor = started(floor_of(0, 0.5j, each=[odd]), TWO)
    assert furthest_moved(floor, 40) == 0 and states(floor) == ["holding"] * 2
    assert "robot 0: another model" in floor.machines[1].status.reason
    floor.machines[0].start(policy="relay", task="coverage")
    assert finishes(floor) and covers(floor, [1, 1 + 2j])


def test_once_that_teammate_is_paused_the_rest_go_on():
    floor = started(floor_of(0, 0.5j, each=[{"policy": "gossip"}]), TWO)
    floor.robots[0].on_pause(True)
    assert finishes(floor, floor.machines[1:])


@pytest.mark.parametrize("other_id", [0, 1])
def test_a_robot_of_another_swarm_is_only_avoided(other_id):
    visitor = {"swarm": "visitors", "id": other_id, "policy": "gossip"}
    floor = started(floor_of(-1, (1, 3.14), each=[{}, visitor], wait_for=0), [])
    for machine, goal in zip(floor.machines, (1, -1), strict=True):
        machine.give_landmarks([[goal, 0]])
    assert finishes(floor) and not floor.had_contact
    assert positions(floor) == pytest.approx([1, -1], abs=0.03)


def test_two_swarms_that_want_one_landmark_do_not_collide():
    floor = driving(-1, 1.2, to=[[0, 0]], seconds=30, each=[{"swarm": "other"}], wait_for=0)
    assert not floor.had_contact and "blocked" in states(floor)
    assert any("its goal is taken by robot" in m.status.reason for m in floor.machines)


@pytest.mark.parametrize("radii", [(0.3, 0.1), (0.1, 0.3)])
def test_a_robot_is_avoided_at_its_own_size(radii):
    floor = started(floor_of(-1.5, 0.02j, each=[{"robot_radius": r} for r in radii]), [])
    floor.robots[1].on_pause(True)
    floor.publish_landmarks([[1.5, 0]])
    assert finishes(floor, floor.machines[:1]) and floor.least_gap > 0.08


def test_robots_of_different_sizes_share_out_the_landmarks():
    sizes = [{"robot_radius": 0.3}, {"robot_radius": 0.1}]
    floor = driving(0, 0.6j, to=TWO, each=sizes)
    assert finishes(floor) and covers(floor, [1, 1 + 2j])
    floor.publish_landmarks([[0, 0], [0.5, 0]])
    floor.run(1)
    assert all("radius 0.1 and 0.3 m need 0.55 m" in m.status.reason for m in floor.machines)


def test_a_large_spare_robot_parks_clear_of_the_landmarks():
    floor = driving(-0.6, 0.55 + 0.5j, to=[[0, 0]], robot_radius=0.4)
    assert finishes(floor) and covers(floor, [0]) and not floor.had_contact


@pytest.mark.parametrize("trouble", ["is_silent", "origin"])
def test_a_teammate_that_cannot_be_placed_holds_the_team(trouble):
    floor = floor_of(-1, 0, wait_for=None)
    poses = floor.machines[1].poses
    setattr(poses, trouble, True if trouble == "is_silent" else floor.machines[1].base.pose)
    started(floor, [[1, 0], [2, 0]])
    assert furthest_moved(floor, 45) == 0
    assert "cannot place robot 1" in floor.machines[0].status.reason
    poses.is_silent, poses.origin = False, None
    assert finishes(floor) and not floor.had_contact


def test_one_that_is_up_but_off_the_floor_can_be_forgotten_and_come_back():
    floor = floor_of(0, 3j)
    floor.machines[1].poses.is_silent = True
    started(floor, TWO).forget(1)
    assert finishes(floor, floor.machines[:1])
    floor.machines[1].poses.is_silent = False
    assert finishes(floor) and covers(floor, [1, 1 + 2j])


def test_twins_stop_until_one_is_renamed():
    floor = driving(0, 2j, to=TWO, each=[{}, {"id": 0}], wait_for=0)
    assert {m.status[:2] for m in floor.machines} == {("fault", "another robot also has id 0")}
    floor.machines[1].start(id=1)
    floor.run(5)
    assert finishes(floor) and covers(floor, [1, 1 + 2j])


def test_a_twin_that_is_shut_down_is_an_obstacle_until_it_is_forgotten():
    floor = driving(0, 1, to=[[1, 0]], each=[{}, {"id": 0}], wait_for=0)
    floor.machines[1].shut_down()
    floor.run(10)
    assert floor.machines[0].status.state == "blocked" and not floor.had_contact
    floor.machines.pop()
    floor.forget(0)
    assert finishes(floor) and covers(floor, [1])


def test_a_teammate_that_sends_no_heartbeats_holds_the_team():
    floor = floor_of(0, 2j, wait_for=0)
    send = floor.machines[1].send_frame
    floor.machines[1].send_frame = lambda data: data.startswith(heartbeat.MAGIC) or send(data)
    floor.machines[0].send_frame = lambda data: None
    started(floor, TWO).run(3)
    assert "robot 1: messages but no heartbeats" in floor.machines[0].status.reason


@pytest.mark.parametrize("news", [[[0, 2], [0.6, 2], [1.2, 2]], []])
def test_a_robot_that_missed_new_landmarks_is_named(news):
    floor = at_rest("coverage", 3)
    floor.machines[2].misses_landmarks = True
    floor.publish_landmarks(news)
    assert furthest_moved(floor, 10) == 0 and states(floor) == ["holding"] * 3
    assert "robots 0, 1: other landmarks" in floor.machines[2].status.reason
    floor.machines[2].misses_landmarks = False
    floor.publish_landmarks(TWO)
    assert finishes(floor) and covers(floor, [1, 1 + 2j])


def test_so_is_one_with_another_formation_radius():
    floor = driving(0, 1, to=[[0, 2]], seconds=5, task="formation", each=[{"formation_radius": 1}])
    assert all("formation_radius" in machine.status.reason for machine in floor.machines)


@pytest.mark.parametrize("task", ["coverage", "line"])
def test_the_order_of_the_landmarks_does_not_matter(task):
    floor = started(floor_of(0, 0.5j, task=task), TWO)
    floor.machines[1].give_landmarks([[1 + 1e-8, 2], [1, -0.0]])
    assert finishes(floor) and covers(floor, [1, 1 + 2j])
    assert not any("holding" in machine.states for machine in floor.machines)
