"""A robot in the simulator: odometry starts a tick, and the receipt is the action."""

import math
import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from std_msgs.msg import String, UInt8MultiArray

from swarm.config import own_part
from swarm.policies import catalogue
from swarm.policies.base import Policy
from swarm.protocol import topics
from swarm.protocol.agent import Agent
from swarm.protocol.frame import BadFrame, Frame
from swarm.protocol.hops import HopSchedule
from swarm.protocol.inbox import Inbox
from swarm.protocol.radio_packets import Bundle
from swarm.protocol.receipt import Scene, Standing
from swarm.ros import cdr, messages, qos
from swarm.ros.diagnostics import ERROR, OK, Diagnostics, Health
from swarm.ros.node import SwarmNode
from swarm.ros.simulation.settings import MATCH_SECONDS, SimulatedRobotSettings
from swarm.validation import check
from swarm.world.dynamics import Dynamics


class SimulatedRobot:
    def __init__(self, node: SwarmNode, given: dict[str, Any]) -> None:
        self._node = node
        self._settings = settings = check(
            SimulatedRobotSettings, own_part(SimulatedRobotSettings, given)
        )
        node.show_settings(settings)
        node.unhurried = not settings.rate
        self._agent = Agent(_load_policy(settings), settings.id, settings.swarm)
        self._inbox = Inbox(self._agent.read, settings.id, self._agent.boot, settings.hops)
        self._hops = HopSchedule(self._agent, self, settings.hops, settings.rate)
        self._diagnostics = Diagnostics(node, settings.id, self._inbox, self._health)
        self._bundles: dict[int, Bundle] = {}
        self._standing: Sequence[Standing] = ()
        self._first_tick = self._missed_deadlines = 0
        self._connected, self._announcement_due = False, math.inf
        self._shared_ids: set[int] = set()

        self._frames = node.create_publisher(UInt8MultiArray, topics.FRAMES, qos.SENT)
        self._receipts = node.create_publisher(String, topics.RECEIPTS, qos.SENT)
        self._ready = node.create_publisher(String, topics.READY, qos.latched(1))
        if settings.transport == "radio":
            source = topics.inbox(settings.id), self._on_bundle, qos.SENT
        else:
            source = topics.FRAMES, self._on_frame, qos.FROM_EVERYONE
        self._source = node.create_subscription(UInt8MultiArray, *source, raw=True)
        node.create_subscription(PoseArray, topics.LANDMARKS, self._on_landmarks, qos.latched(1))
        node.create_subscription(
            Odometry, topics.odom(settings.id), self._on_odometry, qos.SENT, raw=True
        )

    def wake(self, now: float) -> None:
        if now >= self._announcement_due:
            self._announce(now)
        self._diagnostics.wake(now)
        self._advance(now)

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def send(self, frame: Frame) -> None:
        self._frames.publish(cdr.serialise_bytes(frame.data))

    def is_complete(self, hop: int) -> bool:
        if self._settings.transport == "radio":
            return hop in self._bundles and self._bundles[hop].tick == self._agent.tick
        return len(self._inbox.senders(hop, self._agent.tick)) >= self._settings.senders - 1

    def arrivals(self, hop: int) -> list[Frame]:
        if self._settings.transport == "peer":
            # A simulation may pause for any time, and its frames stay good.
            return self._agent.within(self._settings.radius, self._inbox.take(hop, -math.inf))
        if not self.is_complete(hop):
            return []
        bundle, now = self._bundles.pop(hop), time.monotonic()
        self._standing = bundle.standing
        accepted = (self._inbox.accept(data, now, check_order=False) for data in bundle.frames)
        return [frame for frame in accepted if frame]

    def on_hops_over(self, complete: bool) -> None:
        receipt = self._agent.decide(not complete, self._standing)
        self._missed_deadlines += not complete
        self._receipts.publish(String(data=receipt.model_dump_json()))

    def _advance(self, now: float) -> None:
        self._hops.advance(now)
        self._node.due = min(self._hops.due, self._announcement_due, self._diagnostics.due)

    def _announce(self, now: float) -> None:
        """Tell the simulator that this episode can start, once frames can get through."""
        node, settings = self._node, self._settings
        self._connected = self._connected or bool(
            node.count_publishers(self._source.topic_name) >= settings.senders
            and self._frames.get_subscription_count() >= settings.senders
            and self._receipts.get_subscription_count()
            and node.count_publishers(topics.odom(settings.id))
        )
        self._announcement_due = math.inf if self._connected else now + MATCH_SECONDS
        if self._connected:
            self._ready.publish(String(data=f"{topics.robot_name(settings.id)} {self._first_tick}"))

    def _health(self, now: float) -> Health:
        shared = self._inbox.shared_ids(now)
        for robot in shared - self._shared_ids:
            self._node.get_logger().error(f"two robots have id {robot}")
        self._shared_ids = shared
        level, text = (ERROR, f"two robots have id {min(shared)}") if shared else (OK, "ok")
        latest = {peer.header.sender: peer.last_heard for peer in self._inbox.peers.values()}
        ages = [now - heard for heard in latest.values()]
        return Health(level, text, len(self._inbox.live(now)), ages, self._missed_deadlines)

    def _on_bundle(self, message: bytes) -> None:
        try:
            bundle = Bundle.decode(cdr.bytes_of(message))
        except BadFrame as fault:
            self._inbox.dropped[str(fault)] += 1
            return
        self._bundles[bundle.hop] = bundle
        self._advance(time.monotonic())

    def _on_frame(self, message: bytes) -> None:
        now = time.monotonic()
        if frame := self._inbox.accept(cdr.bytes_of(message), now):
            self._inbox.hold(frame)
            self._advance(now)

    def _on_landmarks(self, message: PoseArray) -> None:
        if not message.poses:
            return
        self._hops.finish()
        dynamics = Dynamics(self._settings.acceleration, self._settings.velocity_kept)
        self._agent.reset(
            Scene(landmarks=messages.landmarks_of(message).tolist(), dynamics=dynamics)
        )
        self._first_tick = messages.tick_at(message.header.stamp.sec, message.header.stamp.nanosec)
        self._announcement_due = self._node.due = 0.0

    def _on_odometry(self, message: bytes) -> None:
        if not self._agent.scene:
            return
        (tick, own), now = cdr.read_odometry(message), time.monotonic()
        self._hops.start(tick, tick - self._first_tick, own, (own[0], own[1]), now)
        self._advance(now)


def _load_policy(settings: SimulatedRobotSettings) -> Policy[Any]:
    if settings.bag:
        from swarm.bags.recording import Recording

        return Recording(settings.bag).load_policy()
    return catalogue.load_for_acting(settings.policy, settings.task)
