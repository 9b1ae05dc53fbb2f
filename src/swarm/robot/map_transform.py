"""A real site, moved and scaled to look like the arena that the policy was trained in."""

from swarm.protocol.receipt import Point
from swarm.world.arrays import Array


class MapTransform:
    def __init__(self, centre: Array, scale: float) -> None:
        """`centre` is the policy's origin in the map, and `scale` its unit in metres."""
        self.centre, self.scale, self._centre = centre, scale, complex(*centre)

    def to_policy(self, points: Array) -> Array:
        return (points - self.centre) / self.scale

    def to_map(self, points: Array) -> Array:
        return self.centre + self.scale * points

    def point_in_policy(self, point: complex) -> Point:
        offset = (point - self._centre) / self.scale
        return offset.real, offset.imag

    def point_in_map(self, point: Point | Array) -> complex:
        return self._centre + self.scale * complex(*point)
