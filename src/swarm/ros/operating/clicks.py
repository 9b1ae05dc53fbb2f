"""Gathering the points that are clicked with RViz's Publish Point tool."""

import math
import select
import sys

import numpy as np
from geometry_msgs.msg import PointStamped

from swarm.errors import InputError
from swarm.protocol import topics
from swarm.ros import qos
from swarm.ros.markers import Markers
from swarm.ros.node import SwarmNode
from swarm.ros.operating.fleet import printable
from swarm.world.arrays import Array

#: A click this many metres from an earlier one takes that back. No two robots would fit there.
UNDO_RADIUS = 0.1


class Clicks:
    def __init__(self, node: SwarmNode, count: int | None) -> None:
        self._count, self._markers = count, Markers(node, "clicked")
        self._frame, self._points = topics.MAP, list[tuple[float, float]]()
        self._is_over, self._has_keyboard = False, True
        for name in node.distinct_topics("clicked_point", "/clicked_point"):
            node.listen(PointStamped, name, self._on_click, qos.reliable(100))
        until = f"{count} landmarks" if count else "the landmarks, then press Enter here"
        _tell(f"With Publish Point in RViz, click {until}. Click one again to take it back.")

    def finished_set(self) -> tuple[str, Array] | None:
        """The frame and the points, once the operator has asked for them to be sent."""
        has_asked = self._was_enter_pressed() and bool(self._points)
        self._is_over = has_asked or len(self._points) == self._count
        points, nothing = np.array(self._points).reshape(-1, 2), np.zeros((0, 2))
        # From then on the robots draw them.
        self._markers.show(self._frame, nothing, nothing if self._is_over else points)
        return (self._frame, points) if self._is_over else None

    def _was_enter_pressed(self) -> bool:
        if not (self._has_keyboard and select.select([sys.stdin], [], [], 0)[0]):
            return False
        self._has_keyboard = bool(sys.stdin.readline())
        if not (self._has_keyboard or self._count):
            raise InputError("clicks: with no keyboard to press Enter on, give --count")
        return self._has_keyboard

    def _on_click(self, message: PointStamped) -> None:
        frame, point = message.header.frame_id.lstrip("/"), (message.point.x, message.point.y)
        if self._is_over or len(self._points) == self._count or not math.isfinite(sum(point)):
            return
        if self._points and frame != self._frame:
            _tell(f"ignored a point in the frame {frame!r}, as the others are in {self._frame!r}")
            return
        others = [each for each in self._points if math.dist(each, point) > UNDO_RADIUS]
        is_new = len(others) == len(self._points)
        self._frame, self._points = frame, others + [point] * is_new
        verb = "added" if is_new else "took back"
        _tell(f"{verb} {point[0]:.2f}, {point[1]:.2f}; {len(self._points)} so far")


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
