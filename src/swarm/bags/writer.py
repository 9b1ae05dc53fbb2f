"""Writing a rosbag2 folder in MCAP, so that a crash loses only the last moment."""

import queue
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore
from ruamel.yaml import YAML

from swarm.errors import SwarmError
from swarm.files import replacing

LIBRARY = "swarm"
FLUSH_SECONDS = 0.4
MAX_BACKLOG = 100_000
#: What `ros2 bag play` offers: reliable and transient local, as the simulation's topics are.
_FOR_EVER = "{sec: 9223372036, nsec: 854775807}"
QOS = (
    "- {history: 1, depth: 100, reliability: 1, durability: 1, liveliness: 1, "
    f"deadline: {_FOR_EVER}, lifespan: {_FOR_EVER}, liveliness_lease_duration: {_FOR_EVER}, "
    "avoid_ros_namespace_conventions: false}"
)
Entry = tuple[str, str, int, bytes]


class BagWriter:
    """The disk is written from a thread of its own, so that a slow one never delays a robot."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, f"{folder.name}_0.mcap"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            file = (folder / self._name).open("xb")
        except OSError as error:
            raise SwarmError(f"{folder}: cannot record there: {error.strerror}") from error
        #: Why recording ended early, if it did.
        self.failure: str | None = None
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._backlog: queue.SimpleQueue[Entry] = queue.SimpleQueue()
        self._channels: dict[tuple[str, str], int] = {}
        self._schemas: dict[str, int] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first = self._last = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._drain, args=(file,), daemon=True)
        self._thread.start()

    def write(self, topic: str, message_type: str, data: bytes) -> None:
        """`data` is a message serialised as CDR."""
        if self._backlog.qsize() > MAX_BACKLOG:
            self.failure = f"{self._folder}: recording stopped: the disk cannot keep up"
        if not self.failure:
            self._last = max(time.time_ns(), self._last + 1)
            self._first = self._first or self._last
            self._backlog.put((topic, message_type, self._last, data))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _drain(self, file: BinaryIO) -> None:
        try:
            with file:
                writer = Writer(file)
                writer.start(profile="ros2", library=LIBRARY)
                closing = False
                while not closing:
                    writer.flush()
                    closing = self._closing.wait(FLUSH_SECONDS)
                    for _ in range(self._backlog.qsize()):
                        self._add(writer, *self._backlog.get())
                writer.finish()
            self._write_metadata()
        except (OSError, SwarmError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.failure = f"{self._folder}: recording stopped: {cause}"

    def _add(self, writer: Writer, topic: str, message_type: str, stamp: int, data: bytes) -> None:
        if message_type not in self._schemas:
            definition, _ = self._types.generate_msgdef(message_type, ros_version=2)
            self._schemas[message_type] = writer.register_schema(
                message_type, "ros2msg", definition.encode()
            )
        key = topic, message_type
        if key not in self._channels:
            schema, about = self._schemas[message_type], {"offered_qos_profiles": QOS}
            self._channels[key] = writer.register_channel(topic, "cdr", schema, about)
        writer.add_message(self._channels[key], stamp, data, stamp)
        self._counts[key] += 1

    def _write_metadata(self) -> None:
        def span() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": message_type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": QOS,
                },
                "message_count": count,
            }
            for (topic, message_type), count in self._counts.items()
        ]
        # Version 5 is the latest that every ROS 2 release from Humble on can read.
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            **span(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **span()}],
        }
        with replacing(self._folder / "metadata.yaml") as draft:
            YAML().dump({"rosbag2_bagfile_information": information}, draft)
