"""A simulated team on any task, such as one of your own: task:=NAME."""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    bootstrap = run_path(str(Path(__file__).with_name("bootstrap.py")))
    return bootstrap["launch_description"]("run")
