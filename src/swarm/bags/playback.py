"""Which of a bag's ticks to play to live robots."""

from collections.abc import Iterator
from typing import NamedTuple

from swarm.bags.recording import Recording, Tick
from swarm.bags.settings import PlayerSettings
from swarm.errors import InputError
from swarm.protocol.receipt import Scene


class PlayedTick(NamedTuple):
    tick: Tick
    scene: Scene
    #: Whether the robots forget all they knew before it.
    begins: bool
    #: False for a tick before the one sought, which is hurried through to rebuild memories.
    shown: bool


def robots_to_play(recording: Recording, settings: PlayerSettings) -> list[int]:
    """Deployed robots share no ticks, so only one of them can be played at a time."""
    size = recording.card.n
    if size is None:
        first = next(recording.ticks()).receipts[0].robot
        return [first if settings.robot is None else settings.robot]
    if settings.robot is not None and settings.robot >= size:
        raise InputError(f"robot: {recording.path} has robots 0 to {size - 1}")
    return list(range(size)) if settings.robot is None else [settings.robot]


def ticks_to_play(recording: Recording, robots: list[int], seek: int) -> Iterator[PlayedTick]:
    start = _last_beginning(recording, robots, seek)
    scene, any_shown = None, False
    for index, tick in enumerate(recording.ticks()):
        new_scene = _scene_of(tick, robots) if index >= start else None
        scene = new_scene or scene
        if scene and any(receipt.robot in robots for receipt in tick.receipts):
            any_shown |= index >= seek
            yield PlayedTick(tick, scene, new_scene is not None, index >= seek)
    if not any_shown:
        raise InputError(
            f"{recording.path}: has no tick to play, for those robots, from tick {seek} on"
        )


def _scene_of(tick: Tick, robots: list[int]) -> Scene | None:
    return next((r.scene for r in tick.receipts if r.scene and r.robot in robots), None)


def _last_beginning(recording: Recording, robots: list[int], seek: int) -> int:
    start = 0
    for index, tick in enumerate(recording.ticks()):
        start = index if _scene_of(tick, robots) else start
        if index == seek:
            return start
    raise InputError(f"seek: {recording.path} has only {index + 1} ticks")
