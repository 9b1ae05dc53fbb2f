"""Markers for RViz and Foxglove."""

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from swarm.protocol import topics
from swarm.ros import qos
from swarm.world.arrays import Array

STYLES = {
    "landmarks": (Marker.CUBE_LIST, (0.45, 0.45, 0.45, 0.8)),
    "robots": (Marker.SPHERE_LIST, (0.15, 0.45, 0.9, 1.0)),
    "goals": (Marker.LINE_LIST, (0.95, 0.55, 0.1, 1.0)),
    "links": (Marker.LINE_LIST, (0.2, 0.7, 0.4, 0.4)),
}
LINE_WIDTH = 0.015


class Markers:
    def __init__(self, node: Node, owner: str) -> None:
        self._publisher = node.create_publisher(MarkerArray, topics.MARKERS, qos.reliable(1))
        self._owner = owner

    def show(
        self,
        frame: str,
        robots: Array,
        landmarks: Array,
        goals: Array | None = None,
        robot_radius: float = 0.06,
        links: Array | None = None,
    ) -> None:
        """Costs nothing unless somebody is looking. links: [robots, robots]."""
        if not self._publisher.get_subscription_count():
            return
        points = {"landmarks": landmarks, "robots": robots}
        if goals is not None:
            points["goals"] = np.stack([robots, goals], 1).reshape(-1, 2)
        if links is not None:
            points["links"] = robots[np.argwhere(np.triu(links)).ravel()]
        sizes = {"landmarks": 0.1, "robots": 2 * robot_radius}
        markers = [
            self._marker(frame, name, p, sizes.get(name, LINE_WIDTH)) for name, p in points.items()
        ]
        self._publisher.publish(MarkerArray(markers=markers))

    def _marker(self, frame: str, name: str, points: Array, size: float) -> Marker:
        shape, (r, g, b, a) = STYLES[name]
        marker = Marker(ns=f"{self._owner}/{name}", type=shape, color=ColorRGBA(r=r, g=g, b=b, a=a))
        marker.header.frame_id = frame
        marker.action = Marker.ADD if len(points) else Marker.DELETE
        marker.scale.x = marker.scale.y = marker.scale.z = size
        marker.points = [Point(x=x, y=y) for x, y in points.tolist()]
        return marker
