"""What an operator has told one robot."""

import math

from swarm.robot.controller import CONTROL_SECONDS

#: A paused robot sends stops for this long, in case one is lost, and then leaves cmd_vel alone.
HANDOVER_SECONDS = 4 * CONTROL_SECONDS
#: A publisher that is left running must not clear each new fault. It repeats sooner than this.
REPEAT_SECONDS = 2.0


class Switches:
    def __init__(self) -> None:
        self.emergency = False
        #: It was told that it has been taken away, while it could not tell where it is.
        self.is_taken_away = False
        self._paused_at: float | None = None
        self._resumed_at = -math.inf
        self._had_fault = False

    @property
    def is_paused(self) -> bool:
        return self._paused_at is not None

    def has_handed_over(self, now: float) -> bool:
        if self._paused_at is None or self.emergency:
            return False
        return now - self._paused_at > HANDOVER_SECONDS

    def pause(self, has_fault: bool, now: float) -> None:
        if not self.is_paused:
            self._paused_at, self._had_fault = now, has_fault

    def resume(self, now: float) -> bool:
        """Whether that clears a fault. One that arose during the pause has not been seen yet."""
        clears = self._had_fault if self.is_paused else now - self._resumed_at > REPEAT_SECONDS
        self._paused_at, self._resumed_at = None, now
        return clears
