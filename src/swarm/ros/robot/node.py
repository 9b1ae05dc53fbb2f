"""The robot node, which runs either a real robot or one in the simulator."""

from collections.abc import Sequence
from typing import Any

import scipy.optimize  # noqa: F401  (loaded now, as it would otherwise stall a node's first tick)

from swarm.errors import InputError
from swarm.protocol import topics
from swarm.ros.node import SwarmNode, as_parameters
from swarm.ros.robot.real_robot import RealRobot
from swarm.ros.simulation.simulated_robot import SimulatedRobot


class RobotNode(SwarmNode):
    def __init__(self, name: str = "robot", **options: Any) -> None:
        super().__init__(name, **options)
        given = self.given()
        kind = SimulatedRobot if given.pop("simulated", False) is True else RealRobot
        self._robot = kind(self, given)
        self.due = 0.0

    def wake(self, now: float) -> None:
        self._robot.wake(now)

    def close(self) -> None:
        self._robot.close()


class RobotHost(SwarmNode):
    """Runs the robots in `ids` in one process. They still talk only through their topics."""

    def __init__(self, **options: Any) -> None:
        super().__init__("robots", **options)
        given = self.given()
        ids = given.pop("ids", None)
        if not isinstance(ids, Sequence) or not all(isinstance(robot, int) for robot in ids):
            raise InputError("ids: should be a list of robot numbers")
        # Each node's services would multiply what DDS has to discover.
        quiet = {**given, "start_type_description_service": False}
        quiet["use_sim_time"] = self.get_parameter("use_sim_time").value
        self.companions = [
            RobotNode(
                topics.robot_name(robot),
                namespace=self.get_namespace(),
                use_global_arguments=False,
                start_parameter_services=False,
                enable_rosout=False,
                parameter_overrides=as_parameters({**quiet, "id": robot}),
            )
            for robot in ids
        ]
