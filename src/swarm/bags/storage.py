"""The raw messages of a rosbag2 folder, in MCAP or sqlite3, whole or cut off."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mcap.records import Channel, Header, Message
from mcap.stream_reader import StreamReader

from swarm.bags.writer import LIBRARY
from swarm.errors import InputError
from swarm.outputs import BAG_SUFFIXES

MAX_RECORD_BYTES = 2**29


class RawMessage(NamedTuple):
    topic: str
    data: bytes


class Storage:
    """It reads the files directly, since a killed recorder leaves neither index nor metadata."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        candidates = path.iterdir() if path.is_dir() else [path]
        self._files = sorted((p for p in candidates if p.suffix in BAG_SUFFIXES), key=_split_number)
        if not self._files:
            raise InputError(f"{path}: not a bag: it has no .mcap or .db3 file")
        #: After a full read: the files that end early or are damaged.
        self.cut_off: list[Path] = []
        #: Whether swarm's own recorder wrote it, which misses nothing.
        self.is_own = False

    def __iter__(self) -> Iterator[RawMessage]:
        self.cut_off = []
        for path in self._files:
            try:
                yield from self._mcap(path) if path.suffix == ".mcap" else self._sqlite(path)
            except PermissionError as error:
                raise InputError(f"{path}: {error.strerror}") from error
            except Exception:  # the parsers and decompressors have no error type in common
                self.cut_off.append(path)

    def _mcap(self, path: Path) -> Iterator[RawMessage]:
        topics: dict[int, str] = {}
        with path.open("rb") as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
            for record in reader.records:
                if isinstance(record, Message):
                    yield RawMessage(topics[record.channel_id], record.data)
                elif isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Header):
                    self.is_own = record.library == LIBRARY

    @staticmethod
    def _sqlite(path: Path) -> Iterator[RawMessage]:
        query = "SELECT name, data FROM messages m JOIN topics t ON topic_id = t.id ORDER BY m.id"
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            yield from map(RawMessage._make, database.execute(query))


def _split_number(path: Path) -> tuple[int, str]:
    number = re.search(r"\d+$", path.stem)
    return int(number[0]) if number else 0, path.name
