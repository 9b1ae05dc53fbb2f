"""The commands that an operator runs beside real robots."""

from typing import Any

from swarm.cli.nodes import check_rclpy_is_installed
from swarm.config import keys_of, merge
from swarm.robot.settings import DeploySettings, RehearsalSettings
from swarm.ros.launching.supervisor import run_here
from swarm.ros.operating.landmark_file import read_landmarks
from swarm.ros.operating.settings import SendSettings, StatusSettings
from swarm.validation import Model


def send(given: dict[str, Any]) -> int:
    settings = _settings(SendSettings, given, "send")
    if settings.file:
        read_landmarks(settings.file)
    check_rclpy_is_installed()
    return run_here("send", settings, is_endless=False)


def status(given: dict[str, Any]) -> int:
    settings = _settings(StatusSettings, given, "status")
    check_rclpy_is_installed()
    return run_here("status", settings, is_endless=True)


def _settings(model: type[Model], given: dict[str, Any], node: str) -> Model:
    """A fleet's file will do as the config, for the sake of its namespace."""
    unused = (keys_of(DeploySettings) | keys_of(RehearsalSettings)) - keys_of(model)
    return merge(model, given, node=node, unused=unused)
