"""One real robot. It needs id:=K."""

from launch import LaunchDescription

from swarm.ros.launching.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("robot")
