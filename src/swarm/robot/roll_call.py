"""How long a robot listens before it first moves. It cannot avoid one that it never heard."""

from swarm.protocol.inbox import Inbox

#: Silence proves little, since DDS discovery takes many seconds on a lossy network.
LISTEN_SECONDS = 30.0
#: Once the whole team is heard clearly, this long with nobody new will do.
QUIET_SECONDS = 4.0
CLEAR_LOSS = 0.05


class RollCall:
    def __init__(self, inbox: Inbox, wait_for: int | None, now: float) -> None:
        self._inbox, self._wait_for, self._started = inbox, wait_for, now
        self._finished = False

    def unfinished(self, now: float, places: int | None) -> str | None:
        """Why it is still listening. `places` is the team size that the landmarks suggest."""
        self._finished = self._finished or self._has_heard_enough(now, places)
        if self._finished:
            return None
        if self._wait_for is None:
            limit = f"for up to {LISTEN_SECONDS:g} s"
            return f"listening for other robots {limit}, as wait_for is not set"
        return "listening for other robots"

    def _has_heard_enough(self, now: float, places: int | None) -> bool:
        peers = self._inbox.bodies(now)
        if self._wait_for is None:
            all_heard = places is not None and len(peers) >= max(places - 1, 1)
        elif len(peers) >= self._wait_for:
            all_heard = True
        else:
            return False
        newest = max([self._started, *(peer.first_heard for peer in peers)])
        settled = all_heard and self._inbox.loss < CLEAR_LOSS and now - newest >= QUIET_SECONDS
        return settled or now - self._started >= LISTEN_SECONDS
