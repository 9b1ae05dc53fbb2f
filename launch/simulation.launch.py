"""A simulated team on any task, such as one of your own: task:=NAME."""

from launch import LaunchDescription

from swarm.ros.launching.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("run")
