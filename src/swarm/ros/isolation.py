"""Keeping a simulation on its machine, and out of the way of any other."""

import os
import socket
import zlib
from dataclasses import dataclass
from importlib.metadata import version

from swarm.errors import InputError, SwarmError
from swarm.files import share_directory
from swarm.ros.team import Team

#: Higher domains use ports that Linux hands out to other programs.
LAST_DOMAIN = 101
#: rclpy's major version in each. The PyPI builds set no ROS_DISTRO.
HUMBLE, JAZZY = 3, 7
TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"


@dataclass
class Claim:
    """It lasts for as long as this object, or a forked copy of it, does."""

    environment: dict[str, str]
    notice: str | None = None
    lock: socket.socket | None = None


def claim(team: Team) -> Claim:
    if team.reach == "network":
        return Claim(_never_block_on_a_lost_host())
    local = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if _rclpy_release() <= HUMBLE:
        local["ROS_LOCALHOST_ONLY"] = "1"
    if team.is_large:
        profile = str(share_directory() / "config" / "large_team_dds.xml")
        # Fast DDS 3, which came after Jazzy, renamed the variable and warns about the old name.
        prefix = "FASTRTPS" if _rclpy_release() <= JAZZY else "FASTDDS"
        local[f"{prefix}_DEFAULT_PROFILES_FILE"] = profile
    usual = _usual_domain()
    others = [domain for domain in range(LAST_DOMAIN, 0, -1) if domain != usual]
    for domain in {"local": [usual, *others], "apart": others, "shared": [usual]}[team.reach]:
        if lock := _lock(domain, team.namespace):
            notice = f"to keep clear of other swarms, this run has ROS_DOMAIN_ID={domain}"
            return Claim(
                {**local, "ROS_DOMAIN_ID": str(domain)}, notice if domain != usual else None, lock
            )
    raise SwarmError("another simulation is running there; set another namespace or ROS_DOMAIN_ID")


def _never_block_on_a_lost_host() -> dict[str, str]:
    """Packets for a host that has left the network fill the socket. Fast DDS would then block the
    robot's only thread for seconds. Humble's has no such option in its environment.
    """
    if _rclpy_release() <= HUMBLE:
        return {}
    transports = os.environ.get(TRANSPORTS_VARIABLE) or "DEFAULT"
    is_plain = transports in ("DEFAULT", "UDPv4")
    return (
        {TRANSPORTS_VARIABLE: f"{transports}?non_blocking=true&sockets_size=2MB"}
        if is_plain
        else {}
    )


def _rclpy_release() -> int:
    return int(version("rclpy").split(".")[0])


def _usual_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal() or int(text) > 232:
        raise InputError(f"ROS_DOMAIN_ID: should be a number from 0 to 232 (got {text!r})")
    return int(text)


def _lock(domain: int, namespace: str) -> socket.socket | None:
    """An abstract socket name needs no file, and is free again however its owner dies."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0swarm-{domain}-{zlib.crc32(namespace.encode())}")
    except OSError:
        lock.close()
        return None
    return lock
