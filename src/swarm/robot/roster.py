"""Who is out there, where, and whether enough of them hear this robot for it to drive.

Each heartbeat carries a checksum of its sender's view: whom it hears, and the last heartbeat known
of each robot that it does not. A robot drives only while a majority of all robots has the same view
as it has. Any two majorities share a robot, so two robots that are driving always hear each other.
One that the majority does not hear has stopped, near the last position that any of them knows.
"""

import math
import zlib
from collections import deque
from dataclasses import dataclass

from swarm.protocol import heartbeat
from swarm.protocol.frame import frames_missed, is_later
from swarm.protocol.heartbeat import Beat, Echo, Heartbeat
from swarm.protocol.inbox import MAX_PEERS
from swarm.robot.avoidance import Body
from swarm.robot.geometry import wrapped
from swarm.robot.settings import RealRobotSettings

#: A robot is silent once its latest heartbeat is older than this, in seconds.
SILENT_SECONDS = 0.5
#: A robot stops at most this long after the last heartbeat of its own that a majority has heard.
LEASE_SECONDS = 1.0
#: Avoidance allows for a round trip of this long. Any more is added to a heartbeat's age.
USUAL_ROUND_TRIP = 0.1
#: A robot may be forgotten this long before it falls silent, as when both are done in one go.
FORGET_SECONDS = 3.0
#: A restarted robot is where it was if it is within these, in metres and radians. One that was
#: moving may also have turned, by this many radians for each metre that it may have driven.
SAME_SPOT, SAME_YAW, YAW_PER_DOUBT = 0.03, 0.05, 4.0


@dataclass
class Peer:
    """Another robot. Times are on this robot's clock, and -inf if it is known only by report."""

    beat: Beat
    #: When its latest heartbeat was sent, at the earliest, and when its first and latest came.
    sent: float = -math.inf
    first_heard: float = -math.inf
    last_heard: float = -math.inf
    #: When it last sent a view that was the same as this robot's.
    agreed: float = -math.inf
    is_silent: bool = True
    #: Arrival less sending time: the least ever, the least since the last echo, and its own figure.
    least_transit: float = math.inf
    recent_transit: float = math.inf
    return_transit: float | None = None

    def has(self, flag: int) -> bool:
        return bool(self.beat.flags & flag)

    @property
    def takes_part(self) -> bool:
        return not self.is_silent and self.has(heartbeat.PLANNING)

    @property
    def checksum(self) -> int:
        """Its part in a view."""
        boot, sequence = self.beat.boot, self.beat.sequence
        return zlib.crc32(sequence.to_bytes(4, "little"), boot) if self.is_silent else boot

    def body(self, now: float) -> Body:
        """Where its body can be by now."""
        beat = self.beat
        if self.has(heartbeat.PARKED):
            reach = 0.0
        elif self.has(heartbeat.FINAL):
            reach = beat.stopping_distance
        else:
            furthest = beat.max_speed * LEASE_SECONDS + beat.stopping_distance
            reach = min(beat.max_speed * (now - self.sent), furthest)
        return Body(beat.position, beat.radius, beat.doubt + reach)


