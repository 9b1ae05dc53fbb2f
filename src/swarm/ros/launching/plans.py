"""From a user's settings to the nodes to start. The launch files and the commands both use it.

Everything is checked here, so that bad input never gets as far as a node.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel

from swarm.bags.settings import PlayerSettings, ReplaySettings, check_new_bag
from swarm.config import (
    LocalPlacement,
    RunSettings,
    SimulatorSettings,
    ViewedPlacement,
    config_file,
    keys_of,
    merge,
    resolve,
)
from swarm.errors import InputError, SwarmError
from swarm.files import share_directory
from swarm.options import options
from swarm.parameter_files import full_name
from swarm.protocol import topics
from swarm.robot.settings import (
    DeploySettings,
    RehearsalSettings,
)
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec
from swarm.ros.launching.plan_parts import (
    checked_policy,
    parameters_of,
    reach_of,
    robot_nodes,
    rviz_command,
)
from swarm.ros.launching.robot_plans import real_robot, rehearsal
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
    _check_robots_are_alike(settings, given)
    viewer = rviz_command(settings, topics.SIMULATION)
    robot = {
        **settings.model_dump(
            include={"task", "hops", "rate", "transport", "acceleration", "velocity_kept"}
        ),
        "policy": checked_policy(settings, settings.n, settings.landmark_count),
        "simulated": True,
    }
    nodes = [NodeSpec("simulator", "simulator", parameters_of(settings, SimulatorSettings))]
    if settings.transport == "radio":
        nodes.append(NodeSpec("radio", "radio", parameters_of(settings, RadioSettings)))
    else:
        robot |= {"radius": settings.radio_range, "senders": settings.n}
    nodes += robot_nodes(list(range(settings.n)), robot, settings.processes)
    return LaunchPlan(
        nodes, settings.namespace, reach_of(settings), not settings.episodes, rviz=viewer
    )


def _check_robots_are_alike(settings: RunSettings, given: dict[str, Any]) -> None:
    if not (file := config_file(given)):
        return
    shared = file.values_for(full_name(settings.namespace, "simulator"))
    for node in ("radio", *map(topics.robot_name, range(settings.n))):
        for key, value in file.values_for(full_name(settings.namespace, node)).items():
            if key in keys_of(RunSettings) and value != shared.get(key):
                raise InputError(
                    f"{file.path}: {node}: {key}: a simulation's nodes share this; put it under /**"
                )


def replay(given: dict[str, Any]) -> LaunchPlan:
    from swarm.bags.playback import robots_to_play, ticks_to_play
    from swarm.bags.recording import Recording

    settings = merge(ReplaySettings, given, node="player")
    if settings.verify:
        raise InputError("verify: needs no nodes; use swarm replay BAG --verify")
    viewer, recording = rviz_command(settings, topics.SIMULATION), Recording(settings.bag)
    robots = robots_to_play(recording, settings)
    scene = next(ticks_to_play(recording, robots, settings.seek)).scene
    recording.load_policy()
    robot = {
        **recording.card.model_dump(include={"task", "hops", "swarm"}),
        **asdict(scene.dynamics),
        **{"simulated": True, "rate": 0.0, "bag": str(settings.bag)},
    }
    nodes = [
        NodeSpec("player", "player", parameters_of(settings, PlayerSettings)),
        *robot_nodes(robots, robot),
    ]
    return LaunchPlan(nodes, settings.namespace, reach_of(settings), settings.loop, rviz=viewer)


def training(given: dict[str, Any]) -> LaunchPlan:
    placed = {key: given.pop(key) for key in LocalPlacement.model_fields if key in given}
    placement = merge(LocalPlacement, {**placed, "surroundings": given.pop("surroundings", {})})
    settings = merge(TrainSettings, given, node=full_name(placement.namespace, "trainer"))
    state = plan_run(settings)

    from swarm.training.trainer import Trainer

    Trainer(state)
    nodes = [NodeSpec("trainer", "trainer", settings.given())]
    return LaunchPlan(nodes, placement.namespace, reach_of(placement), grace=TRAINER_GRACE_SECONDS)


PLANS: dict[str, tuple[Callable[[dict[str, Any]], LaunchPlan], tuple[type[BaseModel], ...]]] = {
    "run": (simulation, (RunSettings,)),
    "robot": (real_robot, (DeploySettings,)),
    "rehearse": (rehearsal, (RehearsalSettings,)),
    "replay": (replay, (PlayerSettings, ViewedPlacement)),
    "train": (training, (TrainSettings, WorldSettings, PistonSettings, LocalPlacement)),
}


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
