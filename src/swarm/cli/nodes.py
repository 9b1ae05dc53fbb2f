"""The commands that start ROS nodes."""

from functools import partial
from importlib.util import find_spec
from typing import Any

from swarm.errors import SwarmError


def check_rclpy_is_installed() -> None:
    if not find_spec("rclpy"):
        raise SwarmError("this command needs rclpy: source a ROS 2 install, or run make install")


def start(kind: str, given: dict[str, Any]) -> int:
    from swarm.ros.launching.plans import PLANS

    plan = PLANS[kind][0](given)
    check_rclpy_is_installed()

    from swarm.ros.launching.supervisor import supervise

    return supervise(plan)


run, robot, rehearse = (partial(start, kind) for kind in ("run", "robot", "rehearse"))
