"""Fast DDS settings. ROS has no parameters for these, so they go through the environment."""

import os
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from swarm.errors import InputError
from swarm.ros.launching import fast_dds_profiles
from swarm.ros.launching.middleware import JAZZY, MiddlewareSettings

TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"

#: Fast DDS 3, which came after Jazzy, renamed this variable. Kilted falls back on the old name.
_OLD_VARIABLE, _NEW_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_SKIP_VARIABLE = "SKIP_DEFAULT_XML_FILE"
#: A server or easy mode overrides ROS's discovery range, and an environment file can name either.
_NO_SERVERS = {
    "FASTDDS_ENVIRONMENT_FILE": "",
    "ROS2_EASY_MODE": "",
    "ROS_DISCOVERY_SERVER": "",
    "ROS_SUPER_CLIENT": "",
    TRANSPORTS_VARIABLE: "DEFAULT",
}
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


def for_one_machine(release: int, large_team: bool) -> MiddlewareSettings:
    """A user's own profiles stand, but for the settings that could reach another machine."""
    settings = MiddlewareSettings(dict(_NO_SERVERS))
    paths = _own_files(release, settings)
    try:
        own = fast_dds_profiles.read(paths)
    except ValueError as error:
        # Fast DDS's parser is more lenient, so it might still find peers in the file.
        raise InputError(
            f"cannot check that your Fast DDS profiles stay on this machine ({error}); "
            "mend the file, or run with --network (network:=true)"
        ) from error
    if removed := fast_dds_profiles.remove_network_settings(own):
        settings.notices.append(
            f"to stay on this machine, this run ignores the network settings in {_listed(paths)} "
            f"({', '.join(removed)})"
        )
    if fast_dds_profiles.is_empty(own):
        period = "heartbeatPeriod" if release <= JAZZY else "heartbeat_period"
        memory = _PATIENT_MEMORY.format(room=_ROOM * large_team)
        _use(_PROFILES.format(_FEW_HEARTBEATS.format(period=period) + memory), release, settings)
    else:
        settings.notices.append(_own_profiles_notice(paths))
        if removed:
            _use(ElementTree.tostring(own, encoding="unicode"), release, settings)
    return settings


def for_a_network(release: int) -> MiddlewareSettings:
    """Packets for a host that has left the network fill the socket. Fast DDS would then block the
    robot's only thread for seconds. Humble's has no such option in its environment.
    """
    settings = MiddlewareSettings()
    transports = os.environ.get(TRANSPORTS_VARIABLE) or "DEFAULT"
    if release >= JAZZY and transports in ("DEFAULT", "UDPv4"):
        options = "non_blocking=true&sockets_size=2MB"
        settings.environment[TRANSPORTS_VARIABLE] = f"{transports}?{options}"
    paths = _own_files(release, settings)
    try:
        has_own = not fast_dds_profiles.is_empty(fast_dds_profiles.read(paths))
    except ValueError:
        # Fast DDS will either read the file or say what is wrong with it.
        has_own = True
    if has_own:
        settings.notices.append(_own_profiles_notice(paths))
    else:
        _use(_PROFILES.format(_QUICK_DISCOVERY), release, settings)
    return settings


def _own_files(release: int, settings: MiddlewareSettings) -> list[Path]:
    """The files that this release of Fast DDS would read, in its order."""
    named = os.environ.get(_OLD_VARIABLE)
    if release > JAZZY:
        named = os.environ.get(_NEW_VARIABLE) or named
    paths = [named] if named else []
    if named and not os.path.exists(named):
        settings.notices.append(f"your Fast DDS profiles file {named} does not exist")
    if not os.environ.get(_SKIP_VARIABLE, "").startswith("1"):
        paths.append(f"DEFAULT_{'FASTRTPS' if release <= JAZZY else 'FASTDDS'}_PROFILES.xml")
    # Fast DDS reads a file only once, even if the variable names the one in the working directory.
    return list(dict.fromkeys(Path(path).resolve() for path in paths if os.path.exists(path)))


def _use(profiles: str, release: int, settings: MiddlewareSettings) -> None:
    """Has Fast DDS read these profiles and no others."""
    file = tempfile.NamedTemporaryFile(  # noqa: SIM115
        "w", encoding="utf-8", prefix="swarm-dds-", suffix=".xml"
    )
    print(profiles, file=file, flush=True)
    settings.file = file
    settings.environment[_SKIP_VARIABLE] = "1"
    if release <= JAZZY:
        settings.environment[_OLD_VARIABLE] = file.name
    else:
        settings.environment |= {_NEW_VARIABLE: file.name, _OLD_VARIABLE: ""}


def _own_profiles_notice(paths: list[Path]) -> str:
    return f"the Fast DDS profiles in {_listed(paths)} are used instead of swarm's tuning"


def _listed(paths: list[Path]) -> str:
    return " and ".join(map(str, paths))