class Roster:
    def __init__(self, settings: RealRobotSettings, boot: int) -> None:
        self._settings, self.boot = settings, boot
        self._range = settings.radio_range
        #: By boot number, so that robots with one id, in one swarm or in two, are told apart.
        self.peers: dict[int, Peer] = {}
        self.view = 0
        #: A majority has heard a heartbeat that this robot sent at this time or later.
        self.confirmed = -math.inf
        #: The ids that an operator has said are gone.
        self.forgotten: set[int] = set()
        self._forgetting: dict[int, float] = {}
        self._gone: dict[int, Beat] = {}
        self._corrections: dict[int, Beat] = {}
        self._to_echo: deque[Peer] = deque()
        self._reports_made = 0

    @property
    def has_short_radio(self) -> bool:
        return self._range < math.inf

    def has_majority(self, now: float) -> bool:
        return now - self.confirmed <= LEASE_SECONDS

    def has_known(self, boot: int) -> bool:
        return boot in self.peers or boot in self._gone

    def hear(self, message: Heartbeat, now: float) -> int:
        """Gives the number of that sender's heartbeats that were lost before this one."""
        beat = message.beat
        peer, gone = self.peers.get(beat.boot), self._gone.get(beat.boot)
        before = peer.beat if peer else gone
        lost = frames_missed(beat.sequence, before.sequence) if before else 0
        peer = peer or self._admit(beat)
        transit = now - beat.sent
        peer.least_transit = min(peer.least_transit, transit)
        peer.recent_transit = min(peer.recent_transit, transit)
        if message.echo.boot == self.boot:
            peer.return_transit = message.echo.transit
        if peer.return_transit is None:
            delay = transit - peer.least_transit
        else:
            delay = max(transit + peer.return_transit - USUAL_ROUND_TRIP, 0.0)
        if peer.first_heard == -math.inf:
            peer.first_heard = now
        peer.beat, peer.sent, peer.last_heard = beat, now - delay, now
        if not self.has_short_radio:
            for report in message.reports:
                self._take_report(report)
        return lost

    def forget(self, robot: int, now: float) -> None:
        self.forgotten |= {robot} - {self._settings.id}
        self._forgetting[robot] = now + FORGET_SECONDS

    def drop(self, peer: Peer) -> None:
        """Whoever still reports it will be told that it is gone."""
        del self.peers[peer.beat.boot]
        self._gone[peer.beat.boot] = peer.beat
        if len(self._gone) > MAX_PEERS:
            del self._gone[next(iter(self._gone))]

    def update(self, own: Beat, started: float, now: float) -> None:
        """`own` is what this robot says of itself, and `started` is when it started."""
        for peer in list(self.peers.values()):
            was_silent = peer.is_silent
            peer.is_silent = now - peer.sent > SILENT_SECONDS or peer.has(heartbeat.FINAL)
            if peer.is_silent and not was_silent and self._may_be_out_of_range(peer, own, now):
                self.drop(peer)
        if silent := self.silent():
            self._drop_those_gone(silent, Peer(own, first_heard=started), now)
        # With a short radio, neighbours hear different robots, so their views cannot be alike.
        if not self.has_short_radio:
            self.view = (self.boot + sum(peer.checksum for peer in self.peers.values())) % 2**32
        self._count_votes(own, now)

    def silent(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if peer.is_silent]

    def missing(self, now: float) -> list[Peer]:
        """Those that are silent for longer than a few lost frames would explain."""
        return [peer for peer in self.silent() if now - peer.sent > LEASE_SECONDS]

    def heard(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if not peer.is_silent]

    def teammates(self, own: Beat) -> list[Peer]:
        """One for each id. A restarted robot's earlier self may still be on the roster."""
        by_id = {
            peer.beat.sender: peer
            for peer in sorted(self.peers.values(), key=lambda peer: not peer.is_silent)
            if peer.beat.swarm == own.swarm and peer.beat.sender != own.sender
        }
        return list(by_id.values())

    def bodies(self, now: float) -> list[tuple[Peer, Body]]:
        return [(p, p.body(now)) for p in self.peers.values() if p.has(heartbeat.PLACED)]

    def heartbeat(self, own: Beat) -> Heartbeat:
        """Echoes and reports take turns, so that its size does not grow with the team."""
        return Heartbeat(own, self._next_echo(), self._next_reports())

    def _admit(self, beat: Beat) -> Peer:
        if len(self.peers) >= MAX_PEERS:
            self.drop(min(self.peers.values(), key=lambda peer: peer.last_heard))
        self._gone.pop(beat.boot, None)
        peer = self.peers[beat.boot] = Peer(beat)
        return peer

    def _take_report(self, report: Beat) -> None:
        peer, gone = self.peers.get(report.boot), self._gone.get(report.boot)
        if report.boot == self.boot or (peer and not peer.is_silent):
            return
        if report.flags & heartbeat.FORGOTTEN:
            if peer and not is_later(peer.beat.sequence, report.sequence):
                self.forgotten |= {report.sender} - {self._settings.id}
                self.drop(peer)
        elif gone and not is_later(report.sequence, gone.sequence):
            self._corrections[gone.boot] = gone._replace(flags=gone.flags | heartbeat.FORGOTTEN)
        elif not peer:
            self._admit(report)
        elif is_later(report.sequence, peer.beat.sequence):
            peer.beat, peer.sent = report, -math.inf

    def _may_be_out_of_range(self, peer: Peer, own: Beat, now: float) -> bool:
        if not self.has_short_radio or peer.has(heartbeat.FINAL):
            return False
        silent_for = now - peer.sent
        parting = peer.beat.max_speed * silent_for + own.max_speed * min(silent_for, LEASE_SECONDS)
        return abs(peer.beat.position - own.position) + parting >= self._range

    def _drop_those_gone(self, silent: list[Peer], itself: Peer, now: float) -> None:
        self._forgetting = {robot: end for robot, end in self._forgetting.items() if now < end}
        # An id means the teammate, if both it and a robot of another swarm have that id.
        teammates = {p.beat.sender for p in silent if p.beat.swarm == itself.beat.swarm}
        heard = [itself, *self.heard()]
        for peer in silent:
            robot = peer.beat.sender
            is_meant = peer.beat.swarm == itself.beat.swarm or robot not in teammates
            if is_meant and robot in self._forgetting:
                del self._forgetting[robot]
                self.drop(peer)
            elif any(_is_restart_of(peer, other, now) for other in heard):
                self.drop(peer)

    def _count_votes(self, own: Beat, now: float) -> None:
        agreed = []
        for peer in self.peers.values():
            if self.has_short_radio or peer.beat.view in (0, self.view):
                peer.agreed = max(peer.agreed, peer.sent)
            is_excused = peer.is_silent and self._may_be_out_of_range(peer, own, now)
            if not (is_excused or peer.has(heartbeat.FINAL)):
                agreed.append(peer.agreed)
        # With this robot's own, that many votes are more than half.
        needed = (len(agreed) + 1) // 2
        self.confirmed = sorted(agreed)[-needed] - SILENT_SECONDS if needed else now

    def _next_echo(self) -> Echo:
        if not self._to_echo:
            self._to_echo.extend(p for p in self.peers.values() if p.recent_transit < math.inf)
        if not self._to_echo:
            return Echo()
        peer = self._to_echo.popleft()
        transit, peer.recent_transit = peer.recent_transit, math.inf
        return Echo(peer.beat.boot, transit)

    def _next_reports(self) -> list[Beat]:
        if self.has_short_radio:
            return []
        reports = [*self._corrections.values(), *(peer.beat for peer in self.silent())]
        self._corrections.clear()
        count = min(len(reports), heartbeat.MAX_REPORTS)
        self._reports_made += count
        return [reports[(self._reports_made + turn) % len(reports)] for turn in range(count)]


def _is_restart_of(old: Peer, new: Peer, now: float) -> bool:
    """Whether the robot that fell silent is `new`, which was first heard after that."""
    if new.first_heard < old.last_heard or not new.has(heartbeat.PLACED):
        return False
    apart = abs(new.beat.position - old.beat.position)
    if (new.beat.swarm, new.beat.sender) != (old.beat.swarm, old.beat.sender):
        # It may have come back under a corrected name, but then it stands in the same spot.
        return old.has(heartbeat.PLACED) and new.has(heartbeat.PARKED) and apart < old.beat.radius
    if not (new.has(heartbeat.BY_WHEELS) and old.has(heartbeat.PLACED)):
        return True
    # Wheel odometry that restarted with the node would put it back as it first began.
    if new.has(heartbeat.AT_ORIGIN) and not old.has(heartbeat.PARKED):
        return False
    turned, doubt = abs(wrapped(new.beat.yaw - old.beat.yaw)), old.body(now).doubt
    return apart < SAME_SPOT + doubt and turned < SAME_YAW + YAW_PER_DOUBT * doubt
