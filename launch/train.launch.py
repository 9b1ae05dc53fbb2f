"""The trainer node."""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    bootstrap = run_path(str(Path(__file__).with_name("bootstrap.py")))
    return bootstrap["launch_description"]("train")
