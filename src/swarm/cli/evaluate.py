"""`swarm eval`."""

from typing import Any

from pydantic import Field

from swarm.config import EvalSettings, resolve
from swarm.errors import InputError
from swarm.files import check_writable
from swarm.policies import catalogue
from swarm.results import describe, print_results
from swarm.validation import Checked, Integers, UserPath, check
from swarm.world.trace import Trace

CENTRAL = "central"


class Extras(Checked):
    n: Integers | None = Field(
        None, min_length=1, description="number of robots, or several as in 3,6,10 (default: 6)"
    )
    gif: UserPath | None = Field(None, description="file to write an animation of episodes to")


def run(given: dict[str, Any]) -> int:
    extras = check(Extras, {key: given.pop(key) for key in Extras.model_fields if key in given})
    sizes = [{"n": n} for n in extras.n] if extras.n else [{}]
    rows = [resolve(EvalSettings, {**given, **size}) for size in sizes]
    if len(rows) > 1 and (rows[0].trace or extras.gif):
        raise InputError("n: a trace or an animation holds one team size")
    if extras.gif:
        check_writable(extras.gif)
    for settings in rows:
        if settings.policy != CENTRAL:
            catalogue.locate(settings.policy, settings.task, settings.n)
    print_results([_score(settings, extras) for settings in rows], rows[0].as_json)
    return 0


def _score(settings: EvalSettings, extras: Extras) -> dict[str, Any]:
    from tqdm import tqdm

    from swarm.training.evaluation import evaluate

    policy = None
    if settings.policy != CENTRAL:
        policy = catalogue.load_for_acting(settings.policy, settings.task, settings.n)
    scenario, episodes, seed = settings.read_scenario(), settings.episodes, settings.seed
    trace = Trace(settings, episodes) if settings.trace else None
    with tqdm(total=episodes, unit="episode", leave=False, disable=None, delay=1) as bar:
        result = evaluate(
            policy, settings, episodes, seed, scenario=scenario, trace=trace, on_finished=bar.update
        )
    if trace and settings.trace:
        trace.save(settings.trace, episodes)
    if extras.gif:
        from swarm.world.animation import EPISODES_SHOWN, write_gif

        shown = min(episodes, EPISODES_SHOWN)
        film = Trace(settings, shown)
        evaluate(policy, settings, shown, seed, scenario=scenario, trace=film)
        write_gif(film, extras.gif)
    return {**describe(settings), **result.summary()}
