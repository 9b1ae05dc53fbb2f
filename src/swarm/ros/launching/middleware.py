"""Which middleware the nodes will use, and the form that settings for one take."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

FAST_DDS = "rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp"
CYCLONE_DDS = "rmw_cyclonedds_cpp"
#: rclpy's major version in each.
HUMBLE, JAZZY = 3, 7


@dataclass
class MiddlewareSettings:
    environment: dict[str, str] = field(default_factory=dict)
    #: What the user should know about the fate of their own settings.
    notices: list[str] = field(default_factory=list)
    #: A temporary file that the environment names. It is deleted with this object.
    file: IO[str] | None = None


def chosen_middleware() -> str:
    """The user's choice. Without one it is Fast DDS, unless only others are installed."""
    if named := os.environ.get("RMW_IMPLEMENTATION"):
        return named
    installed = _installed()
    known = [name for name in (*FAST_DDS, CYCLONE_DDS) if name in installed]
    # The PyPI builds have only Fast DDS, and work without any AMENT_PREFIX_PATH.
    return [*known, *installed, FAST_DDS[0]][0]


def _installed() -> list[str]:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    pattern = "share/ament_index/resource_index/rmw_typesupport/*"
    names = {entry.name for prefix in prefixes for entry in Path(prefix).glob(pattern)}
    # That one only loads the others.
    return sorted(names - {"rmw_implementation"})
