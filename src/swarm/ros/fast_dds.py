"""Fast DDS settings. ROS has no parameters for these, so they go through the environment."""

import os
import tempfile
from importlib.metadata import version
from typing import IO

#: rclpy's major version in each. The PyPI builds set no ROS_DISTRO.
HUMBLE, JAZZY = 3, 7
TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"

_PROFILES = '<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">{}</profiles>'
#: A writer with a full history would ask for an answer to every message. Ten a second will do.
_FEW_HEARTBEATS = """
<data_writer profile_name="few_heartbeats" is_default_profile="true">
  <qos><disable_heartbeat_piggyback>true</disable_heartbeat_piggyback></qos>
  <times><{period}><sec>0</sec><nanosec>100000000</nanosec></{period}></times>
</data_writer>
"""
#: The health check replaces the port of a process that stalls for a second, and some writers may
#: then go on using the old one. So it is put off for weeks: the nodes watch each other anyway.
_PATIENT_MEMORY = """
<transport_descriptors>
  <transport_descriptor>
    <transport_id>patient_memory</transport_id>
    <type>SHM</type>
    <healthy_check_timeout_ms>2000000000</healthy_check_timeout_ms>{room}
  </transport_descriptor>
</transport_descriptors>
<participant profile_name="simulation" is_default_profile="true">
  <rtps><userTransports><transport_id>patient_memory</transport_id></userTransports></rtps>
</participant>
"""
#: One hop's bundles for a large team overflow the usual 512 kB, and are then lost.
_ROOM = "<segment_size>33554432</segment_size><port_queue_capacity>4096</port_queue_capacity>"


def rclpy_release() -> int:
    return int(version("rclpy").split(".")[0])


def for_one_machine(large_team: bool) -> tuple[dict[str, str], IO[str] | None]:
    """The environment, and the temporary file that it names. A user's own profiles stand."""
    if any(os.environ.get(f"{name}_DEFAULT_PROFILES_FILE") for name in ("FASTRTPS", "FASTDDS")):
        return {}, None
    # Fast DDS 3, which came after Jazzy, renamed both.
    is_older = rclpy_release() <= JAZZY
    name, period = ("FASTRTPS", "heartbeatPeriod") if is_older else ("FASTDDS", "heartbeat_period")
    profiles = _FEW_HEARTBEATS.format(period=period)
    profiles += _PATIENT_MEMORY.format(room=_ROOM * large_team)
    file = tempfile.NamedTemporaryFile("w", prefix="swarm-dds-", suffix=".xml")  # noqa: SIM115
    print(_PROFILES.format(profiles), file=file, flush=True)
    return {f"{name}_DEFAULT_PROFILES_FILE": file.name}, file


def for_a_network() -> dict[str, str]:
    """Packets for a host that has left the network fill the socket. Fast DDS would then block the
    robot's only thread for seconds. Humble's has no such option in its environment.
    """
    transports = os.environ.get(TRANSPORTS_VARIABLE) or "DEFAULT"
    if rclpy_release() <= HUMBLE or transports not in ("DEFAULT", "UDPv4"):
        return {}
    return {TRANSPORTS_VARIABLE: f"{transports}?non_blocking=true&sockets_size=2MB"}
