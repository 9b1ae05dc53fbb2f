"""Recipes: the YAML files that say what to train on, with which methods, and for how long."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from swarm.validation import Checked, Integer, Integers, Number

Share = Annotated[Number, Field(ge=0, le=1)]
Positive = Annotated[Number, Field(gt=0)]
Weight = Annotated[Number, Field(ge=0)]
Count = Annotated[Integer, Field(ge=1, le=100_000)]


class Stage(Checked):
    """A method's part of the budget. Steps are simulator steps of one whole team."""

    steps: Integer = Field(ge=1)
    #: Its weight in a budget that the user sets, if every stage has one. Otherwise `steps` is.
    share: Positive | None = None
    learning_rate: Positive
    #: Whether the rate falls to zero over the stage.
    decay: bool = True
    #: How many of the mixture's worlds each round draws.
    worlds: Count = 1


class ImitationStage(Stage):
    #: Robots in a minibatch.
    robots: Count = 1024
    #: Minibatches that each world fills in a round.
    minibatches: Count = 25
    epochs: Count = 1
    weight_decay: Weight = 0.01


class PpoStage(Stage):
    teams: Count = 32
    horizon: Count = 128
    epochs: Count = 4
    minibatches: Count = 32
    discount: Share = 0.99
    gae_lambda: Share = 0.95
    clip: Positive = 0.2
    entropy_weight: Weight = 0.01
    value_weight: Weight = 0.5
    max_gradient_norm: Positive = 0.5
    reward_scale: Positive = 1.0
    #: Keeps a policy near the expert while its critic is young.
    imitation_weight: Weight = 0.0
    #: The share of the stage in which only the value head learns.
    critic_warm_up: Share = 0.0


class EvolutionStage(Stage):
    #: Robots in the episodes that score one perturbation.
    robots: Count = 320
    noise: Positive = 0.1
    #: Steps added to the score of an episode that fails.
    failure_cost: Weight = 25.0


class Recipe(Checked):
    architecture: dict[str, Any] = {}
    n: Integers = Field([6], min_length=1)
    #: World settings, each a value or a list to draw from, and an optional `weight`.
    worlds: list[dict[str, Any]] = Field([{}], min_length=1)
    #: Whether to take the sizes in `n` one after another, and not mixed.
    curriculum: bool = False
    promote_at: Share = 0.85
    evaluate_every: Count = 50
    evaluation_episodes: Count = 30
    expert_cost: Literal["task", "squared"] = "task"
    precision: Literal["auto", "float32"] = "auto"
    imitation: ImitationStage | None = None
    ppo: PpoStage | None = None
    evolution: EvolutionStage | None = None

    @model_validator(mode="after")
    def _has_a_stage(self) -> "Recipe":
        if not self.stages:
            raise ValueError("needs at least one of imitation, ppo and evolution")
        return self

    @property
    def stages(self) -> dict[str, Stage]:
        in_order = {"imitation": self.imitation, "ppo": self.ppo, "evolution": self.evolution}
        return {name: stage for name, stage in in_order.items() if stage}
