"""The topics of a real robot. All of its logic is in `swarm.robot`."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.event_handler import SubscriptionEventCallbacks
from std_msgs.msg import Bool, String, UInt8MultiArray, UInt16

from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.protocol.receipt import Receipt
from swarm.robot import geometry
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.robot import Robot
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Status
from swarm.ros import cdr, messages, qos
from swarm.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health
from swarm.ros.markers import Markers
from swarm.ros.node import SwarmNode
from swarm.ros.recorder import Recorder
from swarm.ros.robot.teammates_file import TeammatesFile
from swarm.ros.run_card import announce_run
from swarm.validation import check

#: Some bases keep their last command for ever, so the final stop is sent several times.
FINAL_STOPS = 4
#: A base discards a command whose stamp is 0.5 s behind its own clock, and never times out one that
#: is ahead. So if the odometry's stamps are this far off, commands go out with none.
SAME_CLOCK_SECONDS = 0.25


class RealRobot:
    """It is the `Clock` and the `Outputs` of a `Robot`."""

    def __init__(self, node: SwarmNode, given: dict[str, Any]) -> None:
        self._node = node
        self._settings = settings = check(RealRobotSettings, given)
        node.show_settings(settings)
        policy = catalogue.load_for_acting(settings.policy, settings.task)
        self._teammates_file = TeammatesFile(node.get_namespace(), settings)
        self._robot = robot = Robot(settings, policy, self, self, self._teammates_file.read())
        self._diagnostics = Diagnostics(node, settings.id, robot.inbox, self._health)
        self._markers = Markers(node, topics.robot_name(settings.id))
        self._recorder = Recorder(settings.record, node) if settings.record else None
        self._recorder_failed = False
        for topic, message in announce_run(node, settings, settings.swarm, settings.radius, None):
            self._record(topic, message)
        self._base_frame, self._shares_clock = "base_link", False
        self._logged = Status("driving")

        command_type = Twist if settings.cmd_vel_type == "Twist" else TwistStamped
        self._publishers = {
            topic: node.create_publisher(message_type, topic, profile)
            for topic, message_type, profile in (
                (topics.cmd_vel(settings.id), command_type, qos.reliable(1)),
                (topics.status(settings.id), String, qos.latched(1)),
                (topics.RECEIPTS, String, qos.SENT),
                # A frame that has to be sent again is already stale.
                (topics.FRAMES, UInt8MultiArray, qos.best_effort(10)),
            )
        }
        self._subscribe(UInt8MultiArray, topics.FRAMES, self._on_frame, qos.best_effort(500))
        self._subscribe(Odometry, topics.odom(settings.id), self._on_odometry, qos.best_effort(1))
        self._subscribe(UInt16, topics.FORGET, self._on_forget, qos.reliable(100))
        self._subscribe(UInt16, topics.FORGET, self._on_forget, qos.best_effort(100))
        # No one subscription hears both what was latched earlier and what is not latched at all.
        for profile in (qos.latched(1), qos.reliable(1)):
            self._subscribe(PoseArray, topics.LANDMARKS, self._on_landmarks, profile)
        self._subscribe_to_switch(topics.ESTOP, robot.on_estop)
        self._subscribe_to_switch(topics.pause(settings.id), robot.on_pause)

    def wake(self, now: float) -> None:
        self._robot.wake()
        self._diagnostics.wake(now)
        self._node.due = min(self._robot.due, self._diagnostics.due)

    def close(self) -> None:
        for _ in range(FINAL_STOPS):
            self._robot.say_goodbye()
            time.sleep(CONTROL_SECONDS / 2)
        if not self._robot.is_cut_off:
            self._teammates_file.keep(set(), math.inf)
        if self._recorder:
            self._recorder.close()

    def steady(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def send_command(self, command: geometry.Twist) -> None:
        message = twist = Twist()
        twist.linear.x, twist.linear.y = command.linear.real, command.linear.imag
        twist.angular.z = float(command.turn)
        if self._settings.cmd_vel_type == "TwistStamped":
            message = TwistStamped(twist=twist)
            message.header.frame_id = self._base_frame
            if self._shares_clock:
                message.header.stamp = self._node.get_clock().now().to_msg()
        self._publish(topics.cmd_vel(self._settings.id), message)

    def send_frame(self, data: bytes) -> None:
        self._publish(topics.FRAMES, cdr.serialise_bytes(data), UInt8MultiArray)

    def send_receipt(self, receipt: Receipt) -> None:
        self._publish(topics.RECEIPTS, String(data=receipt.model_dump_json()))
        self._show(self._robot.status)

    def send_status(self, status: Status) -> None:
        self._publish(topics.status(self._settings.id), String(data=status.json()))
        if status.reason != self._logged.reason:
            self._logged, logger = status, self._node.get_logger()
            self._diagnostics.due = 0.0
            text = f"{status.state}: {status.reason}" if status.reason else status.state
            # rclpy fixes the severity of each line that logs.
            if status.state == "fault":
                logger.error(text)
            else:
                logger.info(text)
        self._show(status)
        self._teammates_file.keep(self._robot.teammate_ids, self.steady())

    def _show(self, status: Status) -> None:
        layout, frame = self._robot.planner.layout, self._robot.localisation.map_frame
        if layout and frame is not None and status.position is not None:
            position, goal = (
                np.array([[point.real, point.imag]])
                for point in (
                    status.position,
                    status.position if status.goal is None else status.goal,
                )
            )
            landmarks = layout.transform.to_map(layout.landmarks)
            self._markers.show(frame, position, landmarks, goal, self._settings.robot_radius)

    def _health(self, now: float) -> Health:
        status, roster = self._robot.status, self._robot.roster
        level = ERROR if status.state == "fault" else WARN if status.reason else OK
        ages = [now - peer.last_heard for peer in roster.peers.values()]
        return Health(
            level, status.reason or "ok", len(roster.heard()), ages, self._robot.missed_ticks
        )

    def _publish(self, topic: str, message: Any, kind: type | None = None) -> None:
        self._publishers[topic].publish(message)
        self._record(topic, message, kind)

    def _record(self, topic: str, message: Any, kind: type | None = None) -> None:
        """A failed recording is reported once, and the robot drives on."""
        if self._recorder and not self._recorder_failed:
            self._recorder.add(topic, message, kind)
            if self._recorder.failure:
                self._recorder_failed = True
                self._node.get_logger().error(self._recorder.failure)

    def _subscribe(self, message_type: type, topic: str, callback: Any, profile: Any) -> None:
        no_mismatch_warnings = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._node.create_subscription(
            message_type, topic, callback, profile, event_callbacks=no_mismatch_warnings
        )

    def _subscribe_to_switch(self, topic: str, switch: Callable[[bool], None]) -> None:
        def on_message(message: Bool) -> None:
            self._record(topic, message)
            switch(message.data)

        def on_unreliable_message(message: Bool) -> None:
            """Best effort may stop a robot, but is too uncertain of order to release one."""
            if message.data:
                on_message(message)

        self._subscribe(Bool, topic, on_message, qos.latched(1))
        self._subscribe(Bool, topic, on_message, qos.reliable(1))
        self._subscribe(Bool, topic, on_unreliable_message, qos.best_effort(1))

    def _on_frame(self, message: UInt8MultiArray) -> None:
        if self._robot.on_frame(message.data.tobytes()):
            self._record(topics.FRAMES, message)

    def _on_odometry(self, message: Odometry) -> None:
        reading = messages.reading_of(message)
        if reading.frame != topics.SIMULATION:
            self._base_frame = message.child_frame_id
            self._shares_clock = abs(self.wall() - reading.stamp) < SAME_CLOCK_SECONDS
            self._robot.poses.on_odometry(reading)
            self._record(topics.odom(self._settings.id), message)

    def _on_landmarks(self, message: PoseArray) -> None:
        if self._robot.on_landmarks(message.header.frame_id, messages.landmarks_of(message)):
            self._record(topics.LANDMARKS, message)

    def _on_forget(self, message: UInt16) -> None:
        self._record(topics.FORGET, message)
        self._robot.on_forget(message.data)
