"""The policy interface.

A tick is `encode`, then `speak` and `listen` for each hop, then `decide`. Training calls these on
a batch of teams. A robot's node calls them on a batch of one team with one robot: itself.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from swarm.validation import Checked
from swarm.world.dynamics import Dynamics

Memory = dict[str, Tensor]
State = TypeVar("State")


class Observation(NamedTuple):
    """All that a robot knows without messages."""

    ids: Tensor  # [teams, robots]
    clocks: Tensor  # [teams, robots]; rises each tick, and is not comparable between robots
    own: Tensor  # [teams, robots, features]; position, then velocity, for a mobile robot
    landmarks: Tensor  # [teams, landmarks, 2]

    @property
    def positions(self) -> Tensor:
        return self.own[..., :2]

    @property
    def velocities(self) -> Tensor:
        return self.own[..., 2:]


class Advice(NamedTuple):
    """What the central expert would do. Only the imitation loss sees it."""

    actions: Tensor  # [teams, robots, actions], as probabilities
    goals: Tensor  # [teams, robots, 2]
    whereabouts: Tensor  # [teams, robots, 2], the points that it measures the robots from


@dataclass
class Decision:
    logits: Tensor  # [teams, robots, actions]
    values: Tensor | None = None  # [teams, robots]; the expected return, needed for PPO
    goals: Tensor | None = None  # [teams, robots, 2]; the target that the robot has chosen
    memory: Memory = field(default_factory=dict)
    #: For display: weights over the last hop's senders, or over the ids in `attended`.
    attention: Tensor | None = None  # [teams, robots, others]
    attended: Tensor | None = None
    #: Whatever else the policy's own imitation loss needs.
    workings: Any = None


class Architecture(Checked):
    """The options that shape a policy. They are saved with its weights."""


class Policy(nn.Module, ABC, Generic[State]):
    name: ClassVar[str]
    architecture_type: ClassVar[type[Architecture]] = Architecture
    #: The most rows that a message can have, and the floats in each.
    message_rows = 1
    message_width: int
    #: Whether its decisions name a goal, which a real base can then drive to smoothly.
    gives_goals = False
    trains_in_bfloat16 = False

    def __init__(self, task: str, architecture: Architecture) -> None:
        super().__init__()
        self.task, self.architecture = task, architecture
        #: How the robot's own body moves. Whoever runs the policy sets it.
        self.dynamics = Dynamics()
        #: Whether anyone will look at a decision's attention.
        self.explains = False
        self._probe: Tensor
        self.register_buffer("_probe", torch.zeros(0), persistent=False)

    @classmethod
    def options_for(cls, task: str) -> dict[str, Any]:
        """The options of the architecture that follow from the task."""
        return {}

    def fresh_memory(self, teams: int, robots: int) -> Memory:
        """Tensors of [teams, robots, ...] that last between ticks. They start as zeros."""
        return {}

    @abstractmethod
    def encode(self, observation: Observation, memory: Memory) -> State: ...

    @abstractmethod
    def speak(self, state: State) -> Tensor:
        """[teams, robots, rows, message_width]. Rows of zeros are padding, and are not sent."""

    @abstractmethod
    def listen(self, state: State, messages: Tensor, heard: Tensor) -> State:
        """messages: [teams, senders, rows, message_width]; heard: [teams, robots, senders].

        A robot always hears its own message.
        """

    @abstractmethod
    def decide(self, state: State) -> Decision: ...

    def imitation_loss(
        self, observation: Observation, decision: Decision, advice: Advice
    ) -> Tensor:
        return functional.cross_entropy(
            decision.logits.float().flatten(0, 1), advice.actions.flatten(0, 1)
        )

    def evolved_parameters(self) -> list[nn.Parameter]:
        """The few weights that evolution strategies tune."""
        return []

    def tensor(self, values: Any) -> Tensor:
        """`values` on this policy's device and in its precision."""
        return torch.as_tensor(values, dtype=self._probe.dtype, device=self._probe.device)

    def message(self, state: State) -> Tensor:
        """What `speak` gives, at the precision of a frame."""
        spoken = self.speak(state)
        return spoken.float().double() if spoken.dtype == torch.float64 else spoken

    def for_acting(self) -> "Policy[State]":
        """Double precision keeps a robot alone and a robot in a batch on the same action."""
        return self.double().eval().requires_grad_(False)

    @property
    def device(self) -> torch.device:
        return self._probe.device
