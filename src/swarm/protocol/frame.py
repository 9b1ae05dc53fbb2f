"""The frame: a fixed header, then one message as rows of little-endian float32."""

import math
import struct
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from swarm.world.arrays import Array

MAGIC = b"SW"
FRAME_VERSION = 1
#: Larger values would only come from a fault, and could overflow a policy's arithmetic.
MAX_VALUE = 2.0**24
MAX_POSITION = 1e8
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


@dataclass(frozen=True)
class Frame:
    header: Header
    rows: Array  # [rows, width]; none if the sender only says where it is
    data: bytes

    @classmethod
    def of(cls, header: Header, rows: Array) -> "Frame":
        rows = rows.astype("<f4", copy=False)
        head = _LAYOUT.pack(MAGIC, FRAME_VERSION, *header, *rows.shape)
        return cls(header, rows, head + rows.tobytes())

    @cached_property
    def name(self) -> FrameName:
        return name_of(self.header, self.data)


def name_of(header: Header, data: bytes) -> FrameName:
    return header.sender, header.sequence, zlib.crc32(data)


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


# Robots that share a process are handed many of the same frames.
@lru_cache(maxsize=256)
def decode(data: bytes, model: int, max_rows: int, width: int) -> Frame:
    header, shape = read_header(data)
    if header.model != model or shape[1] != width:
        raise BadFrame("foreign")
    if shape[0] > max_rows:
        raise BadFrame("oversized")
    rows = np.frombuffer(data, "<f4", offset=HEADER_BYTES).reshape(shape)
    if not np.abs(rows).max(initial=0) <= MAX_VALUE:
        raise BadFrame("not finite")
    return Frame(header, rows, data)
