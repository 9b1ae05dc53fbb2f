"""`swarm status`: a row for each robot."""

import json
import math
import shutil
import sys
import textwrap
from typing import Any

from swarm.ros.node import SwarmNode
from swarm.ros.operating.fleet import Fleet, Report, printable
from swarm.ros.operating.settings import StatusSettings
from swarm.validation import check

REDRAW_SECONDS = 0.25
#: A status that is older than this says little about the robot now.
OLD_SECONDS = 5.0
TITLES = ("robot", "state", "position", "goal", "to go", "pose")
HOME, CLEAR_LINE, CLEAR_BELOW = "\033[H", "\033[K", "\033[J"


class StatusNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("status", **options)
        self._settings = settings = check(StatusSettings, self.given())
        self._is_live = sys.stdout.isatty() and not (settings.once or settings.as_json)
        self._fleet, self.due = Fleet(self), 0.0

    def wake(self, now: float) -> None:
        self.due = now + REDRAW_SECONDS
        self._fleet.discover()
        if self._is_live:
            size, reports = shutil.get_terminal_size(), self._reports(now)
            lines = table(reports, size.columns) if reports else [str(self._fleet.nobody())]
            shown = "".join(f"{line}{CLEAR_LINE}\n" for line in lines[: size.lines - 1])
            print(HOME + shown + CLEAR_BELOW, end="", flush=True)
        elif self._fleet.is_discovered(now):
            self.finished, reports = True, self._reports(now)
            if self._settings.as_json:
                print(json.dumps({f"robot_{k}": r.model_dump() for k, r in reports.items()}))
            else:
                print("\n".join(table(reports, sys.maxsize)))

    def _reports(self, now: float) -> dict[int, Report]:
        fleet, reports = self._fleet, {}
        for robot in sorted(fleet.ids | fleet.reports.keys()):
            report, age = fleet.reports.get(robot), now - fleet.heard_at.get(robot, now)
            if not report:
                report = Report(state="unheard", reason="known only to its teammates")
            elif age > OLD_SECONDS or not fleet.is_running(robot):
                reason = f"no status for {age:.0f} s; it was {report.state}"
                report = report.model_copy(update={"state": "unheard", "reason": reason})
            reports[robot] = report
        return reports


def table(reports: dict[int, Report], width: int) -> list[str]:
    rows = [TITLES, *(_cells(robot, report) for robot, report in reports.items())]
    reasons = ["reason", *(printable(report.reason) for report in reports.values())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row, reason in zip(rows, reasons, strict=True):
        start = "  ".join(map(str.ljust, row, widths)) + "  "
        parts = textwrap.wrap(reason, max(width - len(start) - 1, 20)) or [""]
        lines += [(start + parts[0]).rstrip(), *(" " * len(start) + part for part in parts[1:])]
    return lines


def _cells(robot: int, report: Report) -> tuple[str, ...]:
    position, goal = report.position, report.goal
    return (
        str(robot),
        printable(report.state),
        *(f"{point[0]:.2f}, {point[1]:.2f}" if point else "-" for point in (position, goal)),
        f"{math.dist(position, goal):.2f}" if position and goal else "-",
        printable(report.pose_source or "-"),
    )
