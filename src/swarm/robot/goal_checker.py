"""Whether a robot is on its goal. One that chased every wobble of its pose would turn for ever."""

from swarm.robot.settings import DriveSettings

#: A robot stops within this share of its tolerance, and starts again only once it is outside that.
ARRIVED_SHARE = 0.4
#: Friction can defeat the last, slow centimetre. After this many seconds there, it will do.
CLOSE_SECONDS = 1.0
#: A robot at rest also allows this many standard deviations of its poses' noise.
NOISE_ALLOWANCE = 1.5
#: Metres by which a pose that wanders while the robot rests may widen the tolerance.
MAX_WANDER = 0.1
#: That is taken back once the pose has been steady for this many seconds.
STEADY_SECONDS = 5.0


class GoalChecker:
    def __init__(self, settings: DriveSettings) -> None:
        self._settings = settings
        #: The standard deviation of the poses, which the robot keeps up to date.
        self.pose_noise = 0.0
        self.is_resting = False
        self._rested_at = self._steady_at = 0j
        self._close_for = self._steady_for = self._wander = 0.0

    def is_at(self, position: complex, goal: complex) -> bool:
        """Whether it rests there, or would go on resting."""
        tolerance = self._settings.goal_tolerance + self._wander
        if self.is_resting:
            # Noise excuses little of a shift in the goal itself.
            has_shifted = abs(goal - self._rested_at) > tolerance + self.pose_noise / 2
            allowance = 0.0 if has_shifted else NOISE_ALLOWANCE * self.pose_noise
            return abs(goal - position) < tolerance + allowance
        is_content = self._close_for > CLOSE_SECONDS
        return abs(goal - position) < tolerance * (1 if is_content else ARRIVED_SHARE)

    def interrupt(self) -> None:
        self._close_for = 0.0

    def update(self, position: complex, goal: complex, is_new_goal: bool, seconds: float) -> None:
        tolerance = self._settings.goal_tolerance
        self._steady_for += seconds
        if abs(position - self._steady_at) > tolerance / 2:
            self._steady_at, self._steady_for = position, 0.0
        was_resting, self.is_resting = self.is_resting, self.is_at(position, goal)
        if is_new_goal or self._steady_for > STEADY_SECONDS:
            self._wander = 0.0
        elif was_resting and not self.is_resting:
            wandered = abs(position - self._rested_at)
            # More than that was a push, and less a shift of the goal.
            if tolerance / 2 < wandered < MAX_WANDER + self._wander:
                self._wander = min(self._wander + wandered / 2, MAX_WANDER)
        if not was_resting:
            self._rested_at = position
        is_close = abs(goal - position) < tolerance + self._wander
        self._close_for = self._close_for + seconds if is_close else 0.0
