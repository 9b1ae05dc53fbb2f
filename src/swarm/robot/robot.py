"""One real robot: messages and time go in, and commands, frames and its status come out."""

import math
from collections.abc import Collection
from typing import Any

from swarm.policies.base import Policy
from swarm.protocol import heartbeat
from swarm.protocol.agent import Agent
from swarm.protocol.frame import BadFrame
from swarm.protocol.heartbeat import Beat, Heartbeat
from swarm.protocol.inbox import Inbox
from swarm.protocol.topics import SIMULATION
from swarm.robot.avoidance import Body, Cell
from swarm.robot.controller import CONTROL_SECONDS, Controller
from swarm.robot.geometry import STOP, Twist
from swarm.robot.heartbeat_sender import HeartbeatSender
from swarm.robot.limit_changes import LimitChanges
from swarm.robot.localisation import Localisation
from swarm.robot.planner import Planner
from swarm.robot.ports import Clock, Outputs
from swarm.robot.pose_delay import LATE
from swarm.robot.pose_sources import PoseSources
from swarm.robot.progress import progress
from swarm.robot.roster import Peer, Roster
from swarm.robot.settings import RealRobotSettings
from swarm.robot.startup_gate import StartupGate
from swarm.robot.status import PLANNING, Hold, Status
from swarm.robot.switches import Switches
from swarm.robot.team_checks import TeamChecks
from swarm.world.arrays import Array

#: So that a status goes out with every tenth command, at 2 Hz.
STATUS_SECONDS = 9.5 * CONTROL_SECONDS
CLOCK_STOPPED = Hold(
    "holding", "simulated time stands still; unpause the simulator, or publish /clock"
)


