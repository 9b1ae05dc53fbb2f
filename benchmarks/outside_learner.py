"""Stable-Baselines3's PPO on our PettingZoo environment, beside our trainer, for the same CPU time.

It needs: pip install stable-baselines3 supersuit. The result goes into docs/extending.md.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import supersuit
import torch
from common import SEED, flags, publish, run_state, swarm_json, table, train
from stable_baselines3 import PPO

from swarm.world.tally import Tally
from swarm.world.zoo import parallel_env

ROBOTS, EPISODES = 3, 1000


def outside(seconds: float) -> tuple[int, dict[str, float]]:
    """One network for all robots, with the library's default settings but a larger minibatch."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    one = supersuit.pettingzoo_env_to_vec_env_v1(parallel_env("coverage", n=ROBOTS))
    envs = supersuit.concat_vec_envs_v1(one, 8, base_class="stable_baselines3")
    learner, began = (
        PPO("MlpPolicy", envs, n_steps=256, batch_size=512, device="cpu"),
        time.process_time(),
    )
    learner.learn(10**9, callback=lambda *_: time.process_time() - began < seconds)
    env, tally = parallel_env("coverage", n=ROBOTS), Tally()
    for episode in range(EPISODES):
        observations, _ = env.reset(seed=None if episode else SEED)
        while env.agents:
            actions, _ = learner.predict(np.stack(list(observations.values())), deterministic=True)
            observations, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        tally.add(env.world, env.world.solved(), np.array([True]))
    return learner.num_timesteps // ROBOTS, tally.summary()


def ours(minutes: float, **options: str) -> tuple[float, int, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "model.safetensors")
        train("coverage", out, n=ROBOTS, minutes=minutes, **options)
        state = run_state(out)
        return (
            state.cpu_seconds,
            state.steps,
            swarm_json("eval", "coverage", *flags(policy=out, n=ROBOTS, seed=SEED)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1.0)
    minutes = parser.parse_args().minutes
    runs = {
        "swarm: `relay`, imitation and evolution": ours(minutes),
        "swarm: `thesis`, PPO alone": ours(minutes, policy="thesis", preset="thesis"),
    }
    seconds = max(run[0] for run in runs.values())
    runs["Stable-Baselines3: PPO"] = (seconds, *outside(seconds))
    rows = [
        [
            name,
            f"{cpu:.0f}",
            f"{steps:,}",
            f"{100 * s['success_rate']:.1f}",
            f"{s['mean_steps']:.1f}",
            f"{s['mean_distance']:.2f}",
        ]
        for name, (cpu, steps, s) in runs.items()
    ]
    titles = ["Learner", "CPU s", "Team steps", "Solved, %", "Mean steps", "Final distance"]
    publish("extending.md", "outside", table(titles, rows))


if __name__ == "__main__":
    main()
