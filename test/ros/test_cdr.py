"""The serialised messages, against rclpy's own reading and writing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import MultiArrayDimension, String, UInt8MultiArray

from swarm.ros import cdr, messages

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
#: Some middlewares round a message's size up.
padding = st.integers(0, 3).map(bytes)


@given(st.binary(), st.lists(texts, max_size=2), padding)
def test_bytes_are_as_ros_has_them(data, labels, spare):
    message = messages.bytes_message(data)
    assert deserialize_message(cdr.serialise_bytes(data), UInt8MultiArray) == message
    message.layout.dim = [MultiArrayDimension(label=label, size=len(data)) for label in labels]
    assert cdr.bytes_of(serialize_message(message) + spare) == data


@given(texts, padding)
def test_text_is_as_ros_has_it(text, spare):
    assert cdr.text_of(serialize_message(String(data=text)) + spare) == text.encode()


@given(texts, texts, st.integers(0, 2**32), st.tuples(*[st.floats(-1e9, 1e9)] * 4), padding)
def test_odometry_is_as_ros_has_it(frame, robot, tick, own, spare):
    x, y, vx, vy = own
    message = messages.blank_odometry(frame, robot)
    written = cdr.OdometryWriter(message).message(tick, *own)
    messages.fill_odometry(message, messages.stamp_of(tick), [x, y, 0.0], [vx, vy, 0.0])
    assert deserialize_message(written, Odometry) == message
    assert cdr.read_odometry(serialize_message(message) + spare) == (tick, list(own))
