"""Imports point one way."""

import ast
import sys

import pytest
from helpers import ROOT, call

SOURCE = ROOT / "src" / "swarm"
#: Each may import only itself and those before it.
LAYERS = [
    *(
        "errors",
        "files",
        "outputs",
        "validation",
        "parameter_files",
        "options",
        "plugins",
        "signals",
    ),
    *(
        "world",
        "config",
        "results",
        "policies",
        "protocol",
        "training",
        "robot",
        "floor",
        "bags",
        "ros",
        "cli",
    ),
    *("__init__", "__main__"),
]
ONLY_IN_ROS = ("rclpy", "launch", "launch_ros", "rcl_interfaces", "builtin_interfaces")


@pytest.mark.parametrize(
    "layer", sorted({path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")})
)
def test_a_layer_imports_only_lower_ones(layer):
    paths = (SOURCE / layer).rglob("*.py") if (SOURCE / layer).is_dir() else [SOURCE / layer]
    allowed = LAYERS[: LAYERS.index(layer.removesuffix(".py")) + 1]
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 10))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for top, *rest in ((prefix + alias.name).split(".") for alias in node.names):
                    assert top != "swarm" or rest[0] in allowed, f"{path} imports {rest[0]}"
                    assert layer == "ros" or not (top in ONLY_IN_ROS or top.endswith("_msgs")), path
                    assert layer != "world" or top != "torch", path


def test_what_the_launch_files_load_needs_only_the_standard_library():
    """`ros2 launch` may run under a Python that has none of the environment's libraries."""
    description = ast.parse((SOURCE / "ros" / "launching" / "description.py").read_text())
    imported = {node.module for node in description.body if isinstance(node, ast.ImportFrom)}
    own = sorted(name for name in imported if name.startswith("swarm") and "includes" not in name)
    assert len(own) > 3
    call(sys.executable, "-S", "-c", f"import {', '.join(own)}", cwd=SOURCE.parent)
