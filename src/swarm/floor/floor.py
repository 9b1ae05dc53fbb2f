"""Real robots' own logic on simulated bases, with a virtual clock and no ROS."""

import copy
import heapq
import itertools
import math
import random
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swarm.floor.base import Base, closest_pair
from swarm.floor.pose_source import PoseSource
from swarm.policies.catalogue import load_for_acting
from swarm.protocol.receipt import Receipt
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import Pose, Twist
from swarm.robot.localiser import Fix
from swarm.robot.robot import Robot
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Status
from swarm.world.arrays import Array

_policy = cache(load_for_acting)


class Machine:
    """One robot's hardware and its node. It is the `Clock` and `Outputs` of a `Robot`."""

    def __init__(self, floor: "Floor", settings: RealRobotSettings, pose: Pose) -> None:
        self._floor, self.settings = floor, settings
        self.base = Base(pose, settings)
        self.poses = PoseSource(self.base, floor.chance)
        #: Whether the poses come with no velocity, as from motion capture.
        self.has_motion_capture = False
        #: Its slow poses in the map, once `add_localiser` has been called.
        self.localiser: PoseSource | None = None
        #: None while its node is down.
        self.robot: Robot | None = None
        #: Whether it is in somebody's hands, where it touches nothing and its wheels spin freely.
        self.is_lifted = False
        self.misses_landmarks = False
        self._remembered: set[int] = set()
        #: No two computers' steady clocks have the same start.
        self._uptime = floor.chance.uniform(0, 1e4)
        self.status = Status("starting")
        #: Every state that it has reported.
        self.states: set[str] = set()

    def start(self, **changes: Any) -> None:
        """Start its node, or kill that and start it again, with these settings changed."""
        floor, self.settings = self._floor, RealRobotSettings(**dict(self.settings) | changes)
        self.kill()
        policy = copy.copy(_policy(self.settings.policy, self.settings.task))
        boot = floor.chance.getrandbits(32)
        self.robot = Robot(self.settings, policy, self, self, self._remembered, boot)
        self._wake(self.robot)
        if floor.landmarks is not None:
            self.give_landmarks(floor.landmarks)

    def add_localiser(self, period: float = 1.0, delay: float = 0.2) -> PoseSource:
        """From then on, `poses` is wheel odometry that starts from zero."""
        self.poses.restart()
        self.localiser = PoseSource(self.base, self._floor.chance)
        self.localiser.period, self.localiser.delay = period, delay
        return self.localiser

    def kill(self) -> None:
        if self.robot:
            self._remembered, self.robot = self.robot.teammate_ids, None

    def shut_down(self) -> None:
        if robot := self.robot:
            robot.say_goodbye()
            self.kill()
            self._remembered = self._remembered if robot.is_cut_off else set()

    def give_landmarks(self, landmarks: ArrayLike) -> None:
        if self.robot and not self.misses_landmarks:
            self.robot.on_landmarks("map", np.array(landmarks, float).reshape(-1, 2))

    def step(self) -> None:
        # Read before the move, so that a robot acts on a pose that is a step old.
        taken = self.wall() - CONTROL_SECONDS
        reading, fix = self.poses.read(taken), self.localiser and self.localiser.read(taken)
        if reading and self.robot and self.has_motion_capture:
            self.robot.poses.on_pose(reading._replace(twist=None))
        elif reading and self.robot:
            self.robot.poses.on_odometry(reading)
        if fix and self.robot:
            self.robot.poses.on_fix(Fix(fix.frame, fix.pose, fix.stamp))
        if not self.is_lifted:
            self.base.step(CONTROL_SECONDS, self._floor.now)

    def steady(self) -> float:
        return self._uptime + self._floor.now

    def wall(self) -> float:
        return self._floor.epoch + self._floor.now

    def send_command(self, command: Twist) -> None:
        self.base.obey(command, self._floor.now)

    def send_frame(self, data: bytes) -> None:
        self._floor.broadcast(self, data)

    def send_receipt(self, receipt: Receipt) -> None:
        """Nothing records them here."""

    def send_status(self, status: Status) -> None:
        self.status = status
        self.states.add(status.state)

    def _wake(self, robot: Robot) -> None:
        if robot is self.robot:
            robot.wake()
            # A microsecond late, so that rounding cannot wake it before it is due.
            self._floor.at(robot.due - self._uptime + 1e-6, partial(self._wake, robot))


#: Given the sender and the receiver, whether a frame is lost.
Cut = Callable[[Machine, Machine], bool]


class Floor:
    """Switch a fault on by changing an attribute of the floor, a machine, its base or its poses."""

    def __init__(self, team: Iterable[tuple[RealRobotSettings, Pose]], seed: int = 0) -> None:
        """No node is started yet."""
        self.now, self.chance = 0.0, random.Random(seed)
        #: The wall clock's time at the start.
        self.epoch = 1.8e9
        self._events: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self.machines = [Machine(self, settings, pose) for settings, pose in team]
        self.landmarks: Array | None = None
        #: The radio: the share of frames lost, their delay, its range, and the outages in force.
        self.loss, self.delay, self.radio_range = 0.0, 0.005, math.inf
        self.cuts: list[Cut] = []
        #: The least distance between two centres so far, and between two footprints.
        self.closest = self.least_gap = math.inf
        self._stepped = 0

    @property
    def had_contact(self) -> bool:
        return self.least_gap < 0

    @property
    def robots(self) -> list[Robot]:
        return [machine.robot for machine in self.machines if machine.robot]

    def at(self, time: float, event: Callable[[], object]) -> None:
        heapq.heappush(self._events, (max(time, self.now), next(self._order), event))

    def start(self) -> None:
        """Start the nodes at slightly different times, as they share no clock."""
        for machine in self.machines:
            self.at(self.now + self.chance.uniform(0, 0.1), machine.start)

    def publish_landmarks(self, landmarks: ArrayLike) -> None:
        self.landmarks = np.array(landmarks, float).reshape(-1, 2)
        for machine in self.machines:
            machine.give_landmarks(self.landmarks)

    def forget(self, robot: int) -> None:
        for each in self.robots:
            each.on_forget(robot)

    def broadcast(self, sender: Machine, data: bytes) -> None:
        here = sender.base.pose.position
        receivers = [
            machine
            for machine in self.machines
            if machine is not sender
            and abs(machine.base.pose.position - here) <= self.radio_range
            and not (self.loss and self.chance.random() < self.loss)
            and not (self.cuts and any(cut(sender, machine) for cut in self.cuts))
        ]

        def deliver() -> None:
            for machine in receivers:
                if machine.robot:
                    machine.robot.on_frame(data)

        self.at(self.now + self.delay, deliver)

    def run(self, seconds: float, until: Callable[[], object] = bool) -> bool:
        """Go on for that long. Gives whether it stopped early, because `until` came true."""
        for _ in range(round(seconds / CONTROL_SECONDS)):
            self._stepped += 1
            end = self._stepped * CONTROL_SECONDS
            while self._events and self._events[0][0] <= end:
                self.now, _, event = heapq.heappop(self._events)
                event()
            self.now = end
            for machine in self.machines:
                machine.step()
            closest, gap = closest_pair([m.base for m in self.machines if not m.is_lifted])
            self.closest, self.least_gap = min(self.closest, closest), min(self.least_gap, gap)
            if until():
                return True
        return False
