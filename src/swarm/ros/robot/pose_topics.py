"""The topics on which a lab says where its robot is."""

import math
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry

from swarm.protocol import topics
from swarm.robot.localisation import PoseReading
from swarm.robot.localiser import Fix
from swarm.robot.ports import Clock
from swarm.robot.pose_sources import PoseSources
from swarm.robot.settings import RealRobotSettings
from swarm.ros import messages, qos
from swarm.ros.node import SwarmNode

if TYPE_CHECKING:
    from swarm.ros.robot.transforms import TransformTree

#: A base discards a command whose stamp is 0.5 s behind its own clock, and never times out one that
#: is ahead. So if the odometry's stamps are this far off, commands go out with none.
SAME_CLOCK_SECONDS = 0.25
POSE_TYPES = {
    f"geometry_msgs/msg/{kind.__name__}": kind for kind in (PoseStamped, PoseWithCovarianceStamped)
}


class PoseTopics:
    def __init__(
        self,
        node: SwarmNode,
        settings: RealRobotSettings,
        sources: PoseSources,
        clock: Clock,
        record: Callable[[str, Any], None],
    ) -> None:
        self._node, self._settings, self._sources = node, settings, sources
        self._clock, self._record = clock, record
        #: What the odometry has shown of the base: its frame, and whether it has this node's time.
        self.base_frame: str | None = None
        self.shares_clock = False
        self._has_tf = find_spec("tf2_ros") is not None
        self._trees: list[TransformTree] = []

        base, latest = settings.base_name, qos.best_effort(1)
        node.listen(Odometry, topics.of_base(base, "odom"), self._on_odometry, latest)
        self._listen_for(PoseWithCovarianceStamped, topics.of_base(base, "amcl_pose"))
        self._pose_topic, self._pose_type = topics.of_base(base, "pose"), PoseStamped
        self._on_pose_topic = self._listen_for(self._pose_type, self._pose_topic)

    def match(self) -> None:
        """Keep the subscriptions in step with what the lab publishes, and with what is of use."""
        self._match_pose_type()
        # A busy /tf costs much time to read.
        wants_tf = self._has_tf and self._sources.may_use("tf")
        if wants_tf and not self._trees:
            from swarm.ros.robot.transforms import trees_of

            self._trees = trees_of(self._node, self._settings)
        while self._trees and not wants_tf:
            self._trees.pop().close()

    def read_tf(self, map_frame: str | None) -> None:
        frame = map_frame or topics.MAP
        # A tree of the base's own cannot be about another robot, so it comes first.
        for tree in self._trees:
            if base_frame := tree.find_base(self.base_frame, frame):
                if found := tree.read(frame, base_frame):
                    self._sources.on_transform(frame, *found)
                return

    def _match_pose_type(self) -> None:
        """Motion capture publishes `pose` without a covariance, and slam_toolbox with one."""
        offered = {
            POSE_TYPES.get(publisher.topic_type)
            for publisher in self._node.get_publishers_info_by_topic(self._pose_topic)
        } - {None}
        if offered and self._pose_type not in offered:
            self._pose_type = offered.pop()
            while self._on_pose_topic:
                self._node.destroy_subscription(self._on_pose_topic.pop())
        # Fast DDS allows a topic one type at a time, and the executor may still hold the old one.
        with suppress(RuntimeError):
            self._on_pose_topic = self._on_pose_topic or self._listen_for(
                self._pose_type, self._pose_topic
            )

    def _listen_for(self, message_type: type, topic: str) -> list[Any]:
        if message_type is PoseStamped:
            return [self._node.listen(message_type, topic, self._on_pose, qos.best_effort(1))]
        # AMCL publishes nothing while the robot stands, but latches its last pose.
        profiles = qos.latched(1), qos.best_effort(1)
        return [self._node.listen(message_type, topic, self._on_fix, each) for each in profiles]

    def _on_odometry(self, message: Odometry) -> None:
        reading = messages.reading_of(message)
        if reading.frame != topics.SIMULATION:
            self.base_frame = message.child_frame_id.lstrip("/") or None
            self.shares_clock = abs(self._clock.wall() - reading.stamp) < SAME_CLOCK_SECONDS
            self._sources.on_odometry(reading)
            self._record(topics.odom(self._settings.id), message)

    def _on_pose(self, message: PoseStamped) -> None:
        header, pose = message.header, messages.pose_of(message.pose)
        self._sources.on_pose(
            PoseReading(header.frame_id, pose, None, messages.seconds_of(header.stamp))
        )
        self._record(topics.of_base(topics.robot_name(self._settings.id), "pose"), message)

    def _on_fix(self, message: PoseWithCovarianceStamped) -> None:
        header, pose = message.header, messages.pose_of(message.pose.pose)
        deviation = math.sqrt(max(abs(message.pose.covariance[[0, 7]])))
        self._sources.on_fix(
            Fix(header.frame_id, pose, messages.seconds_of(header.stamp), deviation)
        )
        self._record(topics.of_base(topics.robot_name(self._settings.id), "amcl_pose"), message)
