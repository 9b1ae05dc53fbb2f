"""The slides' experiments, written into docs/pistonball.md. It goes on where it was stopped."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from common import SEED, axes, curve, publish, run_state, save_figure, table, train
from scipy import stats

from swarm.policies.catalogue import load_for_acting
from swarm.policies.team import Teams, observe
from swarm.training.evaluation import evaluate
from swarm.world.environment import Purpose
from swarm.world.pistonball import Pistonball, PistonSettings

METHODS = ("no-comm", "comm-vector", "comm-attention")
RANGES = ("1", "3", "5", "all")
EPISODES = 100


class Setup(NamedTuple):
    policy: str
    neighbours: str = "3"
    observation: str = "local"
    steps: int = 25_000

    @property
    def world(self) -> dict[str, str]:
        return {"neighbours": self.neighbours, "observation": self.observation}


class Experiments:
    def __init__(self, work: Path, seeds: int) -> None:
        self._work, self._seeds = work, range(seeds)

    def models(self, setup: Setup) -> list[Path]:
        paths = [
            self._work / f"{'_'.join(map(str, setup))}_{seed}.safetensors" for seed in self._seeds
        ]
        for seed, path in enumerate(paths):
            train(
                "pistonball", path, policy=setup.policy, seed=seed, steps=setup.steps, **setup.world
            )
        return paths

    def methods(self) -> None:
        self._compare("methods", {method: Setup(method, steps=50_000) for method in METHODS})

    def displaced(self) -> None:
        self._compare("displaced", {m: Setup(m, observation="displaced") for m in METHODS})

    def ranges(self) -> None:
        self._compare("ranges", {f"range {k}": Setup("comm-attention", k) for k in RANGES})

    def attention(self) -> None:
        figure, panels = axes(2)
        for panel, neighbours in zip(panels, ("3", "all"), strict=True):
            setup = Setup("comm-attention", neighbours)
            weights = np.mean([mean_attention(path, setup) for path in self.models(setup)], 0)
            figure.colorbar(panel.imshow(weights, vmin=0), label="mean weight")
            ticks = range(0, len(weights), 5)
            panel.set(
                title=f"range {neighbours}",
                xlabel="sender",
                ylabel="listener",
                xticks=ticks,
                yticks=ticks,
            )
        apart = np.abs(np.arange(len(weights)) - np.arange(len(weights))[:, None])
        bands = {
            "itself": apart == 0,
            "1 away": apart == 1,
            "2 to 5 away": (apart > 1) & (apart <= 5),
        }
        means = [f"{weights[band].mean():.3f}" for band in (*bands.values(), apart > 5)]
        publish(
            "pistonball.md",
            "attention",
            table(["Sender", *bands, "further"], [["Mean weight, range all", *means]]),
        )
        save_figure(figure, "pistonball-attention.png")

    def _compare(self, name: str, setups: dict[str, Setup]) -> None:
        figure, (returns, successes) = axes(2)
        rows = []
        for label, setup in setups.items():
            models, world = self.models(setup), PistonSettings(**setup.world)
            scores = [
                evaluate(load_for_acting(str(m), "pistonball"), world, EPISODES, SEED).summary()
                for m in models
            ]
            curves = {}
            for panel, tag in ((returns, "mean_return"), (successes, "success_rate")):
                steps, values = np.array([curve(m, f"evaluation/{tag}") for m in models]).transpose(
                    2, 0, 1
                )
                (line,) = panel.plot(steps[0], values.mean(0), label=label)
                panel.fill_between(
                    steps[0], values.min(0), values.max(0), color=line.get_color(), alpha=0.12
                )
                panel.set(xlabel="team steps", ylabel=tag.replace("_", " "))
                curves[tag] = values
            learned = [
                at[run >= 0.95].min(initial=np.inf)
                for at, run in zip(steps, curves["success_rate"], strict=True)
            ]
            states = [run_state(m) for m in models]
            rates = [100 * score["success_rate"] for score in scores]
            rows.append(
                [
                    label,
                    f"{np.mean(rates):.1f} ({min(rates):.0f})",
                    interval([score["mean_return"] for score in scores]),
                    interval(curves["mean_return"].mean(1)),
                    f"{np.median(learned):,.0f}".replace("inf", "not reached"),
                    f"{max(state.cpu_seconds for state in states):.0f}",
                ]
            )
        returns.legend()
        save_figure(figure, f"pistonball-{name}.png")
        titles = [
            "",
            "Success % (worst seed)",
            "Final return",
            "Return while learning",
            "Steps to 95%",
            "CPU s",
        ]
        publish("pistonball.md", name, table(titles, rows))


def interval(values: list[float]) -> str:
    return f"{np.mean(values):.1f} ± {stats.sem(values) * stats.t.ppf(0.975, len(values) - 1):.1f}"


@torch.no_grad()
def mean_attention(model: Path, setup: Setup) -> np.ndarray:
    settings, policy = PistonSettings(**setup.world), load_for_acting(str(model), "pistonball")
    world, teams = (
        Pistonball(settings, SEED, range(8), Purpose.EVALUATION),
        Teams(policy, 8, settings.n),
    )
    weights = []
    for _ in range(60):
        decision = teams.tick(teams.moment(*observe(policy, world)))
        weights.append(decision.attention.mean(0).numpy())
        world.step(decision.logits.argmax(-1).numpy())
        world.restart(world.solved())
    return np.mean(weights, 0)


def main() -> None:
    names = ["methods", "displaced", "ranges", "attention"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=[*names, "all"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--work", type=Path, default=Path("runs/pistonball"), help="folder for the models"
    )
    options = parser.parse_args()
    experiments = Experiments(options.work, options.seeds)
    for name in names if options.experiment == "all" else [options.experiment]:
        getattr(experiments, name)()


if __name__ == "__main__":
    main()
