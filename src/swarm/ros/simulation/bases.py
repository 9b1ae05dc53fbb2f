"""The bases node stands in for the hardware: cmd_vel in, odometry and landmarks out."""

import math
import time
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseArray, Twist, TwistStamped
from nav_msgs.msg import Odometry

from swarm.floor.base import Base, closest_pair
from swarm.floor.course import Course
from swarm.protocol import topics
from swarm.results import print_results
from swarm.robot import geometry
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.dead_reckoning import COMMAND_TIMEOUT
from swarm.robot.settings import BasesSettings
from swarm.ros import messages, qos
from swarm.ros.node import SwarmNode
from swarm.validation import check

MAP = "map"
WAITING_LOG_SECONDS = 10.0


class BasesNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("bases", **options)
        self.settings = settings = check(BasesSettings, self.given())
        self.show_settings(settings)
        self._course = Course(settings)
        self._bases = [Base(pose, settings) for pose in self._course.starts()]
        self._landmarks: Any = None
        self._episodes = self._solved = self._collisions = 0
        self._seconds = self._longest = 0.0
        self._closest, self._touching = math.inf, False
        self.due = self._moved = self._began = time.monotonic()
        self._log_due = self.due + WAITING_LOG_SECONDS

        self._landmark_publisher = self.create_publisher(
            PoseArray, topics.LANDMARKS, qos.latched(1)
        )
        self._odometry = []
        command_type = Twist if settings.cmd_vel_type == "Twist" else TwistStamped
        for robot in range(settings.n):
            publisher = self.create_publisher(Odometry, topics.odom(robot), qos.best_effort(1))
            self._odometry.append(
                (publisher, messages.blank_odometry(MAP, topics.robot_name(robot)))
            )
            callback = partial(self._on_command, robot)
            self.create_subscription(command_type, topics.cmd_vel(robot), callback, qos.reliable(1))

    def wake(self, now: float) -> None:
        self.due = now + CONTROL_SECONDS
        seconds, self._moved = min(now - self._moved, COMMAND_TIMEOUT), now
        stamp = self.get_clock().now().to_msg()
        for (publisher, message), base in zip(self._odometry, self._bases, strict=True):
            base.step(seconds, now)
            (position, yaw), (linear, turn) = base.pose, base.twist
            pose, twist = [position.real, position.imag, yaw], [linear.real, linear.imag, turn]
            publisher.publish(messages.fill_odometry(message, stamp, pose, twist))
        self._watch_for_contact()
        if self._landmarks is None:
            self._wait_for_robots(now)
        else:
            self._judge(now)

    def close(self) -> None:
        if self._episodes:
            row = {
                **self.settings.model_dump(include={"task", "n", "drive"}),
                "episodes": self._episodes,
                "success_rate": self._solved / self._episodes,
                "mean_seconds": self._seconds / self._episodes,
                "longest_seconds": self._longest,
                "closest_approach": self._closest if self.settings.n > 1 else None,
                "collisions": self._collisions,
            }
            print_results([row], self.settings.as_json)

    def _on_command(self, robot: int, message: Any) -> None:
        twist = getattr(message, "twist", message)
        command = geometry.Twist(complex(twist.linear.x, twist.linear.y), twist.angular.z)
        self._bases[robot].obey(command, time.monotonic())

    def _watch_for_contact(self) -> None:
        closest, gap = closest_pair(self._bases)
        touching = gap < 0
        if touching and not self._touching:
            self._collisions += 1
            self.get_logger().warning("two robots collided")
        self._closest, self._touching = min(self._closest, closest), touching

    def _wait_for_robots(self, now: float) -> None:
        absent = [robot for robot, base in enumerate(self._bases) if base.commanded == -math.inf]
        if not absent:
            self._next_landmarks(now)
        elif now >= self._log_due:
            self._log_due = now + WAITING_LOG_SECONDS
            self.get_logger().info(f"waiting for {', '.join(map(topics.robot_name, absent))}")

    def _judge(self, now: float) -> None:
        solved, seconds = self._course.solved(self._bases, self._landmarks), now - self._began
        if solved or seconds > self.settings.episode_seconds:
            self._episodes, self._solved = self._episodes + 1, self._solved + solved
            self._seconds, self._longest = self._seconds + seconds, max(self._longest, seconds)
            outcome = f"solved in {seconds:.1f} s" if solved else "failed"
            self.get_logger().info(f"episode {self._episodes}: {outcome}")
            self.finished = 0 < self.settings.episodes <= self._episodes
            if not self.finished:
                self._next_landmarks(now)

    def _next_landmarks(self, now: float) -> None:
        self._landmarks, self._began = self._course.landmarks(), now
        self.get_logger().info(f"episode {self._episodes + 1}: new landmarks")
        stamp = self.get_clock().now().to_msg()
        self._landmark_publisher.publish(messages.landmarks_message(self._landmarks, MAP, stamp))
