"""What follows --ros-args on a command line."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from swarm.errors import InputError
from swarm.parameter_files import Surroundings
from swarm.validation import parse_yaml


class RosArguments(NamedTuple):
    """Parameters and the namespace are settings, and are checked with the others."""

    parameters: dict[str, Any]
    surroundings: Surroundings
    #: For the node.
    rest: list[str]


def read_ros_arguments(words: list[str]) -> RosArguments:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-p", "--param", action="append", default=[])
    parser.add_argument("-r", "--remap", action="append", default=[])
    parser.add_argument("--params-file", action="append", default=[], type=Path)
    try:
        known, rest = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise InputError(f"--ros-args: {error}") from error
    parameters = {}
    for name, value in map(_split, known.param):
        parameters[name.rpartition(":")[2]] = parse_yaml(value.encode(), name)
    namespace = "/"
    for name, value in map(_split, known.remap):
        if name == "__ns":
            namespace = value
        else:
            rest += ["--remap", f"{name}:={value}"]
    surroundings = Surroundings(namespace=namespace, parameters=known.params_file, is_shared=False)
    return RosArguments(parameters, surroundings, rest)


def _split(rule: str) -> tuple[str, str]:
    name, sign, value = rule.partition(":=")
    if not sign:
        raise InputError(f"--ros-args: {rule}: should be name:=value")
    return name, value
