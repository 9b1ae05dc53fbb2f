"""Our counterparts of the thesis's tables 4.2, 4.3 and 4.4, written into docs/thesis.md.

Each cell is a model trained with the same budget. Stop it at any time: it goes on where it was.
"""

import argparse
import itertools
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from common import SEED, finished_run, flags, publish, swarm_json, table, train

from swarm.training.checkpoint import RunState

TASKS, KINDS, SIZES = ("coverage", "formation"), ("mha", "exp", "uniform"), (3, 5, 6, 10)
LINKS = ("restricted", "unrestricted")
# The thesis's figures, as success % / steps for mha, exp and uniform, at each of SIZES.
THESIS_4_2 = {
    ("coverage", "unrestricted"): "96/24.1 83/29.9 89/26.1 100/18.4 96/23.9 75/33.0 "
    "99/20.0 87/26.2 53/41.2 98/19.8 80/29.9 0/50",
    ("coverage", "restricted"): "91/27.2 85/28.4 84/27.8 79/33.0 78/32.7 74/33.8 "
    "55/39.8 73/36.0 53/40.5 0/50 0/50 0/50",
    ("formation", "unrestricted"): "99/14.2 94/18.0 90/18.6 99/16.6 79/26.8 76/28.6 "
    "99/19.7 79/28.9 77/29.5 0/50 61/36.8 33/43.3",
    ("formation", "restricted"): "89/20.7 96/17.4 96/16.5 98/17.8 0/50 90/21.4 "
    "97/20.5 0/50 66/35.6 8/47.7 0/50 61/35.1",
}
THESIS_4_3 = {
    ("coverage", "unrestricted"): (99, 97, 96, 78, 39),
    ("coverage", "restricted"): (43, 60, 79, 29, 6),
    ("formation", "unrestricted"): (0, 0, 100, 0, 0),
    ("formation", "restricted"): (0, 0, 97, 0, 0),
}
THESIS_4_4 = {
    ("unrestricted", 0.0): "0 / 50",
    ("unrestricted", 0.5): "97 / 22.9",
    ("restricted", 0.0): "8 / 47.7",
    ("restricted", 0.5): "100 / 21.0",
}


class Cell(NamedTuple):
    task: str
    links: str
    n: int
    attention: str = "mha"
    dropout: float = 0.0

    @property
    def world(self) -> dict[str, object]:
        return {"radius": "inf"} if self.links == "unrestricted" else {}


def cells() -> list[Cell]:
    """The most telling ones first."""
    first = [Cell(t, "restricted", n, kind) for t in TASKS for n in (3, 6) for kind in KINDS]
    zero_shot = [Cell(task, links, 5) for task in TASKS for links in LINKS]
    dropout = [Cell("formation", links, 10, dropout=p) for links in LINKS for p in (0.0, 0.5)]
    grid = [
        Cell(t, links, n, kind)
        for links, n, t, kind in itertools.product(LINKS, SIZES, TASKS, KINDS)
    ]
    return list(dict.fromkeys([*first, *zero_shot, *dropout, *grid]))


class Tables:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.score = cache(self._score)

    def path(self, cell: Cell) -> Path:
        name = "_".join(map(str, (self.options.preset, self.options.steps, *cell)))
        return Path(self.options.work, name.replace(".", "") + ".safetensors")

    def state(self, cell: Cell) -> RunState | None:
        return finished_run(self.path(cell))

    def train_missing(self) -> None:
        budget = {"preset": self.options.preset, "steps": self.options.steps}
        for cell in cells()[: self.options.cells]:
            shape = {"n": cell.n, "attention": cell.attention, "dropout": cell.dropout}
            train(cell.task, self.path(cell), policy="thesis", **budget, **shape, **cell.world)

    def _score(self, cell: Cell, n: int, dropout: float = 0.0) -> dict[str, Any] | None:
        run = flags(policy=self.path(cell), n=n, dropout=dropout, seed=SEED, **cell.world)
        return swarm_json("eval", cell.task, *run) if self.state(cell) else None

    def text(self, cell: Cell, dropout: float = 0.0) -> str:
        score = self.score(cell, cell.n, dropout)
        if not score:
            return "not run"
        figures = f"{100 * score['success_rate']:.1f} / {score['mean_steps']:.1f}"
        learned = dropout or score["success_rate"] >= 0.1
        return figures if learned else f"{figures}, did not learn"

    def attention(self) -> str:
        rows = []
        for (task, links), figures in THESIS_4_2.items():
            theirs = iter(figure.replace("/", " / ") for figure in figures.split())
            for n in SIZES:
                pairs = [
                    f"{self.text(Cell(task, links, n, kind))} ({next(theirs)})" for kind in KINDS
                ]
                rows.append([task, links, n, *pairs])
        return table(["Task", "Links", "n", *KINDS], rows)

    def zero_shot(self) -> str:
        rows = []
        for (task, links), theirs in THESIS_4_3.items():
            scores = [self.score(Cell(task, links, 5), n, 0.0) for n in range(3, 8)]
            ours = [
                f"{100 * s['success_rate']:.1f}, {s['mean_final_reward']:.2f}" if s else "not run"
                for s in scores
            ]
            rows.append([task, links, *(f"{a} ({b})" for a, b in zip(ours, theirs, strict=True))])
        return table(["Task", "Links", *(f"n = {n}" for n in range(3, 8))], rows)

    def dropout(self) -> str:
        rows = []
        for (links, p), theirs in THESIS_4_4.items():
            cell = Cell("formation", links, 10, dropout=p)
            rows.append([links, p, f"{self.text(cell)} ({theirs})", self.text(cell, 0.5)])
        return table(["Links", "Dropout in training", "Tested without", "Tested with 0.5"], rows)

    def budget(self) -> str:
        minutes = [state.cpu_seconds / 60 for cell in cells() if (state := self.state(cell))]
        return (
            f"{len(minutes)} of {len(cells())} cells were trained, each from nothing with the "
            f"`{self.options.preset}` preset, seed 0 and {self.options.steps:,} team steps. "
            f"That took {min(minutes, default=0):.1f} to {max(minutes, default=0):.1f} "
            f"CPU-minutes a cell, and {sum(minutes):.0f} in all. "
            f"Each figure is from 1,000 episodes of seed {SEED}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=800_000, help="team steps for each cell")
    parser.add_argument("--preset", default="fast", choices=["fast", "thesis"])
    parser.add_argument("--cells", type=int, help="train only the first so many; 0 just reports")
    parser.add_argument("--work", default="runs/tables", help="folder for the models")
    tables = Tables(parser.parse_args())
    tables.train_missing()
    for section in ("budget", "attention", "zero_shot", "dropout"):
        publish("thesis.md", section, getattr(tables, section)())


if __name__ == "__main__":
    main()
