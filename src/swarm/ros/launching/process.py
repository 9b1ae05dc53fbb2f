"""A node's process, from its arguments to its exit status."""

import os
import sys
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NoReturn

from swarm.errors import InputError, SwarmError
from swarm.ros.launching.exit_timer import exit_within
from swarm.signals import StopRequest, ignore_stop_signals

if TYPE_CHECKING:
    from swarm.ros.node import SwarmNode

EXECUTABLES = {
    "robot": "swarm.ros.robot.node:RobotNode",
    "robots": "swarm.ros.robot.node:RobotHost",
    "simulator": "swarm.ros.simulation.simulator:SimulatorNode",
    "radio": "swarm.ros.simulation.radio:RadioNode",
    "player": "swarm.ros.simulation.player:PlayerNode",
    "bases": "swarm.ros.simulation.bases:BasesNode",
    "gazebo": "swarm.ros.simulation.gazebo.node:GazeboNode",
    "send": "swarm.ros.operating.sender:SenderNode",
    "status": "swarm.ros.operating.status_table:StatusNode",
    "trainer": "swarm.ros.trainer:TrainerNode",
}
TEARDOWN_SECONDS = 2


def main(executable: str) -> NoReturn:
    stop = StopRequest()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = run(executable, sys.argv, {}, stop)
    sys.stdout.flush()
    # All is closed by now. Unloading torch in every robot at once could outlast launch's patience.
    os._exit(status)


def run(
    executable: str, arguments: list[str], parameters: dict[str, Any], stop: StopRequest
) -> int:
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from swarm.ros.event_loop import EventLoop
    from swarm.ros.node import as_parameters

    nodes: list[SwarmNode] = []
    status = 1
    try:
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"bad ROS arguments: {' '.join(str(error).split())}") from error
        if not stop():
            first = resolve_name(EXECUTABLES[executable])(
                parameter_overrides=as_parameters(parameters)
            )
            nodes = [first, *first.companions]
            try:
                EventLoop(nodes).run(stop)
            finally:
                for node in nodes:
                    node.close()
        status = 0
    except SwarmError as error:
        print(f"swarm: {nodes[0].get_name() if nodes else executable}: {error}", file=sys.stderr)
        status = error.exit_status
    finally:
        ignore_stop_signals()
        exit_within(TEARDOWN_SECONDS, status)
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()
    return status
