"""Where a run's traffic may go, under each middleware and whatever the user has set."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import background, call, needs_ros

from swarm.errors import InputError, SwarmError
from swarm.ros.launching.isolation import claim
from swarm.ros.launching.launch_plan import LaunchPlan, NodeSpec

HUMBLE, JAZZY, KILTED = 3, 7, 9
OLD_VARIABLE, NEW_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
#: An address reserved for documentation. Only a node in a closed network namespace is given it.
ELSEWHERE = "192.0.2.2"
NAMESPACE, OTHER_NAMESPACE = f"/test_{os.getpid()}", f"/other_{os.getpid()}"


def locator(address):
    return f"<locator><udpv4><address>{address}</address><port>7412</port></udpv4></locator>"


def profiles(rtps="", before="", after=""):
    return f"""<?xml version="1.0" encoding="UTF-8" ?>
    <dds><profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">{before}
      <participant profile_name="mine" is_default_profile="true"><rtps>{rtps}</rtps></participant>
    {after}</profiles></dds>"""


def with_peers(*addresses):
    peers = f"<initialPeersList>{''.join(map(locator, addresses))}</initialPeersList>"
    return profiles(f"<name>kept</name><builtin>{peers}</builtin>")


def with_transport(kind, options=""):
    name = "<transport_id>extra</transport_id>"
    transport = f"<transport_descriptor>{name}<type>{kind}</type>{options}</transport_descriptor>"
    return profiles(
        f"<name>kept</name><userTransports>{name}</userTransports>",
        before=f"<transport_descriptors>{transport}</transport_descriptors>",
    )


def white_list(address):
    return f"<interfaceWhiteList><address>{address}</address></interfaceWhiteList>"


#: Each with a text that must not reach Fast DDS.
LEAKY_PROFILES = {
    "peer": (with_peers("127.0.0.1", ELSEWHERE), ELSEWHERE),
    "peer by variable": (with_peers("${ROBOT}"), "ROBOT"),
    "server": (
        profiles(
            "<name>kept</name><builtin><discovery_config>"
            "<discoveryProtocol>SUPER_CLIENT</discoveryProtocol>"
            f"<discoveryServersList>{locator('127.0.0.1')}</discoveryServersList>"
            "</discovery_config></builtin>"
        ),
        "discovery",
    ),
    "easy mode": (profiles(f"<name>kept</name><easy_mode_ip>{ELSEWHERE}</easy_mode_ip>"), "easy"),
    "large data": (
        profiles("<name>kept</name><builtinTransports>LARGE_DATA</builtinTransports>"),
        "LARGE_DATA",
    ),
    "multicast reader": (
        profiles(
            "<name>kept</name>",
            after='<data_reader profile_name="r" is_default_profile="true"><multicastLocatorList>'
            "<locator><udpv4/></locator></multicastLocatorList></data_reader>",
        ),
        "multicast",
    ),
    "UDP": (with_transport("UDPv4"), "extra"),
    "UDP on an interface": (with_transport("UDPv4", white_list(ELSEWHERE)), "extra"),
    "TCP": (with_transport("TCPv4", white_list("127.0.0.1")), "extra"),
}
LOCAL_PROFILES = {
    "local peer": with_peers("127.0.0.1"),
    "shared memory": with_transport("SHM", "<segment_size>1048576</segment_size>"),
    "loopback": with_transport("UDPv4", white_list("127.0.0.1")),
}


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for variable in list(os.environ):
        if variable.startswith(("FASTDDS_", "FASTRTPS_", "CYCLONEDDS_", "RMW_", "ROS_SECURITY_")):
            monkeypatch.delenv(variable)
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")


@pytest.fixture
def own_profiles(monkeypatch, tmp_path):
    """Writes a profiles file, and names it in the variable that every release reads."""

    def write(text):
        (tmp_path / "mine.xml").write_text(text)
        monkeypatch.setenv(OLD_VARIABLE, str(tmp_path / "mine.xml"))

    return write


def claimed(reach="local", namespace=NAMESPACE, nodes=(), **options):
    return claim(LaunchPlan(list(nodes), namespace, reach, **options))


def given_profiles(run):
    assert run.profiles.name in run.environment.values()
    return Path(run.profiles.name).read_text()


@pytest.mark.parametrize("reach", ["local", "apart", "shared", "network"])
def test_a_simulation_stays_on_this_machine_unless_asked(reach):
    environment = claimed(reach).environment
    assert (environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST") == (reach != "network")
    assert (environment.get("ROS_DOMAIN_ID", "7") == "7") == (reach != "apart")


@pytest.mark.parametrize("middleware", ["rmw_fastrtps_cpp", "rmw_cyclonedds_cpp"])
@pytest.mark.parametrize("release", [HUMBLE, JAZZY])
def test_only_humble_gets_its_own_variable(release, middleware, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    environment = claimed(rclpy_release=release).environment
    assert environment.get("ROS_LOCALHOST_ONLY") == ("1" if release == HUMBLE else None)


@pytest.mark.parametrize(
    "variable",
    [
        "FASTDDS_BUILTIN_TRANSPORTS",
        "FASTDDS_ENVIRONMENT_FILE",
        "ROS2_EASY_MODE",
        "ROS_DISCOVERY_SERVER",
        "ROS_STATIC_PEERS",
        "ROS_SUPER_CLIENT",
    ],
)
def test_only_a_simulation_overrides_the_users_discovery(variable, monkeypatch):
    monkeypatch.setenv(variable, "mine")
    assert claimed().environment[variable] in ("", "DEFAULT")
    assert variable not in claimed("network").environment


@pytest.mark.parametrize("middleware", ["rmw_zenoh_cpp", "rmw_connextdds"])
def test_other_middlewares_are_refused_unless_the_network_is_asked_for(middleware, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    with pytest.raises(InputError, match=f"{middleware}.*RMW_IMPLEMENTATION.*network:=true"):
        claimed()
    assert claimed("network").environment == {}


@pytest.mark.parametrize(
    ("installed", "chosen"),
    [
        ([], "rmw_fastrtps_cpp"),
        (["rmw_cyclonedds_cpp", "rmw_fastrtps_cpp"], "rmw_fastrtps_cpp"),
        (["rmw_connextdds", "rmw_cyclonedds_cpp"], "rmw_cyclonedds_cpp"),
        (["rmw_zenoh_cpp"], None),
    ],
)
def test_an_unnamed_middleware_is_found_and_pinned(installed, chosen, monkeypatch, tmp_path):
    index = tmp_path / "share/ament_index/resource_index/rmw_typesupport"
    index.mkdir(parents=True)
    for name in ["rmw_implementation", *installed]:
        (index / name).touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path / 'absent'}:{tmp_path}")
    if chosen:
        assert claimed().environment["RMW_IMPLEMENTATION"] == chosen
    else:
        with pytest.raises(InputError, match="rmw_zenoh_cpp"):
            claimed()


def test_cyclone_gets_room_for_a_team_and_none_of_the_users_peers(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    assert claimed().notice is None
    monkeypatch.setenv("CYCLONEDDS_URI", "peers.xml")
    assert claimed("network").environment == {}
    run = claimed()
    assert "MaxAutoParticipantIndex" in run.environment["CYCLONEDDS_URI"]
    assert "peers.xml" not in run.environment["CYCLONEDDS_URI"]
    assert "ignores CYCLONEDDS_URI" in run.notice


def test_a_second_simulation_moves_or_is_refused():
    first = claimed()
    assert claimed(namespace=OTHER_NAMESPACE).environment["ROS_DOMAIN_ID"] == "7"
    second = claimed()
    assert f"ROS_DOMAIN_ID={second.environment['ROS_DOMAIN_ID']}" in second.notice
    assert second.environment["ROS_DOMAIN_ID"] != first.environment["ROS_DOMAIN_ID"]
    with pytest.raises(SwarmError, match="another simulation"):
        claimed("shared")


def test_two_clocks_never_share_a_domain():
    first = claimed(has_clock=True)
    second = claimed(namespace=OTHER_NAMESPACE, has_clock=True)
    assert second.environment["ROS_DOMAIN_ID"] != first.environment["ROS_DOMAIN_ID"]
    for reach in ("shared", "network"):
        with pytest.raises(SwarmError, match="/clock"):
            claimed(reach, OTHER_NAMESPACE, has_clock=True)
    # The attempts that failed have left that namespace free.
    assert claimed("shared", OTHER_NAMESPACE).notice is None


def test_a_secured_simulation_never_leaves_its_keystores_domain(monkeypatch):
    monkeypatch.setenv("ROS_SECURITY_ENABLE", "true")
    monkeypatch.setenv("ROS_SECURITY_KEYSTORE", "keys")
    first = claimed()
    assert first.environment["ROS_DOMAIN_ID"] == "7"
    for reach in ("local", "apart"):
        with pytest.raises(InputError, match=r"keystore.*ROS_SECURITY_ENABLE=false"):
            claimed(reach)
    monkeypatch.setenv("ROS_SECURITY_ENABLE", "false")
    assert claimed("apart").environment["ROS_DOMAIN_ID"] != "7"


@pytest.mark.parametrize("reach", ["local", "network"])
@pytest.mark.parametrize(
    ("release", "place", "is_read"),
    [
        (JAZZY, OLD_VARIABLE, True),
        (JAZZY, NEW_VARIABLE, False),
        (JAZZY, "DEFAULT_FASTRTPS_PROFILES.xml", True),
        (JAZZY, "DEFAULT_FASTDDS_PROFILES.xml", False),
        (KILTED, OLD_VARIABLE, True),
        (KILTED, NEW_VARIABLE, True),
        (KILTED, "DEFAULT_FASTRTPS_PROFILES.xml", False),
        (KILTED, "DEFAULT_FASTDDS_PROFILES.xml", True),
    ],
)
def test_own_profiles_stand_where_fast_dds_reads_them(release, place, is_read, reach, monkeypatch):
    Path(place).write_text(LOCAL_PROFILES["shared memory"])
    if not place.endswith(".xml"):
        monkeypatch.setenv(place, place)
    run = claimed(reach, rclpy_release=release)
    assert any("PROFILES" in variable for variable in run.environment) != is_read
    assert (f"{place} are used instead" in (run.notice or "")) == is_read


@pytest.mark.parametrize("name", LOCAL_PROFILES)
def test_profiles_that_stay_on_the_machine_are_untouched(name, own_profiles):
    own_profiles(LOCAL_PROFILES[name])
    assert claimed().profiles is None


@pytest.mark.parametrize("name", LEAKY_PROFILES)
def test_only_a_simulation_drops_the_network_settings_of_profiles(name, own_profiles):
    text, leak = LEAKY_PROFILES[name]
    own_profiles(text)
    assert claimed("network").profiles is None
    run = claimed()
    assert leak in text and leak not in given_profiles(run)
    assert "<name>kept</name>" in given_profiles(run)
    assert "ignores the network settings in" in run.notice


def test_profiles_in_the_working_directory_are_cleaned_too(own_profiles):
    own_profiles(profiles(after='<topic profile_name="named"><kind>NO_KEY</kind></topic>'))
    Path("DEFAULT_FASTDDS_PROFILES.xml").write_text(with_peers(ELSEWHERE))
    run = claimed(rclpy_release=KILTED)
    assert "NO_KEY" in given_profiles(run) and "kept" in given_profiles(run)
    assert ELSEWHERE not in given_profiles(run)
    assert run.environment["SKIP_DEFAULT_XML_FILE"] == "1"


@pytest.mark.parametrize(("reach", "tuning"), [("local", "healthy"), ("network", "max_message")])
@pytest.mark.parametrize("text", [profiles(), ""], ids=["as on a TurtleBot 4", "blank"])
def test_an_empty_profile_does_not_cost_the_tuning(text, reach, tuning, own_profiles):
    own_profiles(text)
    run = claimed(reach)
    assert tuning in given_profiles(run) and run.notice is None


def test_a_missing_profiles_file_is_named(monkeypatch):
    monkeypatch.setenv(OLD_VARIABLE, "absent.xml")
    run = claimed()
    assert "absent.xml does not exist" in run.notice and "healthy" in given_profiles(run)


def test_a_simulation_refuses_profiles_that_it_cannot_check(own_profiles):
    own_profiles("<dds><!-- a -- b --></dds>")
    with pytest.raises(InputError, match=r"mine\.xml.*network:=true"):
        claimed()
    assert claimed("network").profiles is None


#: Starts a node in a network namespace whose one link leads nowhere, and counts the IPv4 packets
#: on that link. A node announces itself as it starts, and again as it ends.
CLOSED_NETWORK = f"""
import socket, subprocess
# Shared memory would otherwise still reach the nodes outside.
subprocess.run(["mount", "-t", "tmpfs", "none", "/dev/shm"], check=True)
for command in [
    "link set lo up",
    "link add name near type veth peer name far",
    "address add 192.0.2.1/24 dev near",
    "link set near up",
    "link set far up",
    "neighbour add {ELSEWHERE} lladdr 02:00:00:00:00:02 dev near",
    "route add default dev near",
]:
    subprocess.run(["ip", *command.split()], check=True)
link = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
link.bind(("far", 0x0800))
import rclpy, select
rclpy.init()
node = rclpy.create_node("n")
sent = select.select([link], [], [], 0.5)[0]
node.destroy_node()
rclpy.shutdown()
print("leaked" if sent or select.select([link], [], [], 0)[0] else "silent")
"""


@pytest.fixture(scope="module")
def closed_network():
    """Runs one node there with the given variables, and gives its output."""
    unshare = ["unshare", "--map-root-user", "--net", "--mount"]
    probe = [*unshare, "ip", "link", "add", "name", "near", "type", "veth", "peer", "name", "far"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")

    def run(environment):
        done = call(*unshare, sys.executable, "-c", CLOSED_NETWORK, env=os.environ | environment)
        return done.stdout + done.stderr

    return run


@needs_ros
def test_the_closed_network_shows_a_leak(closed_network, own_profiles):
    own_profiles(with_peers(ELSEWHERE))
    assert "leaked" in closed_network({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"})


@needs_ros
@pytest.mark.parametrize("name", LEAKY_PROFILES)
def test_fast_dds_reads_cleaned_profiles_and_sends_nothing(name, closed_network, own_profiles):
    own_profiles(LEAKY_PROFILES[name][0])
    run = claimed()
    output = closed_network(run.environment)
    assert "silent" in output and "XML" not in output


@needs_ros
def test_an_environment_file_cannot_name_a_server(closed_network, monkeypatch):
    Path("servers.json").write_text(f'{{"ROS_DISCOVERY_SERVER": "{ELSEWHERE}"}}')
    monkeypatch.setenv("FASTDDS_ENVIRONMENT_FILE", "servers.json")
    run = claimed()
    assert "silent" in closed_network(run.environment)


@needs_ros
@pytest.mark.parametrize(("reach", "robots"), [("local", 12), ("local", 13), ("network", 1)])
def test_fast_dds_reads_the_tuning_without_complaint(reach, robots, own_profiles):
    own_profiles(profiles())
    run = claimed(reach, nodes=[NodeSpec("robots", "robots", {"ids": list(range(robots))})])
    assert ("segment_size" in given_profiles(run)) == (robots > 12)
    program = "import rclpy; rclpy.init(); rclpy.create_node('n').destroy_node()"
    # Humble would not stay on this machine with the tests' discovery range alone.
    local = {"ROS_LOCALHOST_ONLY": "1"}
    started = call(sys.executable, "-c", program, env=os.environ | run.environment | local)
    assert "XML" not in started.stdout + started.stderr
    assert "PROFILES" not in started.stdout + started.stderr


def shared_memory_ports(pid):
    """Each by its inode, which a replacement would change."""
    mappings = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {line.split()[4] for line in mappings if "/dev/shm/fast" in line and "_port" in line}


@needs_ros
def test_a_stalled_node_keeps_its_shared_memory_ports(monkeypatch):
    # In a domain of its own. Other tests' ports would be mapped too, and may go at any time.
    monkeypatch.setenv("ROS_DOMAIN_ID", "23")
    # Slow, so that the stall doesn't catch a thread with a port's lock in hand.
    options = ["--n", 2, "--rate", 2, "--max-steps", 2, "--episodes", 0]
    with background("run", "coverage", *options) as run:
        run.wait_for("episode 1")
        simulator = run.children()[0]
        ports = shared_memory_ports(simulator)
        for stall in (signal.SIGSTOP, signal.SIGCONT):
            os.kill(simulator, stall)
            time.sleep(4)
        assert ports and ports <= shared_memory_ports(simulator)
        run.ctrl_c()
        assert run.finish() == 0, run.output
