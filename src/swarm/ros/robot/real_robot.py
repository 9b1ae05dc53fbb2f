"""The topics of a real robot. All of its logic is in `swarm.robot`."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from std_msgs.msg import Bool, String, UInt8MultiArray, UInt16

from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.protocol.receipt import Receipt
from swarm.robot import geometry
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.limit_changes import CHANGEABLE
from swarm.robot.robot import Robot
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Status
from swarm.ros import cdr, messages, qos
from swarm.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health
from swarm.ros.markers import Markers
from swarm.ros.node import SwarmNode
from swarm.ros.recorder import Recorder
from swarm.ros.robot.base_commands import BaseCommands
from swarm.ros.robot.clock import NodeClock, SimulatedClock
from swarm.ros.robot.pose_topics import PoseTopics
from swarm.ros.robot.teammates_file import TeammatesFile
from swarm.ros.run_card import announce_run
from swarm.validation import check

#: Some bases keep their last command for ever, so the final stop is sent several times.
FINAL_STOPS = 4
#: Real seconds between looks at who publishes and subscribes to the base's topics.
MATCH_SECONDS = 0.25


class RealRobot:
    """It is the `Outputs` of a `Robot`."""

    def __init__(self, node: SwarmNode, given: dict[str, Any]) -> None:
        self._node, use_sim_time = node, node.get_parameter("use_sim_time").value
        self._settings = settings = check(
            RealRobotSettings, {**given, "use_sim_time": use_sim_time}
        )
        policy = catalogue.load_for_acting(settings.policy, settings.task)
        self._clock = (
            SimulatedClock(node, lambda: self._robot.on_clock_reset())
            if settings.use_sim_time
            else NodeClock(node)
        )
        self._teammates_file = TeammatesFile(node.get_namespace(), settings)
        self._robot = robot = Robot(
            settings, policy, self._clock, self, self._teammates_file.read()
        )
        node.show_settings(settings, CHANGEABLE, robot.limits.request)
        self._poses = PoseTopics(node, settings, robot.poses, self._clock, self._record)
        self._commands, self._match_due = BaseCommands(node, settings), 0.0
        self._diagnostics = Diagnostics(node, settings.id, robot.inbox, self._health)
        self._markers = Markers(node, topics.robot_name(settings.id))
        self._recorder = Recorder(settings.record, node) if settings.record else None
        self._recorder_failed = False
        for topic, message in announce_run(node, settings, settings.swarm, settings.radius, None):
            self._record(topic, message)
        self._logged = Status("driving")

        self._publishers = {
            topic: node.create_publisher(message_type, topic, profile)
            for topic, message_type, profile in (
                (topics.status(settings.id), String, qos.latched(1)),
                (topics.RECEIPTS, String, qos.SENT),
                # A frame that has to be sent again is already stale.
                (topics.FRAMES, UInt8MultiArray, qos.best_effort(10)),
            )
        }
        node.listen(UInt8MultiArray, topics.FRAMES, self._on_frame, qos.best_effort(500))
        node.listen(UInt16, topics.FORGET, self._on_forget, qos.reliable(100))
        node.listen(UInt16, topics.FORGET, self._on_forget, qos.best_effort(100))
        # No one subscription hears both what was latched earlier and what is not latched at all.
        for profile in (qos.latched(1), qos.reliable(1)):
            node.listen(PoseArray, topics.LANDMARKS, self._on_landmarks, profile)
        self._subscribe_to_switch(topics.ESTOP, robot.on_estop)
        self._subscribe_to_switch(topics.pause(settings.id), robot.on_pause)

    def wake(self, now: float) -> None:
        """`now` is real time, which only discovery goes by."""
        robot, clock = self._robot, self._clock
        if now >= self._match_due:
            self._match_due, robot.unheard = now + MATCH_SECONDS, self._commands.match()
            self._poses.match()
        self._poses.read_tf(robot.localisation.map_frame)
        if clock.has_stopped():
            robot.on_clock_stopped()
            self._diagnostics.due = 0.0
        else:
            robot.wake()
        self._diagnostics.wake(clock.steady())
        clock.wake_node_at(min(robot.due, self._diagnostics.due))

    def close(self) -> None:
        for _ in range(FINAL_STOPS):
            self._robot.say_goodbye()
            time.sleep(CONTROL_SECONDS / 2)
        if not self._robot.is_cut_off:
            self._teammates_file.keep(set(), math.inf)
        if self._recorder:
            self._recorder.close()

    def send_command(self, command: geometry.Twist) -> None:
        poses, settings = self._poses, self._settings
        frame = poses.base_frame or settings.frame_prefix + (settings.base_frame or "base_link")
        message = self._commands.publish(command, frame, poses.shares_clock)
        # Until a base listens the type may change, and a topic in a bag can have only one.
        if not self._robot.unheard:
            self._record(topics.cmd_vel(settings.id), message)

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
        self._teammates_file.keep(self._robot.teammate_ids, time.monotonic())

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

    def _subscribe_to_switch(self, topic: str, switch: Callable[[bool], None]) -> None:
        def on_message(message: Bool) -> None:
            self._record(topic, message)
            switch(message.data)

        def on_unreliable_message(message: Bool) -> None:
            """Best effort may stop a robot, but is too uncertain of order to release one."""
            if message.data:
                on_message(message)

        self._node.listen(Bool, topic, on_message, qos.latched(1))
        self._node.listen(Bool, topic, on_message, qos.reliable(1))
        self._node.listen(Bool, topic, on_unreliable_message, qos.best_effort(1))

    def _on_frame(self, message: UInt8MultiArray) -> None:
        if self._robot.on_frame(message.data.tobytes()):
            self._record(topics.FRAMES, message)

    def _on_landmarks(self, message: PoseArray) -> None:
        if self._robot.on_landmarks(message.header.frame_id, messages.landmarks_of(message)):
            self._record(topics.LANDMARKS, message)

    def _on_forget(self, message: UInt16) -> None:
        self._record(topics.FORGET, message)
        self._robot.on_forget(message.data)
