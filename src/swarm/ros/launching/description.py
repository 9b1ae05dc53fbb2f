"""Launch descriptions for the launch files.

`ros2 launch` may run under the system's Python, which lacks torch. So this module imports only
launch and the standard library, and asks the environment's own Python for the plan.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import launch.logging
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    GroupAction,
    OpaqueFunction,
    Shutdown,
    UnsetLaunchConfiguration,
)
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from swarm.errors import InputError, SwarmError
from swarm.ros.launching.includes import arguments_in_scope
from swarm.ros.launching.isolation import claim
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec, describe_exit
from swarm.signals import LAUNCHER_VARIABLE

#: Where launch_ros keeps a parent's PushRosNamespace and SetParameter.
PUSHED_NAMESPACE, SHARED_PARAMETERS = "ros_namespace", "global_params"


def launch_description(python: str, kind: str, **fixed: str) -> LaunchDescription:
    """`fixed` has the settings that the launch file itself decides, such as the task."""
    started = str(time.time())
    described = {name: text for name, text, _ in _ask(python, kind) if name not in fixed}

    def start(context: LaunchContext) -> list[Any]:
        is_alone = _is_launched_directly(context)
        given = {**arguments_in_scope(context, described), **fixed}
        try:
            if is_alone:
                _refuse_unknown(context.argv, described)
            answer = _ask(
                python,
                kind,
                json.dumps({**given, "surroundings": _surroundings(context)}, default=str),
            )
            plan = LaunchPlan(**{**answer, "nodes": [NodeSpec(**node) for node in answer["nodes"]]})
            return [_Processes(plan, python, started, is_alone).group]
        except SwarmError as error:
            _log().error(str(error))
            if is_alone:
                raise SystemExit(error.exit_status) from None
            return []

    # In a group, so that their empty defaults do not stand in for a parent's of the same name.
    arguments = GroupAction(
        [DeclareLaunchArgument(n, default_value="", description=t) for n, t in described.items()]
    )
    return LaunchDescription([arguments, OpaqueFunction(function=start)])


class _Processes:
    """A plan's processes. They end together, and leave those of a parent launch file running."""

    def __init__(self, plan: LaunchPlan, python: str, started: str, is_alone: bool) -> None:
        self._plan, self._python, self._is_alone = plan, python, is_alone
        self._claim, self._is_over = claim(plan), False
        if self._claim.notice:
            _log().info(self._claim.notice)
        environment = self._claim.environment
        for_nodes = {
            **environment,
            LAUNCHER_VARIABLE: str(os.getpid()),
            "SWARM_STARTED_AT": started,
        }
        self._running = [self._node(spec, for_nodes) for spec in plan.nodes]
        if plan.rviz:
            self._running.append(ExecuteProcess(cmd=plan.rviz, additional_env=environment))
        # The plan has taken what it knows of the shared parameters, and a node refuses the rest.
        self.group = GroupAction([UnsetLaunchConfiguration(SHARED_PARAMETERS), *self._running])

    def _node(self, spec: NodeSpec, environment: dict[str, str]) -> Node:
        return Node(
            package="swarm",
            executable=spec.executable,
            name=spec.name,
            exec_name=spec.name,
            namespace=self._plan.namespace,
            parameters=[{key: _literal(value) for key, value in spec.parameters.items()}],
            # A Ctrl-C that comes while Python is starting waits until the node can take it.
            prefix=shlex.join(["env", "--block-signal=INT,TERM", self._python]),
            additional_env=environment,
            output="screen",
            sigterm_timeout=str(self._plan.grace),
            # This also keeps the claim for as long as the nodes run.
            on_exit=lambda event, context: self._on_exit(spec, event.returncode, context),
        )

    def _on_exit(self, spec: NodeSpec, status: int, context: LaunchContext) -> Any:
        if context.is_shutdown or self._is_over:
            return None
        self._is_over, has_failed = True, status or spec is not self._plan.nodes[0]
        if self._is_alone and has_failed:
            raise SwarmError(describe_exit(spec.name, status))
        if self._is_alone:
            return Shutdown(reason=f"{spec.name} has finished")
        if has_failed:
            _log().error(describe_exit(spec.name, status))
        return EmitEvent(event=ShutdownProcess(process_matcher=self._running.__contains__))


def _log() -> Any:
    return launch.logging.get_logger("swarm")


def _is_launched_directly(context: LaunchContext) -> bool:
    """A launch file that includes this one has arguments and processes of its own."""
    path = Path(context.get_locals_as_dict().get("current_launch_file_path", ""))
    is_named = ("swarm", path.name) in pairwise(sys.argv)
    return is_named or os.path.realpath(path) in map(os.path.realpath, sys.argv[1:])


def _surroundings(context: LaunchContext) -> dict[str, Any]:
    values = context.launch_configurations
    shared = values.get(SHARED_PARAMETERS, [])
    return {
        "namespace": values.get(PUSHED_NAMESPACE) or "/",
        "parameters": [dict([each]) if isinstance(each, tuple) else each for each in shared],
    }


def _refuse_unknown(command_line: list[str], known: Iterable[str]) -> None:
    """`ros2 launch` ignores a misspelt argument, which would silently run something else."""
    for name in (word.partition(":=")[0] for word in command_line if ":=" in word):
        if name not in known and not name.startswith("launch-prefix"):
            raise InputError(f"{name}: unknown launch argument; see --show-args")


def _ask(python: str, *arguments: str) -> Any:
    # In a session of its own, so that Ctrl-C cannot interrupt its imports with a traceback.
    command = [python, "-m", "swarm.ros.launching.plans", *arguments]
    answer = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    if answer.returncode:
        error = SwarmError(answer.stderr.strip().rpartition("\n")[2])
        error.exit_status = answer.returncode
        raise error
    return json.loads(answer.stdout)


def _literal(value: Any) -> Any:
    """launch_ros would otherwise read a string, such as a path, as YAML."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
