"""The frame: a fixed header, then one message as rows of little-endian float32."""

import math
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarm.world.arrays import Array

MAGIC = b"SW"
FRAME_VERSION = 1
#: Values from this size up would only come from a fault, and could overflow a policy's arithmetic.
MAX_VALUE = 2.0**25
#: A float's top byte has its sign and most of its exponent, which is enough to tell.
_SOUND_TOP_BYTES = bytes(
    top for top in range(256) if abs(struct.unpack("<f", bytes([0, 0, 0, top]))[0]) < MAX_VALUE
)
MAX_POSITION = 1e8
#: Sequence numbers and ticks start again from 0 here.
COUNTER_PERIOD = 2**32
_LAYOUT = struct.Struct("<2sB BHIIIIIddHH")
HEADER_BYTES = _LAYOUT.size
#: Sender, sequence number and checksum: how a receipt refers to a frame.
FrameName = tuple[int, int, int]


class BadFrame(ValueError):
    """The argument is the reason, under which the frame is counted."""


class Header(NamedTuple):
    hop: int
    sender: int
    boot: int  # drawn at random when the sender starts
    sequence: int  # counts its frames since then
    tick: int  # the simulator's tick, or a deployed robot's own
    model: int  # a checksum of the swarm's name, the task and the policy
    scene: int  # a checksum of the landmarks
    x: float
    y: float


class Frame(NamedTuple):
    header: Header
    shape: tuple[int, int]  # rows and width
    data: bytes
    name: FrameName

    @classmethod
    def of(cls, header: Header, rows: Array) -> "Frame":
        count, width = rows.shape
        head = _LAYOUT.pack(MAGIC, FRAME_VERSION, *header, count, width)
        data = head + rows.astype("<f4", copy=False).tobytes()
        return cls(header, (count, width), data, name_of(header, data))

    @property
    def rows(self) -> Array:
        return stack([self])[0]


def stack(frames: Sequence[Frame]) -> Array:
    """Messages of one width as [frames, rows, width]. The shorter ones end in rows of zeros."""
    rows, width = max([frame.shape for frame in frames])
    padded = [frame.data[HEADER_BYTES:].ljust(4 * rows * width, b"\0") for frame in frames]
    return np.ndarray((len(frames), rows, width), "<f4", bytearray().join(padded))


def name_of(header: Header, data: bytes) -> FrameName:
    return header.sender, header.sequence, zlib.crc32(data)


def is_later(sequence: int, before: int) -> bool:
    """Sequence numbers wrap, so the later one is ahead by less than half of their range."""
    return 0 < (sequence - before) % COUNTER_PERIOD < COUNTER_PERIOD // 2


def frames_missed(sequence: int, before: int) -> int:
    """How many of a sender's frames lie between these two. It refuses one that is no news."""
    if not is_later(sequence, before):
        raise BadFrame("repeated" if sequence == before else "out of order")
    return (sequence - before) % COUNTER_PERIOD - 1


def read_header(data: bytes) -> tuple[Header, tuple[int, int]]:
    """The header and the message's shape, without touching the message."""
    if len(data) < HEADER_BYTES:
        raise BadFrame("cut short")
    magic, version, *fields, rows, width = _LAYOUT.unpack_from(data)
    if magic != MAGIC or version != FRAME_VERSION:
        raise BadFrame("foreign")
    spare = len(data) - HEADER_BYTES - 4 * rows * width
    if spare:
        raise BadFrame("oversized" if spare > 0 else "cut short")
    header = Header(*fields)
    if not math.hypot(header.x, header.y) <= MAX_POSITION:
        raise BadFrame("not finite")
    return header, (rows, width)


def decode(data: bytes, model: int, max_rows: int, width: int) -> Frame:
    header, shape = read_header(data)
    if header.model != model or shape[1] != width:
        raise BadFrame("foreign")
    if shape[0] > max_rows:
        raise BadFrame("oversized")
    if data[HEADER_BYTES + 3 :: 4].translate(None, delete=_SOUND_TOP_BYTES):
        raise BadFrame("not finite")
    return Frame(header, shape, data, name_of(header, data))
