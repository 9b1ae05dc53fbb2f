"""The plans that start real robots' nodes: on hardware, or in a rehearsal."""

import json
from typing import Any

from swarm.bags.settings import check_new_bag
from swarm.config import config_file, keys_of, merge
from swarm.errors import InputError
from swarm.parameter_files import full_name
from swarm.protocol import topics
from swarm.robot.settings import (
    BasesSettings,
    DeploySettings,
    DriveSettings,
    RealRobotSettings,
    RehearsalSettings,
    TeamSettings,
)
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec
from swarm.ros.launching.plan_parts import (
    checked_policy,
    parameters_of,
    reach_of,
    robot_nodes,
    rviz_command,
    usual_processes,
)
from swarm.ros.launching.ros_arguments import read_ros_arguments
from swarm.ros.simulation.gazebo.install import check_suits_gazebo
from swarm.validation import check

MOST_PROCESSES = 26
_NOT_A_TEAMS = (keys_of(DeploySettings) | keys_of(RehearsalSettings)) - keys_of(TeamSettings)


def real_robot(given: dict[str, Any]) -> LaunchPlan:
    given, arguments = dict(given), list[str]()
    if "ros_args" in given:
        parameters, surroundings, arguments = read_ros_arguments(given.pop("ros_args"))
        given = {**parameters, **given, "surroundings": surroundings}
    unused = keys_of(RehearsalSettings) - keys_of(DeploySettings)
    settings = merge(DeploySettings, given, node="robot_{id}", unused=unused)
    if settings.record:
        check_new_bag(settings.record)
    checked_policy(settings, 1 + (settings.wait_for or 0))
    name, parameters = topics.robot_name(settings.id), parameters_of(settings, RealRobotSettings)
    node = NodeSpec("robot", name, parameters, arguments)
    return LaunchPlan([node], settings.namespace, "network", endless=True)


def rehearsal(given: dict[str, Any]) -> LaunchPlan:
    from swarm.floor.course import Course

    # A fleet's file also says how each robot is wired to its hardware, which a rehearsal replaces.
    unused = keys_of(DeploySettings) - keys_of(RehearsalSettings)
    settings = merge(RehearsalSettings, given, node="bases", unused=unused, needs_section=False)
    fleet = _fleet(settings, given)
    bases = parameters_of(settings, BasesSettings) | {
        "robot_radius": max(robot.robot_radius for robot in fleet),
        "fleet": json.dumps([parameters_of(robot, DriveSettings) for robot in fleet]),
    }
    course = Course(check(BasesSettings, bases))
    course.starts(), course.landmarks()
    if settings.simulator == "gazebo":
        check_suits_gazebo(fleet)
    viewer = rviz_command(settings, topics.MAP, settings.has_clock)
    executable = "gazebo" if settings.simulator == "gazebo" else "bases"
    nodes = [NodeSpec(executable, "bases", bases | {"publish_clock": settings.has_clock})]
    for robot in dict.fromkeys(fleet if settings.robots else []):
        own = {"policy": checked_policy(robot, settings.n), "wait_for": settings.n - 1}
        ids = [k for k, each in enumerate(fleet) if each == robot]
        parameters = parameters_of(robot, TeamSettings) | own
        nodes += robot_nodes(ids, parameters, usual_processes(settings.n))
    if len(nodes) > MOST_PROCESSES:
        raise InputError(
            f"config: its robots differ so much that they need over {MOST_PROCESSES} processes"
        )
    reach = reach_of(settings, "apart" if settings.robots else "shared")
    return LaunchPlan(
        nodes,
        settings.namespace,
        reach,
        not settings.episodes,
        rviz=viewer,
        has_clock=settings.has_clock,
    )


def _fleet(settings: RehearsalSettings, given: dict[str, Any]) -> list[TeamSettings]:
    """Each robot's settings, with those from its own sections of the config file."""
    file, shared, fleet = config_file(given), parameters_of(settings, TeamSettings), []
    for robot in range(settings.n):
        own = (
            file.values_for(full_name(settings.namespace, topics.robot_name(robot))) if file else {}
        )
        own = {key: own[key] for key in own.keys() - given.keys() - _NOT_A_TEAMS}
        values = shared | own | {"use_sim_time": settings.has_clock}
        fleet.append(
            check(TeamSettings, values, file and f"{file.path}: {topics.robot_name(robot)}")
        )
    return fleet
