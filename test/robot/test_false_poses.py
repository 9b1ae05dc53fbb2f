"""Poses that are wrong, motors that are dead, and what only looks like either."""

import math

import pytest
from floors import (
    covers,
    driving,
    finishes,
    floor_of,
    furthest_moved,
    positions,
    stands,
    started,
)

from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import Pose

MONTHS = 1e7
drives = pytest.mark.parametrize("drive", ["diff", "holonomic"])
FAULTS = {
    "frozen": ("poses", "is_frozen", True),
    "yaw off by pi": ("poses", "error", Pose(0j, math.pi)),
    "yaw off by a right angle": ("poses", "error", Pose(0j, math.pi / 2)),
    "left motor": ("base", "motors", (0, 1)),
    "both motors": ("base", "motors", (0, 0)),
    "reversed motors": ("base", "motors", (-1, -1)),
}


def break_it(machine, fault):
    """Gives what mends it."""
    part, name, value = FAULTS[fault]
    sound = getattr(getattr(machine, part), name)
    setattr(getattr(machine, part), name, value)
    return lambda: setattr(getattr(machine, part), name, sound)


def on_wheels(*starts, **settings):
    origins = [{"odom_origin": [s.real, s.imag, 0]} for s in map(complex, starts)]
    floor = floor_of(*starts, each=origins, **settings)
    for machine in floor.machines:
        machine.poses.origin = machine.base.pose
    return floor


def carry(floor, machine, by, seconds):
    machine.is_lifted, steps = True, round(seconds / CONTROL_SECONDS)
    for _ in range(steps):
        position, yaw = machine.base.pose
        machine.base.pose = Pose(position + by / steps, yaw + 1 / steps)
        floor.run(CONTROL_SECONDS)
    machine.is_lifted = False


@drives
@pytest.mark.parametrize("after", [0, 4])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_robot_whose_motion_disagrees_stops_within_40_cm_until_resumed(fault, after, drive):
    floor = driving(0, to=[[3, 1]], seconds=after, drive=drive)
    machine = floor.machines[0]
    mend = break_it(machine, fault)
    assert furthest_moved(floor, 20) < 0.4
    assert stands(machine) and machine.status[::2][:2] == ("fault", "resume")
    mend()
    assert furthest_moved(floor, 3) == 0
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [3 + 1j])


@drives
@pytest.mark.parametrize("after", [1, 3, 3.5, 4, 5, 6, 7, 8])
@pytest.mark.parametrize("fault", ["frozen", "yaw off by pi", "left motor"])
def test_it_does_not_hit_a_teammate_that_it_was_passing(fault, after, drive):
    floor = started(floor_of(-1, 0.03j, drive=drive, policy="gossip"), [])
    floor.machines[0].base.response = 0.15
    floor.robots[1].on_pause(True)
    floor.publish_landmarks([[2, 0]])
    floor.run(after)
    break_it(floor.machines[0], fault)
    floor.run(8)
    assert floor.machines[0].status.state == "fault" and not floor.had_contact


@pytest.mark.parametrize("fault", ["frozen", "yaw off by pi", "both motors"])
def test_gaps_between_the_poses_do_not_hide_a_fault(fault):
    floor = driving(0, to=[[3, 0]], drive="holonomic")
    machine = floor.machines[0]
    read = machine.poses.read
    machine.poses.read = lambda wall: read(wall) if round(floor.now * 20) % 4 == 0 else None
    break_it(machine, fault)
    assert furthest_moved(floor, 20) < 0.4 and machine.status.state == "fault"


def test_the_others_keep_clear_of_where_a_blind_robot_may_really_be():
    floor = started(floor_of(0, (0.4 - 3j, 1.57), each=[{"swarm": "other"}], wait_for=0), [])
    blind, other = floor.machines
    blind.give_landmarks([[3, 0]])
    other.give_landmarks([[0.4, 1.5]])
    floor.run(1.5)
    blind.poses.is_frozen = True
    assert finishes(floor, [other]) and floor.least_gap > 0.1


