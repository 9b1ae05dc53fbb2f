"""The commands that start ROS nodes."""

from functools import partial
from importlib.util import find_spec
from typing import Any

from swarm.errors import SwarmError
from swarm.ros.launching.plans import PLANS


def start(plan: str, given: dict[str, Any]) -> int:
    team = PLANS[plan][0](given)
    if not find_spec("rclpy"):
        raise SwarmError("this command needs rclpy: source a ROS 2 install, or run make install")

    from swarm.ros.launching.supervisor import supervise

    return supervise(team)


run, robot, rehearse = (partial(start, plan) for plan in ("run", "robot", "rehearse"))
