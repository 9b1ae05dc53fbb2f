"""What a user can ask of a training run."""

import shlex
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from swarm.errors import InputError
from swarm.files import share_directory
from swarm.policies.catalogue import LEARNED
from swarm.training.recipe import Recipe
from swarm.validation import Checked, Integer, Integers, Number, UserPath, check, read_yaml
from swarm.world.kinds import settings_type
from swarm.world.pistonball import PISTON_POLICY, PISTONBALL
from swarm.world.settings import Seed

#: A resumed run may change these, and nothing else.
FREE_ON_RESUME = {"out", "minutes", "steps", "resume", "overwrite", "device", "threads"}


class TrainSettings(Checked):
    """World settings are accepted too. Each one given replaces the preset's choice for it."""

    task: str = Field("coverage", description="coverage, formation, line or pistonball")
    policy: str = Field("relay", description="which learned policy: " + ", ".join(LEARNED))
    out: UserPath | None = Field(
        None, description="model file to write (default: POLICY_TASK.safetensors)"
    )
    preset: str = Field("fast", description="fast, thesis, or a recipe file")
    n: Integers | None = Field(
        None, min_length=1, description="team sizes, as in 3,5,6 (default: the preset's)"
    )
    curriculum: bool | None = Field(
        None, description="take the team sizes in turn, not mixed (default: the preset's)"
    )
    minutes: Number | None = Field(None, gt=0, description="budget in minutes on the clock")
    steps: Integer | None = Field(
        None, ge=1, description="budget in team steps, which is repeatable (default: the preset's)"
    )
    seed: Seed = Field(0, description="seed of the weights and of the episodes")
    init: UserPath | None = Field(None, description="model whose weights to start from")
    attention: Literal["mha", "exp", "uniform"] | None = Field(
        None, description="the thesis policy's attention: mha, exp or uniform"
    )
    heads: Integer | None = Field(None, ge=1, description="number of attention heads")
    device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$", description="cpu, cuda or cuda:N")
    threads: Integer = Field(1, ge=1, le=256, description="CPU threads for torch")
    resume: bool = Field(False, description="go on from the checkpoint of an earlier run")
    overwrite: bool = Field(False, description="replace an existing model and its checkpoint")
    world: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _gather_world_settings(cls, values: Any) -> Any:
        of_world = settings_type(values.get("task")).model_fields.keys() - cls.model_fields.keys()
        world = {key: value for key, value in values.items() if key in of_world}
        rest = {key: value for key, value in values.items() if key not in of_world}
        if values.get("task") == PISTONBALL:
            rest.setdefault("policy", PISTON_POLICY)
        return {**rest, "world": {**rest.get("world", {}), **world}}

    @model_validator(mode="after")
    def _is_consistent(self) -> "TrainSettings":
        if self.policy not in LEARNED:
            raise ValueError(f"policy: only {', '.join(LEARNED)} can be trained")
        if self.minutes and self.steps:
            raise ValueError("set minutes or steps, not both")
        if self.resume and self.overwrite:
            raise ValueError("set resume or overwrite, not both")
        return self

    @property
    def model_path(self) -> Path:
        return self.out or Path(f"{self.policy}_{self.task}.safetensors")

    @property
    def run_folder(self) -> Path:
        return self.model_path.with_name(self.model_path.name.removesuffix(".safetensors") + ".run")

    def given(self) -> dict[str, Any]:
        """What the user set, flat, as plain values."""
        values = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        values.pop("world", None)
        return {**values, **self.world}

    def command(self) -> str:
        words = ["swarm", "train", self.task]
        for key, value in self.given().items():
            flag = key.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            elif key != "task":
                text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
                words += [f"--{flag}", text]
        return shlex.join(words)

    def recipe(self) -> Recipe:
        """The preset, with the user's own choices on top."""
        path = self._preset_path()
        recipe = check(Recipe, read_yaml(path), path)
        chosen = {"attention": self.attention, "heads": self.heads, "pixels": self._has_pixels}
        shape = {**recipe.architecture, **{key: value for key, value in chosen.items() if value}}
        sized = {"n", "arena", "landmarks"} if self.n else set()
        worlds = [
            {**{key: value for key, value in world.items() if key not in sized}, **self.world}
            for world in recipe.worlds
        ]
        curriculum = recipe.curriculum if self.curriculum is None else self.curriculum
        changes = {"architecture": shape, "worlds": worlds, "curriculum": curriculum}
        return recipe.model_copy(update={**changes, "n": self.n or recipe.n})

    @property
    def _has_pixels(self) -> bool:
        return self.world.get("observation") == "pixels"

    def _preset_path(self) -> Path:
        folder = share_directory() / "config" / "train"
        kinds = [f"{self.policy}_{self.task}", self.task, self.policy]
        stems = [f"{self.preset}_{kind}" for kind in ["pixels"] * self._has_pixels + kinds]
        shipped = [folder / f"{stem}.yaml" for stem in (*stems, self.preset)]
        for path in (*shipped, Path(self.preset).expanduser()):
            if path.is_file():
                return path
        raise InputError(f"preset: {self.preset!r} is not fast, thesis or a recipe file")
