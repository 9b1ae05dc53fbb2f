"""The heartbeat: a frame in which a real robot says where its body is, and whom it hears.

It has nothing of the policy in it, so that robots with any model or swarm name can read it.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from swarm.protocol.frame import MAX_POSITION, BadFrame

MAGIC = b"SH"
HEARTBEAT_VERSION = 1
#: With this many reports, a heartbeat still fits the 250 bytes of the smallest radios.
MAX_REPORTS = 2

#: The sender knows where it is in the map.
PLACED = 1
#: It is at rest, and will not move until a majority has heard it without this flag.
PARKED = 2
#: An operator has paused it.
PAUSED = 4
#: Its node is shutting down, and this is its last heartbeat.
FINAL = 8
#: Its pose is from wheel odometry, which cannot tell that it was carried.
BY_WHEELS = 16
#: That odometry reads zero, as it does after its driver restarts.
AT_ORIGIN = 32
#: It runs its policy, and so speaks for itself in the assignment of targets.
PLANNING = 64
#: In a report only: this robot was taken away, or has started again.
FORGOTTEN = 128

_HEADER = struct.Struct("<2sB BHIIdIIIIddeeeee")
_ECHO = struct.Struct("<Id")
HEADER_BYTES = _HEADER.size
#: Lengths and speeds are half-precision floats, which end a little above this.
MAX_LENGTH = 60_000.0


class Beat(NamedTuple):
    """A heartbeat's header."""

    flags: int
    sender: int
    boot: int  # drawn at random when the sender starts
    sequence: int  # counts its heartbeats since then
    sent: float  # seconds on its own steady clock
    swarm: int  # a checksum of the swarm's name
    model: int  # as in a frame of messages
    landmarks: int  # a checksum of the landmarks; 0 without any
    view: int  # a checksum of whom it hears, and of where the others stand; 0 on a short radio
    x: float
    y: float
    yaw: float
    radius: float
    doubt: float  # how far from x, y its body may really be
    max_speed: float
    stopping_distance: float

    @property
    def position(self) -> complex:
        return complex(self.x, self.y)


class Echo(NamedTuple):
    """The time at which a heartbeat of `boot` arrived, less the time at which it was sent.

    The two times are from different clocks. Added to the same figure for the way back, the
    difference between the clocks cancels out, and the round trip is left.
    """

    boot: int = 0
    transit: float = 0.0


class Heartbeat(NamedTuple):
    beat: Beat
    echo: Echo = Echo()
    #: The last that was heard of robots which have fallen silent.
    reports: Sequence[Beat] = ()

    def encode(self) -> bytes:
        own, *reports = (
            _HEADER.pack(MAGIC, HEARTBEAT_VERSION, *beat) for beat in (self.beat, *self.reports)
        )
        return b"".join([own, _ECHO.pack(*self.echo), *reports])

    @classmethod
    def decode(cls, data: bytes) -> "Heartbeat":
        first_report = HEADER_BYTES + _ECHO.size
        if len(data) > first_report + MAX_REPORTS * HEADER_BYTES:
            raise BadFrame("oversized")
        if len(data) < first_report or (len(data) - first_report) % HEADER_BYTES:
            raise BadFrame("cut short")
        echo = Echo(*_ECHO.unpack_from(data, HEADER_BYTES))
        if not math.isfinite(echo.transit):
            raise BadFrame("not finite")
        reports = [_beat(data, start) for start in range(first_report, len(data), HEADER_BYTES)]
        return cls(_beat(data, 0), echo, reports)


def _beat(data: bytes, start: int) -> Beat:
    magic, version, *fields = _HEADER.unpack_from(data, start)
    if magic != MAGIC or version != HEARTBEAT_VERSION:
        raise BadFrame("foreign")
    beat = Beat(*fields)
    sizes_are_sound = all(0 <= size < math.inf for size in fields[-4:])
    is_on_earth = math.hypot(beat.x, beat.y) <= MAX_POSITION
    if not (sizes_are_sound and is_on_earth and math.isfinite(beat.sent + beat.yaw)):
        raise BadFrame("not finite")
    return beat
