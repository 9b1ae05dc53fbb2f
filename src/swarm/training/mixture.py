"""The worlds that a run trains on, and the curriculum over team sizes."""

from typing import Any

import numpy as np

from swarm.errors import InputError
from swarm.training.recipe import Recipe
from swarm.validation import check
from swarm.world.kinds import AnySettings, settings_type


class Mixture:
    def __init__(self, task: str, recipe: Recipe, level: int = 0) -> None:
        self._task, self._recipe, self.level = task, recipe, level
        weights = [world.get("weight", 1) for world in recipe.worlds]
        if not all(isinstance(weight, int | float) and 0 < weight < np.inf for weight in weights):
            raise InputError("worlds: each weight must be a positive number")
        self._chances = np.array(weights) / sum(weights)
        self.every_choice()

    @property
    def sizes(self) -> list[int]:
        return [self._recipe.n[self.level]] if self._recipe.curriculum else self._recipe.n

    def draw(self, rng: np.random.Generator) -> AnySettings:
        world = self._recipe.worlds[rng.choice(len(self._chances), p=self._chances)]
        choices = self._choices(world, self.sizes)
        return self._settings({key: c[rng.integers(len(c))] for key, c in choices.items()})

    def for_evaluation(self) -> AnySettings:
        """The first choices of the first world, with the largest team now in training."""
        first = {key: c[0] for key, c in self._choices(self._recipe.worlds[0], self.sizes).items()}
        return self._settings({**first, "n": max(self.sizes)})

    def consider_promotion(self, success_rate: float) -> None:
        if self._recipe.curriculum and success_rate >= self._recipe.promote_at:
            self.level = min(self.level + 1, len(self._recipe.n) - 1)

    @staticmethod
    def _choices(world: dict[str, Any], sizes: list[int]) -> dict[str, list[Any]]:
        values = {"n": sizes, **{key: value for key, value in world.items() if key != "weight"}}
        return {key: v if isinstance(v, list) and v else [v] for key, v in values.items()}

    def _settings(self, values: dict[str, Any]) -> AnySettings:
        return check(settings_type(self._task), {**values, "task": self._task})

    def every_choice(self) -> list[AnySettings]:
        """Checked settings in which every choice of every world comes up at least once."""
        found = []
        for world in self._recipe.worlds:
            choices = self._choices(world, self._recipe.n)
            first = {key: values[0] for key, values in choices.items()}
            for key, values in choices.items():
                found += [self._settings({**first, key: value}) for value in values]
        return found
