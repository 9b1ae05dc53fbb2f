"""What the training methods share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from swarm.errors import SwarmError
from swarm.policies.base import Policy
from swarm.training import parallel
from swarm.training.recipe import Recipe, Stage
from swarm.training.rollout import Experience, collect
from swarm.world.environment import Purpose
from swarm.world.kinds import AnySettings, make

StageType = TypeVar("StageType", bound=Stage)


@dataclass
class Round:
    """A round starts from new worlds and its own seed, so a resumed run repeats an unbroken one."""

    rng: np.random.Generator
    draw_settings: Callable[[np.random.Generator], AnySettings]
    #: How much of this stage is done, from 0 to 1.
    progress: float

    def settings(self) -> AnySettings:
        return self.draw_settings(self.rng)

    def seed(self) -> int:
        return int(self.rng.integers(2**63))


class Method(ABC, Generic[StageType]):
    def __init__(self, policy: Policy[Any], recipe: Recipe, stage: StageType) -> None:
        self.policy, self.recipe, self.stage = policy, recipe, stage
        self.optimisers = self.make_optimisers()
        self._parameters = [weights for group in self._groups for weights in group["params"]]

    @property
    def _groups(self) -> list[dict[str, Any]]:
        """Looked up each time, since restoring an optimiser replaces them."""
        return [group for optimiser in self.optimisers for group in optimiser.param_groups]

    @abstractmethod
    def make_optimisers(self) -> list[torch.optim.Optimizer]: ...

    @abstractmethod
    def improve(self, round_: Round) -> tuple[int, dict[str, float]]:
        """Gives the number of team steps simulated, and figures to log."""

    def run(self, round_: Round) -> tuple[int, dict[str, float]]:
        remaining = 1 - round_.progress if self.stage.decay else 1
        for group in self._groups:
            group["lr"] = self.stage.learning_rate * remaining
        self.policy.train()
        result = self.improve(round_)
        if not all(weights.isfinite().all() for weights in self._parameters):
            raise SwarmError("training diverged: lower the learning rate in the recipe")
        return result

    def autocast(self) -> torch.autocast:
        """bfloat16 makes matrix products about four times as fast on a CPU that has it."""
        allowed = self.recipe.precision == "auto" and self.policy.trains_in_bfloat16
        native = self.policy.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return torch.autocast("cpu", torch.bfloat16, enabled=allowed and native)

    def collect(
        self,
        settings: AnySettings,
        seed: int,
        teams: int,
        steps: int,
        *,
        advised: bool,
        rewarded: bool,
    ) -> Experience:
        world = make(settings, seed, range(teams), Purpose.TRAINING)
        expert = self.recipe.expert_cost if advised else None
        with self.autocast():
            return collect(
                self.policy, world, steps, settings.delay, expert=expert, rewarded=rewarded
            )

    def descend(self, loss: Tensor, max_norm: float) -> None:
        loss.backward()
        self.step(max_norm)

    def step(self, max_norm: float) -> None:
        if parallel.size() > 1:
            # Processes draw different worlds, which may leave different weights unused.
            for weights in self._parameters:
                weights.grad = torch.zeros_like(weights) if weights.grad is None else weights.grad
            parallel.average([w.grad for w in self._parameters if w.grad is not None])
        torch.nn.utils.clip_grad_norm_(self._parameters, max_norm, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
        for weights in self._parameters:
            weights.grad = None

    def optimiser_state(self) -> dict[str, Tensor]:
        return {
            f"{which}.{index}.{key}": value
            for which, optimiser in enumerate(self.optimisers)
            for index, state in optimiser.state_dict()["state"].items()
            for key, value in state.items()
        }

    def restore_optimiser_state(self, tensors: dict[str, Tensor]) -> None:
        saved = [optimiser.state_dict() for optimiser in self.optimisers]
        for name, value in tensors.items():
            which, index, key = name.split(".")
            saved[int(which)]["state"].setdefault(int(index), {})[key] = value
        for optimiser, state in zip(self.optimisers, saved, strict=True):
            optimiser.load_state_dict(state)
