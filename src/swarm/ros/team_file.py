"""A real robot's note of its teammates, so that after a restart in an outage it waits for them."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

#: The note of a node that has been down for longer is about another day's team.
KEPT_SECONDS = 600.0
REFRESH_SECONDS = 60.0


class TeamFile:
    """A robot whose disk is full or read-only does without it."""

    def __init__(self, namespace: str, swarm: str, robot: int) -> None:
        team = json.dumps([os.environ.get("ROS_DOMAIN_ID") or "0", namespace, swarm])
        home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
        self._path = home / "swarm" / f"team_{zlib.crc32(team.encode()):08x}_robot_{robot}.json"
        self._written: set[int] = set()
        self._due = 0.0

    def read(self) -> set[int]:
        with suppress(OSError, ValueError):
            if time.time() - self._path.stat().st_mtime < KEPT_SECONDS:
                return TypeAdapter(set[int]).validate_json(self._path.read_bytes())
        return set()

    def keep(self, teammates: set[int], now: float) -> None:
        if teammates == self._written and now < self._due:
            return
        self._written, self._due = teammates, now + REFRESH_SECONDS
        with suppress(OSError):
            if not teammates:
                self._path.unlink()
                return
            # Without fsync, which could stall the robot on a slow card.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(sorted(teammates)))
