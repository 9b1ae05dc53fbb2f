"""Times every interface, beside the peers, and writes docs/speed.md. Use an idle machine.

The peers are VMAS and mpe2: pip install vmas mpe2. A row whose program is missing says so.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import usual_design
from common import SEED, SWARM, flags, machine, publish, run_state, table

ABSENT = "not installed"
#: A child inherits its parent's peak memory, so a small Python stands between.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[2:])
megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(time.perf_counter() - began, megabytes, status, file=open(sys.argv[1], "w"))
"""


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(self.output[self.output.index("{") : self.output.rindex("}") + 1])


def timed(*command: object, status: int = 0) -> Timed:
    """The memory is the peak of the command's largest process."""
    with tempfile.NamedTemporaryFile("r") as peak:
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, peak.name, *map(str, command)],
            capture_output=True,
            text=True,
        )
        seconds, megabytes, code = map(float, peak.read().split())
    if code != status:
        raise RuntimeError(done.stdout + done.stderr)
    return Timed(seconds, megabytes, done.stdout)


def run(**options: object) -> Timed:
    return timed(*SWARM, "run", "coverage", "--json", *flags(seed=SEED, **options))


def commands(work: Path) -> str:
    rows = [["`python -c 'import swarm'`", timed(sys.executable, "-c", "import swarm")]]
    rows.append(
        [
            "`swarm eval coverage --n 0`, an error",
            timed(*SWARM, "eval", "coverage", "--n", 0, status=2),
        ]
    )
    for words in (
        "--help",
        "run --help",
        *(f"eval coverage --episodes {count}" for count in (1, 1000, 10_000)),
        "eval coverage --policy thesis --n 10 --episodes 1000",
        "eval coverage --n 100 --arena 13 --episodes 10",
        *(
            f"train coverage --policy thesis --n 6 --steps {steps} --out MODEL --overwrite"
            for steps in (20_000, 200_000)
        ),
        *(f"run coverage --rate 0 --episodes {count}" for count in (10, 100)),
        "run coverage --rate 0 --n 50 --arena 9 --episodes 3",
    ):
        rows.append(
            [
                f"`swarm {words}`",
                timed(*SWARM, *(work / "m" if w == "MODEL" else w for w in words.split())),
            ]
        )
    return table(
        ["Command", "Seconds", "Peak MB"],
        [[name, f"{t.seconds:.2f}", f"{t.megabytes:.0f}"] for name, t in rows],
    )


def nodes(work: Path) -> str:
    rows = []
    for n, ticks, rounds in ((10, 200, 7), (20, 30, 3)):
        pairs = [
            (
                run(n=n, rate=0, episodes=30).result["ticks_per_second"],
                usual_design.ticks_per_second(n, ticks),
            )
            for _ in range(rounds)
        ]
        ours, usual = map(statistics.median, zip(*pairs, strict=True))
        rows.append(
            [
                f"Lock-step ticks per second, n = {n}",
                f"{ours:.0f}, against {usual:.1f}: {ours / usual:.1f} times",
            ]
        )
    for n, arena, episodes in ((20, 4, 50), (50, 9, 5)):
        timing = run(n=n, arena=arena, episodes=episodes).result
        missed = f"{timing['missed_deadlines']} of {n * timing['ticks']:,} robot-ticks"
        missed += f"; 99% of ticks within {timing['tick_ms_p99']:.0f} ms"
        rows.append([f"Deadlines missed at 10 Hz, n = {n}, arena {arena}", missed])
    rows.append(
        [
            "Seconds to the first tick, `swarm run`, n = 6",
            f"{run(n=6, episodes=1).result['startup_s']:.1f}",
        ]
    )
    launched = ABSENT
    if shutil.which("ros2"):
        result = timed(
            "ros2", "launch", "swarm", "coverage.launch.py", "episodes:=1", "max_steps:=1"
        )
        launched = f"{result.seconds:.1f}"
    rows.append(["Seconds for `ros2 launch` to start, play one tick and end, n = 6", launched])
    return table(["Work", "Measured"], rows)


def robot(work: Path) -> str:
    """A run is over in under a second, so each figure is the median of several, taken in turn."""
    names, sizes = ("relay", "thesis", "gossip"), ((10, 4, 200), (100, 13, 8))
    runs = [[[own_work(name, *size) for size in sizes] for name in names] for _ in range(7)]
    rows = [
        [name, *(f"{1000 * seconds:.2f}" for seconds in medians)]
        for name, medians in zip(names, np.median(runs, 0), strict=True)
    ]
    return table(["Policy", "ms at n = 10", "ms at n = 100"], rows)


def own_work(name: str, n: int, arena: float, ticks: int) -> float:
    """The median time of robot 0's ticks: decoding, every hop, the decision and the receipt."""
    from swarm.policies.catalogue import load_for_acting
    from swarm.policies.team import Teams, observe
    from swarm.protocol.agent import Agent
    from swarm.protocol.frame import Frame, Header
    from swarm.protocol.inbox import Inbox
    from swarm.protocol.receipt import Scene
    from swarm.world.settings import WorldSettings
    from swarm.world.world import World

    policy, world = (
        load_for_acting(name, "coverage"),
        World(WorldSettings(n=n, arena=arena), SEED, [0]),
    )
    teams, agent, times = Teams(policy, 1, n), Agent(policy, 0, ""), []
    inbox = Inbox(agent.read, 0, agent.boot, 3)
    agent.reset(Scene(landmarks=world.landmarks[0].tolist()))
    for tick in range(ticks):
        actions, own, hops = (
            teams.tick(teams.moment(*observe(policy, world))).logits.argmax(-1),
            world.sensed()[0, 0].tolist(),
            [],
        )
        for hop, said in enumerate(teams.said):
            header = Header(
                hop, 0, 0, 3 * tick + hop, tick, agent.model, agent.scene_checksum, 0, 0
            )
            rows = {
                k: said[0, k].numpy() for k in np.flatnonzero(world.deliveries[0, hop, 0]).tolist()
            }
            hops.append(
                [Frame.of(header._replace(sender=k), r[r.any(-1)]).data for k, r in rows.items()]
            )
        began = time.perf_counter()
        agent.begin(tick, tick, own, own[:2])
        for arrived in hops:
            agent.speak()
            agent.listen([inbox.accept(data, began) for data in arrived])
        agent.decide().model_dump_json()
        times.append(time.perf_counter() - began)
        world.step(actions.numpy())
    return statistics.median(times)


