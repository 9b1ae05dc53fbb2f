"""Real robots on the simulated floor, for the tests of what they do when things go wrong."""

import cmath
import math

from swarm.floor.floor import Floor
from swarm.robot.geometry import STOP, Pose
from swarm.robot.settings import RealRobotSettings
from swarm.robot.startup_gate import QUIET_SECONDS


def floor_of(*starts, each=(), **settings):
    """A start is x + iy, or that and a yaw. `each` has settings of the first robots' own."""
    team = []
    for robot, start in enumerate(starts):
        own = each[robot] if robot < len(each) else {}
        values = {"id": robot, "wait_for": len(starts) - 1, **settings, **own}
        pose = Pose(*start) if isinstance(start, tuple) else Pose(complex(start))
        team.append((RealRobotSettings(**values), pose))
    return Floor(team)


def started(floor, landmarks):
    floor.start()
    floor.run(QUIET_SECONDS + 0.5)
    floor.publish_landmarks(landmarks)
    return floor


def driving(*starts, to, seconds=2, **settings):
    floor = started(floor_of(*starts, **settings), to)
    floor.run(seconds)
    return floor


def finishes(floor, machines=None, seconds=90):
    machines = machines or floor.machines
    floor.run(1.5)
    return floor.run(seconds, lambda: all(m.status.state == "arrived" for m in machines))


def at_rest(task, n, **settings):
    if task == "formation":
        starts, landmarks = [cmath.rect(0.5, math.tau * k / n) for k in range(n)], [[0, 0]]
    else:
        starts = [0.6 * k + 0.1j for k in range(n)]
        landmarks = [[0.6 * k, 0] for k in (range(n) if task == "coverage" else (0, n - 1))]
    floor = started(floor_of(*starts, task=task, **settings), landmarks)
    assert finishes(floor)
    floor.run(1)
    return floor


def positions(floor):
    return [machine.base.pose.position for machine in floor.machines]


def states(floor):
    return [machine.status.state for machine in floor.machines]


def furthest_moved(floor, seconds):
    """The furthest that any robot gets from where it is now."""
    before, furthest = positions(floor), [0.0]

    def measure():
        furthest.append(max(abs(a - b) for a, b in zip(positions(floor), before, strict=True)))

    floor.run(seconds, measure)
    return max(furthest)


def covers(floor, points, machines=None, tolerance=0.03):
    taken = [machine.base.pose.position for machine in machines or floor.machines]
    return all(min(abs(point - each) for each in taken) < tolerance for point in points)


def stands(machine):
    return machine.base.command == STOP


def cut(floor, is_lost):
    """`is_lost` is given the sender's and the receiver's number on the floor."""
    number = floor.machines.index
    floor.cuts.append(lambda sender, receiver: is_lost(number(sender), number(receiver)))
