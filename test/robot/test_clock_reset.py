import pytest
from floors import covers, finishes, floor_of, stands, started

from swarm.robot.geometry import STOP, Pose


@pytest.mark.parametrize("source", ["map", "wheels", "localiser"])
def test_a_team_carries_on_after_the_simulator_is_reset(source):
    starts = [Pose(0j), Pose(1j, 1.0)]
    each = [{"odom_origin": [0, y, yaw]} for y, yaw in ((0, 0), (1, 1))] * (source == "wheels")
    floor = floor_of(*starts, each=each)
    for machine in floor.machines:
        if source == "wheels":
            machine.poses.restart()
        elif source == "localiser":
            machine.add_localiser(delay=0)
    started(floor, [[3, 0], [3, 1]]).run(8)
    floor.epoch -= floor.now
    for machine, start in zip(floor.machines, starts, strict=True):
        machine.base.pose, machine.base.twist = start, STOP
        machine.robot.on_clock_reset()
    assert finishes(floor) and covers(floor, [3, 3 + 1j]) and not floor.had_contact
    assert all("fault" not in machine.states for machine in floor.machines)


def test_a_robot_stops_with_its_clock_and_goes_on_with_it():
    floor = started(floor_of(0), [[2, 0]])
    (machine,) = floor.machines
    floor.run(2)
    machine.robot.on_clock_stopped()
    machine.give_landmarks([[3, 0]])
    assert stands(machine) and "time stands still" in machine.status.reason
    assert finishes(floor) and covers(floor, [3]) and "fault" not in machine.states
