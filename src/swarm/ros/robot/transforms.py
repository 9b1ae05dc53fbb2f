"""The robot's pose from TF. This module needs tf2_ros."""

from functools import partial
from typing import Any

from rclpy.time import Time
from tf2_msgs.msg import TFMessage
from tf2_ros import Buffer, TransformException

from swarm.protocol import topics
from swarm.robot.geometry import Pose
from swarm.robot.localisation import PoseReading, is_private
from swarm.robot.localiser import Fix
from swarm.robot.settings import RealRobotSettings
from swarm.ros import messages, qos
from swarm.ros.node import SwarmNode

USUAL_BASE_FRAMES = ("base_link", "base_footprint")
#: A stamp this many seconds before the last of its frame comes from a clock that was set back.
SET_BACK_SECONDS = 1.0


def trees_of(node: SwarmNode, settings: RealRobotSettings) -> list["TransformTree"]:
    """Nav2 gives each robot a tree of its own. Other labs share one, and prefix their frames."""
    names = node.distinct_topics(topics.of_base(settings.base_name, "tf"), "tf", "/tf")
    return [TransformTree(node, settings, name) for name in names]


class TransformTree:
    def __init__(self, node: SwarmNode, settings: RealRobotSettings, topic: str) -> None:
        self._node, self._settings, self._buffer = node, settings, Buffer()
        self._parents: dict[str, str] = {}
        self._stamps: dict[str, float] = {}
        self._has_news, self._fixed_at = False, 0.0
        self._subscriptions = [
            node.listen(TFMessage, topic, self._on_message, qos.best_effort(100)),
            node.listen(
                TFMessage,
                f"{topic}_static",
                partial(self._on_message, is_static=True),
                qos.latched(100),
            ),
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def find_base(self, odometry_frame: str | None, map_frame: str) -> str | None:
        """The base's frame, if this tree joins it to the map."""
        settings = self._settings
        named = settings.base_frame or odometry_frame
        namespace = settings.base_name.strip("/").rpartition("/")[2]
        candidates = (
            (prefix + name).lstrip("/")
            for prefix in (settings.frame_prefix or f"{namespace}/", "")
            for name in ([named] if named else USUAL_BASE_FRAMES)
        )
        # Once a frame of its own has been heard, one without a prefix must be another robot's.
        frame = next((frame for frame in candidates if frame in self._parents), None)
        is_joined = frame and self._ancestors(frame)[-1] == self._ancestors(map_frame)[-1]
        return frame if is_joined else None

    def read(self, map_frame: str, base_frame: str) -> tuple[PoseReading, Fix | None] | None:
        """The wheels' and the localiser's parts are looked up apart, each at its latest.

        Together they would be only as fresh as the slower one.
        """
        has_news, self._has_news = self._has_news, False
        if not has_news:
            return None
        odom_frame = next(filter(is_private, self._ancestors(base_frame)[1:]), map_frame)
        try:
            wheels, stamp = self._latest(odom_frame, base_frame)
            if odom_frame == map_frame or not stamp:
                pose, stamp = self._latest(map_frame, base_frame)
                return PoseReading(map_frame, pose, None, stamp), None
            origin, fixed_at = self._latest(map_frame, odom_frame)
        except TransformException:
            return None
        # A static transform has no stamp, and holds for ever.
        is_new, self._fixed_at = not fixed_at or fixed_at != self._fixed_at, fixed_at
        fix = Fix(map_frame, origin.then(wheels), stamp) if is_new else None
        return PoseReading(odom_frame, wheels, None, stamp), fix

    def _ancestors(self, frame: str) -> list[str]:
        """From the frame itself to its tree's root."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain

    def _latest(self, parent: str, child: str) -> tuple[Pose, float]:
        found = self._buffer.lookup_transform_core(parent, child, Time())
        pose = messages.planar_pose(found.transform.translation, found.transform.rotation)
        return pose, messages.seconds_of(found.header.stamp)

    def _on_message(self, message: Any, is_static: bool = False) -> None:
        self._has_news = True
        for transform in message.transforms:
            child, header = transform.child_frame_id.lstrip("/"), transform.header
            if header.frame_id == topics.SIMULATION:
                continue
            self._parents[child] = header.frame_id.lstrip("/")
            if is_static:
                self._buffer.set_transform_static(transform, "")
                continue
            stamp = messages.seconds_of(header.stamp)
            if stamp < self._stamps.get(child, stamp) - SET_BACK_SECONDS:
                # tf2 would go on answering with what it heard before, as that seems later.
                self._buffer.clear()
                self._stamps.clear()
            self._stamps[child] = stamp
            self._buffer.set_transform(transform, "")
