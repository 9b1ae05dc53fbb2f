"""Finding the package's own files, and reading and writing users' files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swarm.errors import InputError, SwarmError

MEGABYTE = 2**20


def share_directory() -> Path:
    """The folder with models/ and config/: the checkout, or share/swarm once installed."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "swarm"):
            if (folder / "package.xml").is_file() and (folder / "config" / "train").is_dir():
                return folder
    raise SwarmError("the package's models and config folders are missing: install it again")


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB")
    return content


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise SwarmError(f"{path}: {error.strerror}") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()
