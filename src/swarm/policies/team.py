"""One tick for a batch of whole teams, with link masks in place of a radio."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from swarm.policies.base import Decision, Memory, Observation, Policy
from swarm.world.arrays import Array, distances
from swarm.world.environment import Environment
from swarm.world.world import World

#: The most frames that a robot takes in during one hop. It prefers the nearest senders.
MAX_SENDERS = 64


class Moment(NamedTuple):
    """All that decides a tick, so that training can work through it again."""

    observation: Observation
    memory: Memory
    heard: Tensor  # [teams, hops, robots, robots]
    late: Tensor | None  # with a delay, what arrives now: [teams, hops, robots, rows, width]


def think(
    policy: Policy[Any], moment: Moment, alter: Callable[[Tensor], Tensor] | None = None
) -> tuple[Decision, list[Tensor]]:
    """Gives the decision, and what was said in each hop. `alter` tampers with it on the way."""
    state = policy.encode(moment.observation, moment.memory)
    itself = torch.eye(moment.heard.shape[-1], dtype=torch.bool, device=moment.heard.device)
    said = []
    for hop, heard in enumerate(moment.heard.unbind(1)):
        said.append(policy.message(state))
        arriving = said[-1] if moment.late is None else moment.late[:, hop]
        if alter:
            arriving = alter(arriving)
        if arriving is said[-1]:
            state = policy.listen(state, arriving, heard | itself)
        else:
            with_own = torch.cat([heard, itself.expand_as(heard)], -1)
            state = policy.listen(state, torch.cat([arriving, said[-1]], 1), with_own)
    return policy.decide(state), said


def nearest_senders(heard: Array, apart: Array) -> Array:
    """Cut `heard`: [..., senders] down to the MAX_SENDERS with the least `apart`."""
    if heard.shape[-1] <= MAX_SENDERS:
        return heard
    order = np.argsort(np.where(heard, apart, np.inf), -1, kind="stable")
    return heard & (np.argsort(order, -1) < MAX_SENDERS)


class Teams:
    """The memories, and the frames in flight, of every robot in a world."""

    def __init__(self, policy: Policy[Any], teams: int, robots: int, delay: int = 0) -> None:
        self.policy, self._delay = policy, delay
        self._memory = policy.fresh_memory(teams, robots)
        self._in_flight: deque[Tensor] = deque(maxlen=delay)
        self.said: list[Tensor] = []

    def moment(self, observation: Observation, heard: Array) -> Moment:
        mask = torch.tensor(heard, device=self.policy.device)
        moment = Moment(observation, self._memory, mask, None)
        if not (self._delay and heard.shape[1]):
            return moment
        if not self._in_flight:
            # Nobody hears these: they only give the first moments the shape of the others.
            unheard = torch.stack(think(self.policy, moment)[1], 1)
            self._in_flight.extend([unheard] * self._delay)
        return moment._replace(late=self._in_flight[0])

    def tick(self, moment: Moment, alter: Callable[[Tensor], Tensor] | None = None) -> Decision:
        decision, self.said = think(self.policy, moment, alter)
        if moment.late is not None:
            self._in_flight.append(torch.stack(self.said, 1))
        self._memory = decision.memory
        return decision

    def forget(self, finished: Array) -> None:
        teams = torch.from_numpy(np.flatnonzero(finished))
        self._memory = {
            name: value.index_fill(0, teams.to(value.device), 0)
            for name, value in self._memory.items()
        }

    def keep(self, teams: Array) -> None:
        self._memory = {name: value[teams] for name, value in self._memory.items()}
        self._in_flight = deque((said[teams] for said in self._in_flight), self._delay)


def observe(policy: Policy[Any], world: Environment) -> tuple[Observation, Array]:
    """What each robot senses now, and whose frames it will take in."""
    own, heard = world.sensed(), world.deliveries
    teams, robots = own.shape[:2]
    if isinstance(world, World):
        policy.dynamics = world.settings.dynamics
    if robots > MAX_SENDERS:
        heard = nearest_senders(heard, distances(own[..., :2], own[..., :2])[:, None])
    ids, clocks = torch.arange(robots).expand(teams, -1), torch.tensor(world.steps)[:, None]
    landmarks = policy.tensor(world.landmarks.copy())
    return Observation(ids, clocks.expand(-1, robots), policy.tensor(own), landmarks), heard
