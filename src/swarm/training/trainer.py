"""The training loop behind both `swarm train` and the trainer node."""

import copy
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch.utils.tensorboard import SummaryWriter

from swarm.policies import catalogue
from swarm.policies.base import Policy
from swarm.policies.model_file import write_tensors
from swarm.training import parallel
from swarm.training.checkpoint import RunState, checkpoint_path, sole_owner
from swarm.training.evaluation import evaluate
from swarm.training.evolution import Evolution
from swarm.training.imitation import Imitation
from swarm.training.method import Method, Round
from swarm.training.mixture import Mixture
from swarm.training.ppo import Ppo
from swarm.world.environment import Purpose

METHODS: dict[str, type[Method[Any]]] = {"imitation": Imitation, "ppo": Ppo, "evolution": Evolution}
CHECKPOINT_SECONDS = 5.0


@dataclass
class Progress:
    fraction: float
    stage: str
    steps: int
    seconds: float
    cpu_seconds: float
    #: The latest value of everything that is logged.
    figures: dict[str, float]

    def headline(self) -> str:
        text = f"{self.stage or 'starting'}, {self.steps:,} steps"
        if "evaluation/n" not in self.figures:
            return text
        n, rate, steps = (
            self.figures[f"evaluation/{k}"] for k in ("n", "success_rate", "mean_steps")
        )
        return f"{text}, {rate:.0%} solved in {steps:.1f} steps at n = {n}"


class Trainer:
    def __init__(self, state: RunState) -> None:
        self.state, self.settings, self.recipe = state, state.settings, state.recipe
        torch.set_num_threads(self.settings.threads)
        self._device = parallel.own_device(self.settings.device)
        self._mixture = Mixture(self.settings.task, self.recipe, state.level)
        self.policy = self._initial_policy().to(self._device)
        self._methods = {
            name: METHODS[name](self.policy, self.recipe, stage)
            for name, stage in self.recipe.stages.items()
        }
        self._figures: dict[str, float] = {}
        self._log: SummaryWriter | None = None
        if self.settings.resume:
            self._restore()

    def run(
        self, should_stop: Callable[[], bool], report: Callable[[Progress], object]
    ) -> Progress:
        """Train until the budget is spent or `should_stop`. Either way, save the model."""
        with ExitStack() as stack:
            stack.enter_context(parallel.joined(self._device))
            if parallel.rank() == 0:
                self._open_run_folder(stack)
            saved_at, stopping = self.state.seconds, False
            while self.state.fraction < 1 and not stopping:
                stopping = self._round(should_stop)
                if self.state.rounds % self.recipe.evaluate_every == 0:
                    self._evaluate(promote=True)
                if self.state.seconds - saved_at >= CHECKPOINT_SECONDS or self.state.rounds == 1:
                    saved_at = self.state.seconds
                    self._save_checkpoint()
                report(self.progress)
            if parallel.rank() == 0:
                settings = self.settings
                catalogue.save(self.policy, settings.model_path, self.state.command, settings.seed)
            self.state = self.state.model_copy(update={"replaces_a_model": False})
            self._save_checkpoint()
            if not stopping:
                self._evaluate(promote=False)
        return self.progress

    @property
    def progress(self) -> Progress:
        state = self.state
        counts = state.steps, state.seconds, state.cpu_seconds
        return Progress(state.fraction, state.stage, *counts, dict(self._figures))

    def _initial_policy(self) -> Policy[Any]:
        settings = self.settings
        torch.manual_seed(settings.seed)
        if settings.init and not settings.resume:
            policy = catalogue.load(str(settings.init), settings.task)
            shape = {"architecture": policy.architecture.model_dump()}
            self.recipe = self.recipe.model_copy(update=shape)
            self.state = self.state.model_copy(update={"recipe": self.recipe})
            return policy
        source = f"the {settings.policy} policy"
        return catalogue.build(settings.policy, settings.task, self.recipe.architecture, source)

    def _open_run_folder(self, stack: ExitStack) -> None:
        folder = self.settings.run_folder
        stack.enter_context(sole_owner(folder))
        # Whatever a killed run logged after its last checkpoint is dropped from the curves.
        self._log = stack.enter_context(SummaryWriter(folder, purge_step=self.state.steps + 1))
        self._save_checkpoint()

    def _stage_now(self) -> tuple[str, float]:
        """The stage that the budget has reached, and how much of that is done."""
        stages = self.recipe.stages
        by_share = (self.settings.minutes or self.settings.steps) and all(
            s.share for s in stages.values()
        )
        weights = {
            name: (by_share and stage.share) or stage.steps for name, stage in stages.items()
        }
        into = self.state.fraction * sum(weights.values())
        for name, weight in weights.items():
            if into < weight:
                return name, into / weight
            into -= weight
        return name, 1.0

    def _round(self, should_stop: Callable[[], bool]) -> bool:
        started, cpu_started, state = time.monotonic(), time.process_time(), self.state
        name, done = self._stage_now()
        rng = np.random.default_rng([self.settings.seed, parallel.rank(), state.rounds])
        round_ = Round(rng, self._mixture.draw, done)
        torch.manual_seed(round_.seed())
        own_steps, figures = self._methods[name].run(round_)
        spent = time.monotonic() - started, time.process_time() - cpu_started
        steps, seconds, cpu_seconds, stopping = parallel.total(own_steps, *spent, should_stop())
        self.state = state.model_copy(
            update={
                "rounds": state.rounds + 1,
                "steps": state.steps + int(steps),
                "seconds": state.seconds + seconds / parallel.size(),
                "cpu_seconds": state.cpu_seconds + cpu_seconds,
                "stage": name,
            }
        )
        self._record(name, {**figures, "steps_per_cpu_second": steps / max(cpu_seconds, 1e-6)})
        return bool(stopping)

    def _evaluate(self, promote: bool) -> None:
        settings, actor = self._mixture.for_evaluation(), copy.deepcopy(self.policy).for_acting()
        seed = int(np.random.default_rng([self.settings.seed, self.state.rounds]).integers(2**63))
        episodes = self.recipe.evaluation_episodes
        score = evaluate(actor, settings, episodes, seed, purpose=Purpose.VALIDATION).summary()
        (success,) = parallel.total(score["success_rate"] / parallel.size())
        means = {name: value for name, value in score.items() if name.startswith("mean_")}
        figures = {"n": settings.n, "success_rate": success, **means}
        self._record("evaluation", {**figures, "cpu_minutes": self.state.cpu_seconds / 60})
        if promote:
            self._mixture.consider_promotion(success)
            self.state = self.state.model_copy(update={"level": self._mixture.level})

    def _record(self, group: str, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._figures[f"{group}/{name}"] = value
            if self._log:
                self._log.add_scalar(f"{group}/{name}", value, self.state.steps)

    def _save_checkpoint(self) -> None:
        if not self._log:
            return
        tensors = {f"policy.{key}": value for key, value in self.policy.state_dict().items()}
        if self.state.stage:
            optimiser = self._methods[self.state.stage].optimiser_state()
            tensors |= {f"optimiser.{key}": value for key, value in optimiser.items()}
        self._log.flush()
        write_tensors(checkpoint_path(self.settings), tensors, self.state.metadata())

    def _restore(self) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {"policy": {}, "optimiser": {}}
        for name, value in load_file(checkpoint_path(self.settings)).items():
            group, key = name.split(".", 1)
            groups[group][key] = value
        self.policy.load_state_dict(groups["policy"])
        if self.state.stage:
            self._methods[self.state.stage].restore_optimiser_state(groups["optimiser"])
