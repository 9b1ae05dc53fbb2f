"""The robot node: the same policy and hops, whether its body is simulated or real."""

import math
import time
from collections.abc import Sequence
from typing import Any

from std_msgs.msg import String, UInt8MultiArray

from swarm.errors import InputError
from swarm.protocol import topics
from swarm.protocol.agent import Agent
from swarm.protocol.air import Bundle
from swarm.protocol.frame import BadFrame, Frame
from swarm.protocol.inbox import Inbox
from swarm.protocol.receipt import Point
from swarm.ros import cdr, wire
from swarm.ros.diagnostics import Diagnostics
from swarm.ros.node import SwarmNode, as_parameters
from swarm.ros.real_body import RealBody
from swarm.ros.simulated_body import SimulatedBody
from swarm.world.world import in_range


class RobotNode(SwarmNode):
    """The body starts each tick and takes its result. This class runs the hops in between."""

    def __init__(self, name: str = "robot", **options: Any) -> None:
        super().__init__(name, **options)
        given = self.given()
        body = SimulatedBody if given.pop("simulated", False) is True else RealBody
        self.settings = settings = body.check_settings(given)
        self.show_settings(settings)
        self.agent = Agent(body.load_policy(settings), settings.id, settings.swarm)
        self.inbox = Inbox(self.agent.read, settings.id, self.agent.boot, settings.hops)
        self.diagnostics = Diagnostics(self, settings.id, self.inbox)
        self._deadlines: list[float] | None = None
        self._late = False
        self._bundles: dict[int, Bundle] = {}

        sent, heard = body.frame_qos
        self._frames = self.create_publisher(UInt8MultiArray, topics.FRAMES, sent)
        self._receipts = self.create_publisher(String, topics.RECEIPTS, wire.SENT)
        if settings.transport == "radio":
            self._source = self.create_subscription(
                UInt8MultiArray, topics.inbox(settings.id), self._on_bundle, wire.SENT, raw=True
            )
        else:
            self._source = self.create_subscription(
                UInt8MultiArray, topics.FRAMES, self._on_frame, heard
            )
        self.body = body(self)
        self.due, self.unhurried = 0.0, not settings.rate

    def is_connected(self, frame_listeners: int) -> bool:
        hears = self.count_publishers(self._source.topic_name) >= frame_listeners
        heard = self._frames.get_subscription_count() >= frame_listeners
        return bool(hears and heard and self._receipts.get_subscription_count())

    def start_tick(
        self, tick: int, clock: int, own: list[float], position: Point, deadlines: list[float]
    ) -> None:
        """`deadlines` has the steady time at which each hop stops waiting."""
        self.finish_tick()
        self.agent.begin(tick, clock, own, position)
        self._deadlines, self._late = deadlines, False
        if deadlines:
            self.send(self.agent.speak())
        self._advance(time.monotonic())

    def finish_tick(self) -> None:
        """Act at once, on whatever has arrived."""
        self._advance(math.inf)

    def send(self, frame: Frame) -> None:
        message = cdr.bytes_message(frame.data)
        self._frames.publish(message)
        self.body.record(topics.FRAMES, message, UInt8MultiArray)

    def wake(self, now: float) -> None:
        self.body.wake(now)
        self._advance(now)
        self.diagnostics.wake(now)

    def close(self) -> None:
        self.body.close()

    def _on_bundle(self, message: bytes) -> None:
        try:
            bundle = Bundle.decode(cdr.bytes_of(message))
        except BadFrame as fault:
            self.inbox.dropped[str(fault)] += 1
            return
        self._bundles[bundle.hop] = bundle
        self._advance(time.monotonic())

    def _on_frame(self, message: UInt8MultiArray) -> None:
        now = time.monotonic()
        if frame := self.inbox.accept(message.data.tobytes(), now):
            self.inbox.hold(frame)
            self.body.record(topics.FRAMES, message)
            self._advance(now)

    def _advance(self, now: float) -> None:
        agent = self.agent
        while self._deadlines is not None:
            if agent.hop == len(self._deadlines):
                self._decide()
                break
            complete = self._hop_is_complete()
            if not complete and now < self._deadlines[agent.hop]:
                break
            self._late |= not complete and self.body.team_size is not None
            agent.listen(self._arrivals())
            if agent.hop < len(self._deadlines):
                self.send(agent.speak())
        waiting = self._deadlines[agent.hop] if self._deadlines else math.inf
        self.due = min(waiting, self.body.due, self.diagnostics.due)

    def _hop_is_complete(self) -> bool:
        hop, tick = self.agent.hop, self.agent.tick
        if self.settings.transport == "radio":
            return hop in self._bundles and self._bundles[hop].tick == tick
        size = self.body.team_size
        return size is not None and len(self.inbox.senders(hop, tick)) >= size - 1

    def _arrivals(self) -> list[Frame]:
        hop, now = self.agent.hop, time.monotonic()
        if self.settings.transport == "radio":
            bundled = self._bundles.pop(hop).frames if self._hop_is_complete() else []
            accepted = (self.inbox.accept(data, now, check_order=False) for data in bundled)
            return [frame for frame in accepted if frame]
        # A simulation may pause for any time, and its frames stay good.
        frames = self.inbox.take(hop, now if self.body.team_size is None else -math.inf)
        near = in_range(self.agent.distances_to(frames), self.settings.radius)
        return [frame for frame, is_near in zip(frames, near, strict=True) if is_near]

    def _decide(self) -> None:
        self._deadlines = None
        receipt = self.agent.decide(self._late)
        self.diagnostics.missed_deadlines += self._late
        message = String(data=receipt.model_dump_json())
        self._receipts.publish(message)
        self.body.record(topics.RECEIPTS, message)
        self.body.act(receipt)


class RobotHost(SwarmNode):
    """Runs the robots in `ids` in one process. They still talk only through their topics."""

    def __init__(self, **options: Any) -> None:
        super().__init__("robots", **options)
        given = self.given()
        ids = given.pop("ids", None)
        if not isinstance(ids, Sequence) or not all(isinstance(robot, int) for robot in ids):
            raise InputError("ids: should be a list of robot numbers")
        # Each node's services would multiply what DDS has to discover.
        quiet = {**given, "start_type_description_service": False}
        self.companions = [
            RobotNode(
                topics.robot_name(robot),
                namespace=self.get_namespace(),
                use_global_arguments=False,
                start_parameter_services=False,
                enable_rosout=False,
                parameter_overrides=as_parameters({**quiet, "id": robot}),
            )
            for robot in ids
        ]
