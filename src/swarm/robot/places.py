"""The places that are kept for teammates which send no messages: silent, paused or faulty ones."""

import math

from swarm.protocol.receipt import Point, Standing
from swarm.robot.avoidance import Body
from swarm.robot.roster import FORGET_SECONDS, Peer
from swarm.robot.settings import RealRobotSettings, least_spacing
from swarm.robot.site import Site

#: A teammate whose latest row is older than this many ticks has stopped taking part.
FRESH_TICKS = 5


class Places:
    def __init__(self, settings: RealRobotSettings) -> None:
        self._settings = settings
        #: With a short radio, where each teammate last was, though it may be out of range by now.
        self._remembered: dict[int, complex] = {}
        self._forgotten_at: dict[int, float] = {}

    def forget(self, robot: int, now: float) -> None:
        self._remembered.pop(robot, None)
        self._forgotten_at[robot] = now

    def standing(
        self, site: Site, own: Body, teammates: list[Peer], rows: dict[int, Point], now: float
    ) -> list[Standing]:
        """`rows` has the teammates that the policy has fresh news of, in its coordinates."""
        settings = self._settings
        bodies = {
            peer.beat.sender: peer.body(now)
            for peer in teammates
            if peer.is_silent or abs(peer.beat.position - own.position) <= settings.radius
        }
        if settings.radio_range < math.inf and site.targets_depend_on_team:
            relayed = {robot: site.point_in_map(point) for robot, point in rows.items()}
            self._remember(relayed | {robot: body.position for robot, body in bodies.items()}, now)
            bodies = {robot: Body(where, own.radius) for robot, where in self._remembered.items()}
        absent = {k: bodies[k] for k in sorted(bodies) if k not in rows and k != settings.id}
        if site.targets_depend_on_team:
            return [(robot, *site.point_in_policy(body.position)) for robot, body in absent.items()]
        # Any other landmark is better given to a robot that can get there.
        largest = max([own.radius, *(peer.beat.radius for peer in teammates)])
        blocked: dict[complex, int] = {}
        for robot, body in absent.items():
            landmark = site.nearest_target(body.position)
            if abs(landmark - body.position) < least_spacing(largest, body.radius) + body.doubt:
                blocked.setdefault(landmark, robot)
        return [(robot, *site.point_in_policy(landmark)) for landmark, robot in blocked.items()]

    def _remember(self, positions: dict[int, complex], now: float) -> None:
        for robot, position in positions.items():
            # News of a robot lingers a little after it has gone.
            if now - self._forgotten_at.get(robot, -math.inf) > 2 * FORGET_SECONDS:
                self._remembered[robot] = position
