"""Evolution strategies on the benchmark's own score, for a policy's few decisive weights.

An exact assignment has no gradient, and the worth of a detour shows only many steps later.
Trying a change of the weights for whole episodes sees through both.
"""

import math

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from swarm.errors import InputError
from swarm.training.evaluation import evaluate
from swarm.training.method import Method, Round
from swarm.training.recipe import EvolutionStage
from swarm.world.environment import Purpose
from swarm.world.kinds import AnySettings
from swarm.world.tally import Tally

#: No one world moves the weights by more than a change of this share in its cost would.
MOST_SWAY = 0.08


class Evolution(Method[EvolutionStage]):
    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        self._evolved = self.policy.evolved_parameters()
        if not self._evolved:
            raise InputError(f"evolution: the {self.policy.name} policy has no weights for it")
        return [torch.optim.Adam(self._evolved, betas=(0.8, 0.99))]

    @torch.no_grad()
    def improve(self, round_: Round) -> tuple[int, dict[str, float]]:
        self.policy.eval()
        centre = parameters_to_vector(self._evolved)
        gradient, steps, costs = torch.zeros_like(centre), 0, []
        for _ in range(self.stage.worlds):
            settings, seed, change = round_.settings(), round_.seed(), torch.randn_like(centre)
            # Both signs play the same episodes, so that their luck cancels.
            both = [
                self._play(centre + sign * self.stage.noise * change, settings, seed)
                for sign in (1, -1)
            ]
            more, less = map(self._log_cost, both)
            gradient += min(max(more - less, -MOST_SWAY), MOST_SWAY) * change
            steps += sum(tally.steps for tally in both)
            costs += [more, less]
        self._set(centre)
        for weights, part in zip(self._evolved, self._parts(gradient), strict=True):
            weights.grad = part / self.stage.worlds
        self.step(max_norm=1.0)
        return steps, {"cost": math.exp(sum(costs) / len(costs))}

    def _play(self, weights: Tensor, settings: AnySettings, seed: int) -> Tally:
        self._set(weights)
        episodes = math.ceil(self.stage.robots / settings.n)
        return evaluate(self.policy, settings, episodes, seed, purpose=Purpose.TRAINING).tally

    def _log_cost(self, tally: Tally) -> float:
        """A logarithm, so that a percent counts the same in easy and in hard worlds."""
        failures = tally.episodes - tally.solved
        return math.log((tally.steps + self.stage.failure_cost * failures) / tally.episodes)

    def _set(self, vector: Tensor) -> None:
        for weights, part in zip(self._evolved, self._parts(vector), strict=True):
            weights.copy_(part)

    def _parts(self, vector: Tensor) -> list[Tensor]:
        parts = vector.split([weights.numel() for weights in self._evolved])
        return [part.view_as(weights) for part, weights in zip(parts, self._evolved, strict=True)]
