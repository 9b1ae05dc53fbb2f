"""Recording a node's messages in a bag."""

import math
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import UInt8MultiArray

from swarm.bags.settings import check_new_bag
from swarm.bags.writer import BagWriter
from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.ros import qos

#: After a run, recording goes on until it has been this quiet, but no longer than that.
QUIET_SECONDS, MOST_DRAIN_SECONDS = 0.3, 3.0


@cache
def _type_name(message_type: type) -> str:
    return f"{message_type.__module__.split('.')[0]}/msg/{message_type.__name__}"


class Recorder:
    def __init__(self, folder: Path, node: Node) -> None:
        check_new_bag(folder)
        self._writer = BagWriter(folder)
        self._prefix = node.get_namespace().rstrip("/") + "/"

    @property
    def failure(self) -> str | None:
        return self._writer.failure

    def add(self, topic: str, message: Any, kind: type | None = None) -> None:
        """A message that is serialised already comes with its `kind`."""
        if kind is None:
            message, kind = serialize_message(message), type(message)
        self._writer.write(self._prefix + topic, _type_name(kind), message)

    def close(self) -> None:
        self._writer.close()
        if self.failure:
            raise SwarmError(self.failure)


class SimulationRecorder(Recorder):
    """It listens in on the robots from the simulator's own node, so no run can outpace it."""

    def __init__(self, folder: Path, node: Node) -> None:
        super().__init__(folder, node)
        self._heard, self._ended = 0.0, math.inf
        on_frame = partial(self.add, topics.FRAMES, kind=UInt8MultiArray)
        node.create_subscription(
            UInt8MultiArray, topics.FRAMES, on_frame, qos.FROM_EVERYONE, raw=True
        )

    def add(self, topic: str, message: Any, kind: type | None = None) -> None:
        self._heard = time.monotonic()
        super().add(topic, message, kind)

    def is_draining(self, now: float) -> bool:
        self._ended = min(self._ended, now)
        busy = now - max(self._heard, self._ended) < QUIET_SECONDS
        return busy and now - self._ended < MOST_DRAIN_SECONDS
