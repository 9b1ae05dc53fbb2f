"""A robot's health, once a second and whenever its owner makes it due."""

from collections.abc import Callable
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from swarm.protocol import topics
from swarm.protocol.inbox import Inbox
from swarm.ros import qos
from swarm.ros.node import SwarmNode

PERIOD_SECONDS = 1.0
DROP_REASONS = ("cut short", "oversized", "not finite", "repeated", "out of order", "foreign")
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


class Health(NamedTuple):
    level: bytes
    message: str
    peers_heard: int
    #: For each robot known, the seconds since its last frame.
    frame_ages: list[float]
    missed_deadlines: int


class Diagnostics:
    def __init__(
        self, node: SwarmNode, robot: int, inbox: Inbox, health: Callable[[float], Health]
    ) -> None:
        self._node, self._name = node, topics.robot_name(robot)
        self._inbox, self._health = inbox, health
        self._full_name = f"{node.get_namespace()}/{self._name}".lstrip("/")
        # Aggregators read the global topic, whatever the team's namespace.
        self._publishers = [
            node.create_publisher(DiagnosticArray, name, qos.reliable(10))
            for name in node.distinct_topics(topics.DIAGNOSTICS, "/diagnostics")
        ]
        self.due = 0.0

    def wake(self, now: float) -> None:
        if now < self.due:
            return
        self.due, health = now + PERIOD_SECONDS, self._health(now)
        for publisher in self._publishers:
            if publisher.get_subscription_count():
                message = DiagnosticArray(status=[self._status(health)])
                message.header.stamp = self._node.get_clock().now().to_msg()
                publisher.publish(message)

    def _status(self, health: Health) -> DiagnosticStatus:
        inbox = self._inbox
        values = {
            "peers heard": health.peers_heard,
            "oldest frame age": f"{max(health.frame_ages, default=0):.3f}",
            "frames received": inbox.received,
            "frame loss": f"{inbox.loss:.3f}",
            "missed deadlines": health.missed_deadlines,
            **{f"dropped: {reason}": inbox.dropped[reason] for reason in DROP_REASONS},
        }
        return DiagnosticStatus(
            level=health.level,
            name=f"swarm: {self._full_name}",
            hardware_id=self._name,
            message=health.message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
