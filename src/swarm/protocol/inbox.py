"""Sorting the frames that reach a robot: which to keep, which to drop, and who is out there."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from swarm.protocol.frame import BadFrame, Frame, Header, frames_missed, is_later

#: The most (id, boot) pairs remembered. The one heard longest ago makes room.
MAX_PEERS = 512
#: A peer is live if it was heard this many seconds ago, or less.
LIVE_SECONDS = 1.0


@dataclass
class Peer:
    header: Header
    first_heard: float
    last_heard: float


class Inbox:
    """Times are seconds on any steady clock of the caller's."""

    def __init__(self, read: Callable[[bytes], Frame], robot: int, boot: int, hops: int) -> None:
        self._read, self._robot, self._boot = read, robot, boot
        self.peers: dict[tuple[int, int], Peer] = {}
        self.dropped: Counter[str] = Counter()
        self.received = self.lost = 0
        self._waiting: list[dict[int, Frame]] = [{} for _ in range(max(hops, 1))]

    def accept(self, data: bytes, now: float, check_order: bool = True) -> Frame | None:
        """Gives the frame if it is sound, news, and from somebody else."""
        try:
            frame = self._read(data)
            header = frame.header
            if (header.sender, header.boot) == (self._robot, self._boot):
                return None
            if header.hop >= len(self._waiting):
                raise BadFrame("foreign")
            self._note(header, now, check_order)
        except BadFrame as fault:
            self.dropped[str(fault)] += 1
            return None
        return frame

    def hold(self, frame: Frame) -> None:
        """Keep each sender's latest frame for each hop, until `take`."""
        waiting, sender = self._waiting[frame.header.hop], frame.header.sender
        if sender != self._robot and (sender in waiting or len(waiting) < MAX_PEERS):
            waiting[sender] = frame

    @property
    def loss(self) -> float:
        """The share of frames that never came, by the gaps in their numbers."""
        return self.lost / max(self.lost + self.received, 1)

    def senders(self, hop: int, tick: int) -> set[int]:
        return {sender for sender, frame in self._waiting[hop].items() if frame.header.tick == tick}

    def take(self, hop: int, now: float) -> list[Frame]:
        """A robot that resumes after a pause must not take what silent peers once said as news."""
        waiting, self._waiting[hop] = self._waiting[hop], {}
        live = {peer.header.sender for peer in self.live(now)}
        return [frame for sender, frame in waiting.items() if sender in live]

    def live(self, now: float) -> list[Peer]:
        return [peer for peer in self.peers.values() if now - peer.last_heard <= LIVE_SECONDS]

    def shared_ids(self, now: float) -> set[int]:
        """Ids in use by two robots. One that restarts is not heard under both boots at once."""
        first: dict[int, Peer] = {}
        shared = set()
        for peer in self.live(now):
            other = first.setdefault(peer.header.sender, peer)
            overlap = min(peer.last_heard, other.last_heard) - max(
                peer.first_heard, other.first_heard
            )
            if peer.header.sender == self._robot or (other is not peer and overlap > 0):
                shared.add(peer.header.sender)
        return shared

    def _note(self, header: Header, now: float, check_order: bool) -> None:
        key = header.sender, header.boot
        peer = self.peers.get(key)
        if peer:
            if check_order or is_later(header.sequence, peer.header.sequence):
                self.lost += frames_missed(header.sequence, peer.header.sequence)
            del self.peers[key]
        elif len(self.peers) >= MAX_PEERS:
            del self.peers[next(iter(self.peers))]
        self.peers[key] = Peer(header, peer.first_heard if peer else now, now)
        self.received += 1
