"""Starting a team's nodes without `ros2 launch`, and seeing that all of them end."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name

from swarm.config import Placement
from swarm.errors import SwarmError
from swarm.ros.launching import process
from swarm.ros.launching.isolation import claim
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec, describe_exit
from swarm.signals import (
    LAUNCHER_VARIABLE,
    POLL_SECONDS,
    STOP_SIGNALS,
    StopRequest,
    ignore_stop_signals,
)


def supervise(plan: LaunchPlan) -> int:
    """Gives the exit status. Nodes are forked, so torch and rclpy are imported only once."""
    for spec in plan.nodes:
        resolve_name(process.EXECUTABLES[spec.executable])
    claimed = claim(plan)
    os.environ.update(claimed.environment)
    if claimed.notice:
        print(f"swarm: {claimed.notice}", file=sys.stderr)
    stop = StopRequest()
    running: list[BaseProcess] = []
    viewer = subprocess.Popen(plan.rviz, stdout=sys.stderr) if plan.rviz else None
    try:
        for spec in plan.nodes:
            running.append(_start(spec, plan, leads=not running))
        while not stop() and not wait([node.sentinel for node in running], POLL_SECONDS):
            pass
        # Ctrl-C reaches the nodes too, and one of them may end before this process has noticed.
        first_ended = [] if stop() else _ended(running)
    finally:
        _end(running, plan.grace)
        if viewer:
            viewer.kill()
            viewer.wait()
        ignore_stop_signals()
    for node in [*first_ended, *running]:
        if node.exitcode or (node in first_ended and node is not running[0] and not stop()):
            raise SwarmError(describe_exit(node.name, node.exitcode or 0))
    return 0 if plan.endless else stop.exit_status


def run_here(executable: str, settings: Placement, is_endless: bool) -> int:
    """One node on the user's network, in this process, so that it has the terminal."""
    claimed, stop = claim(LaunchPlan([], settings.namespace, "network")), StopRequest()
    os.environ.update(claimed.environment)
    parameters = settings.model_dump(mode="json", exclude_none=True, by_alias=True)
    arguments = ["--ros-args", "-r", f"__ns:={settings.namespace}"]
    status = process.run(executable, arguments, parameters, stop)
    return status or (0 if is_endless else stop.exit_status)


def _start(spec: NodeSpec, plan: LaunchPlan, leads: bool) -> BaseProcess:
    launcher = str(os.getpid())

    def run() -> None:
        os.environ[LAUNCHER_VARIABLE] = launcher
        stop = StopRequest()
        if not leads:
            # Standard output is for the result alone.
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # The first rule for a name counts, so the user's own come first.
        names = ["-r", f"__node:={spec.name}", "-r", f"__ns:={plan.namespace}"]
        arguments = ["--ros-args", *spec.arguments, *names]
        sys.exit(process.run(spec.executable, arguments, spec.parameters, stop))

    node = multiprocessing.get_context("fork").Process(target=run, name=spec.name)
    # Held back until the child has a handler of its own.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    node.start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return node


def _ended(nodes: list[BaseProcess]) -> list[BaseProcess]:
    gone = wait([node.sentinel for node in nodes], 0)
    return [node for node in nodes if node.sentinel in gone]


def _end(nodes: list[BaseProcess], grace: float) -> None:
    for node in nodes:
        node.terminate()
    deadline = time.monotonic() + grace
    for node in nodes:
        node.join(max(deadline - time.monotonic(), 0))
        node.kill()
        node.join()
