"""Finding Gazebo, and keeping it on this machine. This module needs no ROS."""

import os
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path

from swarm.errors import InputError
from swarm.files import share_directory
from swarm.robot.settings import DriveSettings

PREFIX_VARIABLE = "SWARM_GAZEBO"
#: Each lidar is rendered on the CPU, and each robot has a process.
MAX_ROBOTS = 24


def find_gazebo() -> Path | None:
    """The conda environment that holds Gazebo Ionic and its Python bindings."""
    named, program = os.environ.get(PREFIX_VARIABLE), shutil.which("gz")
    usual = [share_directory() / ".gazebo", *([Path(program).parents[1]] if program else [])]
    for prefix in [Path(named).expanduser().absolute()] if named else usual:
        if (prefix / "bin" / "gz").exists() and any(
            prefix.glob("lib/python*/site-packages/gz/transport14")
        ):
            return prefix
    return None


def check_suits_gazebo(fleet: Sequence[DriveSettings]) -> None:
    if any(robot.drive != "diff" for robot in fleet):
        raise InputError("drive: the robots in Gazebo have differential drives")
    if len(fleet) > MAX_ROBOTS:
        raise InputError(f"n: Gazebo takes at most {MAX_ROBOTS} robots")
    if not find_gazebo():
        raise InputError(
            "simulator: Gazebo Ionic with its Python bindings was not found; run make gazebo, or "
            f"set {PREFIX_VARIABLE} to the conda environment that has it"
        )


def partition_of(namespace: str) -> str:
    """Like a ROS domain, it keeps one Gazebo's topics from another's."""
    return f"swarm_{os.environ.get('ROS_DOMAIN_ID') or 0}_{zlib.crc32(namespace.encode()):08x}"


def environment_of(prefix: Path, partition: str) -> dict[str, str]:
    """ROS's libraries and a ROS install's own Gazebo must not mix with this one."""
    foreign = ("GZ_", "IGN_", "LD_LIBRARY_PATH", "PYTHON", "RUBY", "GEM_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
        "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": partition,
    }
