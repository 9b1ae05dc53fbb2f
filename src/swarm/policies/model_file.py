"""Model files: one safetensors file, whose metadata says what the weights are."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Json
from safetensors import SafetensorError, safe_open

from swarm.errors import InputError
from swarm.files import MEGABYTE, replacing
from swarm.validation import Checked, check

if TYPE_CHECKING:
    from torch import Tensor

MODEL_VERSION = 1
MAX_MODEL_BYTES = 256 * MEGABYTE


class ModelCard(Checked):
    """A model file's metadata."""

    format_version: int = MODEL_VERSION
    task: str
    policy: str
    architecture: Json[dict[str, Any]]
    command: str
    seed: int | None = None

    def metadata(self) -> dict[str, str]:
        values = self.model_dump(exclude_none=True)
        return {key: json.dumps(v) if isinstance(v, dict) else str(v) for key, v in values.items()}


def read_metadata(path: Path, kind: str, version: int) -> dict[str, str]:
    """The metadata of a file that this package wrote, without loading torch."""
    if not path.is_file():
        raise InputError(f"{path}: no such {kind} file")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_MODEL_BYTES // MEGABYTE} MB")
    try:
        with safe_open(path, "numpy") as file:
            metadata: dict[str, str] = file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: cut off, or not a safetensors {kind} ({error})") from error
    found = metadata.get("format_version")
    if found is None:
        raise InputError(f"{path}: not a swarm {kind}: its metadata has no format_version")
    if found != str(version):
        raise InputError(f"{path}: has format version {found!r:.20}; this swarm reads {version}")
    return metadata


def read_card(path: Path) -> ModelCard:
    return check(ModelCard, read_metadata(path, "model", MODEL_VERSION), path)


def write_tensors(path: Path, tensors: Mapping[str, "Tensor"], metadata: dict[str, str]) -> None:
    from safetensors.torch import save

    content = save({key: t.detach().cpu().contiguous() for key, t in tensors.items()}, metadata)
    with replacing(path) as draft:
        draft.write_bytes(content)
