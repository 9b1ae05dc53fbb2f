"""Real robots' nodes in Gazebo, with the episodes shared among the three tasks. Prints JSON.

Contacts are those of Gazebo's own contact sensors. A pause or a reset comes in each episode, while
the robots are driving.
"""

import argparse
import json
import re
import subprocess
import time
from collections import Counter
from typing import Any

from common import SEED, SWARM, flags

from swarm.ros.simulation.gazebo import install

TASKS = ("coverage", "formation", "line")
#: Simulated seconds from an episode's landmarks to its disturbance. The first waits for the start.
DISTURB_AT, FIRST_DISTURB_AT = 3.0, 7.0


def control(partition: str, request: str) -> None:
    prefix = install.find_gazebo()
    types = ["--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"]
    command = ["gz", "service", "-s", "/world/swarm/control", *types, "--timeout", "5000"]
    environment = install.environment_of(prefix, partition)
    answer = subprocess.check_output([*command, "--req", request], env=environment, text=True)
    if "true" not in answer:
        raise SystemExit(f"Gazebo did not take {request}: {answer}")


def play(task: str, episodes: int, options: argparse.Namespace, counts: Counter[str]) -> Any:
    factor = options.real_time_factor
    arguments = flags(
        simulator="gazebo",
        n=options.n,
        episodes=episodes,
        seed=options.seed,
        real_time_factor=factor,
    )
    command = [*SWARM, "rehearse", task, "--json", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        for line in run.stderr:
            if found := re.search(r"GZ_PARTITION=(\w+)", line):
                partition = found[1]
            counts.update(faults=": fault: " in line, stale_poses="is stale" in line)
            if "new landmarks" in line and (options.pause or options.reset):
                time.sleep((FIRST_DISTURB_AT if "episode 1:" in line else DISTURB_AT) / factor)
                if options.pause:
                    control(partition, "pause: true")
                    time.sleep(options.pause)
                    control(partition, "pause: false")
                if options.reset:
                    control(partition, "reset: {all: true}")
                counts.update(pauses=bool(options.pause), resets=options.reset)
        return json.loads(run.stdout.read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"n": 4, "episodes": 20, "seed": SEED, "real-time-factor": 1.0}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--pause", type=float, default=0.0, help="real seconds")
    parser.add_argument("--reset", action="store_true")
    options, counts = parser.parse_args(), Counter()
    shares = Counter(TASKS[episode % len(TASKS)] for episode in range(options.episodes))
    rows = [play(task, episodes, options, counts) for task, episodes in shares.items()]
    summary = {
        "episodes": sum(row["episodes"] for row in rows),
        "solved": sum(round(row["success_rate"] * row["episodes"]) for row in rows),
        "contacts": sum(row["collisions"] for row in rows),
        "mean_seconds": sum(row["mean_seconds"] * row["episodes"] for row in rows)
        / options.episodes,
        "closest_approach": min(row["closest_approach"] for row in rows),
        **{name: int(count) for name, count in counts.items()},
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
