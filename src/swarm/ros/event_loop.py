"""A process's event loop: it takes in messages, and wakes each node when that is due."""

import gc
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rclpy.task import Future

from swarm.ros.node import SwarmNode
from swarm.signals import POLL_SECONDS


class EventLoop:
    """The first node leads: the loop ends when it has finished."""

    def __init__(self, nodes: list[SwarmNode]) -> None:
        self._nodes, self._executor = nodes, _executor()
        self._until, self._interrupted = -math.inf, Future()
        for node in nodes:
            self._executor.add_node(node)
            node.on_due = self._interrupt_for

    def run(self, stop: Callable[[], bool]) -> None:
        nodes, leader = self._nodes, self._nodes[0]
        # Otherwise a full collection walks all of torch's objects in the middle of some tick.
        gc.freeze()
        if nodes[-1].unhurried:
            _wait_for_turns()
        while not leader.finished and not stop():
            self._spin_until(min(node.due for node in nodes))
            now = time.monotonic()
            for node in nodes:
                if node.due <= now:
                    node.wake(now)
        while leader.is_draining(time.monotonic()):
            self._spin_until(math.inf)
        self._executor.shutdown()

    def _spin_until(self, due: float) -> None:
        """One spin takes many messages, since starting a spin costs more than taking one."""
        now = time.monotonic()
        if due <= now:
            self._executor.spin_once(timeout_sec=0.0)
            return
        self._until, self._interrupted = min(due, now + POLL_SECONDS), Future()
        self._executor.spin_until_future_complete(self._interrupted, self._until - now)
        self._until = -math.inf

    def _interrupt_for(self, due: float) -> None:
        if due < self._until:
            self._until = -math.inf
            self._interrupted.set_result(None)


def _wait_for_turns() -> None:
    """Ask Linux not to interrupt a running node each time that a message wakes this one.

    With more nodes than cores, those interruptions cost a quarter of the tick rate.
    """
    for thread in Path("/proc/self/task").iterdir():
        # The thread may have ended since, and some sandboxes refuse.
        with suppress(OSError):
            os.sched_setscheduler(int(thread.name), os.SCHED_BATCH, os.sched_param(0))


def _executor() -> Any:
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError:  # before rclpy 7.1.4
        from rclpy.executors import SingleThreadedExecutor

        return SingleThreadedExecutor()
    return EventsExecutor()
