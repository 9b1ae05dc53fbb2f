"""The trainer node: `swarm train` in a thread, with its progress on a topic."""

import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from std_msgs.msg import String

from swarm.protocol import topics
from swarm.ros import qos
from swarm.ros.node import SwarmNode
from swarm.training.checkpoint import plan_run
from swarm.training.settings import TrainSettings
from swarm.training.trainer import Trainer
from swarm.validation import check

PUBLISH_SECONDS = 0.5
LOG_SECONDS = 10.0


class TrainerNode(SwarmNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("trainer", **options)
        self.settings = check(TrainSettings, self.given())
        self.show_settings(self.settings)
        self._trainer, self._stop = Trainer(plan_run(self.settings)), threading.Event()
        self._publisher = self.create_publisher(String, topics.TRAINING, qos.latched(1))
        self._run = ThreadPoolExecutor(1).submit(
            self._trainer.run, self._stop.is_set, lambda _: None
        )
        self.due = self._log_due = 0.0

    def wake(self, now: float) -> None:
        self.due, self.finished = now + PUBLISH_SECONDS, self._run.done()
        progress = self._trainer.progress
        finite = {name: value for name, value in progress.figures.items() if math.isfinite(value)}
        self._publisher.publish(String(data=json.dumps({**asdict(progress), "figures": finite})))
        if now >= self._log_due:
            self._log_due = now + LOG_SECONDS
            self.get_logger().info(f"{progress.fraction:.0%}: {progress.headline()}")

    def close(self) -> None:
        self._stop.set()
        self.get_logger().info(f"saved {self.settings.model_path}: {self._run.result().headline()}")
