"""Listening to the statuses of all the robots in a namespace."""

import re
import time
from contextlib import suppress
from functools import partial

from pydantic import BaseModel, ValidationError
from std_msgs.msg import String

from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.ros import qos
from swarm.ros.node import SwarmNode

#: Discovery is over once no new robot has been heard for this long. It is given up after that.
SETTLE_SECONDS, DISCOVERY_SECONDS = 1.0, 20.0


class Report(BaseModel):
    """A robot's status, as it was heard."""

    state: str
    reason: str = ""
    remedy: str | None = None
    goal: tuple[float, float] | None = None
    position: tuple[float, float] | None = None
    silent: list[int] = []
    teammates: list[int] = []
    landmarks: int | None = None
    pose_source: str | None = None


class Fleet:
    def __init__(self, node: SwarmNode) -> None:
        self._node, self._subscribed = node, set[int]()
        self._pattern = re.compile(
            re.escape(node.get_namespace().rstrip("/")) + r"/robot_(\d+)/status"
        )
        self.reports: dict[int, Report] = {}
        self.heard_at: dict[int, float] = {}
        self._began = self._grew_at = time.monotonic()

    @property
    def ids(self) -> set[int]:
        """Those whose nodes are up, and those that they count on."""
        running = set(filter(self.is_running, self.reports))
        return running.union(*(self.reports[robot].teammates for robot in running))

    @property
    def silent(self) -> set[int]:
        return {k for robot, r in self.reports.items() if self.is_running(robot) for k in r.silent}

    def is_running(self, robot: int) -> bool:
        return bool(self._node.count_publishers(topics.status(robot)))

    def discover(self) -> None:
        for name, _ in self._node.get_topic_names_and_types():
            if (found := self._pattern.fullmatch(name)) and int(found[1]) not in self._subscribed:
                self._subscribed.add(robot := int(found[1]))
                self._node.listen(String, name, partial(self._on_status, robot), qos.latched(1))

    def is_discovered(self, now: float) -> bool:
        """Raises if there turns out to be nobody."""
        is_overdue = now - self._began > DISCOVERY_SECONDS
        if is_overdue and not self.reports:
            raise self.nobody()
        is_whole = self.reports and self.ids - self.silent <= self.reports.keys()
        return is_overdue or (bool(is_whole) and now - self._grew_at > SETTLE_SECONDS)

    def nobody(self) -> SwarmError:
        return SwarmError(
            f"no robot publishes a status in the namespace {self._node.get_namespace()}; "
            "check --namespace, ROS_DOMAIN_ID and the network"
        )

    def _on_status(self, robot: int, message: String) -> None:
        with suppress(ValidationError):
            report, now = Report.model_validate_json(message.data), time.monotonic()
            self._grew_at = self._grew_at if robot in self.reports else now
            self.reports[robot], self.heard_at[robot] = report, now


def printable(text: str) -> str:
    """Text from the network must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
