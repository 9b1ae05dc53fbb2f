"""The places that are kept for teammates which send no messages: silent, paused or faulty ones."""

import math
from collections import Counter

from swarm.protocol.receipt import Point, Standing
from swarm.robot.avoidance import Body
from swarm.robot.roster import Peer
from swarm.robot.settings import RealRobotSettings, least_spacing
from swarm.robot.target_layout import TargetLayout

#: A teammate whose latest row is older than this many ticks has stopped taking part.
FRESH_TICKS = 5
#: Rows about a forgotten robot go round for a while, and are ignored for this many ticks.
LINGERING_TICKS = 60


class ReservedPlaces:
    def __init__(self, settings: RealRobotSettings) -> None:
        self._settings = settings
        #: With a short radio, where each teammate last was, though it may be out of range by now.
        self._remembered: dict[int, complex] = {}
        self._forgotten: Counter[int] = Counter()

    def forget(self, robot: int) -> None:
        self._remembered.pop(robot, None)
        self._forgotten[robot] = LINGERING_TICKS

    def standing(
        self,
        layout: TargetLayout,
        own: Body,
        teammates: list[Peer],
        rows: dict[int, Point],
        now: float,
    ) -> list[Standing]:
        """`rows` has the teammates that the policy has fresh news of, in its coordinates."""
        settings = self._settings
        bodies = {
            peer.beat.sender: peer.body(now)
            for peer in teammates
            if peer.is_silent or abs(peer.beat.position - own.position) <= settings.radius
        }
        if min(settings.radio_range, settings.radius) < math.inf and layout.targets_depend_on_team:
            relayed = {robot: layout.transform.point_in_map(point) for robot, point in rows.items()}
            self._remember(relayed | {robot: body.position for robot, body in bodies.items()})
            # Unless the radio itself is short, the roster knows who is still there.
            known = {peer.beat.sender for peer in teammates}
            bodies = {
                robot: Body(position, own.radius)
                for robot, position in self._remembered.items()
                if robot in known or settings.radio_range < math.inf
            }
        absent = {k: bodies[k] for k in sorted(bodies) if k not in rows and k != settings.id}
        if layout.targets_depend_on_team:
            return [
                (robot, *layout.transform.point_in_policy(body.position))
                for robot, body in absent.items()
            ]
        # Any other landmark is better given to a robot that can get there.
        largest = max([own.radius, *(peer.beat.radius for peer in teammates)])
        blocked: dict[complex, int] = {}
        for robot, body in absent.items():
            landmark = layout.nearest_target(body.position)
            if abs(landmark - body.position) < least_spacing(largest, body.radius) + body.doubt:
                blocked.setdefault(landmark, robot)
        return [
            (robot, *layout.transform.point_in_policy(landmark))
            for landmark, robot in blocked.items()
        ]

    def _remember(self, positions: dict[int, complex]) -> None:
        self._forgotten -= Counter(self._forgotten.keys())
        self._remembered |= {k: where for k, where in positions.items() if k not in self._forgotten}
