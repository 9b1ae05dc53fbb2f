"""Simulated robots' places in TF, where tf2's messages are installed."""

import math
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node

from swarm.protocol import topics
from swarm.ros import qos


class TfPublisher:
    def __init__(self, node: Node, frame: str) -> None:
        self._frame, self._publisher = frame, None
        if find_spec("tf2_msgs"):
            from tf2_msgs.msg import TFMessage

            # Relative, as in Nav2, so that each namespace has a tree of its own.
            self._publisher = node.create_publisher(TFMessage, "tf", qos.reliable(100))

    @property
    def is_watched(self) -> bool:
        return bool(self._publisher and self._publisher.get_subscription_count())

    def publish(self, stamp: Time, poses: Mapping[int, Sequence[float]]) -> None:
        """Each pose is x, y and yaw."""
        assert self._publisher
        message = self._publisher.msg_type()
        for robot, (x, y, yaw) in poses.items():
            each = TransformStamped(child_frame_id=f"{topics.robot_name(robot)}/base_link")
            each.header.frame_id, each.header.stamp = self._frame, stamp
            place, rotation = each.transform.translation, each.transform.rotation
            place.x, place.y, rotation.z, rotation.w = x, y, math.sin(yaw / 2), math.cos(yaw / 2)
            message.transforms.append(each)
        self._publisher.publish(message)
