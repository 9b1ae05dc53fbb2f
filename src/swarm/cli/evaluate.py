"""`swarm eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from swarm.config import EvalSettings, PistonEvalSettings, merge, resolve
from swarm.errors import InputError
from swarm.outputs import check_apart, check_output
from swarm.policies import catalogue
from swarm.results import describe, print_results
from swarm.validation import Checked, Integers, UserPath, check
from swarm.world.pistonball import PISTONBALL
from swarm.world.trace import Trace

if TYPE_CHECKING:
    from swarm.policies.base import Policy

CENTRAL = "central"


class Extras(Checked):
    n: Integers | None = Field(
        None, min_length=1, description="number of robots, or several as in 3,6,10 (default: 6)"
    )
    gif: UserPath | None = Field(None, description="file to write an animation of episodes to")


def run(given: dict[str, Any]) -> int:
    extras = check(Extras, {key: given.pop(key) for key in Extras.model_fields if key in given})
    sizes = [{"n": n} for n in extras.n] if extras.n else [{}]
    if given["task"] == PISTONBALL:
        pistons = [merge(PistonEvalSettings, {**given, **size}) for size in sizes]
        if extras.gif:
            raise InputError(f"gif: {PISTONBALL} has no animation")
        print_results([_score(row, _load(row)) for row in pistons], pistons[0].as_json)
        return 0
    rows = [resolve(EvalSettings, {**given, **size}) for size in sizes]
    if len(rows) > 1 and (rows[0].trace or extras.gif):
        raise InputError("n: a trace or an animation holds one team size")
    if extras.gif:
        check_output(extras.gif, "GIF")
        if trace := rows[0].trace:
            check_apart(extras.gif, trace)
            check_apart(trace, extras.gif)
    policy = None
    if rows[0].policy != CENTRAL:
        for row in rows:
            catalogue.check_limits(row.policy, row.task, row.n, row.landmark_count)
        policy = _load(rows[0])
    print_results([_score_and_save(row, policy, extras.gif) for row in rows], rows[0].as_json)
    return 0


def _load(settings: EvalSettings | PistonEvalSettings) -> "Policy[Any]":
    return catalogue.load_for_acting(settings.policy, settings.task)


def _score(
    settings: EvalSettings | PistonEvalSettings, policy: "Policy[Any] | None", **options: Any
) -> dict[str, Any]:
    from tqdm import tqdm

    from swarm.training.evaluation import evaluate

    episodes = settings.episodes
    with tqdm(total=episodes, unit="episode", leave=False, disable=None, delay=1) as bar:
        result = evaluate(
            policy, settings, episodes, settings.seed, on_finished=bar.update, **options
        )
    return {**describe(settings), **result.summary()}


def _score_and_save(
    settings: EvalSettings, policy: "Policy[Any] | None", gif: Path | None
) -> dict[str, Any]:
    scenario = settings.read_scenario()
    trace = Trace(settings, settings.episodes) if settings.trace else None
    row = _score(settings, policy, scenario=scenario, trace=trace)
    if trace and settings.trace:
        trace.save(settings.trace, settings.episodes)
    if gif:
        from swarm.world.animation import EPISODES_SHOWN, STEPS_SHOWN, write_gif

        episodes, steps = (
            min(settings.episodes, EPISODES_SHOWN),
            min(settings.max_steps, STEPS_SHOWN),
        )
        shown = settings.model_copy(update={"episodes": episodes, "max_steps": steps})
        film = Trace(shown, shown.episodes)
        _score(shown, policy, scenario=scenario, trace=film)
        write_gif(film, gif)
    return row