def test_a_publisher_of_false_that_is_left_running_does_not_clear_a_fault():
    floor = driving(0, to=[[9, 0]])
    floor.robots[0].on_pause(False)
    break_it(floor.machines[0], "frozen")
    before = positions(floor)[0]
    for _ in range(30):
        floor.run(1)
        floor.robots[0].on_pause(False)
    assert abs(positions(floor)[0] - before) < 0.4


@pytest.mark.parametrize("after", [0.8, 1.5, 6, 30])
@pytest.mark.parametrize("gap", [0, 2])
def test_wheel_odometry_that_restarts_is_not_believed(after, gap):
    floor = started(on_wheels(0, 1.5 + 1.5j), [[0.8, 1.5], [1.5, 1.5]])
    floor.run(after)
    machine = floor.machines[0]
    machine.poses.is_silent = True
    floor.run(gap)
    machine.poses.restart()
    machine.poses.is_silent = False
    assert furthest_moved(floor, 10) < 0.1 and not floor.had_contact
    assert machine.status.state == "fault" and "odometry jumped" in machine.status.reason
    assert abs(machine.status.position - machine.base.pose.position) < 0.05
    position, yaw = machine.poses.origin
    machine.start(odom_origin=[position.real, position.imag, yaw])
    floor.run(5)
    assert finishes(floor) and covers(floor, [0.8 + 1.5j])


def test_resumed_after_that_it_goes_on_from_where_it_was():
    floor = started(on_wheels(1), [[3, 1]])
    floor.run(6)
    floor.machines[0].poses.restart()
    floor.run(2)
    floor.robots[0].on_pause(False)
    assert finishes(floor) and covers(floor, [3 + 1j], tolerance=0.05)


@pytest.mark.parametrize("fault", ["frozen", "yaw off by pi"])
@pytest.mark.parametrize("after", [0.8, 4])
@pytest.mark.parametrize("seconds", [0.25, 5])
def test_wheel_odometry_that_comes_back_is_believed_again(fault, after, seconds):
    floor = started(on_wheels(0), [[-1, 2]])
    floor.run(after)
    mend = break_it(floor.machines[0], fault)
    floor.run(seconds)
    mend()
    floor.run(3)
    floor.robots[0].on_pause(False)
    assert finishes(floor) and covers(floor, [-1 + 2j])


@pytest.mark.parametrize("cause", ["is_frozen", "is_silent", "error"])
def test_a_robot_that_cannot_know_where_it_was_is_not_resumed(cause):
    floor = started(on_wheels(0), [[-1, 2]])
    floor.run(1.2)
    poses = floor.machines[0].poses
    if cause == "error":
        poses.error = Pose(1, 0)
    else:
        setattr(poses, cause, True)
        floor.run(3)
        poses.restart()
        setattr(poses, cause, False)
    floor.run(3)
    floor.robots[0].on_pause(False)
    assert furthest_moved(floor, 3) == 0 and "resume" not in floor.machines[0].status.reason


def test_a_jump_to_zero_is_not_believed_even_in_the_map_frame():
    floor = driving(1, to=[[3, 0]], seconds=4)
    machine = floor.machines[0]
    machine.poses.error = Pose(-machine.base.pose.position, -machine.base.pose.yaw)
    assert furthest_moved(floor, 10) < 0.1 and machine.status.state == "fault"


def test_odometry_that_restarts_during_a_pause_is_a_fault_after_it():
    floor = started(on_wheels(0), [[3, 0]])
    floor.run(4)
    floor.robots[0].on_pause(True)
    floor.run(2)
    floor.machines[0].poses.restart()
    floor.run(1)
    floor.robots[0].on_pause(False)
    assert furthest_moved(floor, 3) == 0 and floor.machines[0].status.state == "fault"


