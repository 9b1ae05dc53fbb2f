"""What a rehearsal's simulator does, whatever moves its bases: topics, episodes and the result."""

import math
import time
from functools import partial
from typing import Any

import scipy.optimize  # noqa: F401  (loaded now, as it would otherwise stall a node's first tick)
from geometry_msgs.msg import PoseArray, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from swarm.floor.base import Base, closest_pair
from swarm.floor.course import Course
from swarm.protocol import topics
from swarm.results import print_results
from swarm.robot import geometry
from swarm.robot.settings import BasesSettings
from swarm.ros import messages, qos
from swarm.ros.node import SwarmNode
from swarm.ros.simulation.tf_publisher import TfPublisher
from swarm.validation import check

WAITING_LOG_SECONDS = 10.0


class RehearsalNode(SwarmNode):
    """A subclass keeps `bases` and `seconds` up to date, and then publishes and judges them."""

    def __init__(self, fixed: dict[str, Any], **options: Any) -> None:
        super().__init__("bases", **options)
        self.settings = settings = check(BasesSettings, {**self.given(), **fixed})
        self.show_settings(settings)
        self._course = Course(settings)
        self.bases = [
            Base(pose, settings.drive_of(k)) for k, pose in enumerate(self._course.starts())
        ]
        #: The time that has passed for the bases. It never goes back.
        self.seconds = self._began = 0.0
        self._landmarks: Any = None
        self._episodes = self._solved = self._collisions = 0
        self._total = self._longest = 0.0
        self._closest, self._touching = math.inf, False
        self._log_due = time.monotonic() + WAITING_LOG_SECONDS

        self._tf = TfPublisher(self, topics.MAP)
        self._landmark_publisher = self.create_publisher(
            PoseArray, topics.LANDMARKS, qos.latched(1)
        )
        if settings.publish_clock:
            self._clock_publisher = self.create_publisher(Clock, "/clock", qos.reliable(1))
        self._odometry = []
        for robot, base in enumerate(self.bases):
            publisher = self.create_publisher(Odometry, topics.odom(robot), qos.best_effort(1))
            self._odometry.append(
                (publisher, messages.blank_odometry(topics.MAP, topics.robot_name(robot)))
            )
            command_type = Twist if base.settings.cmd_vel_type == "Twist" else TwistStamped
            callback = partial(self._on_command, robot)
            self.create_subscription(command_type, topics.cmd_vel(robot), callback, qos.reliable(1))

    def obey(self, robot: int, command: geometry.Twist) -> None:
        self.bases[robot].obey(command, self.seconds)

    def publish_clock(self, now: Time) -> None:
        self._clock_publisher.publish(Clock(clock=now.to_msg()))

    def publish_pose(self, robot: int, now: Time) -> None:
        (publisher, message), base, stamp = self._odometry[robot], self.bases[robot], now.to_msg()
        (position, yaw), (linear, turn) = base.pose, base.twist
        pose, twist = [position.real, position.imag, yaw], [linear.real, linear.imag, turn]
        publisher.publish(messages.fill_odometry(message, stamp, pose, twist))
        if self._tf.is_watched:
            self._tf.publish(stamp, {robot: pose})

    def judge(self, is_touching: bool, now: Time) -> None:
        if is_touching and not self._touching:
            self._collisions += 1
            self.get_logger().warning("two robots collided")
        self._closest, self._touching = min(self._closest, closest_pair(self.bases)[0]), is_touching
        if self._landmarks is None:
            self._wait_for_robots(now)
        elif not self.finished:
            self._end_episode_if_over(now)

    def close(self) -> None:
        if self._episodes:
            row = {
                **self.settings.model_dump(include={"task", "n", "drive"}),
                "episodes": self._episodes,
                "success_rate": self._solved / self._episodes,
                "mean_seconds": self._total / self._episodes,
                "longest_seconds": self._longest,
                "closest_approach": self._closest if self.settings.n > 1 else None,
                "collisions": self._collisions,
            }
            print_results([row], self.settings.as_json)

    def _on_command(self, robot: int, message: Any) -> None:
        self.obey(robot, messages.twist_of(getattr(message, "twist", message)))

    def _wait_for_robots(self, now: Time) -> None:
        absent = [robot for robot, base in enumerate(self.bases) if base.commanded == -math.inf]
        if not absent:
            self._next_landmarks(now)
        elif time.monotonic() >= self._log_due:
            self._log_due = time.monotonic() + WAITING_LOG_SECONDS
            self.get_logger().info(f"waiting for {', '.join(map(topics.robot_name, absent))}")

    def _end_episode_if_over(self, now: Time) -> None:
        solved, seconds = (
            self._course.solved(self.bases, self._landmarks),
            self.seconds - self._began,
        )
        if solved or seconds > self.settings.episode_seconds:
            self._episodes, self._solved = self._episodes + 1, self._solved + solved
            self._total, self._longest = self._total + seconds, max(self._longest, seconds)
            outcome = f"solved in {seconds:.1f} s" if solved else "failed"
            self.get_logger().info(f"episode {self._episodes}: {outcome}")
            self.finished = 0 < self.settings.episodes <= self._episodes
            if not self.finished:
                self._next_landmarks(now)

    def _next_landmarks(self, now: Time) -> None:
        self._landmarks, self._began = self._course.landmarks(), self.seconds
        self.get_logger().info(f"episode {self._episodes + 1}: new landmarks")
        message = messages.landmarks_message(self._landmarks, topics.MAP, now.to_msg())
        self._landmark_publisher.publish(message)
