"""Recording: a tape that any node can write to, and the node that tapes a simulation."""

import math
import time
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import String, UInt8MultiArray

from swarm.bags.settings import check_new_bag
from swarm.bags.writer import BagWriter
from swarm.config import own_part
from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.ros import wire
from swarm.ros.node import SwarmNode
from swarm.ros.settings import RecorderSettings
from swarm.validation import check

#: When asked to stop, the recorder goes on until it has been this quiet, but no longer than that.
QUIET_SECONDS, MOST_DRAIN_SECONDS = 0.3, 3.0
CHECK_SECONDS = 0.05


def _type_name(message_type: type) -> str:
    return f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"


class Tape:
    """A failed tape is reported once. The robot that holds it drives on."""

    def __init__(self, folder: Path, node: Node) -> None:
        self._node, self._writer = node, BagWriter(folder)
        self._prefix = node.get_namespace().rstrip("/") + "/"
        self._reported = False

    @property
    def failure(self) -> str | None:
        return self._writer.failure

    def add(self, topic: str, message: Any) -> None:
        self.add_raw(topic, _type_name(type(message)), serialize_message(message))
        if self.failure and not self._reported:
            self._reported = True
            self._node.get_logger().error(self.failure)

    def add_raw(self, topic: str, type_name: str, data: bytes) -> None:
        self._writer.write(self._prefix + topic, type_name, data)

    def close(self) -> None:
        self._writer.close()
        if self.failure:
            raise SwarmError(self.failure)


class RecorderNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("recorder", **options)
        settings = check(RecorderSettings, own_part(RecorderSettings, self.given()))
        self.show_settings(settings)
        check_new_bag(settings.record)
        self._tape, self._robots = Tape(settings.record, self), settings.n
        self._heard, self._asked_to_stop = 0.0, math.inf
        recorded = {
            topics.RUN: String,
            topics.MODEL: UInt8MultiArray,
            topics.LANDMARKS: PoseArray,
            topics.FRAMES: UInt8MultiArray,
            topics.RECEIPTS: String,
            **{topics.odom(robot): Odometry for robot in range(settings.n)},
        }
        for topic, message_type in recorded.items():
            callback = partial(self._on_message, topic, _type_name(message_type))
            self.create_subscription(message_type, topic, callback, wire.FROM_EVERYONE, raw=True)
        self._ready = self.create_publisher(String, topics.READY, wire.kept(1))
        self._announced, self.due, self.unhurried = False, 0.0, True

    def wake(self, now: float) -> None:
        self.due = now + CHECK_SECONDS
        self.finished = bool(self._tape.failure)
        if not self._announced and self.count_publishers(topics.RECEIPTS) >= self._robots:
            self._announced = True
            self._ready.publish(String(data="recorder"))

    def is_draining(self, now: float) -> bool:
        self._asked_to_stop = min(self._asked_to_stop, now)
        busy = now - max(self._heard, self._asked_to_stop) < QUIET_SECONDS
        return busy and now - self._asked_to_stop < MOST_DRAIN_SECONDS

    def close(self) -> None:
        self._tape.close()

    def _on_message(self, topic: str, type_name: str, data: bytes) -> None:
        self._heard = time.monotonic()
        self._tape.add_raw(topic, type_name, data)