class Robot:
    """Whoever runs it passes each message to an `on_` method, here or of `poses`.

    It also calls `wake` whenever that is `due`.
    """

    def __init__(
        self,
        settings: RealRobotSettings,
        policy: Policy[Any],
        clock: Clock,
        outputs: Outputs,
        remembered: Collection[int] = (),
        boot: int | None = None,
    ) -> None:
        """`remembered` is its `teammate_ids` from before a restart. `boot` is random by default."""
        self.settings = settings = settings.model_copy()
        self._clock, self._outputs, self.limits = clock, outputs, LimitChanges(settings)
        self._started = now = clock.steady()
        agent = Agent(policy, settings.id, settings.swarm, boot)
        self.inbox = Inbox(agent.read, settings.id, agent.boot, settings.hops)
        self.roster = Roster(settings, agent.boot)
        self.gate = StartupGate(self.roster, settings.wait_for, remembered, now)
        self.localisation = Localisation(settings)
        self.poses = PoseSources(settings, self.localisation, clock)
        self.planner = Planner(settings, agent, self.inbox, clock, outputs)
        self._switches, self._controller = Switches(), Controller(settings)
        self._heartbeats = HeartbeatSender(
            settings, agent, self.roster, self.localisation, self._switches
        )
        self._team = TeamChecks(self.roster, self.inbox)
        self.status = Status("starting")
        self.missed_ticks = self._tick = 0
        self._next_tick = self._next_command = self._commanded = now
        self._next_status = -math.inf
        self._teammates: list[Peer] = []
        self._may_plan = self._is_there = False
        #: Whoever runs it sets this while its commands reach no base.
        self.unheard: Hold | None = None
        self._clock_stopped_at: float | None = None

    @property
    def due(self) -> float:
        return min(self._next_command, self._next_tick, self.planner.hops.due)

    @property
    def teammate_ids(self) -> set[int]:
        """Those that may be out on the floor and driving, as far as it knows."""
        running = {peer.beat.sender for peer in self._teammates if not peer.has(heartbeat.FINAL)}
        return running | self.gate.awaited

    @property
    def is_cut_off(self) -> bool:
        """Whether others may be driving that it does not hear."""
        return bool(self.gate.awaited) or not self.roster.has_majority(self._clock.steady())

    def wake(self) -> None:
        now = self._clock.steady()
        # A simulated clock moves in steps, and rounding must not put a command off by a whole one.
        if now >= self._next_command - 1e-6:
            self._control(now)
        self.planner.hops.advance(now)
        if now >= self._next_tick:
            self._start_tick(now)

    def on_clock_stopped(self) -> None:
        """The base may roll on though the clock stands. Call it now and then until that runs."""
        self._clock_stopped_at, self._next_status = self._clock.steady(), -math.inf
        self._control(self._clock_stopped_at)

    def on_clock_reset(self) -> None:
        """A simulator has started again, and may have put the base anywhere."""
        self.poses.on_clock_reset()
        self._control(self._clock.steady())

    def on_frame(self, data: bytes) -> bool:
        """Whether it was sound, news, and from another robot."""
        now = self._clock.steady()
        if not data.startswith(heartbeat.MAGIC):
            if frame := self.inbox.accept(data, now):
                self.inbox.hold(frame)
            return frame is not None
        try:
            message = Heartbeat.decode(data)
            if message.beat.boot == self.roster.boot:
                return False
            self.inbox.lost += self.roster.hear(message, now)
        except BadFrame as fault:
            self.inbox.dropped[str(fault)] += 1
            return False
        self.inbox.received += 1
        return True

    def on_landmarks(self, frame: str, landmarks: Array) -> bool:
        """Whether they are news."""
        frame = frame.lstrip("/")
        if frame == SIMULATION or not self.planner.set_landmarks(frame, landmarks):
            return False
        if len(landmarks):
            self.localisation.map_frame = frame
        self._heartbeats.due = -math.inf
        self._control(self._clock.steady())
        return True

    def on_estop(self, is_set: bool) -> None:
        if is_set != self._switches.emergency:
            self._switches.emergency = is_set
            self._control(self._clock.steady())

    def on_pause(self, is_set: bool) -> None:
        now, was_set = self._clock.steady(), self._switches.is_paused
        if is_set:
            self._switches.pause(self.status.state == "fault", now)
        elif self._switches.resume(now):
            self.localisation.clear_fault(now)
            if earlier := self._team.earlier_self(self._beat(now)):
                self.roster.drop(earlier)
        if is_set != was_set:
            self.localisation.is_driven_by_others = is_set
            self._control(now)

    def on_forget(self, robot: int) -> None:
        now = self._clock.steady()
        if robot == self.settings.id:
            self._switches.is_taken_away = True
        else:
            self.planner.places.forget(robot)
        self.roster.forget(robot, now)

    def say_goodbye(self) -> None:
        """Stop, and tell the others that this robot stays where it is. It may be called again."""
        now = self._clock.steady()
        self._send_command(STOP, now)
        self.localisation.update(now)
        beat = self._beat(now)
        self._send_heartbeat(beat._replace(flags=beat.flags | heartbeat.FINAL))

    def _start_tick(self, now: float) -> None:
        period = 1 / self.settings.rate
        missed = int((now - self._next_tick) / period)
        self.missed_ticks += missed if self._tick else 0
        # Skipped ticks keep their numbers, so that a bag shows the gap.
        self._tick += missed + 1
        self._next_tick += (missed + 1) * period
        if self._may_plan:
            own, velocity = self._body(), self.localisation.velocity
            self.planner.start_tick(self._tick, own, velocity, self._teammates, self._is_there)
        else:
            self.planner.skip_tick()

    def _control(self, now: float) -> None:
        seconds, self._commanded = now - self._commanded, now
        self._next_command = now + CONTROL_SECONDS
        self.localisation.update(now)
        if self.limits.needs_rest and self._controller.command == STOP:
            self.limits.apply()
            self._heartbeats.confirm_again(now)
        beat = self._beat(now)
        self.roster.update(beat, self._started, now)
        self._teammates = self.roster.teammates(beat)
        others = self.roster.bodies(now) if self.settings.avoid else []
        cell = Cell(self._body(), [body for _, body in others], self.settings)
        self.localisation.clearance = cell.clearance

        hold, controller = self._hold(beat, now), self._controller
        controller.goal_checker.pose_noise = self.localisation.noise(now)
        goal, pose = self.planner.goal, self.localisation.pose
        self._is_there = goal is not None and controller.goal_checker.is_at(pose.position, goal)
        self._heartbeats.park_or_unpark(hold in (None, PLANNING) and not self._is_there, now)
        if hold or goal is None:
            controller.halt(seconds)
            self._stand(hold, now)
        elif self.limits.needs_rest:
            self._send_command(controller.brake(seconds), now)
        else:
            on_goal = [peer for peer, body in others if controller.is_in_the_way(body, goal)]
            may_drive = self._heartbeats.may_drive and not self.localisation.must_await_fix(now)
            command = controller.steer(pose, goal, cell, seconds, bool(on_goal), may_drive)
            self._send_command(command, now)
            hold = progress(controller, self._is_there, on_goal, self.roster.missing(now))
        if now >= self._heartbeats.due:
            self._send_heartbeat(self._beat(now))
        self._report(hold or PLANNING, now)

    def _hold(self, beat: Beat, now: float) -> Hold | None:
        """The first reason not to drive. It also settles whether the robot plans."""
        localisation, switches, layout = self.localisation, self._switches, self.planner.layout
        lost = self._team.displaced(beat) or localisation.fault() or localisation.hold(now)
        # A robot that can tell where it is speaks for itself, wherever it has been put.
        switches.is_taken_away &= lost is not None
        places = layout.team_size if layout else None
        starting = self.gate.hold(self._teammates, places, self.inbox.loss, now)
        mismatch, outage = self._team.mismatch(beat, self._teammates, now), self._team.outage(now)
        unable = (
            (CLOCK_STOPPED if now == self._clock_stopped_at else None)
            or lost
            or self.planner.hold(self._body(), self._teammates)
            or mismatch
            or (outage and (starting or outage))
            or self.unheard
            or (LATE if localisation.delay.is_late else None)
        )
        self._may_plan = not (unable or switches.is_paused)
        if switches.is_paused:
            return Hold("paused", "paused by an operator", "resume")
        if unable and unable.state == "fault":
            return unable
        if switches.emergency:
            return Hold("holding", "emergency stop")
        if unable in (None, PLANNING, LATE):
            return starting or unable or (None if self.planner.has_plan(now) else PLANNING)
        return unable

    def _stand(self, hold: Hold | None, now: float) -> None:
        localisation = self.localisation
        if hold == LATE and not self._is_there:
            idle_for = localisation.reckoning.idle_for(now)
            self._send_command(localisation.delay.test(localisation.yaw_read, idle_for, now), now)
            return
        localisation.delay.abandon_test()
        if not self._switches.has_handed_over(now):
            self._send_command(STOP, now)

    def _report(self, hold: Hold, now: float) -> None:
        if self.unheard and hold != self.unheard:
            hold = hold._replace(reason="; ".join(filter(None, [hold.reason, self.unheard.reason])))
        position = self.localisation.pose.position if self.localisation.is_placed else None
        silent = tuple(sorted({peer.beat.sender for peer in self.roster.missing(now)}))
        teammates = tuple(sorted(peer.beat.sender for peer in self._teammates))
        before, goal, landmarks = self.status, self.planner.goal, self.planner.given
        self.status = Status(*hold, goal, position, silent, teammates, landmarks, self.poses.chosen)
        if self.status.is_news_after(before) or now >= self._next_status:
            self._next_status = now + STATUS_SECONDS
            self._outputs.send_status(self.status)

    def _send_command(self, command: Twist, now: float) -> None:
        self.localisation.reckoning.add(command, now)
        self._outputs.send_command(command)

    def _send_heartbeat(self, beat: Beat) -> None:
        if not self._switches.is_taken_away:
            self._outputs.send_frame(self._heartbeats.encode(beat))

    def _beat(self, now: float) -> Beat:
        return self._heartbeats.beat(self.planner.layout, self._may_plan, now)

    def _body(self) -> Body:
        localisation = self.localisation
        return Body(localisation.pose.position, self.settings.robot_radius, localisation.doubt)
