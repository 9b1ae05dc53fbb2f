"""The two kinds of environment, told apart by the task's name."""

from collections.abc import Iterable

from swarm.world.environment import Environment, Purpose
from swarm.world.pistonball import PISTONBALL, Pistonball, PistonSettings
from swarm.world.scenario import Scenario
from swarm.world.settings import WorldSettings
from swarm.world.world import World

AnySettings = WorldSettings | PistonSettings


def settings_type(task: object) -> type[AnySettings]:
    return PistonSettings if task == PISTONBALL else WorldSettings


def make(
    settings: AnySettings,
    seed: int,
    episodes: Iterable[int],
    purpose: Purpose,
    scenario: Scenario | None = None,
) -> Environment:
    if isinstance(settings, PistonSettings):
        return Pistonball(settings, seed, episodes, purpose)
    return World(settings, seed, episodes, scenario, purpose)
