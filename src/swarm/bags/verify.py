"""Working through a bag's ticks again, to see whether the same actions come out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from swarm.bags.recording import FRAMES_KEPT, Recording, Tick
from swarm.errors import InputError
from swarm.policies.base import Policy
from swarm.protocol.agent import Agent
from swarm.protocol.frame import BadFrame, Frame, FrameName
from swarm.protocol.receipt import Receipt

ACTION_NAMES = ("coast", "+x", "-x", "+y", "-y")
DIFFERENCES_SHOWN = 10
#: Another machine's arithmetic may round a message's last digits differently.
TOLERANCE = 1e-4


class Difference(NamedTuple):
    tick: int
    robot: int
    what: str

    def __str__(self) -> str:
        return f"robot {self.robot}, tick {self.tick}: {self.what}"


@dataclass
class Verdict:
    checked: int = 0
    #: Actions that cannot be checked, as the bag lacks the start or the end of their story.
    skipped: int = 0
    by_robot: Counter[int] = field(default_factory=Counter)
    first: list[Difference] = field(default_factory=list)

    def add(self, difference: Difference) -> None:
        self.by_robot[difference.robot] += 1
        if len(self.first) < DIFFERENCES_SHOWN:
            self.first.append(difference)


class Verifier:
    """With `other`, that policy makes the messages too, and they cross the recorded links."""

    def __init__(self, recording: Recording, other: Policy[Any] | None, only: int | None) -> None:
        self._recording, self._remakes, self._only = recording, other is not None, only
        self._policy = other or recording.load_policy()
        self._agents: dict[int, Agent] = {}
        self._next_step: dict[int, int] = {}
        self._remade: dict[FrameName, Frame] = {}
        self._verdict = Verdict()

    def run(self) -> Verdict:
        for tick in self._recording.ticks():
            self._work_through(tick)
        if not self._verdict.checked:
            whose = "no robot's" if self._only is None else f"none of robot {self._only}'s"
            raise InputError(
                f"{self._recording.path}: holds {whose} ticks from the start of an episode"
            )
        return self._verdict

    def _work_through(self, tick: Tick) -> None:
        receipts = [receipt for receipt in tick.receipts if self._begin(receipt, tick)]
        faults: dict[int, str] = {}
        for hop in range(self._recording.card.hops):
            for receipt in receipts:
                if fault := self._speak(receipt, hop, tick):
                    faults.setdefault(receipt.robot, fault)
            for receipt in receipts:
                if fault := self._listen(receipt, hop, tick):
                    faults.setdefault(receipt.robot, fault)
        for receipt in receipts:
            action = self._agents[receipt.robot].decide(standing=receipt.standing).action
            if action != receipt.action:
                did, would = ACTION_NAMES[receipt.action], ACTION_NAMES[action]
                faults.setdefault(receipt.robot, f"recorded {did}, recomputed {would}")
        counted = [receipt for receipt in receipts if self._only in (None, receipt.robot)]
        self._verdict.checked += len(counted)
        ticks = {receipt.robot: receipt.tick for receipt in counted}
        # In the order found, so that a frame's sender comes before those who heard it.
        for robot, fault in faults.items():
            if robot in ticks:
                self._verdict.add(Difference(ticks[robot], robot, fault))

    def _begin(self, receipt: Receipt, tick: Tick) -> bool:
        robot, card = receipt.robot, self._recording.card
        if not len(receipt.said) == len(receipt.heard) == card.hops:
            raise InputError(f"{self._recording.path}: robot {robot} did not use {card.hops} hops")
        if robot not in self._agents:
            self._agents[robot] = Agent(self._policy, robot, card.swarm)
        expected = 0 if receipt.scene else self._next_step.pop(robot, None)
        whole = all(name in tick.frames for hop in (receipt.said, *receipt.heard) for name in hop)
        if expected != receipt.step or (tick.at_ragged_end and not whole):
            self._next_step.pop(robot, None)
            self._verdict.skipped += 1
            if expected not in (None, receipt.step) and not tick.at_ragged_end:
                self._verdict.add(
                    Difference(receipt.tick, robot, "the tick before is not in the bag")
                )
            return False
        agent = self._agents[robot]
        if receipt.scene:
            agent.reset(receipt.scene)
        agent.begin(receipt.tick, receipt.clock, receipt.observation, receipt.position)
        self._next_step[robot] = receipt.step + 1
        return True

    def _speak(self, receipt: Receipt, hop: int, tick: Tick) -> str | None:
        agent, name = self._agents[receipt.robot], receipt.said[hop]
        frame = agent.speak()
        if self._remakes:
            self._remade[name] = frame
            if len(self._remade) > FRAMES_KEPT:
                del self._remade[next(iter(self._remade))]
            return None
        recorded = self._recorded(agent, name, tick)
        if recorded is None:
            return f"its frame in hop {hop} is altered, missing, or from another policy"
        same = frame.shape == recorded.shape and np.allclose(
            frame.rows, recorded.rows, TOLERANCE, TOLERANCE
        )
        return None if same else f"its message in hop {hop} is not the one recorded"

    def _listen(self, receipt: Receipt, hop: int, tick: Tick) -> str | None:
        agent, fault, frames = self._agents[receipt.robot], None, []
        for name in receipt.heard[hop]:
            if frame := self._remade.get(name) or self._recorded(agent, name, tick):
                frames.append(frame)
            elif self._remakes and name[0] not in self._agents and not self._recording.card.n:
                raise InputError(
                    f"{self._recording.path}: another policy cannot speak for robot {name[0]}, "
                    "as the bag has its frames but not its observations"
                )
            else:
                fault = f"robot {name[0]}'s frame in hop {hop} is altered or missing"
        agent.listen(frames)
        return fault

    @staticmethod
    def _recorded(agent: Agent, name: FrameName, tick: Tick) -> Frame | None:
        try:
            return agent.read(tick.frames[name])
        except (KeyError, BadFrame):
            return None
