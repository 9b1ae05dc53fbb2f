"""The fields of settings classes, as flags and launch arguments show them."""

from typing import NamedTuple

from pydantic import BaseModel

CONFIG_HELP = "YAML file of these settings; an explicit one beats it"


class Option(NamedTuple):
    name: str
    help: str
    is_switch: bool = False


def options(*models: type[BaseModel]) -> list[Option]:
    """The described fields. Where two models share a name, the first one's counts."""
    found: dict[str, Option] = {}
    for model in models:
        for name, field in model.model_fields.items():
            if field.description:
                is_switch = field.annotation in (bool, bool | None)
                silent = field.is_required() or field.default is None or field.default is False
                text = field.description + ("" if silent else f" (default: {field.default})")
                found.setdefault(field.alias or name, Option(field.alias or name, text, is_switch))
    return [*found.values(), Option("config", CONFIG_HELP)]
