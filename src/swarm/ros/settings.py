"""The parameters of the nodes that a simulation starts. This module needs no ROS."""

from pydantic import Field

from swarm.config import POLICY_HELP, Rate, Transport
from swarm.protocol.topics import SIMULATION
from swarm.validation import Checked, Integer, Number, UserPath
from swarm.world.dynamics import Dynamics
from swarm.world.settings import MAX_ROBOTS, Hops, Radius, TaskName

#: In real time, the hops share this much of a tick. The rest is for deciding and acting.
HOPS_SHARE = 0.85
#: A run ends if a node takes this long to start, or is silent for this long afterwards.
START_SECONDS, SILENCE_SECONDS = 60.0, 10.0
#: How often a starting node looks whether its topics are connected.
MATCH_SECONDS = 0.05


class RadioSettings(Checked):
    n: Integer = Field(6, ge=1, le=MAX_ROBOTS, description="number of robots")
    hops: Hops = Field(3, description="rounds of messages in a tick")
    rate: Rate = Field(10.0, description="ticks per second; 0 for lock step")
    delay: Integer = Field(0, ge=0, le=20, description="whole ticks that a frame takes to arrive")


class SimulatedRobotSettings(Checked):
    task: TaskName = Field("coverage", description="coverage, formation or line")
    id: Integer = Field(ge=0, lt=2**16, description="this robot's number, from 0")
    policy: str = Field("relay", description=POLICY_HELP)
    bag: UserPath | None = Field(None, description="take the policy from this bag")
    hops: Hops = Field(3, description="rounds of messages in a tick")
    rate: Rate = Field(10.0, description="ticks per second; 0 for lock step")
    transport: Transport = Field("radio", description="what carries frames: radio or peer")
    radius: Radius = Field(float("inf"), description="with peer transport, the radio range")
    senders: Integer = Field(
        1, ge=1, description="with peer transport, the frames that end a hop; no policy sees it"
    )
    swarm: str = Field(SIMULATION, description="the team's name; frames of other teams are dropped")
    acceleration: Number = Field(Dynamics.acceleration, gt=0, description="under full thrust")
    velocity_kept: Number = Field(Dynamics.velocity_kept, ge=0, lt=1, description="after a step")


class RecorderSettings(Checked):
    record: UserPath = Field(description="new folder to record a bag in")
    n: Integer = Field(6, ge=1, le=MAX_ROBOTS, description="number of robots")
