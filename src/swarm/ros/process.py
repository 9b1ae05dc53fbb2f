"""A node's process, from its arguments to its exit status."""

import gc
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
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
#: The longest that a stop request waits to be noticed.
POLL_SECONDS = 0.1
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
                _spin(nodes, stop)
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


def _spin(nodes: list["SwarmNode"], stop: StopRequest) -> None:
    executor = _executor()
    for node in nodes:
        executor.add_node(node)
    # Otherwise a full collection walks all of torch's objects in the middle of some tick.
    gc.freeze()
    if nodes[-1].unhurried:
        _wait_for_turns()
    leader, now = nodes[0], time.monotonic()
    while not leader.finished and not stop():
        due = min(node.due for node in nodes)
        executor.spin_once(timeout_sec=min(max(due - now, 0.0), POLL_SECONDS))
        now = time.monotonic()
        for node in nodes:
            if node.due <= now:
                node.wake(now)
    while leader.is_draining(time.monotonic()):
        executor.spin_once(timeout_sec=POLL_SECONDS)
    executor.shutdown()


def _wait_for_turns() -> None:
    """Ask Linux not to interrupt a running node each time that a message wakes this one.

    With more nodes than cores, those interruptions cost a quarter of the tick rate.
    """
    for thread in Path("/proc/self/task").iterdir():
        # The thread may have ended since, and some sandboxes refuse.
        with suppress(OSError):
            os.sched_setscheduler(int(thread.name), os.SCHED_BATCH, os.sched_param(0))


def _executor() -> Any:
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:  # before rclpy 7.1.4
        from rclpy.executors import SingleThreadedExecutor

        return SingleThreadedExecutor()
    return EventsExecutor()
