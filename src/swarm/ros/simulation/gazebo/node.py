"""The bases node for Gazebo: the same topics as with kinematic bases, and each robot's scan."""

import json
import math
import os
import subprocess
import tempfile
import time
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Template
from rclpy.time import Time
from sensor_msgs.msg import LaserScan

from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.robot.dead_reckoning import COMMAND_TIMEOUT
from swarm.robot.geometry import STOP, Pose, Twist
from swarm.ros import qos
from swarm.ros.simulation.gazebo import install
from swarm.ros.simulation.rehearsal import RehearsalNode
from swarm.ros.simulation.settings import START_SECONDS

POLL_SECONDS = 0.005
SCAN_SECONDS = 0.2
#: Contacts that are closer together than this are one collision.
CONTACT_SECONDS = 0.5
FOLDER = Path(__file__).parent


class GazeboNode(RehearsalNode):
    def __init__(self, **options: Any) -> None:
        super().__init__({"publish_clock": True}, **options)
        install.check_suits_gazebo([base.settings for base in self.bases])
        self._scans = [
            self.create_publisher(LaserScan, topics.scan(robot), qos.best_effort(5))
            for robot in range(self.settings.n)
        ]
        self._nanoseconds: int | None = None
        self._touched_at, self._unread = -math.inf, b""
        self._folder = tempfile.TemporaryDirectory(prefix="swarm-gazebo-")
        self._log = Path(self._folder.name, "gazebo.log")
        self._relay = self._start_relay()
        self.due = self._started = time.monotonic()

    def wake(self, now: float) -> None:
        self.due = now + POLL_SECONDS
        assert self._relay.stdout
        self._unread += self._relay.stdout.read() or b""
        *lines, self._unread = self._unread.split(b"\n")
        for kind, stamp, *values in map(json.loads, lines):
            if kind == "clock":
                self._on_clock(stamp)
            elif kind == "contact":
                self._touched_at = self.seconds
            elif self._nanoseconds is not None:
                handle = self._on_odometry if kind == "odometry" else self._on_scan
                handle(Time(nanoseconds=stamp), *values)
        is_overdue = self._nanoseconds is None and now - self._started > START_SECONDS
        if is_overdue or self._relay.poll() is not None:
            said = self._log.read_text(errors="replace").splitlines()[-10:]
            raise SwarmError(
                "\n".join([f"Gazebo {'never started' if is_overdue else 'has ended'}", *said])
            )

    def obey(self, robot: int, command: Twist) -> None:
        super().obey(robot, command)
        assert self._relay.stdin
        # If the relay has ended, `wake` will say so.
        with suppress(BrokenPipeError):
            self._relay.stdin.write(
                json.dumps([robot, command.linear.real, command.turn]).encode() + b"\n"
            )

    def close(self) -> None:
        with self._folder, self._relay:
            super().close()

    def _start_relay(self) -> "subprocess.Popen[bytes]":
        prefix, partition = install.find_gazebo(), install.partition_of(self.get_namespace())
        assert prefix
        world = Path(self._folder.name, "world.sdf")
        template = Template((FOLDER / "world.sdf").read_text())
        world.write_text(
            template.render(bases=self.bases, settings=self.settings, scan_rate=1 / SCAN_SECONDS)
        )
        with self._log.open("w") as log:
            relay = subprocess.Popen(
                [prefix / "bin" / "python", "-I", FOLDER / "relay.py", world, str(self.settings.n)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env=install.environment_of(prefix, partition),
                # Ctrl-C is for this node, which then closes the relay's input.
                start_new_session=True,
            )
        assert relay.stdout
        os.set_blocking(relay.stdout.fileno(), False)
        self.get_logger().info(f"Gazebo runs with GZ_IP=127.0.0.1 GZ_PARTITION={partition}")
        return relay

    def _on_clock(self, nanoseconds: int) -> None:
        if self._nanoseconds is not None:
            self.seconds += max(nanoseconds - self._nanoseconds, 0) / 1e9
        self._nanoseconds = nanoseconds
        self.publish_clock(Time(nanoseconds=nanoseconds))

    def _on_odometry(
        self, now: Time, robot: int, x: float, y: float, yaw: float, speed: float, turn: float
    ) -> None:
        base = self.bases[robot]
        base.pose, base.twist = Pose(complex(x, y), yaw), Twist(complex(speed), turn)
        self.publish_pose(robot, now)
        # Gazebo's drive would keep its last command for ever.
        if base.command != STOP and self.seconds - base.commanded > COMMAND_TIMEOUT:
            self.obey(robot, STOP)
        if robot == 0:
            self.judge(self.seconds - self._touched_at < CONTACT_SECONDS, now)

    def _on_scan(
        self, now: Time, robot: int, angles: list[float], limits: list[float], ranges: list[float]
    ) -> None:
        scan = LaserScan(scan_time=SCAN_SECONDS, ranges=array("f", ranges))
        scan.header.frame_id = f"{topics.robot_name(robot)}/base_link"
        scan.header.stamp = now.to_msg()
        scan.angle_min, scan.angle_max, scan.angle_increment = angles
        scan.range_min, scan.range_max = limits
        self._scans[robot].publish(scan)
