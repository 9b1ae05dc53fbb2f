"""Conversions between arrays and ROS messages."""

import math
from array import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseArray, Quaternion, Twist, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import UInt8MultiArray

from swarm.robot import geometry, localisation
from swarm.world.arrays import Array

TICK_NANOSECONDS = 100_000_000


def bytes_message(data: bytes) -> UInt8MultiArray:
    message = UInt8MultiArray()
    message.data = array("B", data)
    return message


def time_of(tick: int) -> tuple[int, int]:
    """Simulated seconds and nanoseconds: a tick is 0.1 s, however fast it runs."""
    return divmod(tick * TICK_NANOSECONDS, 10**9)


def stamp_of(tick: int) -> Time:
    seconds, nanoseconds = time_of(tick)
    return Time(sec=seconds, nanosec=nanoseconds)


def tick_at(seconds: int, nanoseconds: int) -> int:
    return (seconds * 10**9 + nanoseconds) // TICK_NANOSECONDS


def landmarks_message(landmarks: Array, frame: str, stamp: Time) -> PoseArray:
    message = PoseArray(poses=[Pose() for _ in landmarks])
    message.header.frame_id, message.header.stamp = frame, stamp
    for pose, point in zip(message.poses, landmarks.tolist(), strict=True):
        pose.position.x, pose.position.y = point
    return message


def landmarks_of(message: PoseArray) -> Array:
    return np.array([(pose.position.x, pose.position.y) for pose in message.poses]).reshape(-1, 2)


def blank_odometry(frame: str, robot: str) -> Odometry:
    message = Odometry(child_frame_id=f"{robot}/base_link")
    message.header.frame_id = frame
    return message


def fill_odometry(
    message: Odometry, stamp: Time, pose: list[float], twist: list[float]
) -> Odometry:
    """Filling a message again is much cheaper than making one. Both lists are x, y, yaw."""
    place, motion = message.pose.pose, message.twist.twist
    message.header.stamp = stamp
    place.position.x, place.position.y, yaw = pose
    place.orientation.z, place.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    motion.linear.x, motion.linear.y, motion.angular.z = twist
    return message


def seconds_of(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def planar_pose(position: Point | Vector3, q: Quaternion) -> geometry.Pose:
    """A quaternion of zeros has no yaw, and gives NaN."""
    sine, cosine = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    yaw = math.atan2(sine, cosine) if 0 < math.hypot(sine, cosine) < math.inf else math.nan
    return geometry.Pose(complex(position.x, position.y), yaw)


def pose_of(pose: Pose) -> geometry.Pose:
    return planar_pose(pose.position, pose.orientation)


def twist_of(twist: Twist) -> geometry.Twist:
    return geometry.Twist(complex(twist.linear.x, twist.linear.y), twist.angular.z)


def reading_of(message: Odometry) -> localisation.PoseReading:
    return localisation.PoseReading(
        message.header.frame_id,
        pose_of(message.pose.pose),
        twist_of(message.twist.twist),
        seconds_of(message.header.stamp),
    )
