"""Every policy side by side, written into docs/results.md with its plots.

Scores are cached by the model's checksum, so a second run only does what has changed.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from common import SEED, axes, publish, save_figure, table

from swarm.policies.catalogue import checksum, load_for_acting
from swarm.training.evaluation import evaluate, shuffle_values
from swarm.world.settings import WorldSettings

POLICIES = ("relay", "thesis", "gossip", "gossip-drift", "central")
ARENAS = {20: 6, 50: 9, 100: 13}
HARD = {"n": 10, "radius": 1, "dropout": 0.5}
TABLES: dict[str, list[dict[str, Any]]] = {
    "coverage": [{"n": n} for n in range(2, 16)]
    + [{"n": n, "arena": a} for n, a in ARENAS.items()],
    "hard": [
        {"n": 10, "dropout": 0.5},
        {"n": 10, "radius": 1},
        HARD,
        {"n": 10, "loss": 0.5},
        {"n": 10, "delay": 2},
        {"n": 10, "sensing_noise": 0.03, "actuation_noise": 0.1},
        {"n": 10, "starts": "clustered"},
        {"n": 10, "landmarks": 5},
        {"n": 5, "landmarks": 10},
    ],
    "shapes": [
        {"task": task, **world}
        for task in ("formation", "line")
        for world in (
            *({"n": n} for n in range(3, 11)),
            {"n": 10, "dropout": 0.5},
            {"n": 6, "leave_step": 8},
            {"n": 6, "join_step": 15},
        )
    ],
}
#: Each varies one setting of coverage with ten robots: (its values, the other settings).
SWEEPS: dict[str, tuple[list[Any], dict[str, Any]]] = {
    "radius": ([0.25, 0.5, 0.75, 1, 1.5, 2], {}),
    "dropout": ([0, 0.25, 0.5, 0.7, 0.85], {"radius": 1.5}),
    "delay": ([0, 1, 2, 4, 8], {"radius": 1}),
    "sensing_noise": ([0, 0.04, 0.06, 0.08, 0.1], {}),
    "actuation_noise": ([0, 0.3, 0.5, 0.7, 0.9], {}),
}
SWEEP_EPISODES = 200


class Scores:
    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._known = json.loads(cache.read_text()) if cache.exists() else {}

    def __call__(
        self, name: str, world: dict[str, Any], episodes: int = 0, shuffled: bool = False
    ) -> dict[str, float]:
        settings = WorldSettings(**world)
        episodes = episodes or (100 if settings.n > 20 else 1000)
        policy = None if name == "central" else load_for_acting(name, settings.task)
        key = json.dumps(
            [policy and checksum(policy, ""), world, episodes, shuffled], sort_keys=True
        )
        if key not in self._known:
            alter = shuffle_values(SEED) if shuffled else None
            self._known[key] = evaluate(policy, settings, episodes, SEED, alter=alter).summary()
            self._cache.parent.mkdir(parents=True, exist_ok=True)
            self._cache.write_text(json.dumps(self._known))
        return self._known[key]


def label(world: dict[str, Any]) -> str:
    return ", ".join(
        value if key == "task" else f"{key.replace('_', ' ')} {value}"
        for key, value in world.items()
    )


def cell(score: dict[str, float]) -> str:
    low, rate, high = (100 * score[f"success_{part}"] for part in ("low", "rate", "high"))
    steps = f"{score['mean_steps']:.2f} ± {score['steps_margin']:.2f}"
    return f"{rate:.1f} [{low:.1f}, {high:.1f}]<br>{steps}"


def verdict(scores: dict[str, dict[str, float]]) -> str:
    """relay's mean steps against the better of the two hand-written policies."""
    rival = min(("gossip", "gossip-drift"), key=lambda name: scores[name]["mean_steps"])
    change = scores["relay"]["mean_steps"] / scores[rival]["mean_steps"] - 1
    return f"{change:+.1%}" + (f", **{rival} wins**" if change >= 0.0005 else "")


def comparison(score: Scores, worlds: list[dict[str, Any]]) -> str:
    rows = []
    for world in worlds:
        scores = {name: score(name, world) for name in POLICIES}
        sent = " / ".join(f"{scores[name]['bytes_per_robot_tick']:,.0f}" for name in POLICIES[:3])
        rows.append([label(world), *map(cell, scores.values()), verdict(scores), sent])
    return table(["Case", *POLICIES, "relay's steps", "Bytes"], rows)


def ablations(score: Scores) -> str:
    rows = [
        [
            label(world),
            cell(score("relay", world)),
            cell(score("relay", world, shuffled=True)),
            cell(score("relay", {**world, "radius": 0})),
            cell(score("thesis", world)),
            cell(score("thesis", {**world, "radius": 0})),
        ]
        for world in (
            {"n": 3},
            {"n": 6},
            {"n": 10},
            HARD,
            {"task": "formation", "n": 6},
            {"task": "line", "n": 6},
        )
    ]
    return table(["Case", "relay", "values shuffled", "no links", "thesis", "no links"], rows)


def plots(score: Scores) -> None:
    figure, panels = axes(len(SWEEPS) + 1, rows=2)
    series = {
        key + "".join(f", with {label(fixed)}" for _ in fixed): (
            values,
            [({"n": 10, **fixed, key: v}, SWEEP_EPISODES) for v in values],
        )
        for key, (values, fixed) in SWEEPS.items()
    }
    series["team size"] = (
        [world["n"] for world in TABLES["coverage"]],
        [(world, 0) for world in TABLES["coverage"]],
    )
    for panel, (title, (values, runs)) in zip(panels, series.items(), strict=True):
        for name, style in zip(POLICIES, ("o-", "s-", "^--", "v--", "k:"), strict=True):
            scores = [score(name, *run) for run in runs]
            low, rate, high = (
                [100 * s[f"success_{part}"] for s in scores] for part in ("low", "rate", "high")
            )
            (line,) = panel.plot(values, rate, style, markersize=4, label=name)
            panel.fill_between(values, low, high, color=line.get_color(), alpha=0.1)
        panel.set(xlabel=title.replace("_", " "), ylabel="solved, %", ylim=(-3, 103))
    panels[-1].set_xscale("log")
    panels[0].legend()
    save_figure(figure, "results.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path("runs/results.json"))
    score = Scores(parser.parse_args().cache)
    for section in ("hard", "shapes", "coverage"):
        publish("results.md", section, comparison(score, TABLES[section]))
    publish("results.md", "ablations", ablations(score))
    plots(score)


if __name__ == "__main__":
    main()
