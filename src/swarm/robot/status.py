"""What a robot says of itself on robot_K/status."""

import json
import zlib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from swarm.world.arrays import Array

State = Literal["starting", "driving", "arrived", "blocked", "holding", "paused", "fault"]
#: What an operator can do about it: publish false on the robot's pause topic; forget the silent
#: robots, once they have been taken away; publish the landmarks again; or restart a node with
#: corrected settings.
Remedy = Literal["resume", "forget", "landmarks", "restart"]
#: A formation's points shift a little with every tick. A goal that moves this far is another one.
NEW_GOAL = 0.11
FORGET_ADVICE = "if a robot has been taken away, publish its id on swarm/forget"


class Hold(NamedTuple):
    """A reason not to drive."""

    state: State
    reason: str
    remedy: Remedy | None = None


#: A robot stands while the team agrees on a plan, which is part of driving.
PLANNING = Hold("driving", "")


class Status(NamedTuple):
    state: State
    #: Empty if all is well.
    reason: str = ""
    remedy: Remedy | None = None
    #: In the map, in metres.
    goal: complex | None = None
    position: complex | None = None
    #: The ids of the robots that it no longer hears.
    silent: tuple[int, ...] = ()
    #: The ids of all the others in its team.
    teammates: tuple[int, ...] = ()
    #: The `landmarks_checksum` of the last ones that it was given.
    landmarks: int | None = None
    pose_source: str | None = None

    def is_news_after(self, before: "Status") -> bool:
        if self.goal is None or before.goal is None:
            has_new_goal = self.goal != before.goal
        else:
            has_new_goal = abs(self.goal - before.goal) > NEW_GOAL
        has_new_state = (self.state, self.reason) != (before.state, before.reason)
        return has_new_goal or has_new_state or self.landmarks != before.landmarks

    def json(self) -> str:
        points = {
            name: None if point is None else [round(point.real, 4), round(point.imag, 4)]
            for name, point in (("goal", self.goal), ("position", self.position))
        }
        return json.dumps(self._asdict() | points)


def landmarks_checksum(frame: str, landmarks: Array) -> int:
    """By this, whoever sent them can tell that a status is about those."""
    return zlib.crc32(landmarks.tobytes(), zlib.crc32(frame.encode()))


def robots_named(ids: Iterable[int]) -> str:
    numbers = sorted(set(ids))
    return f"robot{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
