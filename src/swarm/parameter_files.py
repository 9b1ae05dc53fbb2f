"""Config files: plain keys, or ROS parameter files with sections for several nodes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import MappingNode, ScalarNode

from swarm.errors import InputError
from swarm.validation import Checked, UserPath, read_yaml

PARAMETERS = "ros__parameters"
#: YAML's aliases can make a small file endless. No fleet's comes near these.
MAX_DEPTH, MAX_SECTIONS = 16, 10_000
_WILDCARDS = {"*": r"/\w+", "**": r"(/\w+)*"}
Section = tuple[list[str], dict[str, Any]]


class _RepeatedSections(SafeConstructor):
    """ROS lets a file name a section twice, unlike YAML. A further slash sets each apart."""

    def flatten_mapping(self, node: Any) -> None:
        seen: Counter[str] = Counter()
        for key, value in node.value:
            if isinstance(key, ScalarNode) and isinstance(value, MappingNode) and key.value != "<<":
                seen[key.value] += 1
                key.value += "/" * (seen[key.value] - 1)
        super().flatten_mapping(node)


class ParameterFile:
    def __init__(self, path: Path) -> None:
        self.path, content = path, read_yaml(path, _RepeatedSections)
        self._visited = 0
        leaves = list(self._walk([], content))
        has_sections = any(names[-1:] == [PARAMETERS] for names, _ in leaves)
        self._sections: list[Section] = [(["**"], content)]
        if has_sections or any(str(key).startswith("/") for key in content):
            self._sections = [self._section(*leaf) for leaf in leaves]

    def has_section_for(self, node: str) -> bool:
        return any(_matches(pattern, node) for pattern, _ in self._sections)

    def values_for(self, node: str) -> dict[str, Any]:
        """`node` is a full name. A section that spells out more of it beats one with less."""
        sections = [section for section in self._sections if _matches(section[0], node)]
        sections.sort(key=lambda section: _specificity(section[0]))
        return {key: value for _, values in sections for key, value in values.items()}

    def _walk(self, names: list[str], content: Any) -> Iterator[tuple[list[str], Any]]:
        """ROS joins nested names, so `team_a: {robot_0: ...}` is `/team_a/robot_0`."""
        self._visited += 1
        if len(names) > MAX_DEPTH or self._visited > MAX_SECTIONS:
            raise InputError(f"{self.path}: has too many sections, or nests them too deeply")
        if content and isinstance(content, dict) and names[-1:] != [PARAMETERS]:
            for key, value in content.items():
                yield from self._walk([*names, *filter(None, str(key).split("/"))], value)
        else:
            yield names, content

    def _section(self, names: list[str], values: Any) -> Section:
        if len(names) < 2 or names[-1] != PARAMETERS or not isinstance(values, dict | None):
            raise InputError(
                f"{self.path}: /{'/'.join(names)}: settings should lie under a node's name, "
                f"and then {PARAMETERS}"
            )
        return names[:-1], values or {}


class Surroundings(Checked):
    """What a parent launch file, or --ros-args, says of the nodes under it."""

    namespace: str = "/"
    #: Parameter files and single values. A later one beats an earlier one.
    parameters: list[UserPath | dict[str, Any]] = []
    #: Whether they are meant for other packages' nodes too, so that unknown keys are no mistake.
    is_shared: bool = True

    def place(self, namespace: object) -> str:
        """A relative namespace lies inside this one.

        A parent often pushes its own `namespace` argument, which its includes then see again.
        """
        outer, inner = self.namespace.rstrip("/"), str(namespace or "")
        if inner.startswith("/"):
            return inner
        return outer if outer.endswith(f"/{inner.rstrip('/')}") else f"{outer}/{inner}"

    def values_for(self, node: str, known: Collection[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for each in self.parameters:
            values |= ParameterFile(each).values_for(node) if isinstance(each, Path) else each
        return {key: value for key, value in values.items() if key in known or not self.is_shared}


def full_name(namespace: object, node: str) -> str:
    return "/" + "/".join(filter(None, f"{namespace}/{node}".split("/")))


def _matches(pattern: list[str], node: str) -> bool:
    expression = "".join(_WILDCARDS.get(name) or re.escape(f"/{name}") for name in pattern)
    return re.fullmatch(expression, node) is not None


def _specificity(pattern: list[str]) -> tuple[int, int]:
    return sum(name not in _WILDCARDS for name in pattern), -pattern.count("**")
