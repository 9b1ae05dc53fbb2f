"""Checkpoints, and the rules that keep a run from overwriting what it did not make."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import Json

from swarm.errors import InputError
from swarm.outputs import check_output
from swarm.policies.catalogue import check_table_size, locate
from swarm.policies.model_file import read_card, read_metadata
from swarm.training.mixture import Mixture
from swarm.training.recipe import Recipe
from swarm.training.settings import FREE_ON_RESUME, TrainSettings
from swarm.validation import Checked, check

CHECKPOINT_VERSION = 1


class RunState(Checked):
    """Everything in a checkpoint but its tensors."""

    given: dict[str, Any]
    recipe: Recipe
    command: str
    #: True while a model that this run was told to overwrite may still be in its place.
    replaces_a_model: bool = False
    rounds: int = 0
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    level: int = 0
    #: The method whose optimiser state is saved.
    stage: str = ""

    @property
    def settings(self) -> TrainSettings:
        return check(TrainSettings, self.given)

    @property
    def fraction(self) -> float:
        """How much of the budget is spent, from 0 to 1."""
        settings = self.settings
        if settings.minutes:
            return min(self.seconds / (60 * settings.minutes), 1.0)
        steps = settings.steps or sum(stage.steps for stage in self.recipe.stages.values())
        return min(self.steps / steps, 1.0)

    def metadata(self) -> dict[str, str]:
        return {"format_version": str(CHECKPOINT_VERSION), "run": self.model_dump_json()}


class _Metadata(Checked):
    format_version: int
    run: Json[RunState]


def checkpoint_path(settings: TrainSettings) -> Path:
    return settings.run_folder / "checkpoint.safetensors"


def read_state(path: Path) -> RunState:
    return check(_Metadata, read_metadata(path, "checkpoint", CHECKPOINT_VERSION), path).run


def plan_run(settings: TrainSettings) -> RunState:
    """Where a run would start. It checks all it can without torch, and writes nothing."""
    model, checkpoint = settings.model_path, checkpoint_path(settings)
    check_output(model, "swarm model")
    check_output(checkpoint, "swarm checkpoint")
    if settings.resume:
        return _resumed(settings)
    state = RunState(given=settings.given(), recipe=settings.recipe(), command=settings.command())
    state = state.model_copy(update={"replaces_a_model": settings.overwrite})
    for world in Mixture(settings.task, state.recipe).every_choice():
        check_table_size(settings.policy, settings.task, world.n)
    if settings.init:
        origin = read_card(Path(locate(str(settings.init), settings.task)))
        if origin.policy != settings.policy:
            raise InputError(f"{settings.init}: is a {origin.policy} model; pass --policy to match")
        state = state.model_copy(update={"command": f"{origin.command} && {state.command}"})
    for path in (model, checkpoint):
        if os.path.lexists(path) and not settings.overwrite:
            raise InputError(f"{path}: already exists; pass --resume, --overwrite or another --out")
    return state


def _resumed(settings: TrainSettings) -> RunState:
    state, model = read_state(checkpoint_path(settings)), settings.model_path
    is_guarded = model.exists() and not state.replaces_a_model
    if is_guarded and not state.command.startswith(read_card(model).command):
        raise InputError(f"{model}: is not the model of the run in {settings.run_folder}")
    before = {**state.settings.model_dump(mode="json"), **state.given}
    given = settings.given()
    for key, value in given.items():
        if key not in FREE_ON_RESUME and str(value) != str(before.get(key)):
            raise InputError(
                f"{key}: the run in {settings.run_folder} has {before.get(key)}, not {value}"
            )
    kept = {key: value for key, value in state.given.items() if key != "overwrite"}
    command = state.command
    if any(given[key] != before[key] for key in given.keys() & {"minutes", "steps"}):
        kept = {key: value for key, value in kept.items() if key not in ("minutes", "steps")}
        command += f" && {settings.command()}"
    resumed = {**kept, **given, "out": str(model)}
    return state.model_copy(update={"given": resumed, "command": command})


@contextmanager
def sole_owner(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another run is training there now") from None
        yield
