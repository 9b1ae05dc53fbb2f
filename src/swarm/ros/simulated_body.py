"""A robot's body in the simulator: odometry starts a tick, and the receipt is the action."""

import math
import time
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from std_msgs.msg import String

from swarm.config import own_part
from swarm.policies import catalogue
from swarm.policies.base import Policy
from swarm.protocol import topics
from swarm.protocol.receipt import Receipt, Scene
from swarm.ros import cdr, wire
from swarm.ros.settings import HOPS_SHARE, MATCH_SECONDS, SimulatedRobotSettings
from swarm.validation import check
from swarm.world.dynamics import Dynamics

if TYPE_CHECKING:
    from swarm.ros.robot import RobotNode


class SimulatedBody:
    frame_qos = wire.SENT, wire.FROM_EVERYONE

    @staticmethod
    def check_settings(given: dict[str, Any]) -> Any:
        return check(SimulatedRobotSettings, own_part(SimulatedRobotSettings, given))

    @staticmethod
    def load_policy(settings: SimulatedRobotSettings) -> Policy[Any]:
        if settings.bag:
            from swarm.bags.recording import Recording

            return Recording(settings.bag).load_policy()
        return catalogue.load_for_acting(settings.policy, settings.task)

    def __init__(self, node: "RobotNode") -> None:
        self._node, self._settings = node, node.settings
        self.team_size: int | None = self._settings.senders
        self.due = math.inf
        self._first_tick, self._connected = 0, False
        self._ready = node.create_publisher(String, topics.READY, wire.kept(1))
        node.create_subscription(PoseArray, topics.LANDMARKS, self._on_landmarks, wire.kept(1))
        node.create_subscription(
            Odometry, topics.odom(self._settings.id), self._on_odometry, wire.SENT, raw=True
        )

    def wake(self, now: float) -> None:
        """Tell the simulator that this episode can start, once frames can get through."""
        if now < self.due:
            return
        self._connected = self._connected or (
            self._node.is_connected(self._settings.senders)
            and self._node.count_publishers(topics.odom(self._settings.id)) > 0
        )
        self.due = math.inf if self._connected else now + MATCH_SECONDS
        if self._connected:
            self._ready.publish(
                String(data=f"{topics.robot_name(self._settings.id)} {self._first_tick}")
            )

    def act(self, receipt: Receipt) -> None:
        """The simulator reads the receipt itself."""

    def record(self, topic: str, message: Any, kind: type | None = None) -> None:
        """The simulator does that."""

    def close(self) -> None:
        pass

    def _on_landmarks(self, message: PoseArray) -> None:
        if not message.poses:
            return
        self._node.finish_tick()
        dynamics = Dynamics(self._settings.acceleration, self._settings.velocity_kept)
        self._node.agent.reset(
            Scene(landmarks=wire.landmarks_of(message).tolist(), dynamics=dynamics)
        )
        self._first_tick = wire.tick_at(message.header.stamp.sec, message.header.stamp.nanosec)
        self.due = self._node.due = 0.0

    def _on_odometry(self, message: bytes) -> None:
        if not self._node.agent.scene:
            return
        tick, own = cdr.read_odometry(message)
        hops, rate = self._settings.hops, self._settings.rate
        now, period = time.monotonic(), HOPS_SHARE / rate if rate else math.inf
        deadlines = [now + period * (hop + 1) / hops for hop in range(hops)]
        self._node.start_tick(tick, tick - self._first_tick, own, (own[0], own[1]), deadlines)
