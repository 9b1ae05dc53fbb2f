"""Imports point one way."""

import ast

import pytest
from helpers import ROOT

SOURCE = ROOT / "src" / "swarm"
#: Each may import only itself and those before it.
LAYERS = [
    *("errors", "files", "outputs", "validation", "options", "plugins", "signals"),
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
