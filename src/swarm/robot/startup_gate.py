"""How long a robot listens before it first moves. It cannot avoid one that it never heard."""

from collections.abc import Collection

from swarm.robot.roster import Peer, Roster
from swarm.robot.status import FORGET_ADVICE, Hold, robots_named

#: Silence proves little, since DDS discovery takes many seconds on a lossy network.
LISTEN_SECONDS = 30.0
#: Once the whole team is heard clearly, this long with nobody new will do.
QUIET_SECONDS = 4.0
CLEAR_LOSS = 0.05
LISTENING = "listening for other robots"


class StartupGate:
    def __init__(
        self, roster: Roster, wait_for: int | None, remembered: Collection[int], now: float
    ) -> None:
        """`remembered` has its teammates before a restart. They may be driving, though unheard."""
        self._roster, self._wait_for, self._started = roster, wait_for, now
        self._remembered = set(remembered) if wait_for is None else set()
        self._met: set[int] = set()
        self.is_open = False

    @property
    def awaited(self) -> set[int]:
        return set() if self.is_open else self._remembered - self._met

    def hold(
        self, teammates: list[Peer], places: int | None, loss: float, now: float
    ) -> Hold | None:
        """`places` is the team size that the landmarks suggest, and `loss` the share of frames."""
        self.is_open = self.is_open or self._has_heard_enough(teammates, places, loss, now)
        if self.is_open:
            return None
        if now - self._started < LISTEN_SECONDS:
            limit = f" for up to {LISTEN_SECONDS:g} s, as wait_for is not set"
            is_unsure = self._wait_for is None and not self._remembered
            return Hold("starting", LISTENING + limit * is_unsure)
        missing = (
            f"no word from {robots_named(self.awaited)}, known from before this node restarted"
            if self.awaited
            else f"it has heard {len(self._met)} of the {self._wait_for} in wait_for"
        )
        return Hold("starting", f"{LISTENING}: {missing}; {FORGET_ADVICE}", "forget")

    def _has_heard_enough(
        self, teammates: list[Peer], places: int | None, loss: float, now: float
    ) -> bool:
        roster = self._roster
        self._met |= {peer.beat.sender for peer in teammates} | roster.forgotten
        if self._wait_for is not None:
            all_heard = len(self._met) >= self._wait_for
        else:
            all_heard = places is not None and len(self._met) >= max(places - 1, 1)
            all_heard |= bool(self._remembered) and not self.awaited
        # With a short radio, the rest may be out of range until this robot moves.
        must_hear = (self._wait_for is not None or self._remembered) and not roster.has_short_radio
        if must_hear and not all_heard:
            return False
        newest = max([self._started, *(peer.first_heard for peer in roster.peers.values())])
        settled = all_heard and loss < CLEAR_LOSS and now - newest >= QUIET_SECONDS
        return settled or now - self._started >= LISTEN_SECONDS
