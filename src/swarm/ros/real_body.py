"""A robot's body on a real base: its own clock starts a tick, and cmd_vel is the action."""

import time
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseArray, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.event_handler import SubscriptionEventCallbacks
from std_msgs.msg import Bool

from swarm.floor.bases import CONTROL_SECONDS
from swarm.policies import catalogue
from swarm.policies.base import Policy
from swarm.protocol import topics
from swarm.protocol.receipt import Receipt
from swarm.robot.driver import Driver
from swarm.robot.settings import RealRobotSettings
from swarm.ros import wire
from swarm.ros.markers import Markers
from swarm.ros.recorder import Tape
from swarm.ros.run_card import announce_run
from swarm.ros.settings import HOPS_SHARE
from swarm.validation import check
from swarm.world.arrays import Array

if TYPE_CHECKING:
    from swarm.ros.robot import RobotNode

#: Some bases keep their last command for ever, so the final stop is sent several times.
FINAL_STOPS = 4


class RealBody:
    # A frame that has to be sent again is already stale.
    frame_qos = wire.best_effort(10), wire.best_effort(500)
    team_size: int | None = None

    @staticmethod
    def check_settings(given: dict[str, Any]) -> Any:
        return check(RealRobotSettings, given)

    @staticmethod
    def load_policy(settings: RealRobotSettings) -> Policy[Any]:
        return catalogue.load_for_acting(settings.policy, settings.task)

    def __init__(self, node: "RobotNode") -> None:
        settings: RealRobotSettings = node.settings
        self._node, self._settings, now = node, settings, time.monotonic()
        self._driver = Driver(settings, node.inbox, node.agent.policy.gives_goals, now)
        self._markers = Markers(node, topics.robot_name(settings.id))
        self._tape = Tape(settings.record, node) if settings.record else None
        self._tape_failed = False
        for topic, message in announce_run(node, settings, settings.swarm, settings.radius, None):
            self.record(topic, message)
        self._tick, self._stamp, self._base_frame = 0, (0, 0), "base_link"
        # Starting from the wall clock, a restarted robot's rows outrank those from before.
        self._clock = int(time.time() * settings.rate)
        self.due = self._next_tick = self._next_command = now

        command_type = Twist if settings.cmd_vel_type == "Twist" else TwistStamped
        self._commands = node.create_publisher(
            command_type, topics.cmd_vel(settings.id), wire.reliable(1)
        )
        node.create_subscription(
            Odometry, topics.odom(settings.id), self._on_odometry, wire.best_effort(1)
        )
        # No one subscription hears both what was latched earlier and what is not latched at all.
        for qos in (wire.kept(1), wire.reliable(1)):
            self._subscribe(PoseArray, topics.LANDMARKS, self._on_landmarks, qos)
            self._subscribe(Bool, topics.ESTOP, self._on_estop, qos)
        self._subscribe(Bool, topics.ESTOP, self._on_unreliable_estop, wire.best_effort(1))

    def wake(self, now: float) -> None:
        if now >= self._next_command:
            self._next_command = now + CONTROL_SECONDS
            self._drive(now)
        if now >= self._next_tick:
            period = 1 / self._settings.rate
            missed = int((now - self._next_tick) / period)
            # Skipped ticks keep their numbers, so that a bag shows the gap.
            self._node.diagnostics.missed_deadlines += missed if self._tick else 0
            self._tick += missed
            self._next_tick += (missed + 1) * period
            self._start_tick(now)
        self.due = min(self._next_tick, self._next_command)

    def act(self, receipt: Receipt) -> None:
        self._driver.follow(receipt, time.monotonic())

    def record(self, topic: str, message: Any, kind: type | None = None) -> None:
        """A failed tape is reported once, and the robot drives on."""
        if self._tape and not self._tape_failed:
            self._tape.add(topic, message, kind)
            if self._tape.failure:
                self._tape_failed = True
                self._node.get_logger().error(self._tape.failure)

    def close(self) -> None:
        for _ in range(FINAL_STOPS):
            self._publish(np.zeros(3))
            time.sleep(CONTROL_SECONDS / 2)
        if self._tape:
            self._tape.close()

    def _subscribe(self, message_type: type, topic: str, callback: Any, qos: Any) -> None:
        no_mismatch_warnings = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._node.create_subscription(
            message_type, topic, callback, qos, event_callbacks=no_mismatch_warnings
        )

    def _start_tick(self, now: float) -> None:
        driver, node, hops = self._driver, self._node, self._settings.hops
        self._tick += 1
        position = float(driver.pose[0]), float(driver.pose[1])
        if not driver.unable_to_plan(now):
            span = HOPS_SHARE / self._settings.rate
            deadlines = [now + span * (hop + 1) / hops for hop in range(hops)]
            node.finish_tick()
            node.start_tick(
                self._tick, self._clock + self._tick, driver.observation(), position, deadlines
            )
        elif not driver.lost(now):
            node.send(node.agent.announce(self._tick, position))
        if driver.site and not driver.lost(now):
            goals = None if driver.goal is None else driver.goal[None]
            landmarks = driver.site.to_map(driver.site.landmarks)
            self._markers.show(
                driver.map_frame,
                driver.pose[None, :2],
                landmarks,
                goals,
                self._settings.robot_radius,
            )

    def _drive(self, now: float) -> None:
        command, reason = self._driver.command(now)
        self._publish(command)
        if reason != self._node.diagnostics.holding:
            self._node.diagnostics.holding = reason
            if reason not in (None, "planning"):
                self._node.get_logger().info(f"holding still: {reason}")

    def _publish(self, command: Array) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = command.tolist()
        if self._settings.cmd_vel_type == "TwistStamped":
            message = TwistStamped(twist=twist)
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = self._base_frame
        self._commands.publish(message)
        self.record(topics.cmd_vel(self._settings.id), message)

    def _on_odometry(self, message: Odometry) -> None:
        stamp, frame = (
            (message.header.stamp.sec, message.header.stamp.nanosec),
            message.header.frame_id,
        )
        # A driver that repeats its last reading, stamp and all, has nothing new to say.
        if frame == topics.SIMULATION or stamp == self._stamp != (0, 0):
            return
        self._stamp, self._base_frame, speed = (
            stamp,
            message.child_frame_id,
            message.twist.twist,
        )
        self._driver.set_odometry(
            frame,
            wire.pose_of(message),
            np.array([speed.linear.x, speed.linear.y, speed.angular.z]),
            time.monotonic(),
        )
        self.record(topics.odom(self._settings.id), message)

    def _on_landmarks(self, message: PoseArray) -> None:
        self._node.finish_tick()
        if self._driver.set_landmarks(message.header.frame_id, wire.landmarks_of(message)):
            self.record(topics.LANDMARKS, message)
            if self._driver.site:
                self._node.agent.reset(self._driver.site.scene(slowed=self._driver.gives_goals))

    def _on_estop(self, message: Bool) -> None:
        self._driver.emergency = message.data
        self.record(topics.ESTOP, message)
        self._drive(time.monotonic())

    def _on_unreliable_estop(self, message: Bool) -> None:
        """Best effort may stop a robot, but is too uncertain of order to release one."""
        if message.data:
            self._on_estop(message)
