"""What the simulated radio is told, and what it hands out."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarm.protocol.frame import FRAME_VERSION, BadFrame
from swarm.protocol.receipt import Standing
from swarm.world.arrays import Array

_LENGTH = struct.Struct("<I")
_BUNDLE = struct.Struct("<2sBBIH")
_STANDING = struct.Struct("<Hdd")
_BUNDLE_MAGIC = b"SB"


class Bundle(NamedTuple):
    """The frames that the radio hands to one robot in one hop."""

    tick: int
    hop: int
    frames: list[bytes]
    #: In a replay of a real robot's bag, the teammates whose places it kept.
    standing: Sequence[Standing] = ()

    def encode(self) -> bytes:
        head = _BUNDLE.pack(_BUNDLE_MAGIC, FRAME_VERSION, self.hop, self.tick, len(self.standing))
        for teammate in self.standing:
            head += _STANDING.pack(*teammate)
        return head + b"".join(_LENGTH.pack(len(frame)) + frame for frame in self.frames)

    @classmethod
    def decode(cls, data: bytes) -> "Bundle":
        try:
            magic, version, hop, tick, count = _BUNDLE.unpack_from(data)
            if magic != _BUNDLE_MAGIC or version != FRAME_VERSION:
                raise BadFrame("foreign")
            frames, start = [], _BUNDLE.size + count * _STANDING.size
            standing = tuple(_STANDING.iter_unpack(data[_BUNDLE.size : start]))
            while start < len(data):
                (length,) = _LENGTH.unpack_from(data, start)
                start += _LENGTH.size + length
                frames.append(data[start - length : start])
        except struct.error as error:
            raise BadFrame("cut short") from error
        return cls(tick, hop, frames, standing)


class Links(NamedTuple):
    tick: int
    deliveries: Array  # [hops, robots, robots], true where the row's robot hears the column's

    def encode(self) -> bytes:
        return _LENGTH.pack(self.tick) + np.packbits(self.deliveries).tobytes()

    @classmethod
    def decode(cls, data: bytes, hops: int, robots: int) -> "Links":
        bits = np.frombuffer(data, np.uint8, offset=_LENGTH.size)
        deliveries = np.unpackbits(bits, count=hops * robots**2).reshape(hops, robots, robots)
        return cls(_LENGTH.unpack_from(data)[0], deliveries)
