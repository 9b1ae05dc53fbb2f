"""A simulated team on the formation task. Its defaults are in config/formation.yaml."""

from launch import LaunchDescription

from swarm.ros.launching.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("run", task="formation")
