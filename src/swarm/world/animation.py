"""A trace, drawn as a GIF."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from swarm.files import replacing
from swarm.world.arrays import Array
from swarm.world.trace import Trace

EPISODES_SHOWN, STEPS_SHOWN = 3, 200
PIXELS, SUPERSAMPLING = 360, 2
STEP_MILLISECONDS, PAUSE_MILLISECONDS = 100, 900
ROBOT, TRAIL, LANDMARK, LINK, TEXT = "#1f6fd6", "#a9c8f0", "#8a8f98", "#c4e6cf", "#333333"


def write_gif(trace: Trace, path: Path) -> None:
    images, durations = zip(*_pictures(trace), strict=True)
    with replacing(path) as draft:
        images[0].save(
            draft, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0
        )


def _pictures(trace: Trace) -> Iterator[tuple[Image.Image, int]]:
    for episode, landmarks in enumerate(trace.landmarks):
        steps = int((trace.actions[episode, :, 0] >= 0).sum())
        paths = trace.positions[episode, : steps + 1]
        points = np.concatenate([paths.reshape(-1, 2), landmarks])
        centre, side = (
            (points.min(0) + points.max(0)) / 2,
            1.2 * max(np.ptp(points, axis=0).max(), 1),
        )
        size = PIXELS * SUPERSAMPLING
        paths, landmarks = (
            ((p - centre) / side * [1, -1] + 0.5) * size for p in (paths, landmarks)
        )
        for step in range(steps + 1):
            links = trace.links[episode, min(step, steps - 1)]
            image = _draw(
                paths[: step + 1], landmarks, links, f"episode {episode + 1}, step {step}"
            )
            yield image, PAUSE_MILLISECONDS if step == steps else STEP_MILLISECONDS


def _draw(paths: Array, landmarks: Array, links: Array, caption: str) -> Image.Image:
    size, robots = PIXELS * SUPERSAMPLING, paths[-1]
    image, dot = Image.new("RGB", (size, size), "white"), size / (50 + len(robots))
    pen = ImageDraw.Draw(image)
    for pair in np.argwhere(np.triu(links)):
        pen.line(robots[pair].ravel().tolist(), LINK, 2)
    for path in paths.swapaxes(0, 1):
        pen.line(path.ravel().tolist(), TRAIL, 4)
    for point in landmarks:
        pen.ellipse([*point - 1.6 * dot, *point + 1.6 * dot], outline=LANDMARK, width=4)
    for point in robots:
        pen.ellipse([*point - dot, *point + dot], ROBOT)
    pen.text((14, 10), caption, TEXT, font_size=24)
    return image.reduce(SUPERSAMPLING).quantize(32)
