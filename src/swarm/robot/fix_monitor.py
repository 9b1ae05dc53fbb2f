"""Comparing how a localiser's fixes move with how the wheels did."""

from typing import NamedTuple

from swarm.robot.geometry import Pose, difference
from swarm.robot.motion_monitor import SMALL_CORRECTION, YAW_JUMP, YAW_LIMIT
from swarm.robot.settings import LEAST_GAP, PLANNED_GAP

#: They are compared over stretches of at least this many metres or radians.
STRETCH, STRETCH_TURN = 0.15, 0.8
#: They disagree if they differ by this share of the motion. One such stretch is a correction.
DISAGREEMENT = 0.6
#: A disagreement is forgotten once no other has followed it for this many metres.
LONGEST_STRETCH = 1.0
#: A yaw that driving has borne out cannot have been off by this many radians.
GROSS_TURN = 1.0


class Match(NamedTuple):
    """One moment's pose by the localiser, and by the wheels."""

    fixed: Pose = Pose()
    wheels: Pose = Pose()

    def predict(self, wheels: Pose) -> Pose:
        return self.fixed.then(wheels.seen_from(self.wheels))


class FixMonitor:
    def __init__(self) -> None:
        #: Only driving can show that the localiser's yaw is right.
        self.is_yaw_proven = False
        self.clear(Match())

    def clear(self, latest: Match) -> None:
        self.fault: str | None = None
        #: By how many metres the last stretch of driving disagreed, if it did.
        self.miss = 0.0
        self._start, self._turned_wrong = latest, False

    def start_from(self, match: Match) -> None:
        """Take a fix without judging the way there."""
        self._start = match

    def observe_frozen(self, driven: float, turned: float) -> None:
        """The fix is the very same as before the wheels moved that much."""
        if driven > STRETCH or turned > STRETCH_TURN:
            self.fault = "the localiser's pose does not change while the wheels turn"

    def observe(self, match: Match, is_news: bool, noise: float, clearance: float) -> None:
        """A fix that only repeats the last correction cannot make up for one that disagreed."""
        driven, turned = difference(match.wheels, self._start.wheels)
        if not is_news and (self.miss or self._turned_wrong) and driven <= LONGEST_STRETCH:
            return
        miss, yaw_miss = difference(match.fixed, self._start.predict(match.wheels))
        has_driven, has_turned = driven > STRETCH, turned > STRETCH_TURN
        drove_wrong = has_driven and miss > DISAGREEMENT * driven + 2 * noise
        turned_wrong = has_turned and yaw_miss > DISAGREEMENT * turned
        if (drove_wrong and self.miss) or (turned_wrong and self._turned_wrong):
            self.fault = "the localiser's pose does not move as the wheels do"
        if self.is_yaw_proven and yaw_miss > GROSS_TURN + turned and miss < SMALL_CORRECTION:
            self.fault = "the localiser has turned the pose on the spot, and the wheels did not"
        # The right distance in another direction is a wrong yaw. Near a robot, once is enough.
        seen = abs(match.fixed.position - self._start.fixed.position)
        is_astray = abs(seen - driven) < 0.2 * driven + 2 * noise and yaw_miss < YAW_JUMP
        # Few fixes give a poor measure of their noise, so it must not excuse much.
        least_miss = max(driven + min(4 * noise, LEAST_GAP), clearance / 2, PLANNED_GAP / 2)
        if is_astray and not self.is_yaw_proven and miss > least_miss:
            self.fault = "the localiser's pose does not move the way that it faces"
        if has_driven:
            self.miss = miss * drove_wrong
            self.is_yaw_proven = not drove_wrong and yaw_miss < YAW_JUMP
        if has_turned or driven > LONGEST_STRETCH:
            self._turned_wrong = turned_wrong
        if has_driven or has_turned or yaw_miss > YAW_LIMIT + turned:
            self._start = match
