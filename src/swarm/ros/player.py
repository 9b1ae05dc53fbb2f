"""The player node: it feeds live robot nodes what they observed and heard in a bag."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from std_msgs.msg import UInt8MultiArray

from swarm.bags.playback import Beat, beats, robots_to_play
from swarm.bags.recording import Recording
from swarm.bags.settings import PlayerSettings
from swarm.protocol import topics
from swarm.protocol.air import Bundle
from swarm.protocol.receipt import Receipt
from swarm.ros import cdr, wire
from swarm.ros.conductor import Conductor
from swarm.validation import check


class PlayerNode(Conductor):
    def __init__(self, **options: Any) -> None:
        super().__init__("player", **options)
        self.settings = settings = check(PlayerSettings, self.given())
        self.show_settings(settings)
        self._recording = Recording(settings.bag)
        self._live = robots_to_play(self._recording, settings)
        card = self._recording.card
        self._inboxes = {
            robot: self.create_publisher(UInt8MultiArray, topics.inbox(robot), wire.SENT)
            for robot in self._live
        }
        self._frames = self.create_publisher(UInt8MultiArray, topics.FRAMES, wire.SENT)
        # A robot waits until somebody listens to its frames.
        self.create_subscription(
            UInt8MultiArray, topics.FRAMES, lambda _: None, wire.kept(1), raw=True
        )
        self._beats = self._every_pass()
        self._played = self._differing = 0
        rate = card.rate or 10.0 if settings.rate is None else settings.rate
        self.conduct(self._live, [], rate, waits=True)
        self._next_beat()

    def on_episode_ready(self) -> None:
        self._play()

    def on_tick_over(self, receipts: dict[int, Receipt]) -> None:
        for recorded in self._beat.tick.receipts:
            if recorded.robot in receipts and self._beat.shown:
                self._played += 1
                self._differing += receipts[recorded.robot].action != recorded.action
        self._next_beat()

    def close(self) -> None:
        if self._recording.warning:
            self.get_logger().warning(self._recording.warning)
        print(
            f"replayed {self._played} actions on live nodes; {self._differing} differ", flush=True
        )

    def _every_pass(self) -> Iterator[Beat]:
        for number in itertools.count(1) if self.settings.loop else [1]:
            self.get_logger().info(f"playing {self.settings.bag}, pass {number}")
            yield from beats(self._recording, self._live, self.settings.seek)

    def _next_beat(self) -> None:
        beat = next(self._beats, None)
        self.finished = beat is None
        if beat:
            self._beat = beat
            if beat.begins:
                self.begin_episode(np.array(beat.scene.landmarks))
            else:
                self._play()

    def _play(self) -> None:
        tick, live = self._beat.tick, [r for r in self._beat.tick.receipts if r.robot in self._live]
        for receipt in live:
            for hop, names in enumerate(receipt.heard):
                frames = [tick.frames[name] for name in names if name in tick.frames]
                bundle = Bundle(self.tick, hop, frames, receipt.standing)
                self._inboxes[receipt.robot].publish(cdr.bytes_message(bundle.encode()))
        self.begin_tick({r.robot: list(r.observation) for r in live}, paced=self._beat.shown)
        if self._beat.shown:
            for (sender, *_), data in tick.frames.items():
                if sender not in self._live:
                    self._frames.publish(cdr.bytes_message(data))
            robots = np.array([receipt.observation[:2] for receipt in tick.receipts])
            self.markers.show(topics.SIMULATION, robots, np.array(self._beat.scene.landmarks))
