"""A bag as a run: its card, its policy, and its ticks one after another, in bounded memory."""

import struct
import tempfile
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from swarm.bags.settings import BAG_VERSION, RunCard
from swarm.bags.storage import Storage
from swarm.errors import InputError
from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.protocol.frame import BadFrame, FrameName, name_of, read_header
from swarm.protocol.receipt import Receipt
from swarm.validation import Model, explain

if TYPE_CHECKING:
    from swarm.policies.base import Policy

STRING, BYTES = "std_msgs/msg/String", "std_msgs/msg/UInt8MultiArray"
#: A tick is handed on once this many later ones have begun, whatever it still lacks.
TICKS_OF_GRACE = 50
FRAMES_KEPT = 20_000


@dataclass
class Tick:
    receipts: list[Receipt]
    #: The frames that the receipts name, as far as the bag has them.
    frames: dict[FrameName, bytes]
    #: Whether the recording may have ended before all of this tick was written.
    at_ragged_end: bool


class Recording:
    def __init__(self, path: Path) -> None:
        self.path, self._storage = path, Storage(path)
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self.card, self._model, self._namespace = self._read_run()

    def load_policy(self) -> "Policy[Any]":
        """The policy, as it behaved when the bag was recorded."""
        policy = self._load_weights()

        from swarm.policies.tabular import TablePolicy

        if isinstance(policy, TablePolicy):
            policy.cyclic_stamps = self.card.format_version >= 2
        return policy

    def _load_weights(self) -> "Policy[Any]":
        if self.card.hand_written:
            return catalogue.load_for_acting(self.card.hand_written, self.card.task)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.safetensors"
            path.write_bytes(self._model)
            try:
                return catalogue.load_for_acting(str(path), self.card.task)
            except InputError as error:
                raise InputError(
                    str(error).replace(str(path), f"{self.path}: its model")
                ) from error

    @property
    def warning(self) -> str | None:
        """After reading every tick: what was wrong with the files, if anything."""
        names = ", ".join(path.name for path in self._storage.cut_off)
        return f"{self.path}: {names} is cut off or damaged; read up to there" if names else None

    def ticks(self) -> Iterator[Tick]:
        frames: OrderedDict[FrameName, bytes] = OrderedDict()
        pending: deque[dict[int, Receipt]] = deque()
        frames_kept = max(FRAMES_KEPT, 2 * TICKS_OF_GRACE * (self.card.n or 0) * self.card.hops)
        frame_topic, receipt_topic = (
            self._namespace + topics.FRAMES,
            self._namespace + topics.RECEIPTS,
        )
        empty = True
        for topic, data in self._storage:
            if topic == frame_topic:
                self._keep_frame(frames, self._payload(data, BYTES).tobytes(), frames_kept)
            elif topic == receipt_topic:
                empty = False
                self._file_receipt(pending, self._parse(Receipt, self._payload(data, STRING)))
                if len(pending) > TICKS_OF_GRACE:
                    yield _tick(pending.popleft(), frames, at_ragged_end=False)
        if empty:
            raise InputError(
                f"{self.path}: holds no tick" + ("; it is cut off" if self.warning else "")
            )
        ragged = bool(self._storage.cut_off) or not self._storage.is_own
        while pending:
            yield _tick(pending.popleft(), frames, ragged)

    def _file_receipt(self, pending: deque[dict[int, Receipt]], receipt: Receipt) -> None:
        """Simulated robots share a tick count. Deployed ones are grouped as they come."""
        place = len(pending)
        for index in reversed(range(len(pending))):
            group = pending[index]
            tick = next(iter(group.values())).tick
            joins = tick == receipt.tick if self.card.n else receipt.robot not in group
            if joins:
                group[receipt.robot] = receipt
                return
            if self.card.n is None or tick < receipt.tick:
                break
            place = index
        pending.insert(place, {receipt.robot: receipt})

    @staticmethod
    def _keep_frame(frames: OrderedDict[FrameName, bytes], data: bytes, most: int) -> None:
        try:
            frames[name_of(read_header(data)[0], data)] = data
        except BadFrame:
            return
        if len(frames) > most:
            frames.popitem(last=False)

    def _read_run(self) -> tuple[RunCard, bytes, str]:
        card, models, namespace = None, {}, ""
        for topic, data in self._storage:
            if topic.endswith("/" + topics.RUN) and not card:
                card, namespace = self._read_card(data), topic.removesuffix(topics.RUN)
            elif topic.endswith("/" + topics.MODEL):
                models[topic.removesuffix(topics.MODEL)] = self._payload(data, BYTES).tobytes()
            if card and (card.hand_written or namespace in models):
                return card, models.get(namespace, b""), namespace
        lacking = topics.MODEL if card else topics.RUN
        if self._storage.cut_off:
            raise InputError(f"{self.path}: empty, cut off or damaged before {lacking} was written")
        raise InputError(f"{self.path}: not a swarm bag: it has no message on {lacking}")

    def _read_card(self, data: bytes) -> RunCard:
        text = self._payload(data, STRING)
        version = self._parse(Versioned, text).format_version
        if not 1 <= version <= BAG_VERSION:
            raise InputError(
                f"{self.path}: has format version {version}; this swarm reads 1 to {BAG_VERSION}"
            )
        card = self._parse(RunCard, text)
        if card.hand_written and card.hand_written not in catalogue.HAND_WRITTEN:
            raise InputError(
                f"{self.path}: needs the policy {card.hand_written!r:.40}, which is unknown"
            )
        return card

    def _payload(self, data: bytes, message_type: str) -> Any:
        try:
            return self._types.deserialize_cdr(data, message_type).data  # type: ignore[attr-defined]
        except (SerdeError, ValueError, IndexError, AssertionError, struct.error) as error:
            raise InputError(
                f"{self.path}: a message is not the {message_type} it should be"
            ) from error

    def _parse(self, model: type[Model], text: str) -> Model:
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"{self.path}: a damaged message: {explain(error)}") from error


class Versioned(BaseModel):
    format_version: int


def _tick(group: dict[int, Receipt], frames: dict[FrameName, bytes], at_ragged_end: bool) -> Tick:
    receipts = [group[robot] for robot in sorted(group)]
    names = {name for r in receipts for hop in (r.said, *r.heard) for name in hop}
    return Tick(receipts, {name: frames[name] for name in names if name in frames}, at_ragged_end)
