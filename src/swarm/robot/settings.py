"""The settings of a real robot's node, and of the simulated bases that stand in for hardware."""

from importlib.util import find_spec
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, Json, model_validator

from swarm.config import (
    POLICY_HELP,
    NewBag,
    Placement,
    RobotId,
    SwarmName,
    ViewedPlacement,
    check_namespace,
)
from swarm.validation import Checked, Integer, Number, Numbers
from swarm.world.settings import (
    Hops,
    LandmarkCount,
    Radius,
    Seed,
    TaskName,
    TeamSize,
)

#: Plans keep this gap between footprints. The wheels' own cap keeps the smaller one.
PLANNED_GAP, LEAST_GAP = 0.12, 0.05
#: Seconds from a robot's true position to its base acting on a command.
REACTION_SECONDS = 0.3
SourceName = Literal["odom", "pose", "tf", "localiser"]


def least_spacing(radius: float, other_radius: float) -> float:
    """How close two targets may be, for robots of these sizes to rest on them."""
    return radius + other_radius + PLANNED_GAP + 0.03


def _base_name(name: str) -> str:
    check_namespace(name.replace("{id}", "0"))
    return name


def _pose_as_list(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"x", "y", "yaw"}:
        return [value["x"], value["y"], value["yaw"]]
    return value


class DriveSettings(Checked):
    drive: Literal["holonomic", "diff"] = Field(
        "diff", description="diff, or holonomic for a base that can move sideways"
    )
    max_speed: Number = Field(0.2, gt=0, le=5, description="speed limit, m/s")
    max_acceleration: Number = Field(0.5, gt=0, le=20, description="acceleration limit, m/s^2")
    max_turn_rate: Number = Field(1.5, gt=0, le=10, description="turn limit, rad/s")
    max_turn_acceleration: Number = Field(
        4.0, gt=0, le=50, description="limit on changes of the turn rate, rad/s^2"
    )
    robot_radius: Number = Field(0.15, gt=0, le=5, description="radius of a robot's footprint, m")
    avoid: bool = Field(True, description="keep clear of the other robots")
    goal_tolerance: Number = Field(
        0.02, ge=0.005, le=1, description="a robot rests within this of its goal, m"
    )
    cmd_vel_type: Literal["auto", "TwistStamped", "Twist"] = Field(
        "auto", description="TwistStamped, Twist, or auto for the one that the base subscribes to"
    )
    formation_radius: Number = Field(0.5, gt=0, le=1000, description="the polygon's radius, m")

    @property
    def stopping_seconds(self) -> float:
        """From top speed, with the time to react."""
        return REACTION_SECONDS + self.max_speed / self.max_acceleration

    @property
    def stopping_distance(self) -> float:
        return self.max_speed * (REACTION_SECONDS + self.max_speed / (2 * self.max_acceleration))


class TeamSettings(DriveSettings):
    task: TaskName = "coverage"
    policy: str = Field("relay", description=POLICY_HELP)
    hops: Hops = Field(3, ge=1)
    rate: Number = Field(10.0, ge=5, le=100, description="ticks per second")
    radius: Radius = Field(float("inf"), description="ignore messages from further than this, m")
    transport: Literal["peer"] = Field("peer", description="real robots have no central radio")
    swarm: SwarmName = "swarm"
    radio_range: Radius = Field(
        float("inf"), description="robots within this many metres always hear each other"
    )
    use_sim_time: bool = Field(False, description="time everything by /clock")

    @model_validator(mode="after")
    def _hears_in_time(self) -> "TeamSettings":
        needed = least_spacing(self.robot_radius, self.robot_radius) + 3 * self.stopping_distance
        if self.avoid and self.radio_range < needed:
            raise ValueError(
                f"radio_range: robots of this size and speed need {needed:.2f} m to stop in time"
            )
        return self


class RealRobotSettings(TeamSettings):
    #: A robot changes its own copy when its limits are set.
    model_config = ConfigDict(frozen=False)

    id: RobotId
    base: Annotated[str, AfterValidator(_base_name)] = Field(
        "robot_{id}", max_length=150, description="namespace of the base's topics, as in tb3_{id}"
    )
    pose_source: Literal["auto", SourceName] = Field(
        "auto", description="odom, pose, tf, localiser, or auto for the first that is in the map"
    )
    base_frame: str | None = Field(
        None, description="the base's frame in TF (default: that of its odometry, or base_link)"
    )
    frame_prefix: str = Field("", description="put before the names of the base's frames in TF")
    wait_for: Integer | None = Field(
        None, ge=0, description="how many other robots there are; it hears them all before moving"
    )
    odom_origin: Annotated[Numbers, BeforeValidator(_pose_as_list)] | None = Field(
        None,
        min_length=3,
        max_length=3,
        description="x,y,yaw of the odometry frame in the landmarks' frame, if they differ",
    )
    odom_timeout: Number = Field(
        0.22, ge=0.02, le=2, description="seconds without odometry before the robot stops"
    )
    record: NewBag = None

    @model_validator(mode="after")
    def _has_its_source(self) -> "RealRobotSettings":
        if self.pose_source == "tf" and not find_spec("tf2_ros"):
            raise ValueError("pose_source: tf needs tf2_ros, which comes with a ROS 2 install")
        return self

    @property
    def base_name(self) -> str:
        return self.base.replace("{id}", str(self.id))


class DeploySettings(Placement, RealRobotSettings):
    pass


class BasesSettings(DriveSettings):
    task: TaskName = "coverage"
    n: TeamSize = 6
    landmarks: LandmarkCount = None
    arena: Number = Field(4.0, ge=2, le=1000, description="side of the square site, m")
    episodes: Integer = Field(3, ge=0, description="sets of landmarks to take; 0 until Ctrl-C")
    episode_seconds: Number = Field(120.0, gt=0, description="seconds before an episode fails")
    seed: Seed = Field(0, description="seed of the starts and the landmarks")
    as_json: bool = Field(False, alias="json", description="print the result as one JSON object")
    real_time_factor: Number = Field(
        1.0, ge=0.01, le=10, description="simulated seconds in a real one, at most"
    )
    publish_clock: bool = False
    #: Each robot's own, where a parameter file makes them differ.
    fleet: Json[list[DriveSettings]] | None = None

    def drive_of(self, robot: int) -> DriveSettings:
        return self.fleet[robot] if self.fleet else self


class RehearsalSettings(ViewedPlacement, BasesSettings, TeamSettings):
    robots: bool = Field(True, description="start the robots' nodes too; off to start your own")
    simulator: Literal["kinematic", "gazebo"] = Field(
        "kinematic", description="what moves the bases: kinematic, or gazebo"
    )

    @property
    def has_clock(self) -> bool:
        return self.use_sim_time or self.simulator == "gazebo" or self.real_time_factor != 1
