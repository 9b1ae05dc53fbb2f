"""What about the other robots keeps this one from driving."""

import math

from swarm.protocol import heartbeat
from swarm.protocol.heartbeat import Beat
from swarm.protocol.inbox import Inbox
from swarm.robot.roster import Peer, Roster
from swarm.robot.status import FORGET_ADVICE, PLANNING, Hold, robots_named

#: New landmarks reach the robots one after another. A difference that lasts longer is a mismatch.
SPREAD_SECONDS = 2.0
#: Under heavy loss, a new teammate's messages may come a little before any of its heartbeats.
HEARTBEAT_PATIENCE = 1.0


class TeamChecks:
    def __init__(self, roster: Roster, inbox: Inbox) -> None:
        self._roster, self._inbox = roster, inbox
        self._landmarks_agreed = -math.inf

    def earlier_self(self, own: Beat) -> Peer | None:
        """This robot before its node restarted, if that was somewhere else."""
        if not own.flags & heartbeat.PLACED:
            return None
        # One with this id that it has heard itself is a twin.
        reported = (peer for peer in self._roster.silent() if peer.last_heard == -math.inf)
        return next((peer for peer in reported if _has_name_of(own, peer)), None)

    def displaced(self, own: Beat) -> Hold | None:
        if not self.earlier_self(own):
            return None
        return Hold(
            "fault",
            "odometry does not match where the others last heard of this robot; resume it if it "
            "was moved here, or else restart it with a new odom_origin",
            "restart",
        )

    def mismatch(self, own: Beat, teammates: list[Peer], now: float) -> Hold | None:
        """A reason not to plan with the team as it is."""
        peers = self._roster.peers.values()
        if any(_has_name_of(own, peer) and not peer.is_silent for peer in peers):
            return Hold("fault", f"another robot also has id {own.sender}", "restart")
        if unplaced := [peer for peer in peers if not peer.has(heartbeat.PLACED)]:
            reason = f"cannot place {_named(unplaced)}: no pose in the map"
            return Hold("holding", f"{reason}; {FORGET_ADVICE}", "forget")
        if ids := self._without_heartbeats(now):
            reason = f"{robots_named(ids)}: messages but no heartbeats, as from an earlier release"
            return Hold("holding", f"{reason}; run the same swarm version on all", "restart")
        # A paused robot takes no part, and so may differ.
        active = [p for p in teammates if not (p.is_silent or p.has(heartbeat.PAUSED))]
        if others := [peer for peer in active if peer.beat.model != own.model]:
            reason = f"{_named(others)}: another model, policy or task than this robot's"
            return Hold("holding", f"{reason}; restart with the same on all", "restart")
        others = [peer for peer in active if peer.beat.landmarks != own.landmarks]
        if not others or self._landmarks_agreed == -math.inf:
            self._landmarks_agreed = now
        if not others:
            return None
        if now - self._landmarks_agreed < SPREAD_SECONDS:
            return PLANNING
        reason = f"{_named(others)}: other landmarks or formation_radius than this robot's"
        return Hold("holding", f"{reason}; publish the landmarks again", "landmarks")

    def outage(self, now: float) -> Hold | None:
        roster = self._roster
        if roster.has_majority(now):
            return None
        if silent := [peer for peer in roster.silent() if not peer.has(heartbeat.FINAL)]:
            reason = f"out of touch with a majority of the robots: no word from {_named(silent)}"
            return Hold("holding", f"{reason}; {FORGET_ADVICE}", "forget")
        return Hold(
            "holding",
            "out of touch with a majority of the robots: they do not hear this one, or hear "
            "others that it does not; mend the link, or set radio_range if the radio is short",
        )

    def _without_heartbeats(self, now: float) -> list[int]:
        return [
            peer.header.sender
            for peer in self._inbox.live(now)
            if peer.last_heard - peer.first_heard > HEARTBEAT_PATIENCE
            and not self._roster.has_known(peer.header.boot)
        ]


def _has_name_of(own: Beat, peer: Peer) -> bool:
    return peer.beat.sender == own.sender and peer.beat.swarm == own.swarm


def _named(peers: list[Peer]) -> str:
    return robots_named(peer.beat.sender for peer in peers)
