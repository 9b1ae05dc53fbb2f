"""Printing scores."""

import json
import math
from typing import Any

from swarm.config import EvalSettings, Scoring

COLUMNS = {
    "task": ("task", "{}"),
    "policy": ("policy", "{}"),
    "n": ("n", "{}"),
    "radius": ("radius", "{}"),
    "neighbours": ("neighbours", "{}"),
    "dropout": ("dropout", "{:g}"),
    "episodes": ("episodes", "{}"),
    "success_rate": ("solved", "{:.1%}"),
    "mean_steps": ("mean steps", "{:.2f}"),
    "steps_margin": ("+/-", "{:.2f}"),
    "mean_return": ("return", "{:.1f}"),
    "mean_seconds": ("mean seconds", "{:.1f}"),
    "mean_distance": ("distance", "{:.3f}"),
    "closest_approach": ("closest", "{:.3f}"),
    "collisions": ("collisions", "{}"),
    "bytes_per_robot_tick": ("bytes/tick", "{:.0f}"),
    "ticks_per_second": ("ticks/s", "{:.1f}"),
    "missed_deadlines": ("missed", "{}"),
}


def describe(settings: Scoring) -> dict[str, Any]:
    """What a score is about. JSON has no infinity, so that range is the string "inf"."""
    about = settings.model_dump(include={"task", "policy", "n", "dropout", "neighbours", "seed"})
    if isinstance(settings, EvalSettings):
        about["radius"] = settings.radio_range
    return {key: "inf" if value == math.inf else value for key, value in about.items()}


def print_results(rows: list[dict[str, Any]], as_json: bool) -> None:
    """Several rows in JSON stand under "results", beside their means over all episodes."""
    if as_json:
        print(json.dumps(rows[0] if len(rows) == 1 else _pooled(rows)), flush=True)
        return
    shown = {key: column for key, column in COLUMNS.items() if rows[0].get(key) is not None}
    lines = [[title for title, _ in shown.values()]]
    lines += [[form.format(row[key]) for key, (_, form) in shown.items()] for row in rows]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.rjust, line, widths)), flush=True)


def _pooled(rows: list[dict[str, Any]]) -> dict[str, Any]:
    episodes = sum(row["episodes"] for row in rows)
    means = {
        key: sum(row[key] * row["episodes"] for row in rows) / episodes
        for key in rows[0]
        if key == "success_rate" or key.startswith("mean_")
    }
    return {**means, "episodes": episodes, "results": rows}
