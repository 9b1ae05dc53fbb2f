"""The player node: it feeds live robot nodes what they observed and heard in a bag."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from std_msgs.msg import UInt8MultiArray

from swarm.bags.playback import PlayedTick, robots_to_play, ticks_to_play
from swarm.bags.recording import Recording
from swarm.bags.settings import PlayerSettings
from swarm.protocol import topics
from swarm.protocol.radio_packets import Bundle
from swarm.protocol.receipt import Receipt
from swarm.ros import cdr, qos
from swarm.ros.simulation.tick_server import TickServer
from swarm.validation import check


class PlayerNode(TickServer):
    def __init__(self, **options: Any) -> None:
        super().__init__("player", **options)
        self.settings = settings = check(PlayerSettings, self.given())
        self.show_settings(settings)
        self._recording = Recording(settings.bag)
        self._live = robots_to_play(self._recording, settings)
        card = self._recording.card
        self._inboxes = {
            robot: self.create_publisher(UInt8MultiArray, topics.inbox(robot), qos.SENT)
            for robot in self._live
        }
        self._frames = self.create_publisher(UInt8MultiArray, topics.FRAMES, qos.SENT)
        # A robot waits until somebody listens to its frames.
        self.create_subscription(
            UInt8MultiArray, topics.FRAMES, lambda _: None, qos.latched(1), raw=True
        )
        self._ticks = self._every_pass()
        self._played = self._differing = 0
        rate = card.rate or 10.0 if settings.rate is None else settings.rate
        self.serve(self._live, [], rate, waits=True)
        self._advance()

    def on_episode_ready(self) -> None:
        self._play()

    def on_tick_over(self, receipts: dict[int, Receipt]) -> None:
        for recorded in self._current.tick.receipts:
            if recorded.robot in receipts and self._current.shown:
                self._played += 1
                self._differing += receipts[recorded.robot].action != recorded.action
        self._advance()

    def close(self) -> None:
        if self._recording.warning:
            self.get_logger().warning(self._recording.warning)
        print(
            f"replayed {self._played} actions on live nodes; {self._differing} differ", flush=True
        )

    def _every_pass(self) -> Iterator[PlayedTick]:
        for number in itertools.count(1) if self.settings.loop else [1]:
            self.get_logger().info(f"playing {self.settings.bag}, pass {number}")
            yield from ticks_to_play(self._recording, self._live, self.settings.seek)

    def _advance(self) -> None:
        played = next(self._ticks, None)
        self.finished = played is None
        if played:
            self._current = played
            if played.begins:
                self.begin_episode(np.array(played.scene.landmarks))
            else:
                self._play()

    def _play(self) -> None:
        tick, live = (
            self._current.tick,
            [r for r in self._current.tick.receipts if r.robot in self._live],
        )
        for receipt in live:
            for hop, names in enumerate(receipt.heard):
                frames = [tick.frames[name] for name in names if name in tick.frames]
                bundle = Bundle(self.tick, hop, frames, receipt.standing)
                self._inboxes[receipt.robot].publish(cdr.serialise_bytes(bundle.encode()))
        self.begin_tick({r.robot: list(r.observation) for r in live}, paced=self._current.shown)
        if self._current.shown:
            for (sender, *_), data in tick.frames.items():
                if sender not in self._live:
                    self._frames.publish(cdr.serialise_bytes(data))
            robots = np.array([receipt.observation[:2] for receipt in tick.receipts])
            self.markers.show(topics.SIMULATION, robots, np.array(self._current.scene.landmarks))
