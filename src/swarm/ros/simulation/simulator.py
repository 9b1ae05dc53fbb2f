"""The simulator node: the batched world with one team in it, moved by the robots' receipts."""

import os
import sys
import time
from collections import Counter
from typing import Any

import numpy as np
from std_msgs.msg import UInt8MultiArray

from swarm.config import SimulatorSettings, resolve
from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.protocol.radio_packets import Links
from swarm.protocol.receipt import Receipt
from swarm.results import describe, print_results
from swarm.ros import cdr, qos
from swarm.ros.recorder import SimulationRecorder
from swarm.ros.run_card import announce_run
from swarm.ros.simulation.settings import SILENCE_SECONDS
from swarm.ros.simulation.tick_server import TickServer
from swarm.world.dynamics import COAST
from swarm.world.tally import Tally
from swarm.world.trace import Trace
from swarm.world.world import World

STATUS_SECONDS = 0.1
CLEAR_LINE = "\r\033[K"


class Timing:
    """Tick times as a histogram, so that memory stays flat."""

    def __init__(self) -> None:
        self._started = float(os.environ.get("SWARM_STARTED_AT", time.time()))
        self._startup = self._first = self._last = 0.0
        self._milliseconds: Counter[float] = Counter()
        self.missed = 0

    def first_tick(self) -> None:
        self._startup, self._first = time.time() - self._started, time.monotonic()

    def add(self, seconds: float) -> None:
        self._milliseconds[float(f"{1000 * seconds:.3g}")] += 1
        self._last = time.monotonic()

    def summary(self) -> dict[str, float]:
        times, counts = np.array(sorted(self._milliseconds.items()) or [(0, 0)]).T
        ticks = int(counts.sum())
        return {
            "ticks": ticks,
            "ticks_per_second": ticks / (self._last - self._first) if ticks else 0.0,
            "tick_ms_p99": float(times[np.searchsorted(counts.cumsum(), 0.99 * ticks)]),
            "startup_s": self._startup,
            "missed_deadlines": self.missed,
        }


class SimulatorNode(TickServer):
    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        self.settings = settings = resolve(SimulatorSettings, self.given())
        self.show_settings(settings)
        self._scenario = settings.read_scenario()
        card = announce_run(self, settings, topics.SIMULATION, settings.radio_range, settings.n)
        self._recorder = SimulationRecorder(settings.record, self) if settings.record else None
        for topic, message in card:
            self.record(topic, message)
        self._tally, self._timing = Tally(), Timing()
        self._trace = Trace(settings, settings.episodes) if settings.trace else None
        self._silent_ticks = np.zeros(settings.n + 1)
        self._live, self._status_due = sys.stderr.isatty(), 0.0
        self._links = self.create_publisher(UInt8MultiArray, topics.LINKS, qos.latched(4))
        helpers = ["radio"] * (settings.transport == "radio")
        self.serve(range(settings.n), helpers, settings.rate, waits=not settings.rate)
        self._next_episode()

    def on_episode_ready(self) -> None:
        if not self.tick:
            self._timing.first_tick()
        self._next_tick_of_episode()

    def on_tick_over(self, receipts: dict[int, Receipt]) -> None:
        world, robots = self._world, range(self.settings.n)
        self._timing.add(self.tick_answered - self.tick_began)
        self._count_the_late(receipts)
        actions = np.array([[receipts[k].action if k in receipts else COAST for k in robots]])
        if self._trace:
            self._trace.step(world, actions)
        else:
            world.step(actions)
        solved = world.solved()
        finished = solved | world.timed_out()
        if finished[0]:
            self._tally.add(world, solved, finished)
            outcome = f"solved in {world.steps[0]} steps" if solved[0] else "failed"
            self._clear_status()
            self.get_logger().info(f"episode {self._tally.episodes}: {outcome}")
            self._next_episode()
        else:
            self._next_tick_of_episode()
        self._show(world, receipts)

    def suspects(self, silent: set[int]) -> str:
        if self.settings.transport == "radio" and len(silent) == self.settings.n:
            return "radio"
        return super().suspects(silent)

    def record(self, topic: str, message: Any, kind: type | None = None) -> None:
        if self._recorder:
            self._recorder.add(topic, message, kind)
            self.finished |= bool(self._recorder.failure)

    def is_draining(self, now: float) -> bool:
        return bool(self._recorder and self._recorder.is_draining(now))

    def close(self) -> None:
        self._clear_status()
        try:
            if self._tally.episodes:
                self._report()
        finally:
            if self._recorder:
                self._recorder.close()

    def _report(self) -> None:
        if self._trace and self.settings.trace:
            self._trace.save(self.settings.trace, self._tally.episodes)
        row = {**describe(self.settings), **self._tally.summary(), **self._timing.summary()}
        print_results([row], self.settings.as_json)

    def _next_episode(self) -> None:
        settings, episode = self.settings, self._tally.episodes
        self.finished = 0 < settings.episodes <= episode
        if not self.finished:
            self._world = World(settings, settings.seed, [episode], self._scenario)
            self.begin_episode(self._world.landmarks[0])

    def _next_tick_of_episode(self) -> None:
        world = self._world
        if self.settings.transport == "radio":
            self._links.publish(cdr.serialise_bytes(Links(self.tick, world.deliveries[0]).encode()))
        sensed = np.concatenate([world.sensed_positions[0], world.sensed_velocities[0]], -1)
        self.begin_tick(dict(enumerate(sensed.tolist())))

    def _count_the_late(self, receipts: dict[int, Receipt]) -> None:
        """In real time nobody is waited for, so a dead node shows only as a long run of misses."""
        settings = self.settings
        absent = [robot not in receipts for robot in range(settings.n)]
        late = sum(receipt.late for receipt in receipts.values())
        self._timing.missed += sum(absent) + late
        no_radio = settings.transport == "radio" and late == settings.n
        self._silent_ticks = (self._silent_ticks + 1) * [*absent, no_radio]
        dead = np.flatnonzero(self._silent_ticks > SILENCE_SECONDS * settings.rate).tolist()
        if dead:
            names = ("radio" if k == settings.n else topics.robot_name(k) for k in dead)
            raise SwarmError(
                f"{', '.join(names)} stopped answering, or cannot keep up with the rate"
            )

    def _show(self, world: World, receipts: dict[int, Receipt]) -> None:
        goals = [receipts[robot].goal for robot in sorted(receipts)]
        shown = np.array(goals) if len(goals) == self.settings.n and None not in goals else None
        self.markers.show(
            topics.SIMULATION, world.positions[0], world.landmarks[0], shown, links=world.links[0]
        )
        if self._live and self.tick_began >= self._status_due:
            self._status_due = self.tick_began + STATUS_SECONDS
            print(
                f"{CLEAR_LINE}episode {world.episodes[0] + 1}  step {world.steps[0]}  "
                f"distance {world.distance()[0]:.2f}  links {world.links.sum() // 2}  "
                f"solved {self._tally.solved}/{self._tally.episodes}  missed {self._timing.missed}",
                end="",
                file=sys.stderr,
                flush=True,
            )

    def _clear_status(self) -> None:
        if self._live:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
