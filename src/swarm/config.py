"""The settings of `eval` and `run`, and the order in which their sources count."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field, model_validator

from swarm.errors import InputError
from swarm.outputs import check_apart, check_not_in_bag, check_output
from swarm.parameter_files import ParameterFile, Surroundings, full_name
from swarm.validation import Checked, Integer, Model, Number, UserPath, check
from swarm.world.pistonball import PISTON_POLICY, PistonSettings
from swarm.world.scenario import Scenario, read_scenario
from swarm.world.settings import Seed, WorldSettings
from swarm.world.trace import MAX_TRACE_BYTES, Trace

POLICY_HELP = "relay, thesis, gossip, gossip-drift, or a model's path"
Transport = Annotated[
    Literal["radio", "peer"], Field(description="what carries frames: radio or peer")
]
Rate = Annotated[Number, Field(ge=0, le=1000, description="ticks per second; 0 for lock step")]
NewBag = Annotated[UserPath | None, Field(description="new folder to record a bag in")]
RobotId = Annotated[Integer, Field(ge=0, lt=2**16, description="this robot's number, from 0")]
SwarmName = Annotated[
    str, Field(description="the team's name; robots of other teams are only avoided")
]


def check_namespace(name: str) -> str:
    if not all(part.isascii() and part.isidentifier() for part in name.split("/") if part):
        raise ValueError("should be names of letters, digits and _, joined by /")
    return name


def _absolute_namespace(name: str) -> str:
    return "/" + "/".join(part for part in check_namespace(name).split("/") if part)


class Placement(Checked):
    namespace: Annotated[str, AfterValidator(_absolute_namespace)] = Field(
        "/", max_length=150, description="ROS namespace of every node and topic"
    )


class LocalPlacement(Placement):
    network: bool = Field(
        False, description="follow your ROS network settings, and do not stay on this machine"
    )


class ViewedPlacement(LocalPlacement):
    rviz: bool = Field(False, description="open RViz on the markers")


class Scoring(Checked):
    policy: str = Field("relay", description=POLICY_HELP)
    episodes: Integer = Field(1000, ge=1, le=10**8, description="number of episodes")
    seed: Seed = Field(0, description="seed of the starts, the cut links and the noise")
    as_json: bool = Field(False, alias="json", description="print the result as one JSON object")


class PistonEvalSettings(Scoring, PistonSettings):
    policy: str = PISTON_POLICY
    episodes: Integer = Field(100, ge=1, le=10**8)


class EvalSettings(Scoring, WorldSettings):
    scenario: UserPath | None = Field(None, description="YAML file of starts and landmarks")
    trace: UserPath | None = Field(None, description=".npz file to write every step to")

    def read_scenario(self) -> Scenario | None:
        return read_scenario(self.scenario) if self.scenario else None


class SimulatorSettings(EvalSettings):
    episodes: Integer = Field(3, ge=0, le=10**8, description="number of episodes; 0 until Ctrl-C")
    rate: Rate = 10.0
    transport: Transport = "radio"
    record: NewBag = None

    @model_validator(mode="after")
    def _can_be_run(self) -> "SimulatorSettings":
        if self.trace and not self.episodes:
            raise ValueError("trace: needs a number of episodes, not 0")
        if 0 < self.rate < 0.1:
            raise ValueError("rate: should be 0, or at least 0.1")
        for key in ("dropout", "loss", "delay", "leave_step", "join_step"):
            if (
                self.transport == "peer"
                and getattr(self, key) != type(self).model_fields[key].default
            ):
                raise ValueError(f"{key}: only the radio transport can simulate this")
        return self


class RunSettings(ViewedPlacement, SimulatorSettings):
    processes: Integer | None = Field(
        None,
        ge=1,
        le=24,
        description="processes for the robots (default: one each, up to 12 robots)",
    )


def own_part(model: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    """Drop what is meant for the other parts of a run, so that one file can serve them all."""
    others = keys_of(RunSettings) - keys_of(model)
    return {key: value for key, value in values.items() if key not in others}


def keys_of(model: type[BaseModel]) -> set[str]:
    return {field.alias or name for name, field in model.model_fields.items()}


def config_file(given: dict[str, Any], default: Path | None = None) -> ParameterFile | None:
    path = Path(str(given["config"])).expanduser() if "config" in given else default
    return ParameterFile(path) if path else None


def merge(
    model: type[Model],
    given: dict[str, Any],
    default_file: Path | None = None,
    node: str = "simulator",
    unused: Collection[str] = (),
    needs_section: bool = True,
) -> Model:
    """An explicit value beats the `config` file, then the `surroundings`, then the default.

    `node` picks a parameter file's sections, and may hold `{id}`. Its `unused` keys are dropped.
    """
    file, is_users_file = config_file(given, default_file), "config" in given
    around = check(Surroundings, given.get("surroundings", {}))
    given = {key: value for key, value in given.items() if key not in ("config", "surroundings")}
    from_file: dict[str, Any] = {}
    # The file may hold the id and the namespace, which then lead to further sections of it.
    for _ in range(3):
        values = {**from_file, **given}
        namespace = around.place(values.get("namespace"))
        name = full_name(namespace, node.replace("{id}", str(values.get("id", "K"))))
        inherited = around.values_for(name, keys_of(model))
        own = file.values_for(name) if file else {}
        from_file = {**inherited, **own} if is_users_file else {**own, **inherited}
    is_named = "id" in values or "{id}" not in node
    if file and needs_section and is_named and not file.has_section_for(name):
        raise InputError(f"{file.path}: has no section for the node {name}")
    if issubclass(model, EvalSettings):
        from_file = own_part(model, from_file)
    from_file = {key: value for key, value in from_file.items() if key not in unused}
    if issubclass(model, Placement):
        given["namespace"] = namespace
    try:
        return check(model, {**from_file, **given})
    except InputError as error:
        # Each fault starts with its key, which says whether the file is to blame.
        key = re.split(r"[.:]", str(error))[0]
        if file and key in own and key not in given:
            raise InputError(f"{file.path}: {error}") from error
        raise


Episodes = TypeVar("Episodes", bound=EvalSettings)


def resolve(
    model: type[Episodes], given: dict[str, Any], default_file: Path | None = None
) -> Episodes:
    """Merge the settings, let a scenario set the sizes, and check the trace's path."""
    settings = merge(model, given, default_file)
    if scenario := settings.read_scenario():
        sizes = dict(zip(("n", "landmarks"), scenario.episodes[0].counts, strict=True))
        for key, count in sizes.items():
            if key in given and getattr(settings, key) != count:
                raise InputError(f"{settings.scenario}: has {key} = {count}, not {given[key]}")
        # The user's own file counts as a flag does. The package's defaults give way.
        chosen = settings.model_fields_set if "config" in given else given
        if "episodes" not in chosen:
            sizes["episodes"] = len(scenario.episodes)
        settings = check(model, {**settings.model_dump(by_alias=True), **sizes}, settings.scenario)
    if settings.trace:
        check_output(settings.trace, "trace")
        if isinstance(settings, SimulatorSettings):
            check_apart(settings.trace, settings.record)
            check_not_in_bag(settings.trace, settings.record)
        if Trace.size(settings, settings.episodes) > MAX_TRACE_BYTES:
            raise InputError("trace: would pass the limit of 2 GB; ask for fewer episodes")
    return settings
