"""Tasks and policies from other packages, which name them in their entry points."""

from functools import cache
from importlib.metadata import entry_points


@cache
def installed(kind: str) -> dict[str, str]:
    """Name to `module:Class`, for the entry point group `swarm.tasks` or `swarm.policies`."""
    return {entry.name: entry.value for entry in entry_points(group=f"swarm.{kind}")}
