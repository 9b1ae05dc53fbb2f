"""The commands that an operator runs beside real robots."""

from typing import Any

from swarm.cli.nodes import check_rclpy_is_installed
from swarm.config import merge
from swarm.ros.launching.supervisor import run_here
from swarm.ros.operating.landmark_file import read_landmarks
from swarm.ros.operating.settings import SendSettings, StatusSettings


def send(given: dict[str, Any]) -> int:
    settings = merge(SendSettings, given, node="send")
    if settings.file:
        read_landmarks(settings.file)
    check_rclpy_is_installed()
    return run_here("send", settings, is_endless=False)


def status(given: dict[str, Any]) -> int:
    settings = merge(StatusSettings, given, node="status")
    check_rclpy_is_installed()
    return run_here("status", settings, is_endless=True)
