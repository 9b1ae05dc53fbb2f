"""Keeping the arguments of one include from the next.

launch has one table of arguments for all files, and an include leaves its own there. They cannot
just be removed, since the parent may use the same name.
"""

import inspect
from collections.abc import Iterable
from typing import Any

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions


class _Spent(str):
    """A value that was passed to one include. To the parent it is still a plain string."""


def arguments_in_scope(context: LaunchContext, names: Iterable[str]) -> dict[str, str]:
    """Those that are set, but not by an earlier include. Call it once for each include."""
    values = context.launch_configurations
    found = {name: values.get(name) for name in names}
    for name, _ in _arguments_passed():
        name = perform_substitutions(context, normalize_to_list_of_substitutions(name))
        values[name] = _Spent(values[name])
    return {name: value for name, value in found.items() if value and not isinstance(value, _Spent)}


def _arguments_passed() -> Iterable[Any]:
    """By the include that led to this call. launch keeps that only on Python's stack."""
    for call in inspect.stack(0):
        for value in call.frame.f_locals.values():
            if isinstance(value, IncludeLaunchDescription):
                return value.launch_arguments
    return []
