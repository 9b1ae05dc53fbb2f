"""Where the commands alone would have taken the base."""

import math
from collections import deque
from typing import NamedTuple

from swarm.robot.geometry import STOP, Pose, Twist

#: A usual base follows a command this many seconds late.
RESPONSE_SECONDS = 0.1
#: A base stops by itself when it has had no command for this long.
COMMAND_TIMEOUT = 0.5
COMMANDS_KEPT = 400


class Reckoned(NamedTuple):
    """The base's state at one time, in a frame of its own."""

    time: float = -math.inf
    pose: Pose = Pose()
    twist: Twist = STOP
    #: Metres driven and radians turned so far, whichever way.
    driven: float = 0.0
    turned: float = 0.0
    #: Seconds since it last had a command to move.
    idle_for: float = math.inf

    def at(self, time: float) -> "Reckoned":
        """If no other command comes before then."""
        elapsed = time - self.time
        if self.twist == STOP:
            return Reckoned(
                time, self.pose, STOP, self.driven, self.turned, self.idle_for + elapsed
            )
        seconds = min(elapsed, COMMAND_TIMEOUT)
        return Reckoned(
            time,
            self.pose.moved(self.twist, seconds),
            self.twist,
            self.driven + abs(self.twist.linear) * seconds,
            self.turned + abs(self.twist.turn) * seconds,
            elapsed - seconds,
        )


class DeadReckoning:
    def __init__(self) -> None:
        self._history = deque([Reckoned()], maxlen=COMMANDS_KEPT)

    def add(self, command: Twist, now: float) -> None:
        last = self._history[-1]
        if command != STOP or last.twist != STOP:
            self._history.append(last.at(now)._replace(twist=command))

    def at(self, time: float) -> Reckoned:
        time -= RESPONSE_SECONDS
        state = next((s for s in reversed(self._history) if s.time <= time), None)
        return state.at(time) if state else self._history[0]

    def idle_for(self, now: float) -> float:
        return self._history[-1].at(now).idle_for
