"""PPO alone, with the thesis's settings, on formation with three robots. For docs/thesis.md."""

import argparse
from pathlib import Path

from common import SEED, axes, curve, flags, publish, save_figure, swarm_json, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_200_000)
    parser.add_argument("--out", type=Path, default=Path("runs/scratch.safetensors"))
    options = parser.parse_args()
    train("formation", options.out, policy="thesis", preset="thesis", n=3, steps=options.steps)
    score = swarm_json("eval", "formation", *flags(policy=options.out, n=3, seed=SEED))
    minutes, rates = (
        [value for _, value in curve(options.out, f"evaluation/{tag}")]
        for tag in ("cpu_minutes", "success_rate")
    )
    figure, (panel,) = axes(1)
    panel.plot(minutes, [100 * rate for rate in rates], marker="o")
    panel.set(
        xlabel="CPU-minutes", ylabel="solved, % of 30 episodes", title="formation, n = 3, radius 1"
    )
    save_figure(figure, "ppo-from-scratch.png")
    text = (
        f"After {options.steps:,} steps and {minutes[-1]:.1f} CPU-minutes, it solves "
        f"{score['success_rate']:.1%} of 1,000 fresh episodes in {score['mean_steps']:.1f} steps."
    )
    publish("thesis.md", "scratch", text)


if __name__ == "__main__":
    main()
