"""Keeping the arguments of one include from the next.

launch has one table of arguments for all files, and an include leaves its own there. They cannot
just be removed, since the parent may use the same name.
"""

import inspect
from collections.abc import Iterable

from launch import LaunchContext
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions


class _Passed(str):
    """An argument's value, which knows the include that passed it. Others see a plain string."""

    include: IncludeLaunchDescription


def enclosing_includes() -> list[IncludeLaunchDescription]:
    """Those that led to this call, innermost first. launch keeps them only on Python's stack."""
    found = {
        id(value): value
        for call in inspect.stack(0)[1:]
        for value in call.frame.f_locals.values()
        if isinstance(value, IncludeLaunchDescription)
        and call.frame.f_globals["__name__"].startswith("launch.")
    }
    return list(found.values())


def arguments_in_scope(context: LaunchContext, names: Iterable[str]) -> dict[str, str]:
    """Those that are set, but not by an earlier include."""
    values, includes = context.launch_configurations, enclosing_includes()
    for include in includes:
        for name, _ in include.launch_arguments:
            name = perform_substitutions(context, normalize_to_list_of_substitutions(name))
            if type(values.get(name)) is str:
                values[name] = _Passed(values[name])
                values[name].include = include
    return {
        name: value
        for name in names
        if (value := values.get(name))
        and (not isinstance(value, _Passed) or value.include in includes)
    }
