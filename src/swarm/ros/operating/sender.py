"""`swarm send`: publish a set of landmarks, and follow the robots' statuses to the result."""

import math
import sys
from typing import Any

from geometry_msgs.msg import PoseArray

from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.robot.startup_gate import LISTENING
from swarm.robot.status import landmarks_checksum, robots_named
from swarm.ros import messages, qos
from swarm.ros.node import SwarmNode
from swarm.ros.operating.clicks import Clicks
from swarm.ros.operating.fleet import DISCOVERY_SECONDS, Fleet, Report, printable
from swarm.ros.operating.landmark_file import read_landmarks
from swarm.ros.operating.settings import SendSettings
from swarm.validation import check
from swarm.world.arrays import Array

LOOK_SECONDS = 0.1
#: A robot may arrive, and then be given another target. So the team has to stay for this long.
STAY_SECONDS = 1.5


class SenderNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("send", **options)
        self._settings = settings = check(SendSettings, self.given())
        self._fleet, self.due = Fleet(self), 0.0
        self._publisher = self.create_publisher(PoseArray, topics.LANDMARKS, qos.latched(1))
        self._clicks = Clicks(self, settings.count) if settings.clicks else None
        self._checksum: int | None = None
        self._count, self._sent_at, self._arrived_at = 0, math.inf, math.inf
        self._had_them: set[int] = set()
        self._told: dict[int, str] = {}

    def wake(self, now: float) -> None:
        self.due, settings = now + LOOK_SECONDS, self._settings
        self._fleet.discover()
        if self._checksum is not None:
            self._follow(now)
        elif settings.file:
            frame, landmarks = read_landmarks(settings.file)
            self._send((settings.frame or frame).lstrip("/"), landmarks, now)
        elif self._clicks and (clicked := self._clicks.finished_set()):
            self._send(*clicked, now)

    def _send(self, frame: str, landmarks: Array, now: float) -> None:
        self._checksum = landmarks_checksum(frame, landmarks)
        self._count, self._sent_at = len(landmarks), now
        stamp = self.get_clock().now().to_msg()
        self._publisher.publish(messages.landmarks_message(landmarks, frame, stamp))

    def _follow(self, now: float) -> None:
        fleet, seconds = self._fleet, now - self._sent_at
        ids, is_overdue = fleet.ids, seconds > self._settings.timeout
        if not (fleet.is_discovered(now) or is_overdue):
            return
        if not ids:
            raise fleet.nobody()
        reports = self._reports_on_them(ids)
        if lacking := ids - reports.keys():
            has_waited = seconds > DISCOVERY_SECONDS or lacking <= fleet.silent
            if is_overdue or (has_waited and not self._settings.wait):
                raise SwarmError(f"the landmarks have not reached {robots_named(lacking)}")
            self._arrived_at = math.inf
        elif self._settings.wait and self._count:
            self._await_arrival(reports, is_overdue, now)
        # A robot that is still listening expects teammates, and those will need the landmarks too.
        elif (
            is_overdue
            or seconds > DISCOVERY_SECONDS
            or not any(LISTENING in r.reason for r in reports.values())
        ):
            self._finish(
                f"{robots_named(ids)} took {self._count} landmark{'s' * (self._count != 1)}"
            )

    def _reports_on_them(self, ids: set[int]) -> dict[int, Report]:
        """The statuses that are about these landmarks. Raises if one shows that they are no use."""
        heard = {
            k: r for k, r in self._fleet.reports.items() if k in ids and self._fleet.is_running(k)
        }
        reports = {k: report for k, report in heard.items() if report.landmarks == self._checksum}
        if others := [
            k for k in self._had_them - reports.keys() if k in heard and heard[k].landmarks
        ]:
            raise SwarmError(
                f"another publisher has replaced the landmarks of {robots_named(others)}"
            )
        self._had_them |= reports.keys()
        for robot, report in sorted(reports.items()) if self._count else []:
            text = printable(f"robot {robot}: {report.state}: {report.reason}")
            is_refused = report.remedy == "landmarks" and reports.keys() == ids
            if is_refused or (self._settings.wait and report.state == "fault"):
                raise SwarmError(text)
            if report.reason and text != self._told.get(robot):
                print(text, file=sys.stderr, flush=True)
            self._told[robot] = text
        return reports

    def _await_arrival(self, reports: dict[int, Report], is_overdue: bool, now: float) -> None:
        under_way = [robot for robot, report in reports.items() if report.state != "arrived"]
        self._arrived_at = math.inf if under_way else min(self._arrived_at, now)
        if now - self._arrived_at > STAY_SECONDS:
            seconds = self._arrived_at - self._sent_at
            self._finish(f"{robots_named(reports)} arrived after {seconds:.1f} s")
        elif under_way and is_overdue:
            limit = self._settings.timeout
            raise SwarmError(f"{robots_named(under_way)} did not arrive within {limit:g} s")

    def _finish(self, result: str) -> None:
        print(result, flush=True)
        self.finished = True
