"""A bag, played to live robot nodes. It needs bag:=FOLDER."""

from launch import LaunchDescription

from swarm.ros.launching.description import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("replay")
