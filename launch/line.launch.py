"""A simulated team on the line task. Its defaults are in config/line.yaml."""

from launch import LaunchDescription

from swarm.ros.launching.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("run", task="line")
