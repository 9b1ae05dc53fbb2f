"""What a robot publishes after each tick: its action, and all that led to it."""

from typing import Annotated

from pydantic import Field

from swarm.protocol.frame import FrameName
from swarm.validation import Checked
from swarm.world.dynamics import ACTION_COUNT, Dynamics

Point = tuple[float, float]
#: A teammate's id, and where it stands in the policy's coordinates.
Standing = tuple[int, float, float]


class Scene(Checked):
    """What stays the same from one reset of a robot's memory to the next."""

    #: In the policy's coordinates, as is the observation.
    landmarks: list[Point] = Field(min_length=1)
    dynamics: Dynamics = Dynamics()
    #: A point of the policy's lies at `centre + scale * point` in the map.
    centre: Point = (0.0, 0.0)
    scale: float = 1.0


class Receipt(Checked):
    robot: int = Field(ge=0, lt=2**16)
    tick: int
    #: Ticks since the memory was reset. Step 0 carries the scene.
    step: int
    scene: Scene | None = None
    clock: int
    observation: tuple[float, float, float, float]
    position: Point
    action: Annotated[int, Field(ge=0, lt=ACTION_COUNT)]
    goal: Point | None = None
    attention: dict[int, float] = {}
    #: For each hop, the frame that it sent and the frames that it took in.
    said: list[FrameName]
    heard: list[list[FrameName]]
    #: Teammates that sent no messages, and whose places it kept.
    standing: list[Standing] = []
    #: Whether a hop's deadline passed before all that was due had come.
    late: bool = False
