"""Checked settings, from arguments, node parameters or YAML files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from swarm.errors import InputError
from swarm.files import MEGABYTE, read_bytes

MAX_YAML_BYTES = 4 * MEGABYTE
FAULTS_SHOWN = 3


def refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip("[]").replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


Integer = Annotated[int, BeforeValidator(refuse_bool)]
Number = Annotated[float, BeforeValidator(refuse_bool)]
Integers = Annotated[list[Integer], BeforeValidator(_as_list)]
Numbers = Annotated[list[Number], BeforeValidator(_as_list)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Checked(BaseModel):
    """Immutable values with no unknown keys and no infinities."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        ser_json_inf_nan="strings",
        defer_build=True,
    )


Model = TypeVar("Model", bound=BaseModel)


def check(model: type[Model], values: Any, source: object = None) -> Model:
    """Validate `values`, or raise one message that names the source, the key and the cause."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}" if source else explain(error)) from error


def explain(error: ValidationError) -> str:
    return "; ".join(_describe(fault) for fault in error.errors()[:FAULTS_SHOWN])


def _describe(fault: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{key}: unknown key"
    cause = fault["msg"].removeprefix("Value error, ")
    if isinstance(fault["input"], str | int | float):
        cause += f" (got {fault['input']!r:.40})"
    return f"{key}: {cause}" if key else cause


def read_yaml(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        content = YAML(typ="safe").load(read_bytes(path, MAX_YAML_BYTES))
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        cause = " ".join(str(getattr(error, "problem", error)).split())
        raise InputError(f"{path}{where}: not valid YAML: {cause:.200}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return content
