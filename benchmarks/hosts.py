"""Test hosts: network namespaces with no route out, joined by a radio that can be made bad.

Each robot's host has two interfaces. `air` leads to a bridge in this process, which drops, delays
and partitions. `wire` leads only to the host of the simulated bases, as a robot's own cable would.
It needs root, and iproute2.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress

TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x0002 | 0x1000


def ip(*words: str) -> None:
    subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True)


def available() -> bool:
    name = f"swarm{os.getpid()}probe"
    try:
        ip("netns add", name)
        ip("netns delete", name)
    except (OSError, subprocess.CalledProcessError):
        return False
    return os.access("/dev/net/tun", os.W_OK)


class Hosts(ExitStack):
    def __init__(self, robots: int) -> None:
        super().__init__()
        self.loss = self.delay = 0.0
        #: The robots that are cut off from the rest.
        self.island: set[int] = set()
        #: Whether they still receive, and only what they send is lost.
        self.one_way = False
        self._robots, self._taps = robots, []
        self._closing = threading.Event()

    def __enter__(self) -> "Hosts":
        with ExitStack() as undo:
            undo.push(super().__enter__())
            self._build()
            undo.pop_all()
        return self

    def on(self, host: int | str) -> list[str]:
        """The prefix that runs a command on a robot's host, or on "bases"."""
        # Shared memory would bypass the network. Multicast cannot leave these namespaces.
        settings = ["FASTDDS_BUILTIN_TRANSPORTS=UDPv4", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]
        return ["ip", "netns", "exec", self._name(host), "env", *settings]

    def _name(self, host: int | str) -> str:
        return f"swarm{os.getpid()}-{host}"

    def _build(self) -> None:
        for host in ("bases", *range(self._robots)):
            ip("netns add", self._name(host))
            self.callback(ip, "netns delete", self._name(host))
            ip("-n", self._name(host), "link set lo up")
        bases = f"-n {self._name('bases')}"
        ip(bases, "link add wires type bridge")
        ip(bases, "address add 10.78.0.254/24 dev wires")
        ip(bases, "link set wires up")
        for robot in range(self._robots):
            here = f"-n {self._name(robot)}"
            ip(bases, f"link add port{robot} type veth peer name wire netns", self._name(robot))
            ip(bases, f"link set port{robot} master wires up")
            ip(bases, f"link set port{robot} type bridge_slave isolated on")
            ip(here, f"address add 10.78.0.{robot + 1}/24 dev wire")
            ip(here, "link set wire up")
            self._add_air(robot, here)
        bridge = threading.Thread(target=self._bridge)
        bridge.start()
        self.callback(bridge.join)
        self.callback(self._closing.set)

    def _add_air(self, robot: int, here: str) -> None:
        tap, name = os.open("/dev/net/tun", os.O_RDWR), f"air{os.getpid()}"
        self.callback(os.close, tap)
        fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
        self._taps.append(tap)
        ip(
            "link set",
            name,
            "netns",
            self._name(robot),
            "name air address",
            _address(robot).hex(":"),
        )
        ip(here, f"address add 10.77.0.{robot + 1}/24 dev air")
        ip(here, "link set air up")

    def _bridge(self) -> None:
        chance, in_flight = random.Random(0), deque()
        while not self._closing.is_set():
            wait = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else 0.1
            for tap in select.select(self._taps, [], [], wait)[0]:
                packet, sender = os.read(tap, 2048), self._taps.index(tap)
                for receiver in set(range(self._robots)) - {sender}:
                    addressed = packet[0] & 1 or packet[:6] == _address(receiver)
                    same_side = (sender in self.island) == (receiver in self.island)
                    passes = same_side or (self.one_way and receiver in self.island)
                    if addressed and passes and chance.random() >= self.loss:
                        in_flight.append((time.monotonic() + self.delay, receiver, packet))
            while in_flight and in_flight[0][0] <= time.monotonic():
                _, receiver, packet = in_flight.popleft()
                with suppress(OSError):
                    os.write(self._taps[receiver], packet)


def _address(robot: int) -> bytes:
    return bytes([2, 0, 0, 0, 0, robot + 1])
