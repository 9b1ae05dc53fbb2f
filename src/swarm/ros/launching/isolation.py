"""Keeping a simulation on its machine, and out of the way of any other."""

import os
import socket
import zlib
from dataclasses import dataclass
from typing import IO

from swarm.errors import InputError, SwarmError
from swarm.ros.launching import fast_dds
from swarm.ros.launching.launch_plan import LaunchPlan

#: Higher domains use ports that Linux hands out to other programs.
LAST_DOMAIN = 101


@dataclass
class Claim:
    """It lasts for as long as this object, or a forked copy of it, does."""

    environment: dict[str, str]
    notice: str | None = None
    lock: socket.socket | None = None
    profiles: IO[str] | None = None


def claim(plan: LaunchPlan) -> Claim:
    if plan.reach == "network":
        tuning, profiles = fast_dds.for_a_network()
        return Claim(tuning, profiles=profiles)
    local = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if fast_dds.rclpy_release() <= fast_dds.HUMBLE:
        local["ROS_LOCALHOST_ONLY"] = "1"
    tuning, profiles = fast_dds.for_one_machine(plan.is_large)
    usual = _usual_domain()
    others = [domain for domain in range(LAST_DOMAIN, 0, -1) if domain != usual]
    for domain in {"local": [usual, *others], "apart": others, "shared": [usual]}[plan.reach]:
        if lock := _lock(domain, plan.namespace):
            notice = f"to keep clear of other swarms, this run has ROS_DOMAIN_ID={domain}"
            environment = {**local, **tuning, "ROS_DOMAIN_ID": str(domain)}
            return Claim(environment, notice if domain != usual else None, lock, profiles)
    raise SwarmError("another simulation is running there; set another namespace or ROS_DOMAIN_ID")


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
