"""The busiest messages, read and written in their serialised form.

Going through rclpy's message objects costs a sixth of the tick rate, and through those of `rosbags`
a tenth. What is written names its byte order, so any node can read it. Reading assumes this
machine's order, and is for simulations only.
"""

import struct

from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import UInt8MultiArray

from swarm.ros import messages

#: Every message begins with the name of its encoding. Alignment counts from after it.
_ENCODING = serialize_message(UInt8MultiArray())[:2] + bytes(2)
#: The encoding, the layout's dimensions and offset, and the number of bytes.
_BYTES_HEAD = struct.Struct("=4sIII")
_STAMP, _LENGTH, _PAIR = struct.Struct("=iI"), struct.Struct("=I"), struct.Struct("=dd")
#: A position, a quaternion and their covariance lie before the twist.
_POSE_BYTES = 8 * (3 + 4 + 36)


def serialise_bytes(data: bytes) -> bytes:
    """A `UInt8MultiArray`."""
    return _BYTES_HEAD.pack(_ENCODING, 0, 0, len(data)) + data


def bytes_of(message: bytes) -> bytes:
    _, dimensions, _, length = _BYTES_HEAD.unpack_from(message)
    if dimensions:
        return bytes(deserialize_message(message, UInt8MultiArray).data)
    return message[_BYTES_HEAD.size : _BYTES_HEAD.size + length]


def text_of(message: bytes) -> bytes:
    """A `String`, as UTF-8."""
    return message[len(_ENCODING) + _LENGTH.size : _end_of_string(message, len(_ENCODING)) - 1]


class OdometryWriter:
    """One simulated robot's odometry. It has no heading."""

    def __init__(self, blank: Odometry) -> None:
        self._message = bytearray(serialize_message(blank))
        self._pose = _start_of_pose(bytes(self._message))

    def message(self, tick: int, x: float, y: float, vx: float, vy: float) -> bytes:
        _STAMP.pack_into(self._message, len(_ENCODING), *messages.time_of(tick))
        _PAIR.pack_into(self._message, self._pose, x, y)
        _PAIR.pack_into(self._message, self._pose + _POSE_BYTES, vx, vy)
        return bytes(self._message)


def read_odometry(message: bytes) -> tuple[int, list[float]]:
    """The tick, and x, y, vx, vy."""
    pose = _start_of_pose(message)
    own = [*_PAIR.unpack_from(message, pose), *_PAIR.unpack_from(message, pose + _POSE_BYTES)]
    return messages.tick_at(*_STAMP.unpack_from(message, len(_ENCODING))), own


def _start_of_pose(odometry: bytes) -> int:
    end_of_header = _end_of_string(odometry, len(_ENCODING) + _STAMP.size)
    return _aligned(_end_of_string(odometry, end_of_header), 8)


def _end_of_string(message: bytes, start: int) -> int:
    start = _aligned(start, _LENGTH.size)
    return start + _LENGTH.size + int(_LENGTH.unpack_from(message, start)[0])


def _aligned(offset: int, size: int) -> int:
    return offset + (len(_ENCODING) - offset) % size
