"""Changing a running robot's limits.

The others count on the limits in its heartbeats, and its own braking on those that it set off
with. So it brakes to rest before a change in them takes effect.
"""

from typing import Any

from swarm.robot.settings import RealRobotSettings
from swarm.validation import check

RELIED_ON = ("max_speed", "max_acceleration")
CHANGEABLE = (*RELIED_ON, "max_turn_rate", "max_turn_acceleration", "goal_tolerance")


class LimitChanges:
    def __init__(self, settings: RealRobotSettings) -> None:
        """`settings` is the object that all of the robot's parts read."""
        self._settings, self._wanted = settings, settings.model_copy()

    @property
    def needs_rest(self) -> bool:
        return any(getattr(self._wanted, key) != getattr(self._settings, key) for key in RELIED_ON)

    def request(self, changes: dict[str, Any]) -> None:
        """Raises `InputError`, and changes nothing, if any of them is wrong."""
        self._wanted = check(RealRobotSettings, dict(self._wanted) | changes)
        if not self.needs_rest:
            self.apply()

    def apply(self) -> None:
        for key in CHANGEABLE:
            setattr(self._settings, key, getattr(self._wanted, key))
