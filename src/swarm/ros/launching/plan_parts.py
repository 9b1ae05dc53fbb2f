"""What the plans have in common."""

import os
import shutil
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from swarm.config import (
    LocalPlacement,
    RunSettings,
    ViewedPlacement,
)
from swarm.errors import InputError
from swarm.files import share_directory
from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.robot.settings import (
    TeamSettings,
)
from swarm.ros.launching.launch_plan import LARGEST_SMALL_TEAM, NodeSpec, Reach


def parameters_of(settings: BaseModel, model: type[BaseModel]) -> dict[str, Any]:
    values = settings.model_dump(include=set(model.model_fields), exclude_none=True, by_alias=True)
    return {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}


def checked_policy(
    settings: RunSettings | TeamSettings, robots: int, landmarks: int | None = None
) -> str:
    catalogue.check_limits(settings.policy, settings.task, robots, landmarks)
    where = catalogue.locate(settings.policy, settings.task)
    catalogue.load_for_acting(where, settings.task)
    return where


def usual_processes(robots: int) -> int:
    return robots if robots <= LARGEST_SMALL_TEAM else min(os.cpu_count() or 1, LARGEST_SMALL_TEAM)


def robot_nodes(
    ids: list[int], parameters: dict[str, Any], processes: int | None = None
) -> list[NodeSpec]:
    count = min(processes or usual_processes(len(ids)), len(ids))
    groups = [
        ids[index * len(ids) // count : (index + 1) * len(ids) // count] for index in range(count)
    ]
    return [
        NodeSpec("robot", topics.robot_name(group[0]), {**parameters, "id": group[0]})
        if len(group) == 1
        else NodeSpec("robots", f"robots_{group[0]}_to_{group[-1]}", {**parameters, "ids": group})
        for group in groups
    ]


def reach_of(settings: LocalPlacement, otherwise: Reach = "local") -> Reach:
    return "network" if settings.network else otherwise


def rviz_command(settings: ViewedPlacement, frame: str, has_clock: bool = False) -> list[str]:
    if not settings.rviz:
        return []
    if not (program := shutil.which("rviz2")):
        raise InputError("rviz: rviz2 is not on the PATH; it comes with a ROS 2 desktop install")
    view = str(share_directory() / "config" / "swarm.rviz")
    rules = [
        "-r",
        f"__ns:={settings.namespace}",
        "-r",
        "/tf:=tf",
        "-p",
        f"use_sim_time:={has_clock}",
    ]
    return [program, "-d", view, "-f", frame, "--ros-args", *rules]
