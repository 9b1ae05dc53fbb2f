"""A simulated team on the formation task. Its defaults are in config/formation.yaml."""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    bootstrap = run_path(str(Path(__file__).with_name("bootstrap.py")))
    return bootstrap["launch_description"]("run", task="formation")
