"""Runs Gazebo, and relays its topics as lines of JSON. It ends with its standard input.

Gazebo's bindings come with a Python of their own, which has no rclpy. So this is a script for that
Python, and imports nothing of swarm's. Its arguments are the world's file and the team's size.
"""

import ctypes
import json
import math
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from typing import Any

from gz.msgs11.clock_pb2 import Clock
from gz.msgs11.contacts_pb2 import Contacts
from gz.msgs11.laserscan_pb2 import LaserScan
from gz.msgs11.odometry_pb2 import Odometry
from gz.msgs11.twist_pb2 import Twist
from gz.transport14 import Node

CLOCK_NANOSECONDS = 10_000_000
_SET_PARENT_DEATH_SIGNAL = 1


class Relay:
    def __init__(self, robots: int) -> None:
        self._node, self._lock, self._clock = Node(), threading.Lock(), -CLOCK_NANOSECONDS
        self._commands = [self._node.advertise(f"/robot_{k}/cmd_vel", Twist) for k in range(robots)]
        self._unseen = {
            f"/robot_{k}/{name}" for k in range(robots) for name in ("contacts", "scan")
        }
        self._node.subscribe(Clock, "/world/swarm/clock", self._on_clock)
        for robot in range(robots):
            for name, message_type, callback in (
                ("odom", Odometry, self._on_odometry),
                ("scan", LaserScan, self._on_scan),
                ("contacts", Contacts, self._on_contacts),
            ):
                self._node.subscribe(
                    message_type, f"/robot_{robot}/{name}", partial(callback, robot)
                )

    def command(self, robot: int, speed: float, turn: float) -> None:
        message = Twist()
        message.linear.x, message.angular.z = speed, turn
        self._commands[robot].publish(message)

    def _send(self, *event: Any) -> None:
        with self._lock:
            print(json.dumps(event), flush=True)

    def _on_clock(self, message: Clock) -> None:
        # A contact sensor is silent until it touches, so a missing one would pass for a safe run.
        if self._unseen:
            self._unseen -= set(self._node.topic_list())
        elif abs((now := _nanoseconds(message.sim)) - self._clock) >= CLOCK_NANOSECONDS:
            self._clock = now
            self._send("clock", now)

    def _on_odometry(self, robot: int, message: Odometry) -> None:
        position, q, twist = message.pose.position, message.pose.orientation, message.twist
        pose = position.x, position.y, 2 * math.atan2(q.z, q.w)
        stamp = _nanoseconds(message.header.stamp)
        self._send("odometry", stamp, robot, *pose, twist.linear.x, twist.angular.z)

    def _on_scan(self, robot: int, message: LaserScan) -> None:
        angles = message.angle_min, message.angle_max, message.angle_step
        limits, stamp = (message.range_min, message.range_max), _nanoseconds(message.header.stamp)
        self._send("scan", stamp, robot, angles, limits, [round(r, 4) for r in message.ranges])

    def _on_contacts(self, robot: int, message: Contacts) -> None:
        if message.contact:
            self._send("contact", self._clock)


def _nanoseconds(time: Any) -> int:
    return time.sec * 10**9 + time.nsec


def main() -> None:
    server = subprocess.Popen(
        ["gz", "sim", "-s", "-r", "--headless-rendering", sys.argv[1]],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        # It has nothing to save, and so can be killed whenever this process ends.
        preexec_fn=lambda: ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL),
    )
    threading.Thread(target=lambda: os._exit(server.wait() % 256), daemon=True).start()
    relay = Relay(int(sys.argv[2]))
    for line in sys.stdin:
        relay.command(*json.loads(line))
    server.kill()
    server.wait()
    os._exit(0)


if __name__ == "__main__":
    main()