def per_second(step: Callable[[], object], count: int, each: int) -> float:
    step()
    began = time.process_time()
    for _ in range(count):
        step()
    return count * each / (time.process_time() - began)


def stepping(work: Path) -> str:
    rows = []
    for teams, peer, name in (
        (1, mpe_stepper, "mpe2"),
        (32, vmas_stepper, "vmas"),
        (1024, vmas_stepper, "vmas"),
    ):
        ours = per_second(our_stepper(teams), 300, teams)
        theirs = per_second(peer(teams), 300, teams) if find_spec(name) else None
        rows.append(
            [
                teams,
                f"{ours:,.0f}",
                *([f"{name}: {theirs:,.0f}", f"{ours / theirs:.1f}"] if theirs else [ABSENT, ""]),
            ]
        )
    return table(["Environments", "Ours", "`simple_spread`", "Ratio"], rows)


def our_stepper(teams: int) -> Callable[[], object]:
    from swarm.world.settings import WorldSettings
    from swarm.world.world import World

    world, rng = World(WorldSettings(n=6), SEED, range(teams)), np.random.default_rng(SEED)

    def step() -> None:
        world.step(rng.integers(5, size=(teams, 6)))
        world.sensed(), world.rewards()
        if (finished := world.solved() | world.timed_out()).any():
            world.restart(finished)

    return step


def vmas_stepper(teams: int) -> Callable[[], object]:
    import torch
    import vmas

    torch.set_num_threads(1)
    env = vmas.make_env("simple_spread", teams, continuous_actions=False, n_agents=6, seed=SEED)
    return lambda: env.step(list(torch.randint(5, (6, teams, 1))))


def mpe_stepper(teams: int) -> Callable[[], object]:
    from mpe2 import simple_spread_v4

    env = simple_spread_v4.parallel_env(N=6, max_cycles=10**6)
    env.reset(SEED)
    return lambda: env.step({agent: env.action_space(agent).sample() for agent in env.agents})


def training(work: Path) -> str:
    from swarm.files import share_directory

    exact = work / "float32.yaml"
    exact.write_text(
        (share_directory() / "config" / "train" / "thesis.yaml").read_text()
        + "precision: float32\n"
    )
    rows = []
    for n in (3, 6, 10):
        rates = []
        for preset in ("thesis", exact):
            timed(
                *SWARM,
                "train",
                "coverage",
                "--overwrite",
                *flags(policy="thesis", preset=preset, n=n, steps=3 * 4096, out=work / "ppo"),
            )
            state = run_state(work / "ppo")
            rates.append(f"{state.steps / state.cpu_seconds:,.0f}")
        rows.append([n, *rates])
    return table(["n", "Default", "`precision: float32`"], rows)


def bags(work: Path) -> str:
    rates: dict[bool, list[float]] = {False: [], True: []}
    for attempt in range(7):
        for records, measured in rates.items():
            where = {"record": work / f"short{attempt}"} if records else {}
            measured.append(run(n=10, rate=0, episodes=42, **where).result["ticks_per_second"])
    plain, recorded = map(statistics.median, rates.values())
    run(n=10, rate=0, episodes=420, record=work / "long")
    rows = []
    for bag in (work / "short0", work / "long"):
        verify = timed(*SWARM, "replay", bag, "--verify")
        report = timed(*SWARM, "report", bag, "--out", work / "page.html")
        rows.append(
            [
                f"{int(verify.output.split()[1]) // 10:,}",
                f"{sum(map(os.path.getsize, bag.iterdir())) / 2**20:.0f}",
                *(f"{t.seconds:.1f} s, {t.megabytes:.0f} MB" for t in (verify, report)),
                seconds_to_open(work / "page.html"),
            ]
        )
    live = timed(*SWARM, "replay", work / "short0", "--rate", 0)
    return (
        f"Recording ten robots in lock step took the rate from {plain:.0f} to {recorded:.0f} "
        f"ticks a second, a cost of {1 - recorded / plain:.0%} (medians of seven runs, in turn). "
        f"Playing the short bag to live nodes with `--rate 0` took {live.seconds:.0f} s.\n\n"
    ) + table(["Ticks", "MB on disk", "`replay --verify`", "`report`", "Page opens in"], rows)


def seconds_to_open(page: Path) -> str:
    if not (shutil.which("chromium") and find_spec("playwright")):
        return ABSENT
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.locator("#clock", has_text="tick").wait_for()
        return f"{time.perf_counter() - began:.1f} s"


def main() -> None:
    sections = {part.__name__: part for part in (commands, nodes, robot, stepping, training, bags)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as work:
            publish("speed.md", name, sections[name](Path(work)))
    publish("speed.md", "machine", f"Measured on {machine()}.")


if __name__ == "__main__":
    main()
