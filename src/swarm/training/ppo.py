"""Multi-agent PPO with generalised advantage estimation. A minibatch holds whole teams."""

from typing import NamedTuple

import torch
from torch import Tensor

from swarm.policies.base import Advice
from swarm.policies.team import Moment, think
from swarm.training.method import Method, Round
from swarm.training.recipe import PpoStage
from swarm.training.rollout import Outcome, minibatches

FIGURES = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction")


class Batch(NamedTuple):
    moments: Moment
    advice: Advice | None
    actions: Tensor
    log_probabilities: Tensor
    advantages: Tensor
    returns: Tensor


def estimate_advantages(outcome: Outcome, discount: float, gae_lambda: float) -> Tensor:
    advantages = outcome.rewards + discount * outcome.next_values - outcome.values
    carried = discount * gae_lambda * outcome.continues
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += carried[step] * advantages[step + 1]
    return advantages


class Ppo(Method[PpoStage]):
    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.policy.parameters(), fused=True)]

    def improve(self, round_: Round) -> tuple[int, dict[str, float]]:
        stage = self.stage
        batches, summaries = zip(*(self._collect(round_) for _ in range(stage.worlds)), strict=True)
        sized = [(batch, len(batch.actions)) for batch in batches]
        warming_up = round_.progress < stage.critic_warm_up
        figures = [
            self._update(batch, warming_up)
            for _ in range(stage.epochs)
            for batch in minibatches(sized, min(stage.minibatches, stage.teams * stage.horizon))
        ]
        means = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        return sum(length for _, length in sized), {**means, **summaries[0]}

    def _collect(self, round_: Round) -> tuple[Batch, dict[str, float]]:
        stage = self.stage
        size, advised = (stage.teams, stage.horizon), bool(stage.imitation_weight)
        experience = self.collect(
            round_.settings(), round_.seed(), *size, advised=advised, rewarded=True
        )
        assert experience.outcome
        outcome = experience.outcome._replace(
            rewards=experience.outcome.rewards * stage.reward_scale
        )
        advantages = estimate_advantages(outcome, stage.discount, stage.gae_lambda)
        returns = advantages + outcome.values
        standardised = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-5)
        per_robot = (outcome.actions, outcome.log_probabilities, standardised, returns)
        summary = {
            "reward": float(experience.outcome.rewards.mean()),
            "explained_variance": float(1 - advantages.var() / returns.var()),
        }
        flat = (values.flatten(0, 1) for values in per_robot)
        return Batch(experience.moments, experience.advice, *flat), summary

    def _update(self, batch: Batch, critic_only: bool) -> Tensor:
        stage = self.stage
        with self.autocast():
            decision, _ = think(self.policy, batch.moments)
        assert decision.values is not None
        # Actions first: torch vectorises a softmax over so few entries only along a leading axis.
        log_chances = decision.logits.float().movedim(-1, 0).log_softmax(0)
        log_ratio = log_chances.gather(0, batch.actions[None])[0] - batch.log_probabilities
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - stage.clip, 1 + stage.clip)
        policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean()
        value_loss = 0.5 * (decision.values.float() - batch.returns).square().mean()
        entropy = -(log_chances.exp() * log_chances).sum(0).mean()
        if critic_only:
            value_loss.backward(inputs=list(self.policy.get_submodule("value_head").parameters()))
            self.step(stage.max_gradient_norm)
        else:
            loss = policy_loss + stage.value_weight * value_loss - stage.entropy_weight * entropy
            if batch.advice:
                imitation = self.policy.imitation_loss(
                    batch.moments.observation, decision, batch.advice
                )
                loss = loss + stage.imitation_weight * imitation
            self.descend(loss, stage.max_gradient_norm)
        with torch.no_grad():
            kl, clip_fraction = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            return torch.stack([policy_loss, value_loss, entropy, kl, clip_fraction])
