"""Refusing an output path before the work that would fill it.

An output replaces only a file of its own kind. No command reads the kind of file that it writes,
unless it is told to resume or overwrite a model, so this keeps its inputs safe too.
"""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

from swarm.errors import InputError
from swarm.files import MEGABYTE

#: The files that make up a bag. A stray one in its folder would be read as part of it.
BAG_SUFFIXES = (".mcap", ".db3")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MEGABYTE)


def _is_trace(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return {"task.npy", "positions.npy", "actions.npy"} <= set(archive.namelist())


def _has_metadata(path: Path, key: bytes) -> bool:
    """It reads the header's text, so that a safetensors file that is cut off counts too."""
    header = _start_of(path)[8:]
    return header.startswith(b'{"__metadata__":') and b'"%b":"' % key in header


KINDS: dict[str, Callable[[Path], bool]] = {
    "trace": _is_trace,
    "GIF": lambda path: _start_of(path).startswith((b"GIF87a", b"GIF89a")),
    "web page": lambda path: _start_of(path).lower().startswith((b"<!doctype html", b"<html")),
    "swarm model": lambda path: _has_metadata(path, b"architecture"),
    "swarm checkpoint": lambda path: _has_metadata(path, b"run"),
}


def check_output(path: Path, kind: str) -> None:
    """`kind` is a key of KINDS. An empty file has nothing to lose, and may be replaced."""
    check_writable(path)
    try:
        is_safe = not path.exists() or (
            path.is_file() and (not path.stat().st_size or KINDS[kind](path))
        )
    except (OSError, zipfile.BadZipFile):
        is_safe = False
    if not is_safe:
        raise InputError(f"{path}: is not a {kind}, so it will not be replaced; name another file")


def check_apart(file: Path, other: Path | None) -> None:
    """Refuse a file that would stand in the way of another output of the same command."""
    if other and _real(file) in (_real(other), *_real(other).parents):
        raise InputError(f"{file}: is in the way of {other}, which this command also writes")


def check_not_in_bag(path: Path, bag: Path | None) -> None:
    is_bag_file = path.suffix in BAG_SUFFIXES or path.name == "metadata.yaml"
    if bag and is_bag_file and _real(bag) in (_real(path), _real(path.parent)):
        raise InputError(f"{path}: would spoil the bag {bag}; name another file")


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    nearest = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: cannot write in {nearest}")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
