"""DAgger: the learner drives, and the central expert says what it should have done."""

import math
from typing import NamedTuple

import torch

from swarm.policies.base import Advice
from swarm.policies.team import Moment, think
from swarm.training.method import Method, Round
from swarm.training.recipe import ImitationStage
from swarm.training.rollout import Experience, minibatches

#: Muon suits hidden matrices. Thin ones, such as inputs and heads, stay with AdamW.
MUON_MIN_SIDE = 32
MAX_HORIZON = 50


class Lesson(NamedTuple):
    moments: Moment
    advice: Advice


class Imitation(Method[ImitationStage]):
    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        hidden: list[torch.Tensor] = []
        thin: list[torch.Tensor] = []
        for weights in self.policy.parameters():
            is_hidden = weights.ndim == 2 and min(weights.shape) >= MUON_MIN_SIDE
            (hidden if is_hidden else thin).append(weights)
        decay = self.stage.weight_decay
        adam = torch.optim.AdamW(thin, weight_decay=0.0, fused=True)
        if not hidden:
            return [adam]
        return [adam, torch.optim.Muon(hidden, weight_decay=decay, adjust_lr_fn="match_rms_adamw")]

    def improve(self, round_: Round) -> tuple[int, dict[str, float]]:
        collected = [self._collect(round_) for _ in range(self.stage.worlds)]
        lessons = [(Lesson(e.moments, e.advice), len(e)) for e in collected if e.advice]
        losses = []
        for _ in range(self.stage.epochs):
            for moment, advice in minibatches(lessons, self.stage.minibatches):
                with self.autocast():
                    decision, _ = think(self.policy, moment)
                loss = self.policy.imitation_loss(moment.observation, decision, advice)
                self.descend(loss, max_norm=1.0)
                losses.append(loss.detach())
        return sum(map(len, collected)), {"loss": float(torch.stack(losses).mean())}

    def _collect(self, round_: Round) -> Experience:
        settings, stage = round_.settings(), self.stage
        horizon = min(settings.max_steps, MAX_HORIZON)
        teams = math.ceil(math.ceil(stage.robots / settings.n) * stage.minibatches / horizon)
        return self.collect(settings, round_.seed(), teams, horizon, advised=True, rewarded=False)
