"""Which of a lab's sources of poses the robot goes by."""

from swarm.protocol.topics import SIMULATION
from swarm.robot.localisation import Localisation, PoseReading, is_private
from swarm.robot.localiser import Fix
from swarm.robot.ports import Clock
from swarm.robot.settings import RealRobotSettings, SourceName

#: The first of these that has been heard in the map is used. If it falls silent the robot stops,
#: since a worse source may put it somewhere else.
PREFERENCE: tuple[SourceName, ...] = ("odom", "pose", "tf", "localiser")
#: After the clock is reset, poses from before may still arrive for this many seconds.
RESET_SECONDS = 0.3
_NAMES = {"pose": "the pose", "tf": "the pose in TF"}


class PoseSources:
    def __init__(
        self, settings: RealRobotSettings, localisation: Localisation, clock: Clock
    ) -> None:
        self._settings, self._localisation, self._clock = settings, localisation, clock
        self.chosen: SourceName | None = None
        #: The frame in which each source last gave a pose.
        self._frames: dict[SourceName, str] = {}
        self._fix: Fix | None = None
        self._deaf_until = clock.steady()

    def may_use(self, source: SourceName) -> bool:
        """Whether it is worth listening to."""
        if self._settings.pose_source != "auto":
            return source == self._settings.pose_source
        return not any(map(self._is_in_map, PREFERENCE[: PREFERENCE.index(source)]))

    def on_odometry(self, reading: PoseReading) -> None:
        if self._hear("odom", reading.frame):
            self._read(reading)
        elif self.chosen == "localiser" and reading.frame != SIMULATION:
            self._read(reading)
            self._use_fix()

    def on_pose(self, reading: PoseReading) -> None:
        if self._settings.pose_source == "localiser":
            self.on_fix(Fix(reading.frame, reading.pose, reading.stamp))
        elif self._hear("pose", reading.frame):
            self._read(reading)

    def on_fix(self, fix: Fix) -> None:
        self._fix = fix
        if self._hear("localiser", fix.frame):
            self._use_fix()

    def on_transform(self, frame: str, reading: PoseReading, fix: Fix | None) -> None:
        """TF leads from `frame` to the base. `reading` is the last part of that way, or all of it.

        There is a `fix` whenever the first part has been published again.
        """
        if self._hear("tf", frame):
            self._read(reading)
            if fix:
                self._localisation.correct(fix, self._clock.steady())

    def on_clock_reset(self) -> None:
        self._fix, self._deaf_until = None, self._clock.steady() + RESET_SECONDS
        self._localisation.start_over()
        self._localisation.clear_fault(self._clock.steady())

    def _hear(self, source: SourceName, frame: str) -> bool:
        """Whether that source is the one in use."""
        if frame == SIMULATION:
            return False
        self._frames[source] = frame.lstrip("/")
        wanted, before = self._settings.pose_source, self.chosen
        # One in another frame is used only for want of any other, so that the status can name it.
        heard = [each for each in PREFERENCE if each in self._frames]
        self.chosen = next(filter(self._is_in_map, heard), heard[0]) if wanted == "auto" else wanted
        if self.chosen != before:
            self._localisation.start_over()
            self._localisation.readings_name = _NAMES.get(self.chosen, "odometry")
        return source == self.chosen

    def _is_in_map(self, source: SourceName) -> bool:
        frame, map_frame = self._frames.get(source), self._localisation.map_frame
        if frame is None:
            return False
        if source == "odom" and self._settings.odom_origin:
            return True
        return not is_private(frame) if map_frame is None else frame == map_frame

    def _read(self, reading: PoseReading) -> None:
        if (now := self._clock.steady()) >= self._deaf_until:
            reading = reading._replace(frame=reading.frame.lstrip("/"))
            self._localisation.read(reading, self._clock.wall() - reading.stamp, now)

    def _use_fix(self) -> None:
        """A fix that comes before any odometry, as a latched one does, waits for it."""
        if self._fix and self._localisation.has_reading:
            fix, self._fix = self._fix._replace(frame=self._fix.frame.lstrip("/")), None
            self._localisation.correct(fix, self._clock.steady())
