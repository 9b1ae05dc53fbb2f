"""Qualities of service."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


def latched(depth: int) -> QoSProfile:
    """Reliable and transient local: nothing is lost to a subscriber that is matched late."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def reliable(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth)


def best_effort(depth: int) -> QoSProfile:
    """As a subscription, it matches reliable publishers too."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


#: A publisher's history, which has to outlast a subscriber that falls behind.
SENT = latched(100)
#: For a subscriber that hears a whole team on one topic.
FROM_EVERYONE = latched(4000)
