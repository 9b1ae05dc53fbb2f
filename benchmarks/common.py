"""What the benchmark commands share."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from swarm.training.checkpoint import RunState, read_state

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
SWARM = [sys.executable, "-m", "swarm"]
#: No run was trained or tuned on this seed.
SEED = 2027


def flags(**values: object) -> list[str]:
    return [
        word for key, value in values.items() for word in (f"--{key.replace('_', '-')}", str(value))
    ]


def swarm_json(*arguments: str) -> dict[str, Any]:
    output = subprocess.run([*SWARM, *arguments, "--json"], check=True, stdout=subprocess.PIPE)
    result: dict[str, Any] = json.loads(output.stdout)
    return result


def _checkpoint(model: Path) -> Path:
    return model.with_suffix(".run") / "checkpoint.safetensors"


def run_state(model: Path) -> RunState:
    return read_state(_checkpoint(model))


def finished_run(model: Path) -> RunState | None:
    state = run_state(model) if model.exists() else None
    return state if state and state.fraction == 1 else None


def train(task: str, out: Path, **values: object) -> None:
    """Train, or go on where an earlier call stopped."""
    if not finished_run(out):
        resume = ["--resume"] * _checkpoint(out).exists()
        subprocess.run([*SWARM, "train", task, *flags(out=out, **values), *resume], check=True)


def table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page: str, section: str, text: str) -> None:
    """Replace what stands between a section's two markers in a page of the docs."""
    start, end, path = f"<!-- {section} -->\n", f"<!-- end {section} -->", DOCS / page
    before, rest = path.read_text().split(start)
    path.write_text(f"{before}{start}{text}\n{end}{rest.split(end)[1]}")
    print(text)


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.split(":")[1].strip() for line in info if "model name" in line), platform.machine()
    )
    return f"{os.cpu_count()} cores of an {model}, Python {platform.python_version()}"


def curve(model: Path, tag: str) -> list[tuple[int, float]]:
    """(team steps, value) for a figure that training logged."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    log = EventAccumulator(str(model.with_suffix(".run")), size_guidance={"scalars": 0}).Reload()
    return [(event.step, event.value) for event in log.Scalars(tag)]


def axes(panels: int, rows: int = 1) -> tuple[Any, list[Any]]:
    from matplotlib.figure import Figure

    columns = -(-panels // rows)
    figure = Figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained", dpi=90)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]


def save_figure(figure: Any, name: str) -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / name)
