"""What a robot needs of whatever runs it: a ROS node, or the simulated floor."""

from typing import Protocol

from swarm.protocol.receipt import Receipt
from swarm.robot.geometry import Twist
from swarm.robot.status import Status


class Clock(Protocol):
    def steady(self) -> float:
        """Seconds from any start. It never steps, and times everything."""

    def wall(self) -> float:
        """Seconds on the clock that stamps are compared with."""


class Outputs(Protocol):
    def send_command(self, command: Twist) -> None: ...

    def send_frame(self, data: bytes) -> None: ...

    def send_receipt(self, receipt: Receipt) -> None: ...

    def send_status(self, status: Status) -> None: ...
