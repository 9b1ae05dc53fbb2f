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
from pathlib import Path
from typing import Any

import launch.logging
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from swarm.errors import InputError, SwarmError
from swarm.ros.launching.isolation import Claim, claim
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec, describe_exit
from swarm.signals import LAUNCHER_VARIABLE


def launch_description(plan: str, **fixed: str) -> LaunchDescription:
    """`fixed` has the settings that the launch file itself decides, such as the task."""
    started = str(time.time())
    described = {name: text for name, text, _ in _ask(plan) if name not in fixed}

    def start(context: LaunchContext) -> list[Any]:
        values = context.launch_configurations
        given = {name: values[name] for name in described if values[name] != ""}
        try:
            if _is_launched_directly(context):
                _refuse_unknown(context.argv, described)
            answer = _ask(plan, json.dumps({**given, **fixed}))
            launch_plan = LaunchPlan(
                **{**answer, "nodes": [NodeSpec(**node) for node in answer["nodes"]]}
            )
            return _actions(launch_plan, claim(launch_plan), started)
        except SwarmError as error:
            launch.logging.get_logger("swarm").error(str(error))
            raise SystemExit(error.exit_status) from None

    arguments = [
        DeclareLaunchArgument(n, default_value="", description=t) for n, t in described.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _is_launched_directly(context: LaunchContext) -> bool:
    """A launch file that includes this one may have arguments of its own."""
    path = context.get_locals_as_dict().get("current_launch_file_path", "")
    return "swarm" in sys.argv and Path(path).name in sys.argv


def _refuse_unknown(command_line: list[str], known: Iterable[str]) -> None:
    """`ros2 launch` ignores a misspelt argument, which would silently run something else."""
    for name in (word.partition(":=")[0] for word in command_line if ":=" in word):
        if name not in known and not name.startswith("launch-prefix"):
            raise InputError(f"{name}: unknown launch argument; see --show-args")


def _python() -> str:
    environment = os.environ.get("VIRTUAL_ENV")
    in_one = sys.prefix != sys.base_prefix
    return str(Path(environment, "bin", "python")) if environment and not in_one else sys.executable


def _ask(*arguments: str) -> Any:
    # In a session of its own, so that Ctrl-C cannot interrupt its imports with a traceback.
    command = [_python(), "-m", "swarm.ros.launching.plans", *arguments]
    answer = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    if answer.returncode:
        error = SwarmError(answer.stderr.strip().rpartition("\n")[2])
        error.exit_status = answer.returncode
        raise error
    return json.loads(answer.stdout)


def _actions(plan: LaunchPlan, claimed: Claim, started: str) -> list[Any]:
    if claimed.notice:
        launch.logging.get_logger("swarm").info(claimed.notice)
    environment = {
        **claimed.environment,
        LAUNCHER_VARIABLE: str(os.getpid()),
        "SWARM_STARTED_AT": started,
    }

    def node(spec: NodeSpec) -> Node:
        def on_exit(event: Any, context: LaunchContext) -> Any:
            # Naming the claim here also keeps it for as long as the nodes run.
            if context.is_shutdown or not claimed:
                return None
            if event.returncode or spec is not plan.nodes[0]:
                raise SwarmError(describe_exit(spec.name, event.returncode))
            return Shutdown(reason=f"{spec.name} has finished")

        return Node(
            package="swarm",
            executable=spec.executable,
            name=spec.name,
            exec_name=spec.name,
            namespace=plan.namespace,
            parameters=[{key: _literal(value) for key, value in spec.parameters.items()}],
            # A Ctrl-C that comes while Python is starting waits until the node can take it.
            prefix=shlex.join(["env", "--block-signal=INT,TERM", _python()]),
            additional_env=environment,
            output="screen",
            sigterm_timeout=str(plan.grace),
            on_exit=on_exit,
        )

    viewer = (
        [ExecuteProcess(cmd=plan.rviz, additional_env=claimed.environment)] if plan.rviz else []
    )
    return [*map(node, plan.nodes), *viewer]


def _literal(value: Any) -> Any:
    """launch_ros would otherwise read a string, such as a path, as YAML."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
