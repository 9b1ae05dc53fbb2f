"""One robot's side of a tick: the policy's steps, with frames in place of a link mask."""

import secrets
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from swarm.policies.base import Decision, Observation, Policy
from swarm.policies.catalogue import checksum
from swarm.policies.tabular import TablePolicy
from swarm.policies.team import MAX_SENDERS, nearest_senders
from swarm.protocol.frame import COUNTER_PERIOD, Frame, FrameName, Header, decode, stack
from swarm.protocol.receipt import Point, Receipt, Scene, Standing
from swarm.world.arrays import Array, distances
from swarm.world.world import in_range

ATTENTION_SHOWN = 12


@cache
def _all_heard(senders: int) -> torch.Tensor:
    return torch.ones(1, 1, senders, dtype=torch.bool)


class Agent:
    """After `reset`, a tick is `begin`, then `speak` and `listen` for each hop, then `decide`.

    The policy must have been made ready with `for_acting`.
    """

    def __init__(
        self, policy: Policy[Any], robot: int, swarm: str, boot: int | None = None
    ) -> None:
        self.policy, self.robot, self.model = policy, robot, checksum(policy, swarm)
        self.boot = secrets.randbits(32) if boot is None else boot
        self.scene: Scene | None = None
        self.scene_checksum = 0
        self._sequence = 0
        self._id = torch.tensor([[robot]])
        policy.explains = True

    def reset(self, scene: Scene) -> None:
        landmarks = np.array(scene.landmarks)
        self.scene, self.scene_checksum = scene, zlib.crc32(landmarks.tobytes())
        self.policy.dynamics = scene.dynamics
        self._landmarks = self.policy.tensor(landmarks[None])
        self._memory, self._step = self.policy.fresh_memory(1, 1), 0

    def begin(self, tick: int, clock: int, own: Sequence[float], position: Point) -> None:
        """`own` is in the policy's coordinates, and `position` in the map's."""
        self.tick, self._clock, self._own, self._position = tick, clock, own, position
        own_row, clocks = (
            self.policy.tensor(np.array([[own]])),
            torch.from_numpy(np.array([[clock]])),
        )
        observation = Observation(self._id, clocks, own_row, self._landmarks)
        self._state = self.policy.encode(observation, self._memory)
        self._said: list[FrameName] = []
        self._heard: list[list[FrameName]] = []
        self._senders: list[int] = []

    @property
    def hop(self) -> int:
        return len(self._heard)

    def speak(self) -> Frame:
        rows = self.policy.message(self._state).numpy()[0, 0]
        self._dtype = rows.dtype
        rows = rows[rows.any(-1)] if len(rows) > 1 else rows
        self._sequence = (self._sequence + 1) % COUNTER_PERIOD
        identity = (self.robot, self.boot, self._sequence, self.tick % COUNTER_PERIOD)
        header = Header(self.hop, *identity, self.model, self.scene_checksum, *self._position)
        self._frame = Frame.of(header, rows)
        self._said.append(self._frame.name)
        return self._frame

    def read(self, data: bytes) -> Frame:
        return decode(data, self.model, self.policy.message_rows, self.policy.message_width)

    def listen(self, frames: Sequence[Frame]) -> None:
        useful = [f for f in frames if f.shape[0] and f.header.scene == self.scene_checksum]
        if len(useful) > MAX_SENDERS:
            near = nearest_senders(np.ones(len(useful), bool), self.distances_to(useful))
            useful = [frame for frame, keep in zip(useful, near, strict=True) if keep]
        self._heard.append([frame.name for frame in useful])
        # In order of id, as in a batch, so that ties fall the same way.
        everyone = sorted([*useful, self._frame], key=lambda frame: frame.header.sender)
        self._senders = [frame.header.sender for frame in everyone]
        messages = torch.from_numpy(stack(everyone)[None].astype(self._dtype, copy=False))
        self._state = self.policy.listen(self._state, messages, _all_heard(len(everyone)))

    def within(self, radius: float, frames: list[Frame]) -> list[Frame]:
        """The frames whose senders are in range."""
        if radius == np.inf:
            return frames
        near = in_range(self.distances_to(frames), radius)
        return [frame for frame, is_near in zip(frames, near, strict=True) if is_near]

    def distances_to(self, frames: Sequence[Frame]) -> Array:
        positions = np.array([(frame.header.x, frame.header.y) for frame in frames]).reshape(-1, 2)
        return distances(np.array([self._position]), positions)[0]

    def positions_known(self, max_age: int) -> dict[int, Point] | None:
        """Where messages of at most that many ticks' age put each robot; None without a table."""
        if isinstance(self.policy, TablePolicy):
            return self.policy.positions_known(self._memory, max_age)
        return None

    def decide(self, late: bool = False, standing: Sequence[Standing] = ()) -> Receipt:
        if standing and isinstance(self.policy, TablePolicy):
            self._state = self.policy.keep_places(self._state, np.array(standing))
        decision = self.policy.decide(self._state)
        self._memory, self._step = decision.memory, self._step + 1
        return Receipt.model_validate(
            {
                "robot": self.robot,
                "tick": self.tick,
                "step": self._step - 1,
                "scene": self.scene if self._step == 1 else None,
                "clock": self._clock,
                "observation": self._own,
                "position": self._position,
                "action": int(decision.logits.numpy().argmax()),
                "goal": None if decision.goals is None else decision.goals.tolist()[0][0],
                "attention": self._attention(decision),
                "said": self._said,
                "heard": self._heard,
                "standing": standing,
                "late": late,
            }
        )

    def _attention(self, decision: Decision) -> dict[int, float]:
        if decision.attention is None:
            return {}
        others = self._senders if decision.attended is None else decision.attended.tolist()[0][0]
        ranked = sorted(zip(decision.attention.tolist()[0][0], others, strict=True), reverse=True)
        return {int(other): round(w, 3) for w, other in ranked[:ATTENTION_SHOWN] if w > 0}
