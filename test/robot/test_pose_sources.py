"""Motion capture, slow localisers and noise."""

import cmath
import math

import pytest
from floors import covers, finishes, floor_of, positions, stands, started
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.robot.geometry import STOP, Pose
from swarm.robot.localisation import PoseReading
from swarm.robot.localiser import REACH, Fix

STARTS = (-1 - 1j, 0.5), (1 - 1j, 2.0), (0.1 + 1j, -2.0)
LANDMARKS = {
    "coverage": [[0, 0], [1, 1], [-1, 1.2]],
    "formation": [[0, 0]],
    "line": [[-1, 0], [1, 0]],
}


def equip(machine, source):
    """Gives what tells it its place in the map."""
    machine.has_motion_capture = source == "pose"
    return machine.add_localiser() if source == "localiser" else machine.poses


def on_its_way(source, **changes):
    floor = floor_of((1 + 2j, 1.0), **changes)
    (machine,) = floor.machines
    poses = equip(machine, source)
    started(floor, [[9, 2]]).run(5)
    assert machine.status.state == "driving" and machine.status.pose_source == source
    return floor, machine, poses


def distance_to_stop(floor, machine):
    before = machine.base.pose.position
    floor.run(20)
    assert stands(machine)
    return abs(machine.base.pose.position - before)


@pytest.mark.parametrize("task", LANDMARKS)
@pytest.mark.parametrize("drive", ["diff", "holonomic"])
@pytest.mark.parametrize("source", ["odom", "pose", "localiser"])
def test_a_team_comes_to_rest_under_20_mm_of_noise(source, drive, task):
    floor = floor_of(*STARTS, task=task, drive=drive)
    for machine in floor.machines:
        equip(machine, source).noise = 0.02
    assert finishes(started(floor, LANDMARKS[task]))
    floor.run(15)
    assert not floor.run(20, lambda: not all(map(stands, floor.machines)))
    assert covers(floor, [machine.status.goal for machine in floor.machines], tolerance=0.06)
    assert not floor.had_contact and all("fault" not in m.states for m in floor.machines)


def test_a_robot_stops_chasing_a_pose_that_wanders_slowly():
    floor = started(floor_of(0), [[1, 0]])
    (machine,), chance = floor.machines, floor.chance

    def wander():
        kick = complex(chance.gauss(0, 1), chance.gauss(0, 1)) * 0.02 * math.sqrt(1 - 0.98**2)
        machine.poses.error = Pose(0.98 * machine.poses.error.position + kick)
        return machine.base.command != STOP

    floor.run(60, lambda: wander() and False)
    assert not floor.run(30, wander) and covers(floor, [1], tolerance=0.08)


@pytest.mark.parametrize("source", ["pose", "localiser"])
def test_a_few_corrections_do_not_widen_the_tolerance_for_good(source):
    floor = floor_of(0)
    poses = equip(floor.machines[0], source)
    assert finishes(started(floor, [[1, 0]]))
    for error in (0.05j, 0j, 0.05j, 0j):
        poses.error = Pose(error)
        floor.run(8)
    floor.run(10)
    assert covers(floor, [1], tolerance=0.02)


@pytest.mark.parametrize("tolerance", [0.005, 0.02, 0.3])
def test_a_robot_rests_within_its_tolerance_and_ignores_a_smaller_shift(tolerance):
    floor = started(floor_of(0, goal_tolerance=tolerance), [[1, 0]])
    assert finishes(floor)
    floor.run(1)
    (miss,) = [1 - position for position in positions(floor)]
    assert abs(miss) < tolerance and (tolerance < 0.1 or abs(miss) > 0.05)
    floor.machines[0].base.pose = Pose(1 + 0.9j * tolerance)
    assert not floor.run(5, lambda: not stands(floor.machines[0]))


@settings(max_examples=8)
@given(st.floats(0.05, 3), st.floats(0, 2), st.floats(-3, 3))
def test_late_slow_fixes_are_carried_forward_by_the_wheels(period, delay, yaw):
    floor = floor_of((2 - 1j, yaw))
    (machine,) = floor.machines
    machine.add_localiser(period, delay)
    errors = []
    started(floor, [[0, 0]]).run(
        20,
        lambda: errors.append(
            abs(machine.robot.localisation.pose.position - machine.base.pose.position)
        ),
    )
    assert max(errors) < 0.03 and machine.status.state == "arrived"
    assert "holding" not in machine.states


