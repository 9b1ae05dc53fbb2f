"""The description of a set of nodes. It is plain Python, which any interpreter can read."""

from dataclasses import dataclass, field
from importlib.metadata import distributions
from typing import Any, Literal

#: local: stay on this machine, and move to a free domain if another simulation has this one.
#: apart: the same, but never in the user's own domain, where real robots may be listening.
#: shared: stay on this machine, in the user's domain. network: follow the user's settings.
Reach = Literal["local", "apart", "shared", "network"]
#: On the local machine only about 32 processes find each other, so larger teams share them.
LARGEST_SMALL_TEAM = 12


def _rclpy_release() -> int:
    return next((int(found.version.split(".")[0]) for found in distributions(name="rclpy")), 0)


@dataclass
class NodeSpec:
    executable: str
    name: str
    parameters: dict[str, Any]
    #: Further ROS arguments, such as remappings.
    arguments: list[str] = field(default_factory=list)


@dataclass
class LaunchPlan:
    #: The first one leads: the run is over when it ends.
    nodes: list[NodeSpec]
    namespace: str = "/"
    reach: Reach = "local"
    #: Whether Ctrl-C is its usual end.
    endless: bool = False
    #: Seconds that a node gets to end, once asked.
    grace: float = 5.0
    #: The arguments for RViz, if it is wanted.
    rviz: list[str] = field(default_factory=list)
    #: Whether it publishes /clock, which no namespace keeps apart from another's.
    has_clock: bool = False
    #: rclpy's major version, or 0 without it. The PyPI builds set no ROS_DISTRO.
    rclpy_release: int = field(default_factory=_rclpy_release)

    @property
    def is_large(self) -> bool:
        robots = sum(
            len(node.parameters.get("ids", [0]))
            for node in self.nodes
            if "robot" in node.executable
        )
        return robots > LARGEST_SMALL_TEAM


def describe_exit(name: str, status: int) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"{name} {how}, so the run ends"
