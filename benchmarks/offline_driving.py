"""Many episodes of real robots on the simulated floor, with no faults and no ROS. Prints JSON.

An episode is timed from the landmarks, which are published once the robots have found each other.
"""

import argparse
import json
from functools import partial
from multiprocessing import Pool

import numpy as np
from common import SEED

from swarm.floor.course import Course
from swarm.floor.floor import Floor
from swarm.robot.settings import RealRobotSettings, RehearsalSettings, TeamSettings
from swarm.robot.startup_gate import LISTEN_SECONDS

ALARMS = {"holding", "blocked", "fault"}


def team_on_a_floor(settings: RehearsalSettings, episode: int) -> tuple[Floor, Course]:
    course = Course(settings, episode)
    shared = settings.model_dump(include=set(TeamSettings.model_fields))
    team = [
        (RealRobotSettings(**shared, id=robot, wait_for=settings.n - 1), pose)
        for robot, pose in enumerate(course.starts())
    ]
    return Floor(team, seed=settings.seed * 2**32 + episode), course


def let_them_meet(floor: Floor) -> None:
    floor.start()
    floor.run(0.2)
    floor.run(LISTEN_SECONDS + 1, until=lambda: all(robot.gate.is_open for robot in floor.robots))
    for machine in floor.machines:
        machine.states.clear()


def drive(settings: RehearsalSettings, episode: int) -> dict[str, float]:
    floor, course = team_on_a_floor(settings, episode)
    let_them_meet(floor)
    began, landmarks, bases = floor.now, course.landmarks(), [m.base for m in floor.machines]
    floor.publish_landmarks(landmarks)
    solved = floor.run(settings.episode_seconds, until=lambda: course.solved(bases, landmarks))
    return {
        "solved": solved,
        "seconds": floor.now - began,
        "contact": floor.had_contact,
        "closest": floor.closest,
        "alarm": any(machine.states & ALARMS for machine in floor.machines),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {
        "task": "coverage",
        "drive": "diff",
        "policy": "relay",
        "n": 10,
        "arena": 4.0,
        "episodes": 1000,
        "seed": SEED,
    }.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--avoid", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--processes", type=int, default=1)
    options = vars(parser.parse_args())
    with Pool(options.pop("processes")) as pool:
        settings = RehearsalSettings(**options)
        episodes = pool.map(partial(drive, settings), range(settings.episodes))
    columns = {key: np.array([episode[key] for episode in episodes]) for key in episodes[0]}
    result = {
        "episodes": len(episodes),
        "success_rate": columns["solved"].mean(),
        "mean_seconds": columns["seconds"].mean(),
        "collisions": int(columns["contact"].sum()),
        "closest_approach": columns["closest"].min(),
        "false_alarms": int(columns["alarm"].sum()),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