def test_a_robot_that_reboots_away_from_its_odom_origin_is_told_so_by_the_others():
    floor = started(on_wheels(0, 1j, 2j), [[2, 0], [2, 1], [2, 2]])
    assert finishes(floor)
    machine = floor.machines[0]
    machine.kill()
    floor.run(5)
    machine.poses.restart()
    machine.start()
    assert furthest_moved(floor, 10) == 0 and "does not match where" in machine.status.reason
    # The operator puts it back on its origin, and says so.
    machine.base.pose = machine.poses.origin = Pose()
    machine.robot.on_pause(False)
    assert finishes(floor) and covers(floor, [2, 2 + 1j, 2 + 2j])


@pytest.mark.parametrize("restarts", [True, False])
@pytest.mark.parametrize("after", [0.7, 2, 30])
def test_so_is_one_that_has_turned_but_not_one_whose_odometry_went_on(after, restarts):
    floor = started(on_wheels(0, 1j, 2j), [[-0.1, 0], [0, 1], [0, 2]])
    floor.run(after)
    machine = floor.machines[0]
    machine.kill()
    floor.run(3)
    if restarts:
        machine.poses.restart()
    machine.start()
    floor.run(12)
    assert machine.status.state == ("fault" if restarts else "arrived")


@pytest.mark.parametrize("skew", [0, MONTHS])
@pytest.mark.parametrize("delay", [0.6, 1.2, 2.5])
def test_poses_that_become_late_hold_it_until_they_are_on_time(delay, skew):
    floor = floor_of(0)
    machine = floor.machines[0]
    machine.poses.skew = skew
    started(floor, [[1, 0]]).run(4)
    machine.poses.delay = delay
    assert furthest_moved(floor, 30) < 0.1
    assert machine.status.state == "holding" and "late" in machine.status.reason
    machine.poses.delay = 0
    assert finishes(floor) and covers(floor, [1])


@pytest.mark.parametrize("skew", [0, MONTHS])
@pytest.mark.parametrize("delay", [0.6, 1.2, 2.5])
def test_poses_that_are_late_from_the_start_do_not_take_it_far(delay, skew):
    floor = floor_of(0)
    machine = floor.machines[0]
    machine.poses.delay, machine.poses.skew = delay, skew
    assert furthest_moved(started(floor, [[2, 1]]), 30) < (0.4 if skew else 1e-9)
    assert machine.status.state == ("fault" if skew else "holding")


@drives
def test_poses_that_are_a_little_late_are_carried_forward(drive):
    floor = floor_of((0, 3), drive=drive)
    floor.machines[0].poses.delay = 0.35
    assert furthest_moved(started(floor, [[1, 0]]), 12) < 1.02 and covers(floor, [1])
    assert floor.machines[0].states == {"starting", "driving", "arrived"}


@drives
@pytest.mark.parametrize("skew", [-MONTHS, -20, -2, -0.7, -0.3, 0.7, MONTHS])
def test_a_base_whose_clock_is_off_works_without_help(skew, drive):
    floor = floor_of(0, drive=drive)
    floor.machines[0].poses.skew = skew
    assert finishes(started(floor, [[1, 1]])) and covers(floor, [1 + 1j])


@pytest.mark.parametrize(("skew", "then"), [(MONTHS, 0), (0, -MONTHS), (2, 0), (-2, 0), (0, -1)])
def test_so_does_one_whose_clock_is_set_on_the_way(skew, then):
    floor = floor_of(0)
    floor.machines[0].poses.skew = skew
    started(floor, [[3, 0]]).run(7)
    floor.machines[0].poses.skew = then
    assert finishes(floor) and covers(floor, [3]) and "fault" not in floor.machines[0].states


@pytest.mark.parametrize(("skew", "drift"), [(-2, 0), (-MONTHS, 0.03), (MONTHS, -0.03)])
def test_so_does_one_whose_stamps_jitter_and_drift(skew, drift):
    floor = floor_of(0)
    machine = floor.machines[0]

    def wander():
        machine.poses.skew = skew - drift * floor.now + floor.chance.uniform(0, 0.03)

    wander()
    started(floor, [[8, 0]]).run(4, wander)
    machine.states.clear()
    floor.run(45, wander)
    assert covers(floor, [8]) and machine.states == {"driving", "arrived"}


