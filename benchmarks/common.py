"""What the benchmark commands share."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
SWARM = [sys.executable, "-m", "swarm"]
#: No run was trained or tuned on this seed.
SEED = 2027


def flags(**values: object) -> list[str]:
    return [word for key, value in values.items() for word in (f"--{key.replace('_', '-')}", str(value))]


def swarm_json(*arguments: str) -> dict[str, Any]:
    output = subprocess.run([*SWARM, *arguments, "--json"], check=True, stdout=subprocess.PIPE)
    result: dict[str, Any] = json.loads(output.stdout)
    return result


def train(task: str, out: Path, **values: object) -> None:
    """Train, or go on where an earlier call stopped."""
    resume = ["--resume"] if (out.with_suffix(".run") / "checkpoint.safetensors").exists() else []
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
    model = next((line.split(":")[1].strip() for line in info if "model name" in line), platform.machine())
    return f"{os.cpu_count()} cores of an {model}, Python {platform.python_version()}"
