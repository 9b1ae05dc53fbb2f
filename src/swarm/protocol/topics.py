"""Topic names. They are relative, so that each swarm can have a namespace."""

FRAMES = "swarm/frames"
RECEIPTS = "swarm/receipts"
LANDMARKS = "swarm/landmarks"
LINKS = "swarm/links"
READY = "swarm/ready"
RUN = "swarm/run"
MODEL = "swarm/model"
MARKERS = "swarm/markers"
ESTOP = "swarm/estop"
FORGET = "swarm/forget"
TRAINING = "swarm/training"
DIAGNOSTICS = "diagnostics"

#: The coordinate frame and the swarm name of every simulation. A real robot obeys neither.
SIMULATION = "simulation"
#: The usual coordinate frame of a site, by REP 105.
MAP = "map"


def robot_name(robot: int) -> str:
    return f"robot_{robot}"


def of_base(base: str, name: str) -> str:
    """`base` is a namespace, which may be absolute."""
    return f"{base.rstrip('/')}/{name}" if base else name


def odom(robot: int) -> str:
    return f"{robot_name(robot)}/odom"


def scan(robot: int) -> str:
    return f"{robot_name(robot)}/scan"


def inbox(robot: int) -> str:
    return f"{robot_name(robot)}/inbox"


def cmd_vel(robot: int) -> str:
    return f"{robot_name(robot)}/cmd_vel"


def status(robot: int) -> str:
    return f"{robot_name(robot)}/status"


def pause(robot: int) -> str:
    return f"{robot_name(robot)}/pause"
