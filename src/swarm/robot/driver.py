"""A real robot's judgement of when it may move, and where to. Times are steady seconds."""

import numpy as np

from swarm.protocol.frame import MAX_POSITION
from swarm.protocol.inbox import Inbox
from swarm.protocol.receipt import Receipt
from swarm.protocol.topics import SIMULATION
from swarm.robot.avoidance import Neighbours
from swarm.robot.pilot import Pilot, rotate
from swarm.robot.roll_call import RollCall
from swarm.robot.settings import RealRobotSettings
from swarm.robot.site import Shadow, Site, Unsuitable
from swarm.world.arrays import Array
from swarm.world.tasks import find_task

#: After new landmarks, plans take a few ticks to spread.
SETTLE_TICKS = 3
GOAL_TIMEOUT = 0.5
MAX_SPEED_READ = 1000.0


class Driver:
    def __init__(
        self, settings: RealRobotSettings, inbox: Inbox, gives_goals: bool, now: float
    ) -> None:
        self._settings, self._inbox, self._task = settings, inbox, find_task(settings.task)
        self.gives_goals = gives_goals
        self._pilot = Pilot(settings)
        self._roll_call = RollCall(inbox, settings.wait_for, now)
        self._steered, self.emergency = now, False
        self.site: Site | None = None
        self.pose, self._velocity = np.zeros(3), np.zeros(2)
        self._pose_frame, self._pose_time = "", -np.inf
        self._pose_fault: str | None = "no odometry yet"
        self.map_frame, self._landmarks = "", np.zeros((0, 2))
        self._landmark_fault: str | None = "no landmarks"
        self.goal: Array | None = None
        self._goal_time = -np.inf
        self._shadow: Shadow | None = None
        self._seen_from: dict[tuple[int, int], tuple[float, Array]] = {}

    def set_odometry(self, frame: str, pose: Array, twist: Array, now: float) -> None:
        if not (np.abs(pose).max() <= MAX_POSITION / 2 and np.abs(twist).max() <= MAX_SPEED_READ):
            self._pose_fault = "odometry is not finite"
            return
        if origin := self._settings.odom_origin:
            position = origin[:2] + rotate(pose[:2], np.array(origin[2]))
            pose = np.array([*position, pose[2] + origin[2]])
        self.pose, self._velocity = pose, rotate(twist[:2], pose[2])
        self._pose_frame, self._pose_time, self._pose_fault = frame.lstrip("/"), now, None

    def set_landmarks(self, frame: str, landmarks: Array) -> bool:
        """Whether they are new. Then `site` is the new one, or None if they cannot be used."""
        frame = frame.lstrip("/")
        same = frame == self.map_frame and np.array_equal(
            landmarks, self._landmarks, equal_nan=True
        )
        if same or frame == SIMULATION:
            return False
        self.map_frame, self._landmarks = frame, landmarks
        self.site, self.goal, self._shadow = None, None, None
        self._landmark_fault = "no landmarks"
        if len(landmarks):
            try:
                self.site, self._landmark_fault = Site(self._task, landmarks, self._settings), None
            except Unsuitable as fault:
                self._landmark_fault = str(fault)
        return True

    def lost(self, now: float) -> str | None:
        """Why the robot does not know where it is in the map, if it does not."""
        if self._pose_fault:
            return self._pose_fault
        if now - self._pose_time > self._settings.odom_timeout:
            return "odometry is stale"
        if self.site and self._pose_frame != self.map_frame and not self._settings.odom_origin:
            return (
                f"the pose is in frame {self._pose_frame!r} and the landmarks are in "
                f"{self.map_frame!r}; publish both in one frame, or set odom_origin"
            )
        return None

    def unable_to_plan(self, now: float) -> str | None:
        if reason := self.lost(now) or self._landmark_fault:
            return reason
        assert self.site
        team = {peer.header.sender for peer in self._inbox.live(now)} | {self._settings.id}
        try:
            self.site.check(self.pose[:2], len(team))
        except Unsuitable as fault:
            return str(fault)
        if self._settings.id in self._inbox.shared_ids(now):
            return f"another robot also has id {self._settings.id}"
        return None

    def reason_to_hold(self, now: float) -> str | None:
        if self.emergency:
            return "emergency stop"
        if reason := self.unable_to_plan(now):
            return reason
        places = len(self._landmarks) if self._task.landmark_count is None else None
        if reason := self._roll_call.unfinished(now, places):
            return reason
        return "planning" if self.goal is None or now - self._goal_time > GOAL_TIMEOUT else None

    def observation(self) -> list[float]:
        """Position and velocity, in the policy's coordinates."""
        assert self.site
        position = self.site.to_policy(self.pose[:2])
        if self.gives_goals:
            return [*position, *self._velocity / self.site.scale]
        # Such a policy only knows the arena, so its shadow starts from the nearest point of that.
        reach = max(self._task.arena / 2, np.abs(self.site.landmarks).max())
        self._shadow = self._shadow or Shadow(np.clip(position, -reach, reach))
        return [*self._shadow.position, *self._shadow.velocity]

    def follow(self, receipt: Receipt, now: float) -> None:
        goal = self._shadow.follow(receipt.action) if self._shadow else np.array(receipt.goal)
        if self.site and receipt.step >= SETTLE_TICKS:
            self.goal, self._goal_time = self.site.to_map(goal), now

    def command(self, now: float) -> tuple[Array, str | None]:
        """Forward, left and turn speed; and why they are zero, if the robot must not move."""
        seconds, self._steered = min(now - self._steered, 0.1), now
        others, reason = self._neighbours(now), self.reason_to_hold(now)
        if reason is None and self.goal is not None:
            self._pilot.steer(self.pose, self.goal, others, seconds)
        else:
            self._pilot.halt()
        return self._pilot.command, reason

    def _neighbours(self, now: float) -> Neighbours:
        peers, seen_from = self._inbox.bodies(now), {}
        for peer in peers:
            key = peer.header.sender, peer.header.boot
            before = self._seen_from.get(key)
            heard_since = not before or before[0] != peer.last_heard or self._pose_fault
            seen_from[key] = (
                (peer.last_heard, self.pose[:2]) if heard_since else self._seen_from[key]
            )
        self._seen_from = seen_from
        return Neighbours(
            np.array([(peer.header.x, peer.header.y) for peer in peers]).reshape(-1, 2),
            np.array([now - peer.last_heard for peer in peers]),
            np.array([position for _, position in seen_from.values()]).reshape(-1, 2),
        )
