"""The radio node: each robot gets one bundle a hop, of the frames in its range."""

import math
import time
from collections import defaultdict
from typing import Any

from std_msgs.msg import String, UInt8MultiArray

from swarm.config import own_part
from swarm.errors import SwarmError
from swarm.protocol import topics
from swarm.protocol.frame import BadFrame, read_header
from swarm.protocol.hops import HOPS_SHARE
from swarm.protocol.radio_packets import Bundle, Links
from swarm.ros import cdr, qos
from swarm.ros.node import SwarmNode, Watchdog
from swarm.ros.simulation.settings import MATCH_SECONDS, SILENCE_SECONDS, RadioSettings
from swarm.validation import check

#: A bundle leaves this share of a hop before the robots stop waiting for it.
HEAD_START = 0.25
CHECK_SECONDS = 0.5


class RadioNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("radio", **options)
        self.settings = check(RadioSettings, own_part(RadioSettings, self.given()))
        self.show_settings(self.settings)
        self._frames: defaultdict[tuple[int, int], dict[int, bytes]] = defaultdict(dict)
        self._links: Links | None = None
        self._hop, self._began = 0, 0.0
        self._watchdog = Watchdog()
        self._inboxes = [
            self.create_publisher(
                UInt8MultiArray, topics.inbox(robot), qos.latched(2 * self.settings.hops + 1)
            )
            for robot in range(self.settings.n)
        ]
        self.create_subscription(
            UInt8MultiArray, topics.FRAMES, self._on_frame, qos.FROM_EVERYONE, raw=True
        )
        self.create_subscription(UInt8MultiArray, topics.LINKS, self._on_links, qos.SENT, raw=True)
        self._ready = self.create_publisher(String, topics.READY, qos.latched(1))
        self._announced, self.due = False, 0.0
        self.unhurried = not self.settings.rate

    def wake(self, now: float) -> None:
        self._deliver(now)
        if not self._announced:
            self._announce(now)
        waits = self._hop < self.settings.hops and not self.settings.rate
        # Sooner than the simulator, which cannot tell whom the others are waiting for.
        if self._links and waits and self._watchdog.expired(now, 0.7 * SILENCE_SECONDS):
            sent = self._frames[self._links.tick, self._hop]
            silent = [topics.robot_name(k) for k in range(self.settings.n) if k not in sent]
            raise SwarmError(f"{', '.join(silent)} stopped answering")

    def _announce(self, now: float) -> None:
        self.due = now + MATCH_SECONDS
        hears = self.count_publishers(topics.FRAMES) >= self.settings.n
        heard = all(inbox.get_subscription_count() for inbox in self._inboxes)
        if hears and heard and self.count_publishers(topics.LINKS):
            self._announced = True
            self._ready.publish(String(data="radio"))

    def _on_links(self, message: bytes) -> None:
        settings = self.settings
        self._links = Links.decode(cdr.bytes_of(message), settings.hops, settings.n)
        self._hop, self._began = 0, time.monotonic()
        oldest = self._links.tick - settings.delay
        for key in [key for key in self._frames if not oldest <= key[0] <= self._links.tick + 1]:
            del self._frames[key]
        self._deliver(self._began)

    def _on_frame(self, message: bytes) -> None:
        data = cdr.bytes_of(message)
        try:
            header, _ = read_header(data)
        except BadFrame:
            return
        if header.sender < self.settings.n:
            self._frames[header.tick, header.hop][header.sender] = data
            self._deliver(time.monotonic())

    def _deliver(self, now: float) -> None:
        settings = self.settings
        self.due = math.inf
        while self._links and self._hop < settings.hops:
            tick, hop = self._links.tick, self._hop
            share = HOPS_SHARE * (hop + 1 - HEAD_START) / settings.hops
            deadline = self._began + share / settings.rate if settings.rate else math.inf
            if len(self._frames[tick, hop]) < settings.n and now < deadline:
                self.due = min(deadline, now + CHECK_SECONDS)
                return
            on_air = sorted(self._frames.get((tick - settings.delay, hop), {}).items())
            for inbox, hears in zip(
                self._inboxes, self._links.deliveries[hop].tolist(), strict=True
            ):
                bundle = Bundle(tick, hop, [data for sender, data in on_air if hears[sender]])
                inbox.publish(cdr.serialise_bytes(bundle.encode()))
            self._hop += 1
            self._watchdog.feed()
