"""From landmarks to a goal: the policy's ticks, on a real robot's own clock."""

import math

import numpy as np

from swarm.errors import InputError
from swarm.policies.catalogue import check_table_size
from swarm.protocol.agent import Agent
from swarm.protocol.frame import Frame
from swarm.protocol.hops import HopSchedule
from swarm.protocol.inbox import Inbox
from swarm.protocol.receipt import Receipt, Standing
from swarm.robot.avoidance import Body
from swarm.robot.ports import Clock, Outputs
from swarm.robot.reserved_places import FRESH_TICKS, ReservedPlaces
from swarm.robot.roster import Peer
from swarm.robot.settings import RealRobotSettings
from swarm.robot.status import Hold, landmarks_checksum
from swarm.robot.target_layout import TargetLayout, Unsuitable
from swarm.robot.virtual_robot import VirtualRobot
from swarm.world.arrays import Array
from swarm.world.tasks import find_task

#: After new landmarks or a break, plans take a few ticks to spread.
SETTLE_TICKS = 3
GOAL_TIMEOUT = 0.5


class Planner:
    def __init__(
        self,
        settings: RealRobotSettings,
        agent: Agent,
        inbox: Inbox,
        clock: Clock,
        outputs: Outputs,
    ) -> None:
        self._settings, self._agent, self._inbox = settings, agent, inbox
        self._clock, self._outputs = clock, outputs
        self._task, self.places = find_task(settings.task), ReservedPlaces(settings)
        self.hops = HopSchedule(agent, self, settings.hops, settings.rate)
        self._first_stamp: int | None = None
        self.layout: TargetLayout | None = None
        self.goal: complex | None = None
        #: The checksum of the landmarks as they were given, whether or not they are of use.
        self.given: int | None = None
        self._without_layout = Hold("starting", "no landmarks")
        self._virtual: VirtualRobot | None = None
        self._standing: list[Standing] = []
        self._keeps_goal, self._largest = False, settings.robot_radius
        self._ticks_in_a_row, self._decided = 0, -math.inf

    def set_landmarks(self, frame: str, landmarks: Array) -> bool:
        """Whether they are news. The same ones in another order do not restart the plan."""
        if self.given == (checksum := landmarks_checksum(frame, landmarks)):
            return False
        self.given, layout = checksum, None
        try:
            layout = TargetLayout(self._task, landmarks, self._settings)
        except Unsuitable as fault:
            self._without_layout = Hold("holding", str(fault), "landmarks")
        if layout and self.layout and layout.checksum == self.layout.checksum:
            return True
        self.hops.finish()
        self.layout, self.goal, self._virtual, self._ticks_in_a_row = layout, None, None, 0
        if layout:
            self._agent.reset(layout.scene(slowed=self._agent.policy.gives_goals))
        return True

    def hold(self, own: Body, teammates: list[Peer]) -> Hold | None:
        if not self.layout:
            return self._without_layout
        try:
            self.layout.check(own.position, [own.radius, *(peer.beat.radius for peer in teammates)])
        except Unsuitable as fault:
            return Hold("holding", str(fault), "landmarks")
        try:
            check_table_size(self._agent.policy.name, self._settings.task, 1 + len(teammates))
        except InputError as fault:
            return Hold("holding", str(fault))
        return None

    def has_plan(self, now: float) -> bool:
        return self._ticks_in_a_row > SETTLE_TICKS and now - self._decided <= GOAL_TIMEOUT

    def skip_tick(self) -> None:
        self._ticks_in_a_row = 0

    def start_tick(
        self, tick: int, own: Body, velocity: complex, teammates: list[Peer], has_arrived: bool
    ) -> None:
        self.hops.finish()
        layout, now = self.layout, self._clock.steady()
        assert layout
        rows = self._agent.positions_known(FRESH_TICKS)
        if rows is not None:
            self._standing = self.places.standing(layout, own, teammates, rows, now)
        # A policy without a table cannot keep a place for anyone, so it does not get to re-form.
        self._keeps_goal = rows is None and has_arrived and not all(p.takes_part for p in teammates)
        self._largest = max([own.radius, *(peer.beat.radius for peer in teammates)])
        position = own.position.real, own.position.imag
        observation = self._observation(layout, own.position, velocity)
        if self._first_stamp is None:
            # Starting from the wall clock, a restarted robot's rows outrank those from before.
            self._first_stamp = int(self._clock.wall() * self._settings.rate) - tick
        self.hops.start(tick, self._first_stamp + tick, observation, position, now)

    def send(self, frame: Frame) -> None:
        self._outputs.send_frame(frame.data)

    def is_complete(self, hop: int) -> bool:
        """A real robot cannot know that no more will come."""
        return False

    def arrivals(self, hop: int) -> list[Frame]:
        frames = self._inbox.take(hop, self._clock.steady())
        return self._agent.within(self._settings.radius, frames)

    def on_hops_over(self, complete: bool) -> None:
        receipt = self._agent.decide(standing=self._standing)
        self._outputs.send_receipt(receipt)
        self._ticks_in_a_row, self._decided = self._ticks_in_a_row + 1, self._clock.steady()
        if not self._keeps_goal:
            goal = self._goal_of(receipt)
            self.goal = goal if self._ticks_in_a_row > SETTLE_TICKS else self.goal

    def _goal_of(self, receipt: Receipt) -> complex:
        assert self.layout
        if self._virtual:
            return self.layout.transform.point_in_map(self._virtual.follow(receipt.action))
        assert receipt.goal
        return self.layout.clear_of_targets(
            self.layout.transform.point_in_map(receipt.goal), self._largest
        )

    def _observation(
        self, layout: TargetLayout, position: complex, velocity: complex
    ) -> list[float]:
        """Position and velocity, in the policy's coordinates."""
        point = layout.transform.point_in_policy(position)
        if self._agent.policy.gives_goals:
            return [
                *point,
                velocity.real / layout.transform.scale,
                velocity.imag / layout.transform.scale,
            ]
        # Such a policy only knows the arena, so it starts from the nearest point of that.
        reach = max(self._task.arena / 2, np.abs(layout.landmarks).max())
        self._virtual = self._virtual or VirtualRobot(np.clip(point, -reach, reach))
        return [*self._virtual.position, *self._virtual.velocity]
