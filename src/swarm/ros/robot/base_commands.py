"""Velocity commands, in the type that the base subscribes to."""

from contextlib import suppress
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from swarm.protocol import topics
from swarm.robot import geometry
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Hold
from swarm.ros import qos
from swarm.ros.node import SwarmNode

TYPES = {"TwistStamped": TwistStamped, "Twist": Twist}
#: Nodes that only watch. They take whichever type is offered, and move no wheels.
TOOLS = ("_ros2cli", "rosbag2_", "rviz", "rqt_", "foxglove_bridge", "plotjuggler")


class BaseCommands:
    def __init__(self, node: SwarmNode, settings: RealRobotSettings) -> None:
        self._node, self._wanted = node, settings.cmd_vel_type
        self._topic = topics.of_base(settings.base_name, "cmd_vel")
        self._odometry_topic = topics.of_base(settings.base_name, "odom")
        self._type: str = "TwistStamped" if self._wanted == "auto" else self._wanted
        self._publisher = self._open()

    def publish(self, command: geometry.Twist, frame: str, is_stamped: bool) -> Any:
        """Gives the message."""
        message = twist = Twist()
        twist.linear.x, twist.linear.y = command.linear.real, command.linear.imag
        twist.angular.z = float(command.turn)
        if self._type == "TwistStamped":
            message = TwistStamped(twist=twist)
            message.header.frame_id = frame
            if is_stamped:
                message.header.stamp = self._node.get_clock().now().to_msg()
        if self._publisher:
            self._publisher.publish(message)
        return message

    def match(self) -> Hold | None:
        """Follow the base's type, unless one is set. Gives why the commands reach no base."""
        offered, name = self._types_subscribed(), self._node.resolve_topic_name(self._topic)
        if self._wanted == "auto" and offered and self._type != offered[0]:
            self.publish(geometry.STOP, "", is_stamped=False)
            self._node.destroy_publisher(self._publisher)
            self._type, self._publisher = offered[0], None
        # Fast DDS allows a topic one type at a time, and the executor may still hold the old one.
        with suppress(RuntimeError):
            self._publisher = self._publisher or self._open()
        if not offered:
            return Hold("holding", f"nobody listens to {name}; start the base, or set base")
        if self._type not in offered:
            reason = f"nobody listens to {name} as {self._type}; set cmd_vel_type to {offered[0]}"
            return Hold("holding", reason, "restart")
        if not (self._publisher and self._publisher.get_subscription_count()):
            return Hold("holding", f"nobody listens to {name} yet, or with a QoS that matches")
        return None

    def _open(self) -> Any:
        return self._node.create_publisher(TYPES[self._type], self._topic, qos.reliable(1))

    def _types_subscribed(self) -> list[str]:
        """The likeliest first. A node that also publishes the odometry is surely the base."""
        node = self._node
        listeners = [
            (each.topic_type.rpartition("/")[2], (each.node_namespace, each.node_name))
            for each in node.get_subscriptions_info_by_topic(self._topic)
            if not each.node_name.startswith(TOOLS)
        ]
        bases = {
            (each.node_namespace, each.node_name)
            for each in node.get_publishers_info_by_topic(self._odometry_topic)
        }
        listeners.sort(key=lambda each: (each[1] not in bases, each[0] != self._type))
        return [type_name for type_name, _ in listeners if type_name in TYPES]
