"""A node's process, from its arguments to its exit status."""

import os
import sys
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NoReturn

from swarm.errors import InputError, SwarmError
from swarm.ros.deadline import exit_within
from swarm.signals import StopRequest, ignore_stop_signals

if TYPE_CHECKING:
    from swarm.ros.node import SwarmNode

EXECUTABLES = {
    "robot": "swarm.ros.robot:RobotNode",
    "robots": "swarm.ros.robot:RobotHost",
    "simulator": "swarm.ros.simulator:SimulatorNode",
    "radio": "swarm.ros.radio:RadioNode",
    "player": "swarm.ros.player:PlayerNode",
    "bases": "swarm.ros.bases:BasesNode",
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

    from swarm.ros.node import as_parameters
    from swarm.ros.spinning import Loop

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
                Loop(nodes).run(stop)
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
