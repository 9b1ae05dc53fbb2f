"""Keeping a simulation on its machine, and out of the way of any other."""

import os
import socket
import zlib
from dataclasses import dataclass
from typing import IO

from swarm.errors import InputError, SwarmError
from swarm.ros.launching import cyclone_dds, fast_dds
from swarm.ros.launching.launch_plan import LaunchPlan
from swarm.ros.launching.middleware import (
    CYCLONE_DDS,
    FAST_DDS,
    HUMBLE,
    MiddlewareSettings,
    chosen_middleware,
)

#: Higher domains use ports that Linux hands out to other programs.
LAST_DOMAIN = 101


@dataclass
class Claim:
    """It lasts for as long as this object, or a forked copy of it, does."""

    environment: dict[str, str]
    notice: str | None
    locks: list[socket.socket]
    profiles: IO[str] | None


def claim(plan: LaunchPlan) -> Claim:
    settings = _for_a_network(plan) if plan.reach == "network" else _for_one_machine(plan)
    locks: list[socket.socket] = []
    if plan.reach != "network" or plan.has_clock:
        domain, locks = _take_domain(plan)
        settings.environment["ROS_DOMAIN_ID"] = str(domain)
        if domain != _usual_domain():
            settings.notices.append(
                f"to keep clear of other swarms, this run has ROS_DOMAIN_ID={domain}"
            )
    return Claim(settings.environment, "; ".join(settings.notices) or None, locks, settings.file)


def _for_a_network(plan: LaunchPlan) -> MiddlewareSettings:
    if chosen_middleware() in FAST_DDS:
        return fast_dds.for_a_network(plan.rclpy_release)
    return MiddlewareSettings()


def _for_one_machine(plan: LaunchPlan) -> MiddlewareSettings:
    middleware = chosen_middleware()
    if middleware in FAST_DDS:
        settings = fast_dds.for_one_machine(plan.rclpy_release, plan.is_large)
    elif middleware == CYCLONE_DDS:
        settings = cyclone_dds.for_one_machine()
    else:
        raise InputError(
            f"cannot keep this run on this machine with the middleware {middleware}; set "
            f"RMW_IMPLEMENTATION to {FAST_DDS[0]} or {CYCLONE_DDS}, or run with --network "
            "(network:=true)"
        )
    settings.environment |= {
        # A ROS built from source may have another default, which these settings would not hold.
        "RMW_IMPLEMENTATION": middleware,
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
    }
    # Humble knows only this variable, and later releases warn that it is deprecated.
    if plan.rclpy_release <= HUMBLE:
        settings.environment["ROS_LOCALHOST_ONLY"] = "1"
    return settings


def _take_domain(plan: LaunchPlan) -> tuple[int, list[socket.socket]]:
    usual = _usual_domain()
    may_move = plan.reach in ("local", "apart")
    domains = [] if plan.reach == "apart" else [usual]
    if may_move and not _is_secured():
        domains += [domain for domain in range(LAST_DOMAIN, 0, -1) if domain != usual]
    names = [] if plan.reach == "network" else [str(zlib.crc32(plan.namespace.encode()))]
    if plan.has_clock:
        names.append("clock")
    for domain in domains:
        if locks := _lock([f"swarm-{domain}-{name}" for name in names]):
            return domain, locks
    if may_move and _is_secured():
        why = "real robots may be in" if plan.reach == "apart" else "another simulation has"
        raise InputError(
            f"{why} domain {usual}, and an SROS2 keystore is not valid in another; "
            "set ROS_SECURITY_ENABLE=false for this run, which stays on this machine"
        )
    if plan.has_clock:
        raise SwarmError(
            f"another simulation has this namespace or /clock in domain {usual}; "
            "set another ROS_DOMAIN_ID"
        )
    raise SwarmError("another simulation is running there; set another namespace or ROS_DOMAIN_ID")


def _usual_domain() -> int:
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal() or int(text) > 232:
        raise InputError(f"ROS_DOMAIN_ID: should be a number from 0 to 232 (got {text!r})")
    return int(text)


def _is_secured() -> bool:
    """ROS takes no other spelling of "true"."""
    enabled = os.environ.get("ROS_SECURITY_ENABLE") == "true"
    return enabled and bool(os.environ.get("ROS_SECURITY_KEYSTORE"))


def _lock(names: list[str]) -> list[socket.socket]:
    """Takes all of the names or none. An abstract socket name needs no file, and is free again
    however its owner dies.
    """
    locks = [socket.socket(socket.AF_UNIX) for _ in names]
    try:
        for lock, name in zip(locks, names, strict=True):
            lock.bind(f"\0{name}")
    except OSError:
        for lock in locks:
            lock.close()
        return []
    return locks
