"""Finds swarm for the launch files. An apt `ros2` runs under the system's Python, which cannot."""

import os
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from ament_index_python import get_package_prefix
from launch import LaunchDescription


def launch_description(kind: str, **fixed: str) -> LaunchDescription:
    python = _python()
    if "swarm" not in sys.modules:
        _import_swarm_of(python)

    from swarm.ros.launching import description

    return description.launch_description(python, kind, **fixed)


def _python() -> str:
    """That of the environment which swarm is installed in or, after colcon, of the active one."""
    for prefix in (get_package_prefix("swarm"), os.environ.get("VIRTUAL_ENV")):
        if prefix and (python := Path(prefix, "bin", "python")).exists():
            return str(python)
    return sys.executable


def _import_swarm_of(python: str) -> None:
    """Only that package: the environment's other libraries may not suit this Python."""
    command = [python, "-c", "import swarm; print(swarm.__file__, end='')"]
    found = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    spec = spec_from_file_location("swarm", found.stdout)
    if not (spec and spec.loader):
        raise RuntimeError(f"{python} cannot import swarm; activate the environment that has it")
    sys.modules["swarm"] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
