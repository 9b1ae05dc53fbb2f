"""A robot's health, once a second."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from swarm.protocol import topics
from swarm.protocol.inbox import Inbox
from swarm.ros import wire

PERIOD_SECONDS = 1.0
DROP_REASONS = ("cut short", "oversized", "not finite", "repeated", "out of order", "foreign")


class Diagnostics:
    def __init__(self, node: Node, robot: int, inbox: Inbox) -> None:
        self._node, self._name, self._inbox = node, topics.robot_name(robot), inbox
        self._publisher = node.create_publisher(
            DiagnosticArray, topics.DIAGNOSTICS, wire.reliable(10)
        )
        self.due = 0.0
        self.missed_deadlines = 0
        #: Why the robot is holding still, if it is.
        self.holding: str | None = None
        self._shared: set[int] = set()

    def wake(self, now: float) -> None:
        if now < self.due:
            return
        self.due = now + PERIOD_SECONDS
        shared = self._inbox.shared_ids(now)
        for robot in shared - self._shared:
            self._node.get_logger().error(f"two robots have id {robot}")
        self._shared = shared
        if self._publisher.get_subscription_count():
            message = DiagnosticArray(status=[self._status(now)])
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._publisher.publish(message)

    def _status(self, now: float) -> DiagnosticStatus:
        inbox = self._inbox
        ages = [now - peer.last_heard for peer in inbox.bodies(now)]
        values = {
            "peers heard": len(inbox.live(now)),
            "oldest frame age": f"{max(ages, default=0):.3f}",
            "frames received": inbox.received,
            "frame loss": f"{inbox.loss:.3f}",
            "missed deadlines": self.missed_deadlines,
            **{f"dropped: {reason}": inbox.dropped[reason] for reason in DROP_REASONS},
        }
        level, text = (
            (DiagnosticStatus.WARN, self.holding) if self.holding else (DiagnosticStatus.OK, "ok")
        )
        if self._shared:
            level, text = DiagnosticStatus.ERROR, f"two robots have id {min(self._shared)}"
        return DiagnosticStatus(
            level=level,
            name=f"swarm: {self._name}",
            hardware_id=self._name,
            message=text,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
