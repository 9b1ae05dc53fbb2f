"""A lab for one real robot's node: a base behind its topics, and what the node publishes."""

import json
import math
import random
import time

import numpy as np
from helpers import background

from swarm.floor.base import Base
from swarm.floor.pose_source import PoseSource
from swarm.robot.geometry import STOP, Pose
from swarm.robot.settings import DriveSettings

STEP_SECONDS = 0.03


class Bench:
    """It publishes odometry in the map, unless `outputs` is given other functions to call."""

    def __init__(self, probe, robot, position=0j, base=None, takes="TwistStamped"):
        from diagnostic_msgs.msg import DiagnosticArray
        from std_msgs.msg import Bool, String

        from swarm.ros import qos

        self.probe, self._robot, node = probe, robot, probe.node
        self.name, self._publishers = base or f"robot_{robot}", {}
        self.base = Base(Pose(position), DriveSettings())
        self.poses = PoseSource(self.base, random.Random(0))
        #: The base's own clock, and the functions that are called with each of its readings.
        self.now, self.outputs = time.time, [self.publish_odometry]
        self._moved, self.commands = None, []
        self.statuses = probe.collect(String, f"robot_{robot}/status")
        self._health = probe.collect(DiagnosticArray, "diagnostics")
        self._pause = node.create_publisher(Bool, f"robot_{robot}/pause", qos.latched(1))
        self.listener = takes and self.listen(takes)
        node.create_timer(STEP_SECONDS, self._step)

    @property
    def status(self):
        return json.loads(self.statuses[-1].data) if self.statuses else {}

    @property
    def health(self):
        statuses = (message.status[0] for message in reversed(self._health))
        return next((s for s in statuses if s.hardware_id == f"robot_{self._robot}"), None)

    def node(self, task, *arguments):
        place = ["--id", self._robot, "--namespace", self.probe.namespace]
        return background("robot", task, *place, *arguments)

    def alone(self, *arguments):
        return self.node("coverage", "--wait-for", 0, "--policy", "gossip", *arguments)

    def listen(self, type_name):
        from geometry_msgs import msg

        kind = getattr(msg, type_name)
        return self.probe.node.create_subscription(kind, f"{self.name}/cmd_vel", self._obey, 1)

    def pause(self, is_set):
        from std_msgs.msg import Bool

        self._pause.publish(Bool(data=is_set))

    def stands(self, state, reason):
        """Wait until its status, its diagnostics and its command all agree on that."""
        self.probe.until(
            lambda: (
                self.status.get("state") == state
                and reason in self.status["reason"]
                and self.health
                and self.health.message == (self.status["reason"] or "ok")
                and self.base.command == STOP
            )
        )
        return ord(self.health.level)

    def drives(self):
        self.probe.until(lambda: self.base.command.linear and self.status["state"] == "driving")

    def arrives_at(self, point):
        self.probe.until(lambda: self.status.get("goal") == [point.real, point.imag])
        self.stands("arrived", "")
        assert abs(self.base.pose.position - point) < 0.03

    def publish(self, topic, message, profile=1):
        if topic not in self._publishers:
            self._publishers[topic] = self.probe.node.create_publisher(
                type(message), topic, profile
            )
        self._publishers[topic].publish(message)

    def publish_odometry(self, reading):
        from nav_msgs.msg import Odometry

        message = stamped(Odometry(child_frame_id="base_footprint"), reading.frame, reading.stamp)
        place(message.pose.pose.position, message.pose.pose.orientation, reading.pose)
        self.publish(f"{self.name}/odom", message)

    def _obey(self, message):
        from swarm.ros import messages

        self.commands.append(message)
        self.base.obey(messages.twist_of(getattr(message, "twist", message)), self.now())

    def _step(self):
        now = self.now()
        self.base.step(max(now - (self._moved or now), 0), now)
        self._moved = now
        if reading := self.poses.read(now):
            for output in self.outputs:
                output(reading)


def stamped(message, frame, seconds):
    from rclpy.time import Time

    message.header.frame_id, message.header.stamp = frame, Time(seconds=seconds).to_msg()
    return message


def place(point, quaternion, pose):
    point.x, point.y = pose.position.real, pose.position.imag
    quaternion.z, quaternion.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)


def publish_landmarks(probe, points):
    from geometry_msgs.msg import PoseArray

    from swarm.ros import messages, qos

    publisher = probe.node.create_publisher(PoseArray, "swarm/landmarks", qos.latched(1))
    landmarks = np.array(points, float)
    publisher.publish(messages.landmarks_message(landmarks, "map", messages.stamp_of(0)))
