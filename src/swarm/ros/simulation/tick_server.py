"""Leading simulated robots through ticks. The simulator and the bag player both do that."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import scipy.optimize  # noqa: F401  (loaded now, as it would otherwise stall a node's first tick)
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from pydantic import ValidationError
from std_msgs.msg import String

from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.protocol.receipt import Receipt
from swarm.ros import cdr, messages, qos
from swarm.ros.markers import Markers
from swarm.ros.node import SwarmNode, Watchdog
from swarm.ros.simulation.settings import MATCH_SECONDS, SILENCE_SECONDS, START_SECONDS
from swarm.ros.simulation.tf_publisher import TfPublisher
from swarm.world.arrays import Array

CHECK_SECONDS = 0.5


class TickServer(SwarmNode, ABC):
    """A subclass calls `begin_episode` and `begin_tick`, and is called back when each is over."""

    def serve(
        self, robots: Iterable[int], helpers: Iterable[str], rate: float, waits: bool
    ) -> None:
        """`helpers` must say once that they are ready. If it `waits`, no robot is ever late."""
        self._period, self._waits = 1 / rate if rate else 0.0, waits
        self.unhurried = not rate
        self._odometry = {
            robot: (
                self.create_publisher(Odometry, topics.odom(robot), qos.SENT),
                cdr.OdometryWriter(
                    messages.blank_odometry(topics.SIMULATION, topics.robot_name(robot))
                ),
            )
            for robot in robots
        }
        self._landmarks = self.create_publisher(PoseArray, topics.LANDMARKS, qos.latched(1))
        self.markers, self._tf = Markers(self, "swarm"), TfPublisher(self, topics.SIMULATION)
        self.create_subscription(String, topics.READY, self._on_ready, qos.FROM_EVERYONE)
        self.create_subscription(
            String, topics.RECEIPTS, self._on_receipt, qos.FROM_EVERYONE, raw=True
        )
        self.tick = 0
        self._unready = set(helpers)
        self._expected: set[int] = set()
        self._receipts: dict[int, Receipt] = {}
        self._watchdog = Watchdog()
        self._ticking = False
        self.tick_began = self.tick_answered = self._next_tick = 0.0

    @abstractmethod
    def on_episode_ready(self) -> None: ...

    @abstractmethod
    def on_tick_over(self, receipts: dict[int, Receipt]) -> None: ...

    def record(self, topic: str, message: Any, kind: type | None = None) -> None:
        """Called with each message that the robots are sent, and with their receipts."""

    def begin_episode(self, landmarks: Array) -> None:
        """The robots forget all they knew, and say when they have."""
        self._unready |= {f"{topics.robot_name(robot)} {self.tick}" for robot in self._odometry}
        message = messages.landmarks_message(
            landmarks, topics.SIMULATION, messages.stamp_of(self.tick)
        )
        self._landmarks.publish(message)
        self.record(topics.LANDMARKS, message)
        self._watchdog.feed()
        self.due = time.monotonic() + CHECK_SECONDS

    def begin_tick(self, observations: dict[int, list[float]], paced: bool = True) -> None:
        now = time.monotonic()
        self._expected, self._receipts, self._ticking = set(observations), {}, True
        # Keep to the beat, unless a stall has left too little of this tick.
        on_time = now - self._next_tick < 0.1 * self._period
        self._next_tick = (self._next_tick if on_time else now) + self._period * paced
        self.tick_began, self.tick_answered = now, math.inf
        for robot, own in observations.items():
            publisher, writer = self._odometry[robot]
            message = writer.message(self.tick, *own)
            publisher.publish(message)
            self.record(topics.odom(robot), message, Odometry)
        if self._tf.is_watched:
            poses = {robot: (*own[:2], 0.0) for robot, own in observations.items()}
            self._tf.publish(messages.stamp_of(self.tick), poses)
        self._watchdog.feed()
        self.due = now

    def wake(self, now: float) -> None:
        self.due = now + CHECK_SECONDS
        if not self._ticking:
            self._await_episode(now)
        elif self._waits and self._expected - self._receipts.keys():
            if self._watchdog.expired(now, SILENCE_SECONDS):
                raise SwarmError(
                    f"{self.suspects(self._expected - self._receipts.keys())} stopped answering"
                )
        elif now < self._next_tick:
            self.due = min(self.due, self._next_tick)
        else:
            self._ticking = False
            self.tick_answered = min(self.tick_answered, now)
            self.tick += 1
            self.on_tick_over(self._receipts)

    def suspects(self, silent: set[int]) -> str:
        return ", ".join(map(topics.robot_name, sorted(silent)))

    def _await_episode(self, now: float) -> None:
        waiting = {name.split()[0] for name in self._unready} or self._unmatched()
        if not waiting:
            self.on_episode_ready()
        elif self._watchdog.expired(now, SILENCE_SECONDS if self.tick else START_SECONDS):
            # Nodes wait for each other, so one that is absent explains the rest.
            names = ", ".join(sorted(waiting - set(self.get_node_names()) or waiting, key=_natural))
            raise SwarmError(f"{names} {'stopped answering' if self.tick else 'never started'}")
        elif not self._unready:
            self.due = now + MATCH_SECONDS

    def _unmatched(self) -> set[str]:
        """Discovery is not mutual: a robot may know of this node before this node knows of it."""
        if self.tick:
            return set()
        if self.count_publishers(topics.RECEIPTS) < len(self._odometry):
            return {"a robot"}
        deaf = (k for k, (odom, _) in self._odometry.items() if not odom.get_subscription_count())
        return set(map(topics.robot_name, deaf))

    def _on_ready(self, message: String) -> None:
        if message.data in self._unready:
            self._unready.remove(message.data)
            self._watchdog.feed()
            self.due = 0.0

    def _on_receipt(self, message: bytes) -> None:
        self.record(topics.RECEIPTS, message, String)
        try:
            receipt = Receipt.model_validate_json(cdr.text_of(message))
        except ValidationError:
            return
        if self._ticking and receipt.tick == self.tick and receipt.robot in self._expected:
            self._receipts[receipt.robot] = receipt
            if len(self._receipts) == len(self._expected):
                self.due = self.tick_answered = time.monotonic()


def _natural(name: str) -> tuple[int, str]:
    return len(name), name
