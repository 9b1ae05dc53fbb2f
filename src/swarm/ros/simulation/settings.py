"""The parameters of the nodes that a simulation starts. This module needs no ROS."""

from pydantic import Field

from swarm.config import POLICY_HELP, Rate, RobotId, SwarmName, Transport
from swarm.protocol.topics import SIMULATION
from swarm.validation import Checked, Integer, Number, UserPath
from swarm.world.dynamics import Dynamics
from swarm.world.settings import Delay, Hops, Radius, TaskName, TeamSize

#: A run ends if a node takes this long to start, or is silent for this long afterwards.
START_SECONDS, SILENCE_SECONDS = 60.0, 10.0
#: How often a starting node looks whether its topics are connected.
MATCH_SECONDS = 0.05


class RadioSettings(Checked):
    n: TeamSize = 6
    hops: Hops = 3
    rate: Rate = 10.0
    delay: Delay = 0


class SimulatedRobotSettings(Checked):
    task: TaskName = "coverage"
    id: RobotId
    policy: str = Field("relay", description=POLICY_HELP)
    bag: UserPath | None = Field(None, description="take the policy from this bag")
    hops: Hops = 3
    rate: Rate = 10.0
    transport: Transport = "radio"
    radius: Radius = Field(float("inf"), description="with peer transport, the radio range")
    senders: Integer = Field(
        1, ge=1, description="with peer transport, the frames that end a hop; no policy sees it"
    )
    swarm: SwarmName = SIMULATION
    acceleration: Number = Field(Dynamics.acceleration, gt=0, description="under full thrust")
    velocity_kept: Number = Field(Dynamics.velocity_kept, ge=0, lt=1, description="after a step")