def test_a_localiser_makes_up_for_wheels_that_drift():
    floor, machine, _ = on_its_way("localiser")

    def drift():
        position, yaw = machine.poses.origin
        machine.poses.origin = Pose(position + 0.0004j * bool(machine.base.command.linear), yaw)

    floor.run(50, drift)
    assert covers(floor, [9 + 2j]) and "fault" not in machine.states


@pytest.mark.parametrize(
    ("source", "fault", "value", "furthest"),
    [
        ("pose", "is_frozen", True, 0.4),
        ("pose", "error", Pose(0j, math.pi), 0.4),
        ("localiser", "is_frozen", True, 0.4),
        ("localiser", "error", Pose(0j, math.pi), 0.7),
        ("localiser", "error", Pose(0j, math.pi / 2), 0.7),
    ],
)
def test_a_false_pose_is_a_fault_until_it_is_mended(source, fault, value, furthest):
    floor, machine, poses = on_its_way(source)
    usual = getattr(poses, fault)
    setattr(poses, fault, value)
    assert distance_to_stop(floor, machine) < furthest and machine.status.remedy == "resume"
    setattr(poses, fault, usual)
    floor.run(2)
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [9 + 2j])


@pytest.mark.parametrize("period", [0.2, 1, 3])
@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("is_wrong_from_the_start", [True, False])
def test_a_localisers_wrong_yaw_does_not_drive_a_robot_into_its_neighbour(
    period, noise, is_wrong_from_the_start
):
    floor = floor_of(0, -0.5, each=[{"swarm": "other"}], wait_for=0)
    machine = floor.machines[0]
    poses = machine.add_localiser(period)
    poses.noise, poses.error = noise, Pose(0j, math.pi * is_wrong_from_the_start)
    started(floor, [])
    if not is_wrong_from_the_start:
        for x in (1, 0):
            machine.give_landmarks([[x, 0]])
            assert finishes(floor, [machine])
        poses.error = Pose(0j, math.pi)
        floor.run(period + 0.5)
    machine.give_landmarks([[2, 0]])
    floor.run(40)
    assert not floor.had_contact and machine.status.state == "fault"


def test_robots_that_start_close_set_off_with_a_localiser_that_speaks_only_as_they_move():
    floor = floor_of((0, 0), (0.5, math.pi), (0.25 + 0.45j, -1.5))
    said = {}
    for machine in floor.machines:
        machine.add_localiser().is_silent = True

    def localise():
        for machine in floor.machines:
            pose, last = machine.base.pose, said.get(machine, Pose(9))
            if machine.robot and (
                abs(pose.position - last.position) > 0.25 or abs(pose.yaw - last.yaw) > 0.2
            ):
                said[machine] = pose
                machine.robot.poses.on_fix(Fix("map", pose, machine.wall()))
        return all(machine.status.state == "arrived" for machine in floor.machines)

    floor.start()
    floor.run(5, localise)
    floor.publish_landmarks([[2, 0], [2, 0.6], [2, -0.6]])
    assert floor.run(60, localise) and not floor.had_contact


def test_a_localiser_that_only_jitters_about_one_pose_is_a_fault():
    floor, machine, poses = on_its_way("localiser")
    poses.is_silent, (position, yaw) = True, machine.base.pose

    def jitter():
        pose = Pose(position + cmath.rect(0.003, floor.now * 40), yaw)
        machine.robot.poses.on_fix(Fix("map", pose, machine.wall()))

    floor.run(10, jitter)
    assert machine.status.state == "fault" and abs(machine.base.pose.position - position) < 0.5


@pytest.mark.parametrize("period", [0.1, 1, 3])
def test_a_frozen_localiser_is_a_fault_though_tf_repeats_each_correction(period):
    floor = floor_of(0)
    (machine,), correction = floor.machines, {"origin": Pose(), "due": math.inf}
    machine.poses.is_silent = True

    def broadcast():
        wheels, stamp = machine.base.pose, machine.wall()
        if floor.now >= correction["due"]:
            correction.update(origin=frozen.then(wheels.inverse()), due=floor.now + period)
        fix = Fix("map", correction["origin"].then(wheels), stamp)
        # The correction is always a little older than the wheels' pose that it is joined to.
        fix = fix._replace(pose=fix.pose.then(Pose(1e-8 * math.sin(stamp))))
        machine.robot.poses.on_transform("map", PoseReading("odom", wheels, None, stamp), fix)

    started(floor, [[9, 0]]).run(8, broadcast)
    frozen, correction["due"] = machine.base.pose, floor.now
    floor.run(20, broadcast)
    assert machine.status.state == "fault"
    assert abs(machine.base.pose.position - frozen.position) < 0.5 + 0.4 * period


