"""Real robot nodes, each on a host of its own (see hosts.py), on simulated bases. Prints JSON.

clean           a perfect network
bad             30% packet loss and 50 ms of delay
partition       the team is split in two for 5 s in each episode
long-partition  the same for 60 s, which outlasts DDS's own leases
one-way         for 25 s of each episode, nothing that some robots send reaches the rest
kill            in each episode another robot is killed with SIGKILL, and restarted 4 s later
soak            a long run with changing landmarks, watching memory and stalls
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import IO, Any

from common import SEED, SWARM, flags
from hosts import Hosts

from swarm.bags.recording import Recording

#: Seconds into an episode at which a fault begins, and how long each lasts.
FAULT_AT, DEAD_SECONDS = 2.0, 4.0
PARTITION_SECONDS = {"partition": 5.0, "long-partition": 60.0, "one-way": 25.0}
WARM_SECONDS = 120.0


class Trial:
    def __init__(self, options: argparse.Namespace, hosts: Hosts, folder: Path) -> None:
        self.options, self.hosts, self._folder = options, hosts, folder
        self.robots: dict[int, subprocess.Popen[str]] = {}
        self._bags = (folder / f"bag{index}" for index in itertools.count())
        self._log = folder / "bases.log"
        self.memory: list[tuple[float, list[float]]] = []

    def start(
        self, host: int | str, arguments: list[str], errors: IO[str] | int
    ) -> subprocess.Popen[str]:
        command = [*self.hosts.on(host), *arguments]
        # So that the robots' notes of their teammates are this trial's alone.
        environment = {**os.environ, "ROS_HOME": str(self._folder)}
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        )
        self.hosts.callback(process.wait)
        self.hosts.callback(process.terminate)
        return process

    def start_robot(self, robot: int) -> None:
        recorded = {"record": next(self._bags)} if self.options.trial == "kill" else {}
        arguments = flags(
            id=robot, drive=self.options.drive, policy=self.options.policy, **recorded
        )
        self.robots[robot] = self.start(
            robot, [*SWARM, "robot", "coverage", *arguments], sys.stderr
        )

    def run(self) -> dict[str, Any]:
        options, started = self.options, time.monotonic()
        if options.trial == "bad":
            self.hosts.loss, self.hosts.delay = 0.3, 0.05
        for robot in range(options.n):
            self.start_robot(robot)
        episodes = 0 if options.trial == "soak" else options.episodes
        course = flags(n=options.n, drive=options.drive, episodes=episodes, seed=options.seed)
        with self._log.open("w") as log:
            bases = self.start(
                "bases",
                [*SWARM, "rehearse", "coverage", "--no-robots", "--network", "--json", *course],
                log,
            )
        disturbed, limit = (
            0,
            60 * options.minutes if options.trial == "soak" else 60 + 130 * episodes,
        )
        while bases.poll() is None and time.monotonic() - started < limit:
            time.sleep(0.2)
            self.memory.append(
                (time.monotonic() - started, [megabytes(node_of(p)) for p in self.robots.values()])
            )
            if self._log.read_text().count("new landmarks") > disturbed:
                self._disturb(disturbed)
                disturbed += 1
        bases.terminate()
        result = json.loads(bases.communicate()[0])
        for process in self.robots.values():
            process.terminate()
            process.wait()
        extra = {"kill": self._missed_ticks, "soak": self._memory_growth}.get(options.trial, dict)
        return {"trial": options.trial, **result, **extra()}

    def _disturb(self, episode: int) -> None:
        trial, n = self.options.trial, self.options.n
        if trial in PARTITION_SECONDS:
            time.sleep(FAULT_AT)
            self.hosts.one_way = trial == "one-way"
            self.hosts.island = set(range(1 + episode % (n - 1) if self.hosts.one_way else n // 2))
            time.sleep(PARTITION_SECONDS[trial])
            self.hosts.island = set()
        elif self.options.trial == "kill":
            time.sleep(FAULT_AT)
            victim = episode % self.options.n
            os.kill(node_of(self.robots[victim]), signal.SIGKILL)
            self.robots[victim].wait()
            time.sleep(DEAD_SECONDS)
            self.start_robot(victim)

    def _missed_ticks(self) -> dict[str, int]:
        """From the robots' own bags."""
        counts: Counter[str] = Counter(ticks=0, missed_ticks=0)
        for bag in self._folder.glob("bag*"):
            ticks = [tick.receipts[0].tick for tick in Recording(bag).ticks()]
            counts.update(ticks=len(ticks), missed_ticks=ticks[-1] - ticks[0] + 1 - len(ticks))
        return counts

    def _memory_growth(self) -> dict[str, float]:
        warm = next((sizes for at, sizes in self.memory if at >= WARM_SECONDS), self.memory[-1][1])
        growth = max(last - first for first, last in zip(warm, self.memory[-1][1], strict=True))
        return {"minutes": self.memory[-1][0] / 60, "robot_mb": max(warm), "most_growth_mb": growth}


def node_of(command: subprocess.Popen[str]) -> int:
    """The process of the node that a `swarm` command started, or the command's own until then."""
    children = Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split()
    return int(children[0]) if children else command.pid


def megabytes(process: int) -> float:
    return (
        int(Path(f"/proc/{process}/statm").read_text().split()[1])
        * os.sysconf("SC_PAGESIZE")
        / 2**20
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=["clean", "bad", *PARTITION_SECONDS, "kill", "soak"])
    for name, default in {
        "n": 6,
        "episodes": 20,
        "minutes": 30.0,
        "drive": "diff",
        "policy": "relay",
        "seed": SEED,
    }.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, Hosts(options.n) as hosts:
        print(json.dumps(Trial(options, hosts, Path(folder)).run()))


if __name__ == "__main__":
    main()
