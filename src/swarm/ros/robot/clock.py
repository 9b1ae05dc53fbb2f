"""The clock that a real robot's node times everything by: the machine's, or a simulator's."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration

from swarm.robot.geometry import clip
from swarm.ros.node import SwarmNode

#: Simulated time has stopped once three of its usual steps are overdue, but within these limits,
#: in real seconds.
LEAST_PATIENCE, MOST_PATIENCE = 0.25, 2.0
#: A longer step forward counts as this many seconds, which outlasts every timeout.
LONGEST_STEP = 60.0


class NodeClock:
    def __init__(self, node: SwarmNode) -> None:
        self._node = node

    def steady(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def has_stopped(self) -> bool:
        return False

    def wake_node_at(self, due: float) -> None:
        """`due` is on the steady clock."""
        self._node.due = due


class SimulatedClock(NodeClock):
    """Its steady time adds up the forward steps of /clock, and so runs on through a reset."""

    def __init__(self, node: SwarmNode, on_reset: Callable[[], None]) -> None:
        super().__init__(node)
        self._on_reset, self._due = on_reset, math.inf
        self._nanoseconds, self._has_started = 0, False
        #: In real seconds: when it last stepped, and the gaps between its last few steps.
        self._stepped_at, self._gaps = time.monotonic(), deque([0.0], maxlen=9)
        any_step = JumpThreshold(
            min_forward=Duration(nanoseconds=1),
            min_backward=Duration(nanoseconds=-1),
            on_clock_change=False,
        )
        # rclpy stops calling once this handle is dropped.
        self._handle = node.get_clock().create_jump_callback(any_step, post_callback=self._on_step)

    def steady(self) -> float:
        return self._nanoseconds / 1e9

    def has_stopped(self) -> bool:
        return time.monotonic() >= self._stops_at

    def wake_node_at(self, due: float) -> None:
        now, stops_at = time.monotonic(), self._stops_at
        self._due, self._node.due = due, stops_at if now < stops_at else now + LEAST_PATIENCE

    @property
    def _stops_at(self) -> float:
        patience = clip(3 * statistics.median(self._gaps), LEAST_PATIENCE, MOST_PATIENCE)
        return self._stepped_at + patience

    def _on_step(self, jump: Any) -> None:
        step, now = jump.delta.nanoseconds, time.monotonic()
        if self._has_started:
            # The first step only leads from zero to the simulator's time.
            self._nanoseconds += min(max(step, 0), int(LONGEST_STEP * 1e9))
            self._gaps.append(now - self._stepped_at)
        self._has_started, self._stepped_at = True, now
        if step < 0:
            self._on_reset()
        if self.steady() >= self._due - 1e-6:
            self._node.due = 0.0
