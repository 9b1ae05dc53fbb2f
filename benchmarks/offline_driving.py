"""Many episodes of the real robots' policy, avoidance and limits, batched and without ROS.

Poses reach a robot one control step late, and its neighbours' positions 0.1 to 0.15 s late.
"""

import argparse
import json
from collections import deque

import numpy as np
import torch
from common import SEED

from swarm.floor.bases import CONTROL_SECONDS, Course, closest_approach, move
from swarm.policies.base import Observation
from swarm.policies.catalogue import load_for_acting
from swarm.policies.team import Teams
from swarm.robot.avoidance import Neighbours
from swarm.robot.pilot import Pilot, rotate
from swarm.robot.settings import BasesSettings
from swarm.robot.site import Site
from swarm.world.dynamics import STEP_SECONDS
from swarm.world.tasks import find_task

BATCH = 50
HOPS = 3


@torch.no_grad()
def drive(
    settings: BasesSettings, policy_name: str, episodes: range
) -> tuple[np.ndarray, np.ndarray]:
    """The seconds that each episode took, inf for a failure, and its closest approach."""
    n, task = settings.n, find_task(settings.task)
    courses = [Course(settings, episode) for episode in episodes]
    poses, landmarks = (
        np.array([getattr(c, part)() for c in courses]) for part in ("starts", "landmarks")
    )
    sites = [Site(task, points, settings) for points in landmarks]
    centres = np.array([site.centre for site in sites])[:, None]
    scales = np.array([site.scale for site in sites])[:, None, None]
    policy = load_for_acting(policy_name, settings.task)
    policy.dynamics = sites[0].scene(slowed=True).dynamics
    teams, pilot = Teams(policy, len(courses), n), Pilot(settings, (len(courses), n))
    ids, others = (
        torch.arange(n).expand(len(courses), -1),
        np.nonzero(~np.eye(n, dtype=bool))[1].reshape(n, -1),
    )
    heard = np.tile(~np.eye(n, dtype=bool), (len(courses), HOPS, 1, 1))
    seconds, closest = np.full((2, len(courses)), np.inf)
    history, per_tick = deque([poses] * 4, maxlen=4), round(STEP_SECONDS / CONTROL_SECONDS)
    for step in range(round(settings.episode_seconds / CONTROL_SECONDS)):
        sensed, tick = history[-2], step // per_tick
        if step % per_tick == 0:
            own = np.concatenate(
                [sensed[..., :2] - centres, rotate(pilot.command[..., :2], sensed[..., 2])], -1
            )
            seen = policy.tensor(own / scales), policy.tensor((landmarks - centres) / scales)
            decision = teams.tick(teams.moment(Observation(ids, ids * 0 + tick, *seen), heard))
            goals, told = centres + scales * decision.goals.numpy(), history[-3][:, others, :2]
        # A robot cannot know how long a frame was on its way, so the age starts at its arrival.
        ages = np.full(told.shape[:-1], step % per_tick * CONTROL_SECONDS)
        commands = pilot.steer(
            sensed, goals, Neighbours(told, ages, sensed[:, :, None, :2]), CONTROL_SECONDS
        )
        poses, _ = move(poses, commands, settings, CONTROL_SECONDS)
        history.append(poses)
        closest = np.minimum(closest, closest_approach(poses))
        for team in np.flatnonzero(np.isinf(seconds) & ~commands.any((1, 2))):
            if courses[team].solved(poses[team], commands[team], landmarks[team]):
                seconds[team] = (step + 1) * CONTROL_SECONDS
        if np.isfinite(seconds).all():
            break
    return seconds, closest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "task": "coverage",
        "drive": "diff",
        "n": 10,
        "arena": 4.0,
        "seed": SEED,
    }.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--policy", default="relay")
    parser.add_argument("--avoid", action=argparse.BooleanOptionalAction, default=True)
    options = vars(parser.parse_args())
    policy, settings = options.pop("policy"), BasesSettings(**options)
    batches = (
        range(settings.episodes)[first : first + BATCH]
        for first in range(0, settings.episodes, BATCH)
    )
    seconds, closest = np.concatenate([drive(settings, policy, batch) for batch in batches], -1)
    result = {
        "episodes": len(seconds),
        "success_rate": np.isfinite(seconds).mean(),
        "mean_seconds": np.minimum(seconds, settings.episode_seconds).mean(),
        "collisions": int((closest < 2 * settings.robot_radius).sum()),
        "closest_approach": closest.min(),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
