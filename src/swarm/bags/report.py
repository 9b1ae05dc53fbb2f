"""A bag as one HTML page, with its data, styles and script inside."""

import base64
import json
import math
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader

from swarm.bags.recording import Recording, Tick
from swarm.errors import InputError
from swarm.files import replacing
from swarm.protocol.frame import read_header
from swarm.protocol.receipt import Receipt, Scene
from swarm.world.tasks import find_task

#: A longer bag is shown at every second tick, or every fourth, and so on. Totals count them all.
MOST_ROBOT_TICKS = 80_000
COORDINATE_DIGITS = 3


class Moment(NamedTuple):
    tick: int
    robots: int
    #: As text, which takes a tenth of the memory.
    json: bytes


def _as_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class Digest:
    """What the page shows, gathered tick by tick in bounded memory. Points are in the map."""

    def __init__(self, recording: Recording) -> None:
        self._card, self._task = recording.card, find_task(recording.card.task)
        self.ticks, self.stride = 0, 1
        self.moments: list[Moment] = []
        self._robot_ticks = 0
        #: For each (sender, receiver): the frames due, the frames heard, and their bytes.
        self.links: defaultdict[tuple[int, int], list[int]] = defaultdict(lambda: [0, 0, 0])
        self._scene: Scene | None = None
        self._episode = 0
        self._last_heard: dict[tuple[int, int], int] = {}

    def add(self, tick: Tick) -> None:
        if scene := next((receipt.scene for receipt in tick.receipts if receipt.scene), None):
            self._scene, self._episode = scene, self._episode + 1
        headers = {name[0]: read_header(data)[0] for name, data in tick.frames.items()}
        positions = {sender: (header.x, header.y) for sender, header in headers.items()}
        positions |= {receipt.robot: receipt.position for receipt in tick.receipts}
        for receipt in tick.receipts:
            self._count_traffic(receipt, tick, positions)
        if self._scene and self.ticks % self.stride == 0:
            shown = _as_json(self._moment(tick, positions, self._scene))
            self._keep(Moment(self.ticks, len(positions), shown))
        self.ticks += 1

    def _count_traffic(self, receipt: Receipt, tick: Tick, positions: dict[int, Any]) -> None:
        """In a simulation, frames are due from everyone in range. A real robot goes by sequence."""
        if self._card.n:
            for sender, position in positions.items():
                if (
                    sender != receipt.robot
                    and math.dist(position, receipt.position) <= self._card.radius
                ):
                    self.links[sender, receipt.robot][0] += self._card.hops
        for name in (name for hop in receipt.heard for name in hop):
            key = name[0], receipt.robot
            link = self.links[key]
            link[1] += 1
            link[2] += len(tick.frames.get(name, b""))
            if not self._card.n:
                before = self._last_heard.get(key, name[1] - 1)
                restarted = name[1] < before - 2 * self._card.hops
                link[0] += 1 if restarted else max(name[1] - before, 0)
                self._last_heard[key] = name[1] if restarted else max(name[1], before)

    def _moment(self, tick: Tick, positions: dict[int, Any], scene: Scene) -> dict[str, Any]:
        def in_map(points: Any) -> Any:
            return (scene.centre + scene.scale * np.array(points)).round(COORDINATE_DIGITS).tolist()

        robots: dict[int, dict[str, Any]] = {
            robot: {"at": [round(value, COORDINATE_DIGITS) for value in position]}
            for robot, position in sorted(positions.items())
        }
        for receipt in tick.receipts:
            robots[receipt.robot] |= {
                "goal": receipt.goal and in_map(receipt.goal),
                "heard": sorted({name[0] for hop in receipt.heard for name in hop}),
                "attention": receipt.attention,
            }
        team = (np.array([list(positions.values())]) - scene.centre) / scene.scale
        distance = scene.scale * float(self._task.distance(team, np.array([scene.landmarks]))[0])
        return {
            "index": self.ticks,
            "episode": self._episode,
            "step": tick.receipts[0].step,
            "landmarks": in_map(scene.landmarks),
            "distance": round(distance, COORDINATE_DIGITS),
            "robots": robots,
        }

    def _keep(self, moment: Moment) -> None:
        self.moments.append(moment)
        self._robot_ticks += moment.robots
        if self._robot_ticks > MOST_ROBOT_TICKS:
            self.stride *= 2
            self.moments = [kept for kept in self.moments if kept.tick % self.stride == 0]
            self._robot_ticks = sum(kept.robots for kept in self.moments)


def write_report(recording: Recording, path: Path) -> None:
    digest, card = Digest(recording), recording.card
    for tick in recording.ticks():
        digest.add(tick)
    if not digest.moments:
        raise InputError(f"{recording.path}: holds no tick from the start of an episode")
    data = b'{"moments":[%b],"links":%b,"secondsPerMoment":%b}' % (
        b",".join(moment.json for moment in digest.moments),
        _as_json([[*pair, *counts] for pair, counts in sorted(digest.links.items())]),
        _as_json(digest.stride / (card.rate or 10.0)),
    )
    templates = Environment(loader=PackageLoader("swarm.bags", "page"), autoescape=True)
    page = templates.get_template("report.html").render(
        name=recording.path.resolve().name,
        card=card,
        ticks=digest.ticks,
        stride=digest.stride,
        warning=recording.warning,
        data=base64.b64encode(zlib.compress(data)).decode(),
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
