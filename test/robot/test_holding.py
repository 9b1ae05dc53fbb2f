"""When one robot starts, stops and says why."""

import json
import math

import pytest
from floors import covers, driving, finishes, floor_of, furthest_moved, positions, stands, started

from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import Pose, Twist
from swarm.robot.localisation import PoseReading
from swarm.robot.startup_gate import LISTEN_SECONDS, QUIET_SECONDS


def moving():
    floor = driving(0, to=[[5, 0]])
    assert not stands(floor.machines[0]) and floor.machines[0].status[:2] == ("driving", "")
    return floor, floor.machines[0]


def test_stale_odometry_stops_the_robot_within_300_ms():
    floor, machine = moving()
    machine.poses.is_silent = True
    floor.run(0.3)
    assert stands(machine) and machine.status[:2] == ("holding", "odometry is stale")
    machine.poses.is_silent = False
    assert furthest_moved(floor, 2) > 0.1


def test_so_does_a_reading_that_is_repeated_with_its_stamp():
    floor, machine = moving()
    last = machine.poses.read(machine.wall())
    machine.poses.read = lambda wall: last
    floor.run(0.35)
    assert stands(machine) and machine.status.reason == "odometry is stale"


@pytest.mark.parametrize(
    "pose", [Pose(complex(math.nan)), Pose(complex(0, math.inf)), Pose(0j, math.nan)]
)
def test_odometry_that_is_not_finite_stops_it_at_once(pose):
    floor, machine = moving()
    machine.poses.is_silent = True
    machine.robot.poses.on_odometry(PoseReading("map", pose))
    floor.run(CONTROL_SECONDS)
    assert stands(machine) and machine.status.reason == "odometry is not finite"


def test_an_emergency_stops_it_at_once():
    _, machine = moving()
    machine.robot.on_estop(True)
    assert stands(machine) and machine.status[:2] == ("holding", "emergency stop")


def test_a_pause_stops_it_and_then_leaves_the_base_to_a_joystick():
    floor, machine = moving()
    machine.robot.on_pause(True)
    assert stands(machine) and machine.status.state == "paused"
    floor.run(1)
    for _ in range(40):
        machine.base.obey(joystick := Twist(0.3, 0.5), floor.now)
        floor.run(0.1)
        assert machine.base.command == joystick
    machine.robot.on_estop(True)
    assert stands(machine)
    machine.robot.on_estop(False)
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [5]) and "fault" not in machine.states


def test_a_paused_robot_without_a_pose_holds_the_others():
    floor = driving(0, 1j, to=[[5, 0], [5, 1]])
    floor.robots[1].on_pause(True)
    floor.machines[1].poses.is_silent = True
    floor.run(1)
    assert "cannot place robot 1" in floor.machines[0].status.reason


def test_the_status_comes_twice_a_second_and_gives_the_goal_in_the_map():
    floor, sent = started(floor_of(100 + 50j), [[100, 51], [140, 50]]), []
    floor.run(2)
    floor.machines[0].send_status = sent.append
    floor.run(2)
    status = json.loads(sent[-1].json())
    assert len(sent) == 4 and (status["state"], status["goal"]) == ("driving", [100, 51])
    floor.publish_landmarks([[101, 50]])
    assert sent[-1].goal is None
    floor.run(1, lambda: floor.robots[0].planner.goal and floor.robots[0].status.goal)
    assert sent[-1].goal == 101 + 50j


@pytest.mark.parametrize(
    ("landmarks", "reason"),
    [
        ([], "no landmarks"),
        ([[1, 0], [1.3, 0]], "targets are 0.30 m apart, and robots of radius 0.15 m need 0.45 m"),
        ([[math.nan, 0]], "not finite"),
        ([[5e6, 0]], "too far"),
    ],
)
def test_landmarks_that_cannot_be_used_stop_it(landmarks, reason):
    floor, machine = moving()
    floor.publish_landmarks(landmarks)
    floor.run(1)
    assert stands(machine) and reason in machine.status.reason


def test_a_simulations_landmarks_and_odometry_are_ignored():
    floor, machine = moving()
    assert not machine.robot.on_landmarks("simulation", floor.landmarks + 1)
    machine.robot.poses.on_odometry(PoseReading("simulation", Pose(9)))
    assert finishes(floor) and covers(floor, [5]) and "holding" not in machine.states


@pytest.mark.parametrize(
    ("policy", "landmarks", "tolerance"),
    [("relay", [2 + 1j, 90 - 40j], 0.02), ("thesis", [2 + 1j], 0.1)],
)
def test_a_site_far_from_the_origin(policy, landmarks, tolerance):
    utm = 584_000 + 4_477_000j
    points = [[(utm + point).real, (utm + point).imag] for point in landmarks]
    floor = driving(utm, to=points, seconds=25, policy=policy)
    assert stands(floor.machines[0]) and covers(floor, [utm + 2 + 1j], tolerance=tolerance)


def test_the_formations_radius_is_a_setting():
    floor = driving(0, to=[[1, 1]], task="formation", formation_radius=2.5)
    assert finishes(floor) and abs(positions(floor)[0] - 1 - 1j) == pytest.approx(2.5, abs=0.03)


def test_it_listens_until_all_that_it_waits_for_have_turned_up():
    floor = floor_of(0, 1j, 2j)
    floor.publish_landmarks([[5, 0]])
    for machine in floor.machines:
        assert furthest_moved(floor, 2 * QUIET_SECONDS) == 0
        machine.start()
    assert furthest_moved(floor, QUIET_SECONDS - 0.5) == 0 < furthest_moved(floor, 3)


def test_it_gives_up_on_one_that_it_waits_for_only_when_told_to():
    floor = started(floor_of(0, wait_for=1), [[5, 0]])
    assert furthest_moved(floor, 2 * LISTEN_SECONDS) == 0
    assert floor.machines[0].status[::2][:2] == ("starting", "forget")
    floor.forget(1)
    assert furthest_moved(floor, 2) > 0


@pytest.mark.parametrize(
    ("task", "landmarks", "wait_for", "heard", "loss", "seconds"),
    [
        ("coverage", 3, None, 2, 0, QUIET_SECONDS),
        ("coverage", 3, None, 1, 0, LISTEN_SECONDS),
        ("coverage", 3, None, 2, 0.2, LISTEN_SECONDS),
        ("coverage", 1, None, 0, 0, LISTEN_SECONDS),
        ("line", 2, None, 2, 0, LISTEN_SECONDS),
        ("line", 2, 2, 2, 0, QUIET_SECONDS),
        ("line", 2, 2, 2, 0.2, LISTEN_SECONDS),
    ],
)
def test_it_starts_early_only_if_it_hears_the_whole_team_clearly(
    task, landmarks, wait_for, heard, loss, seconds
):
    floor = floor_of(*(1j * k for k in range(heard + 1)), task=task, wait_for=wait_for)
    floor.loss = loss
    floor.publish_landmarks([[5, 2 * k] for k in range(landmarks)])
    floor.start()
    assert furthest_moved(floor, seconds - 0.2) == 0 < furthest_moved(floor, 2)
