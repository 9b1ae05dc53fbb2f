"""What a robot says of itself in its heartbeats, and the promise to stay parked that they carry."""

import math
import zlib

from swarm.protocol import heartbeat
from swarm.protocol.agent import Agent
from swarm.protocol.frame import COUNTER_PERIOD
from swarm.protocol.heartbeat import Beat
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import wrapped
from swarm.robot.localisation import Localisation
from swarm.robot.roster import Roster
from swarm.robot.settings import RealRobotSettings
from swarm.robot.switches import Switches
from swarm.robot.target_layout import TargetLayout

#: So that a heartbeat goes out with every second command, at 10 Hz.
HEARTBEAT_SECONDS = 1.5 * CONTROL_SECONDS


class HeartbeatSender:
    def __init__(
        self,
        settings: RealRobotSettings,
        agent: Agent,
        roster: Roster,
        localisation: Localisation,
        switches: Switches,
    ) -> None:
        self._settings, self._agent, self._roster = settings, agent, roster
        self._localisation, self._switches = localisation, switches
        self._swarm = zlib.crc32(settings.swarm.encode())
        self._sequence, self.due = 0, -math.inf
        #: When it told the others that it would move; None while it is parked.
        self._unparked_at: float | None = None

    @property
    def may_drive(self) -> bool:
        """If a parked robot falls silent, the others count on its being just where it was."""
        return self._unparked_at is not None and self._roster.confirmed >= self._unparked_at

    def park_or_unpark(self, wants_to_move: bool, now: float) -> None:
        localisation = self._localisation
        if wants_to_move or localisation.is_being_moved or self._switches.is_paused:
            if self._unparked_at is None:
                self._unparked_at = self.due = now
        elif localisation.reckoning.idle_for(now) > self._settings.stopping_seconds:
            self._unparked_at = None

    def confirm_again(self, now: float) -> None:
        """Keep the robot standing until a majority has heard what it says from now on."""
        if self._unparked_at is not None:
            self._unparked_at = self.due = now

    def beat(self, layout: TargetLayout | None, is_planning: bool, now: float) -> Beat:
        settings, localisation = self._settings, self._localisation
        is_paused, position = self._switches.is_paused, localisation.pose.position
        # A paused robot may be driven anywhere, so an old pose of it is worth nothing.
        is_placed = localisation.is_placed and not (is_paused and localisation.is_stale(now))
        flags = (
            heartbeat.PLACED * is_placed
            | heartbeat.BY_WHEELS * localisation.is_by_wheels
            | heartbeat.AT_ORIGIN * localisation.is_at_origin
            | heartbeat.PARKED * (self._unparked_at is None)
            | heartbeat.PAUSED * is_paused
            | heartbeat.PLANNING * is_planning
        )
        return Beat(
            flags=flags,
            sender=settings.id,
            boot=self._agent.boot,
            sequence=self._sequence,
            sent=now,
            swarm=self._swarm,
            model=self._agent.model,
            landmarks=layout.checksum if layout else 0,
            view=self._roster.view,
            x=position.real,
            y=position.imag,
            yaw=wrapped(localisation.pose.yaw),
            radius=settings.robot_radius,
            doubt=min(localisation.doubt, heartbeat.MAX_LENGTH),
            max_speed=settings.max_speed,
            stopping_distance=min(settings.stopping_distance, heartbeat.MAX_LENGTH),
        )

    def encode(self, beat: Beat) -> bytes:
        """The next heartbeat."""
        self._sequence, self.due = (
            (self._sequence + 1) % COUNTER_PERIOD,
            beat.sent + HEARTBEAT_SECONDS,
        )
        return self._roster.heartbeat(beat).encode()
