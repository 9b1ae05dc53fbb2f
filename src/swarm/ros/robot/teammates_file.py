"""A real robot's note of its teammates, so that after a restart in an outage it waits for them."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from swarm.robot.settings import RealRobotSettings

#: The note of a node that has been down for longer is about another day's team.
KEPT_SECONDS = 600.0
REFRESH_SECONDS = 60.0


class TeammatesFile:
    """A robot with `wait_for` needs none, and one whose disk is full or read-only does without."""

    def __init__(self, namespace: str, settings: RealRobotSettings) -> None:
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        team = zlib.crc32(json.dumps([domain, namespace, settings.swarm, settings.task]).encode())
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        self._path = home / "swarm" / f"team_{team:08x}_robot_{settings.id}.json"
        self._is_needed = settings.wait_for is None
        self._written: set[int] = set()
        self._due = 0.0

    def read(self) -> set[int]:
        with suppress(OSError, ValueError):
            if time.time() - self._path.stat().st_mtime < KEPT_SECONDS:
                return TypeAdapter(set[int]).validate_json(self._path.read_bytes())
        return set()

    def keep(self, teammates: set[int], now: float) -> None:
        if not self._is_needed or (teammates == self._written and now < self._due):
            return
        self._written, self._due = teammates, now + REFRESH_SECONDS
        with suppress(OSError):
            if not teammates:
                self._path.unlink()
                return
            # Without fsync, which could stall the robot on a slow card.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(sorted(teammates)))