@pytest.mark.parametrize("source", ["pose", "localiser"])
def test_a_dead_motor_is_a_fault(source):
    floor, machine, _ = on_its_way(source)
    machine.base.motors = 0, 1
    assert distance_to_stop(floor, machine) < 0.4 and machine.status.state == "fault"


@pytest.mark.parametrize(("source", "furthest"), [("pose", 0.12), ("localiser", REACH + 0.1)])
def test_a_robot_stops_when_its_source_does_and_goes_on_with_it(source, furthest):
    floor, machine, poses = on_its_way(source)
    poses.is_silent = True
    assert distance_to_stop(floor, machine) < furthest and machine.status.state == "holding"
    poses.is_silent = False
    assert finishes(floor) and covers(floor, [9 + 2j])


def test_wheels_that_restart_under_a_localiser_do_not_move_the_robot_in_the_map():
    floor, machine, _ = on_its_way("localiser")
    machine.poses.restart()
    assert distance_to_stop(floor, machine) < 0.12 and machine.status.remedy == "resume"
    assert abs(machine.status.position - machine.base.pose.position) < 0.05
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [9 + 2j])


def test_wheels_that_spun_in_place_are_a_fault_that_can_be_cleared():
    floor, machine, _ = on_its_way("localiser")
    stuck = machine.base.pose

    def slip():
        read = machine.base.pose.seen_from(machine.poses.origin)
        machine.base.pose, machine.poses.origin = stuck, stuck.then(read.inverse())

    floor.run(6, slip)
    assert machine.status.state == "fault"
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [9 + 2j])


def test_a_localisers_last_word_stands_though_its_earlier_ones_were_noisy():
    floor = floor_of(0)
    poses = floor.machines[0].add_localiser()
    poses.noise = 0.02
    started(floor, [[1, 0]]).run(40)
    poses.noise, poses.error = 0, Pose(0.15j)
    floor.run(15)
    seen = floor.machines[0].base.pose.position + 0.15j
    assert abs(floor.machines[0].status.position - seen) < 0.005


def test_one_large_correction_is_no_fault():
    floor, machine, poses = on_its_way("localiser")
    poses.error = Pose(0.6j)
    assert floor.run(2, lambda: "settle" in machine.status.reason)
    assert finishes(floor) and covers(floor, [9 + 1.4j]) and "fault" not in machine.states


@pytest.mark.parametrize("fix", [Fix("map", Pose(), 0, 3.0), Fix("map", Pose(complex(math.nan)))])
def test_a_localiser_that_is_lost_holds_the_robot_where_it_was(fix):
    floor, machine, poses = on_its_way("localiser")
    poses.is_silent = True
    machine.robot.poses.on_fix(fix)
    assert distance_to_stop(floor, machine) < 0.1 and "unsure" in machine.status.reason
    assert abs(machine.status.position - machine.base.pose.position) < 0.03


def test_a_robot_does_not_fall_back_on_a_worse_source():
    floor, machine, poses = on_its_way("pose")
    poses.is_silent = True

    def others():
        machine.robot.poses.on_odometry(PoseReading("odom", Pose(), None, machine.wall()))
        machine.robot.poses.on_fix(Fix("map", Pose(5j), machine.wall()))

    floor.run(2, others)
    assert machine.status.reason == "the pose is stale" and machine.status.pose_source == "pose"


@pytest.mark.parametrize(
    ("changes", "source", "position"),
    [
        ({}, "localiser", 1 + 2j),
        ({"odom_origin": {"x": 4, "y": 0, "yaw": 0}}, "odom", 4),
        ({"odom_origin": [4, 0, 0], "pose_source": "localiser"}, "localiser", 1 + 2j),
    ],
)
def test_odom_origin_beats_a_localiser_unless_that_is_asked_for(changes, source, position):
    floor = floor_of(1 + 2j, **changes)
    floor.machines[0].add_localiser()
    status = started(floor, []).machines[0].status
    assert status.pose_source == source and status.position == pytest.approx(position)
