"""Everything that defines a world. Each field is also a flag, a launch argument and a parameter."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from swarm.validation import Checked, Integer, Number, refuse_bool
from swarm.world.dynamics import Dynamics
from swarm.world.tasks import Task, find_task

MAX_ROBOTS = 256
MAX_LANDMARKS = 256
MAX_HOPS = 16
MAX_DELAY = 20
MAX_COORDINATE = 10_000.0


def _known_task(name: str) -> str:
    find_task(name)
    return name


TaskName = Annotated[
    str, AfterValidator(_known_task), Field(description="coverage, formation or line")
]
Radius = Annotated[float, Field(ge=0, allow_inf_nan=True), BeforeValidator(refuse_bool)]
Hops = Annotated[Integer, Field(ge=0, le=MAX_HOPS, description="rounds of messages in a tick")]
TeamSize = Annotated[Integer, Field(ge=1, le=MAX_ROBOTS, description="number of robots")]
LandmarkCount = Annotated[
    Integer | None,
    Field(ge=1, le=MAX_LANDMARKS, description="number of landmarks to cover (default: n)"),
]
Delay = Annotated[
    Integer, Field(ge=0, le=MAX_DELAY, description="whole ticks that a frame takes to arrive")
]
Seed = Annotated[Integer, Field(ge=0, lt=2**63)]


class WorldSettings(Checked):
    task: TaskName = "coverage"
    n: TeamSize = 6
    landmarks: LandmarkCount = None
    arena: Number | None = Field(
        None, gt=0, le=MAX_COORDINATE, description="side of the square arena (default: the task's)"
    )
    starts: Literal["uniform", "clustered"] = Field(
        "uniform", description="where robots start: uniform or clustered"
    )
    max_steps: Integer = Field(50, ge=1, le=100_000, description="steps before an episode fails")
    radius: Radius | None = Field(None, description="radio range, or inf (default: the task's)")
    hops: Hops = 3
    dropout: Number = Field(0.0, ge=0, le=1, description="chance that a link is cut, both ways")
    dropout_period: Integer = Field(10, ge=1, description="steps between draws of the cut links")
    loss: Number = Field(0.0, ge=0, le=1, description="chance that a robot misses a frame")
    delay: Delay = 0
    sensing_noise: Number = Field(
        0.0, ge=0, le=10, description="standard deviation of the position and velocity sensed"
    )
    actuation_noise: Number = Field(
        0.0, ge=0, le=10, description="standard deviation of thrust, as a share of full thrust"
    )
    acceleration: Number = Field(
        Dynamics.acceleration, gt=0, le=100, description="acceleration under full thrust"
    )
    velocity_kept: Number = Field(
        Dynamics.velocity_kept, ge=0, lt=1, description="share of velocity left after a step"
    )
    leave_step: Integer | None = Field(
        None, ge=0, description="step at which the last robot leaves the team for good"
    )
    join_step: Integer | None = Field(
        None, ge=0, description="step until which the last robot is switched off"
    )

    @model_validator(mode="after")
    def _suits_the_task(self) -> "WorldSettings":
        rules, leaving = self.rules, self.leave_step is not None
        if self.n - leaving < rules.min_robots:
            raise ValueError(f"n: {self.task} needs at least {rules.min_robots + leaving} robots")
        if rules.landmark_count and self.landmarks not in (None, rules.landmark_count):
            raise ValueError(f"landmarks: {self.task} takes exactly {rules.landmark_count}")
        if self.side < rules.min_arena:
            raise ValueError(f"arena: {self.task} needs at least {rules.min_arena}")
        if leaving and self.join_step is not None:
            raise ValueError("set leave_step or join_step, not both")
        if self.team_changes_at >= self.max_steps:
            raise ValueError("leave_step and join_step must come before max_steps")
        return self

    @property
    def rules(self) -> Task:
        return find_task(self.task)

    @property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.acceleration, self.velocity_kept)

    @property
    def side(self) -> float:
        return self.rules.arena if self.arena is None else self.arena

    @property
    def radio_range(self) -> float:
        return self.rules.radius if self.radius is None else self.radius

    @property
    def landmark_count(self) -> int:
        return self.rules.landmark_count or self.landmarks or self.n

    @property
    def team_changes_at(self) -> int:
        return self.leave_step or self.join_step or 0
