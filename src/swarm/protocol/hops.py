"""The hops of one tick, in time: each ends when its frames have come, or at its deadline."""

import math
from collections.abc import Sequence
from typing import Protocol

from swarm.protocol.agent import Agent
from swarm.protocol.frame import Frame
from swarm.protocol.receipt import Point

#: In real time, the hops share this much of a tick. The rest is for deciding and acting.
HOPS_SHARE = 0.85


class Link(Protocol):
    """How a robot's frames travel, and who is told when its last hop has ended."""

    def send(self, frame: Frame) -> None: ...

    def is_complete(self, hop: int) -> bool:
        """Whether every frame that is due in this hop has come."""

    def arrivals(self, hop: int) -> list[Frame]: ...

    def on_hops_over(self, complete: bool) -> None:
        """`complete` is false if some hop ended at its deadline."""


class HopSchedule:
    def __init__(self, agent: Agent, link: Link, hops: int, rate: float) -> None:
        """A `rate` of 0 is lock step, which has no deadlines."""
        self._agent, self._link, self._hops = agent, link, hops
        self._span = HOPS_SHARE / rate if rate else math.inf
        self._began: float | None = None
        self._complete = True

    @property
    def due(self) -> float:
        """When the current hop stops waiting."""
        if self._began is None:
            return math.inf
        return self._began + self._span * (self._agent.hop + 1) / self._hops

    def start(
        self, tick: int, clock: int, own: Sequence[float], position: Point, now: float
    ) -> None:
        self.finish()
        self._agent.begin(tick, clock, own, position)
        self._began, self._complete = now, True
        if self._hops:
            self._link.send(self._agent.speak())
        self.advance(now)

    def finish(self) -> None:
        """End the tick at once, with whatever has arrived."""
        self.advance(math.inf)

    def advance(self, now: float) -> None:
        agent, link = self._agent, self._link
        while self._began is not None:
            if agent.hop == self._hops:
                self._began = None
                link.on_hops_over(self._complete)
                return
            complete = link.is_complete(agent.hop)
            if not complete and now < self.due:
                return
            self._complete &= complete
            agent.listen(link.arrivals(agent.hop))
            if agent.hop < self._hops:
                link.send(agent.speak())