def test_odom_origin_is_not_applied_to_poses_that_are_in_the_map_already():
    floor = driving(1 + 2j, to=[[2, 2]], odom_origin=[1, 2, 1.57])
    assert finishes(floor) and covers(floor, [2 + 2j])


def test_wheel_odometry_needs_its_origin():
    floor = floor_of((10 + 20j, math.pi / 2))
    machine = floor.machines[0]
    machine.poses.origin = machine.base.pose
    assert furthest_moved(started(floor, [[10, 21]]), 3) == 0
    assert all(word in machine.status.reason for word in ("'odom'", "'map'", "odom_origin"))
    machine.start(odom_origin=f"10,20,{math.pi / 2}")
    assert finishes(floor) and covers(floor, [10 + 21j])


@drives
@pytest.mark.parametrize("after", [3, 30])
@pytest.mark.parametrize("error", [Pose(0.06j, 0.05), Pose(-0.2, -0.2), Pose(1.5j, 0), Pose(0, 3)])
def test_a_localisers_correction_needs_no_help(error, after, drive):
    floor = driving(0, to=[[3, 0]], seconds=after, drive=drive)
    machine = floor.machines[0]
    # It turns out to have been somewhere else.
    machine.base.pose = Pose(*(a + b for a, b in zip(machine.base.pose, error, strict=True)))
    assert finishes(floor) and covers(floor, [3]) and "fault" not in machine.states


@pytest.mark.parametrize("after", [3, 30])
@pytest.mark.parametrize(
    ("by", "seconds"), [(1j, 1), (-2, 1), (1 + 1j, 10), (-0.5, 2), (0.4j, 0.5)]
)
def test_being_carried_needs_no_help(by, seconds, after):
    floor = driving(0, to=[[3, 0]], seconds=after)
    carry(floor, floor.machines[0], by, seconds)
    assert stands(floor.machines[0])
    assert finishes(floor) and covers(floor, [3])


def test_nor_does_being_held_in_the_air_first():
    floor = driving(0, to=[[3, 0]])
    floor.machines[0].is_lifted = True
    floor.run(4)
    carry(floor, floor.machines[0], 1j, 2)
    assert finishes(floor) and covers(floor, [3])


@drives
@pytest.mark.parametrize(
    ("noise", "response", "motors", "limits"),
    [
        (0.02, 0.05, (1, 1), {}),
        (0, 0.3, (1, 1), {}),
        (0.002, 0.1, (0.8, 0.8), {}),
        (0.002, 0.1, (1.2, 1.1), {}),
        (0.002, 0.1, (1, 1), {"max_speed": 1, "max_acceleration": 0.5}),
        (0.002, 0.1, (1, 1), {"max_speed": 1, "max_acceleration": 2.5}),
        (0.002, 0.1, (1, 1), {"max_speed": 0.05}),
    ],
)
def test_ordinary_hardware_raises_no_alarm(noise, response, motors, limits, drive):
    floor = floor_of(0, (0.5j, 2), (-0.6, -2), drive=drive, policy="gossip", **limits)
    for machine in floor.machines:
        machine.poses.noise, machine.base.response, machine.base.motors = noise, response, motors
    reach = 15 * floor.machines[0].settings.max_speed
    started(floor, [[reach, 0.55 * k] for k in range(3)]).run(5)
    for is_set in (True, False) * 2:
        for robot in floor.robots:
            robot.on_estop(is_set)
        floor.run(0.3 if is_set else 3)
    assert floor.run(120, lambda: covers(floor, [reach], tolerance=0.06))
    floor.run(5)
    assert not floor.had_contact and not any("fault" in m.states for m in floor.machines)
