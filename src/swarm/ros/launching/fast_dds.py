"""Fast DDS settings. ROS has no parameters for these, so they go through the environment."""

import os
import tempfile
from importlib.metadata import version
from typing import IO

#: rclpy's major version in each. The PyPI builds set no ROS_DISTRO.
HUMBLE, JAZZY = 3, 7
TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"

_NAMES = "FASTRTPS", "FASTDDS"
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
#: Discovery's datagrams span many packets, so that on a lossy network few arrive whole. Unlike the
#: transport's own limit, this one is for sending only, and other nodes' large datagrams still come.
_QUICK_DISCOVERY = """
<participant profile_name="real_robot" is_default_profile="true"><rtps>
  <builtin><discovery_config>
    <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
  </discovery_config></builtin>
  <propertiesPolicy><properties>
    <property><name>fastdds.max_message_size</name><value>1400</value></property>
  </properties></propertiesPolicy>
</rtps></participant>
"""
#: The environment, and the temporary file that it names.
Tuning = tuple[dict[str, str], IO[str] | None]


def rclpy_release() -> int:
    return int(version("rclpy").split(".")[0])


def for_one_machine(large_team: bool) -> Tuning:
    # Fast DDS 3, which came after Jazzy, renamed this and the profiles' variable.
    period = "heartbeatPeriod" if rclpy_release() <= JAZZY else "heartbeat_period"
    memory = _PATIENT_MEMORY.format(room=_ROOM * large_team)
    return _offer(_FEW_HEARTBEATS.format(period=period) + memory)


def for_a_network() -> Tuning:
    """Packets for a host that has left the network fill the socket. Fast DDS would then block the
    robot's only thread for seconds. Humble's has no such option in its environment.
    """
    environment, file = _offer(_QUICK_DISCOVERY)
    transports = os.environ.get(TRANSPORTS_VARIABLE) or "DEFAULT"
    if rclpy_release() > HUMBLE and transports in ("DEFAULT", "UDPv4"):
        environment[TRANSPORTS_VARIABLE] = f"{transports}?non_blocking=true&sockets_size=2MB"
    return environment, file


def _offer(profiles: str) -> Tuning:
    """A user's own profiles stand, be they named or in the working directory."""
    named = any(os.environ.get(f"{name}_DEFAULT_PROFILES_FILE") for name in _NAMES)
    if named or any(os.path.exists(f"DEFAULT_{name}_PROFILES.xml") for name in _NAMES):
        return {}, None
    file = tempfile.NamedTemporaryFile("w", prefix="swarm-dds-", suffix=".xml")  # noqa: SIM115
    print(_PROFILES.format(profiles), file=file, flush=True)
    name = "FASTRTPS" if rclpy_release() <= JAZZY else "FASTDDS"
    return {f"{name}_DEFAULT_PROFILES_FILE": file.name}, file
