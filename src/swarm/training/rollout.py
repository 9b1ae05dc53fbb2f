"""Collecting experience: the learner drives, and every moment is kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from swarm.errors import InputError
from swarm.policies.base import Advice, Policy
from swarm.policies.team import Moment, Teams, observe, think
from swarm.world.environment import Environment
from swarm.world.expert import central_plan, look_ahead, steering_advice
from swarm.world.world import World

Tree = TypeVar("Tree")


def combine(function: Callable[[list[Tensor]], Tensor], trees: Sequence[Any]) -> Any:
    """Apply `function` to the matching tensors of nested named tuples and dictionaries."""
    first = trees[0]
    if isinstance(first, Tensor):
        return function(list(trees))
    if isinstance(first, dict):
        return {key: combine(function, [tree[key] for tree in trees]) for key in first}
    return first and type(first)(*(combine(function, parts) for parts in zip(*trees, strict=True)))


def select(tree: Tree, index: Tensor) -> Tree:
    chosen: Tree = combine(
        lambda leaves: leaves[0].index_select(0, index.to(leaves[0].device)), [tree]
    )
    return chosen


def minibatches(trees: Sequence[tuple[Tree, int]], count: int) -> Iterator[Tree]:
    """`count` shuffled parts of each (tree, length), taking the trees in turn."""
    orders = [torch.randperm(length).tensor_split(count) for _, length in trees]
    for parts in zip(*orders, strict=True):
        for (tree, _), index in zip(trees, parts, strict=True):
            yield select(tree, index)


class Outcome(NamedTuple):
    """Each is [steps, teams, robots]."""

    actions: Tensor
    log_probabilities: Tensor
    values: Tensor
    rewards: Tensor
    #: The value of the state that a step led to: 0 if it solved the task, even at a time-out.
    next_values: Tensor
    continues: Tensor


@dataclass
class Experience:
    moments: Moment  # steps x teams long
    advice: Advice | None
    outcome: Outcome | None

    def __len__(self) -> int:
        return len(self.moments.heard)


def advise(policy: Policy[Any], world: Environment, squared: bool) -> Advice:
    if not isinstance(world, World):
        raise InputError("imitation: this task has no expert to imitate")
    positions, velocities = world.positions, world.velocities
    goals = central_plan(world.task, positions, velocities, world.landmarks, squared)
    actions = steering_advice(goals - positions, velocities, world.settings.dynamics)
    return Advice(*map(policy.tensor, (actions, goals, look_ahead(positions, velocities))))


@torch.no_grad()
def collect(
    policy: Policy[Any],
    world: Environment,
    steps: int,
    delay: int,
    *,
    expert: str | None,
    rewarded: bool,
) -> Experience:
    """`expert` names the cost by which the central expert advises, if it should."""
    teams = Teams(policy, len(world.episodes), world.deliveries.shape[-1], delay)
    moments, advice, records, cut_off = [], [], [], []
    for step in range(steps):
        moments.append(teams.moment(*observe(policy, world)))
        if expert:
            advice.append(advise(policy, world, expert == "squared"))
        decision = teams.tick(moments[-1])
        log_chances = decision.logits.float().log_softmax(-1)
        actions = (log_chances - torch.empty_like(log_chances).exponential_().log()).argmax(-1)
        world.step(actions.numpy(force=True))
        solved = world.solved()
        finished = solved | world.timed_out()
        if rewarded:
            taken = log_chances.gather(-1, actions[..., None])[..., 0]
            rewards = policy.tensor(world.rewards().copy())
            records.append((actions, taken, decision.values, rewards, policy.tensor(~finished)))
            stopped = ~solved if step == steps - 1 else finished & ~solved
            if stopped.any():
                which = torch.from_numpy(np.flatnonzero(stopped))
                last = select(teams.moment(*observe(policy, world)), which)
                cut_off.append((step * len(solved) + which, last))
        if finished.any():
            world.restart(finished)
            teams.forget(finished)
    return Experience(
        combine(torch.cat, moments),
        combine(torch.cat, advice) if expert else None,
        _outcome(policy, records, cut_off) if rewarded else None,
    )


def _outcome(
    policy: Policy[Any], records: list[Any], cut_off: list[tuple[Tensor, Moment]]
) -> Outcome:
    """Episodes that were only cut off, by the step limit or the rollout's end, are bootstrapped."""
    actions, taken, values, rewards, continues = map(torch.stack, zip(*records, strict=True))
    values, continues = values.float(), continues[..., None]
    next_values = values.roll(-1, 0) * continues
    if cut_off:
        where, moments = zip(*cut_off, strict=True)
        estimates = think(policy, combine(torch.cat, moments))[0].values
        assert estimates is not None
        next_values.flatten(0, 1)[torch.cat(where)] = estimates.float()
    return Outcome(actions, taken, values, rewards, next_values, continues.expand_as(values))
