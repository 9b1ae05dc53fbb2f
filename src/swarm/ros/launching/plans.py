"""From a user's settings to the nodes to start. The launch files and the commands both use it.

Everything is checked here, so that bad input never gets as far as a node.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from swarm.bags.settings import PlayerSettings, ReplaySettings, check_new_bag
from swarm.config import (
    LocalPlacement,
    RunSettings,
    SimulatorSettings,
    ViewedPlacement,
    merge,
    resolve,
)
from swarm.errors import InputError, SwarmError
from swarm.files import share_directory
from swarm.options import options
from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.robot.settings import (
    BasesSettings,
    DeploySettings,
    RealRobotSettings,
    RehearsalSettings,
    TeamSettings,
)
from swarm.ros.launching.launch_plan import LARGEST_SMALL_TEAM, LaunchPlan, NodeSpec, Reach
from swarm.ros.simulation.settings import RadioSettings
from swarm.training.checkpoint import plan_run
from swarm.training.settings import TrainSettings
from swarm.world.pistonball import PistonSettings
from swarm.world.settings import WorldSettings

TRAINER_GRACE_SECONDS = 120.0


def simulation(given: dict[str, Any]) -> LaunchPlan:
    config = share_directory() / "config" / f"{given.get('task')}.yaml"
    settings = resolve(RunSettings, given, config if config.is_file() else None)
    if settings.record:
        check_new_bag(settings.record)
    viewer = _rviz(settings, topics.SIMULATION)
    robot = {
        **settings.model_dump(
            include={"task", "hops", "rate", "transport", "acceleration", "velocity_kept"}
        ),
        "policy": _checked_policy(settings, settings.n, settings.landmark_count),
        "simulated": True,
    }
    nodes = [NodeSpec("simulator", "simulator", _parameters(settings, SimulatorSettings))]
    if settings.transport == "radio":
        nodes.append(NodeSpec("radio", "radio", _parameters(settings, RadioSettings)))
    else:
        robot |= {"radius": settings.radio_range, "senders": settings.n}
    nodes += _robots(list(range(settings.n)), robot, settings.processes)
    return LaunchPlan(
        nodes, settings.namespace, _reach(settings), not settings.episodes, rviz=viewer
    )


def real_robot(given: dict[str, Any]) -> LaunchPlan:
    settings = merge(DeploySettings, given)
    if settings.record:
        check_new_bag(settings.record)
    _checked_policy(settings, 1 + (settings.wait_for or 0))
    node = NodeSpec(
        "robot", topics.robot_name(settings.id), _parameters(settings, RealRobotSettings)
    )
    return LaunchPlan([node], settings.namespace, "network", endless=True)


def rehearsal(given: dict[str, Any]) -> LaunchPlan:
    from swarm.floor.course import Course

    settings = merge(RehearsalSettings, given)
    course = Course(settings)
    course.starts(), course.landmarks()
    viewer = _rviz(settings, "map")
    nodes = [NodeSpec("bases", "bases", _parameters(settings, BasesSettings))]
    if settings.robots:
        policy = _checked_policy(settings, settings.n)
        own = {"policy": policy, "wait_for": settings.n - 1}
        nodes += _robots(list(range(settings.n)), _parameters(settings, TeamSettings) | own)
    reach = _reach(settings, "apart" if settings.robots else "shared")
    return LaunchPlan(nodes, settings.namespace, reach, not settings.episodes, rviz=viewer)


def replay(given: dict[str, Any]) -> LaunchPlan:
    from swarm.bags.playback import robots_to_play, ticks_to_play
    from swarm.bags.recording import Recording

    settings = merge(ReplaySettings, given)
    if settings.verify:
        raise InputError("verify: needs no nodes; use swarm replay BAG --verify")
    viewer, recording = _rviz(settings, topics.SIMULATION), Recording(settings.bag)
    robots = robots_to_play(recording, settings)
    scene = next(ticks_to_play(recording, robots, settings.seek)).scene
    recording.load_policy()
    robot = {
        **recording.card.model_dump(include={"task", "hops", "swarm"}),
        **asdict(scene.dynamics),
        **{"simulated": True, "rate": 0.0, "bag": str(settings.bag)},
    }
    nodes = [
        NodeSpec("player", "player", _parameters(settings, PlayerSettings)),
        *_robots(robots, robot),
    ]
    return LaunchPlan(nodes, settings.namespace, _reach(settings), settings.loop, rviz=viewer)


def training(given: dict[str, Any]) -> LaunchPlan:
    placed = {key: given.pop(key) for key in LocalPlacement.model_fields if key in given}
    placement, settings = merge(LocalPlacement, placed), merge(TrainSettings, given)
    state = plan_run(settings)

    from swarm.training.trainer import Trainer

    Trainer(state)
    nodes = [NodeSpec("trainer", "trainer", settings.given())]
    return LaunchPlan(nodes, placement.namespace, _reach(placement), grace=TRAINER_GRACE_SECONDS)


PLANS: dict[str, tuple[Callable[[dict[str, Any]], LaunchPlan], tuple[type[BaseModel], ...]]] = {
    "run": (simulation, (RunSettings,)),
    "robot": (real_robot, (DeploySettings,)),
    "rehearse": (rehearsal, (RehearsalSettings,)),
    "replay": (replay, (PlayerSettings, ViewedPlacement)),
    "train": (training, (TrainSettings, WorldSettings, PistonSettings, LocalPlacement)),
}


def _parameters(settings: BaseModel, model: type[BaseModel]) -> dict[str, Any]:
    values = settings.model_dump(include=set(model.model_fields), exclude_none=True, by_alias=True)
    return {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}


def _checked_policy(
    settings: RunSettings | TeamSettings, robots: int, landmarks: int | None = None
) -> str:
    catalogue.check_limits(settings.policy, settings.task, robots, landmarks)
    where = catalogue.locate(settings.policy, settings.task)
    catalogue.load_for_acting(where, settings.task)
    return where


def _robots(
    ids: list[int], parameters: dict[str, Any], processes: int | None = None
) -> list[NodeSpec]:
    usual = (
        len(ids) if len(ids) <= LARGEST_SMALL_TEAM else min(os.cpu_count() or 1, LARGEST_SMALL_TEAM)
    )
    count = min(processes or usual, len(ids))
    groups = [
        ids[index * len(ids) // count : (index + 1) * len(ids) // count] for index in range(count)
    ]
    return [
        NodeSpec("robot", topics.robot_name(group[0]), {**parameters, "id": group[0]})
        if len(group) == 1
        else NodeSpec("robots", f"robots_{group[0]}_to_{group[-1]}", {**parameters, "ids": group})
        for group in groups
    ]


def _reach(settings: LocalPlacement, otherwise: Reach = "local") -> Reach:
    return "network" if settings.network else otherwise


def _rviz(settings: ViewedPlacement, frame: str) -> list[str]:
    if not settings.rviz:
        return []
    if not (program := shutil.which("rviz2")):
        raise InputError("rviz: rviz2 is not on the PATH; it comes with a ROS 2 desktop install")
    view = str(share_directory() / "config" / "swarm.rviz")
    return [program, "-d", view, "-f", frame, "--ros-args", "-r", f"__ns:={settings.namespace}"]


def main() -> int:
    """For the launch files: a plan's options or, given its settings as JSON, its team."""
    plan, models = PLANS[sys.argv[1]]
    try:
        answer = asdict(plan(json.loads(sys.argv[2]))) if sys.argv[2:] else options(*models)
    except SwarmError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    print(json.dumps(answer))
    return 0


if __name__ == "__main__":
    sys.exit(main())
