"""Checked settings, from arguments, node parameters or YAML files."""

import math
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


def as_pair(value: Any) -> Any:
    """A point's x and y, from [x, y], [x, y, z] or {x: , y: }. The floor has no use for z."""
    if isinstance(value, dict):
        # Without a space after its colon, YAML takes `x:1` for a key with no value.
        typed = [str(key).split(":", 1) for key, item in value.items() if item is None]
        value = {key: item for key, item in value.items() if item is not None}
        value |= {parts[0]: parts[-1] for parts in typed}
        if value.keys() - {"z"} != {"x", "y"}:
            raise ValueError("should have the keys x and y, and perhaps z")
        value = [value[key] for key in "xyz" if key in value]
    if isinstance(value, list) and len(value) == 3:
        if isinstance(value[2], bool) or not _is_number(value[2]):
            raise ValueError("z should be a number")
        return value[:2]
    return value


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(float(value))
    except (TypeError, ValueError, OverflowError):
        return False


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


def parse_yaml(text: bytes, source: object, constructor: type | None = None) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML(typ="safe")
    yaml.Constructor = constructor or yaml.Constructor
    try:
        return yaml.load(text)
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        cause = " ".join(str(getattr(error, "problem", error)).split())
        raise InputError(f"{source}{where}: not valid YAML: {cause:.200}") from error


def read_yaml(path: Path, constructor: type | None = None) -> dict[str, Any]:
    content = parse_yaml(read_bytes(path, MAX_YAML_BYTES), path, constructor)
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    return content
