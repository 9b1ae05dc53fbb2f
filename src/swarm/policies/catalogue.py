"""From what a user writes after `--policy` to a policy. Finding one does not load torch."""

import json
import zlib
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from swarm.errors import InputError
from swarm.files import share_directory
from swarm.plugins import installed
from swarm.policies.model_file import ModelCard, read_card, write_tensors
from swarm.policies.table import MAX_ROWS
from swarm.validation import check
from swarm.world.tasks import find_task

if TYPE_CHECKING:
    from swarm.policies.base import Policy

HAND_WRITTEN = {
    "gossip": "swarm.policies.gossip:Gossip",
    "gossip-drift": "swarm.policies.gossip:DriftingGossip",
}
LEARNED = {
    "relay": "swarm.policies.relay:Relay",
    "thesis": "swarm.policies.thesis:Thesis",
    "no-comm": "swarm.policies.slides:NoComm",
    "comm-vector": "swarm.policies.slides:CommVector",
    "comm-attention": "swarm.policies.slides:CommAttention",
    **installed("policies"),
}
#: These keep a table with a row for each teammate.
TABULAR = ("relay", *HAND_WRITTEN)


def locate(policy: str, task: str) -> str:
    """A hand-written policy's name, or the path of a model for `task`."""
    if policy in HAND_WRITTEN:
        return policy
    path = _shipped(policy, task) if policy in LEARNED else Path(policy).expanduser()
    if not path.exists():
        names = ", ".join([*LEARNED, *HAND_WRITTEN])
        raise InputError(f"policy: {policy!r} is neither a model file nor one of {names}")
    card = read_card(path)
    if card.task != task:
        raise InputError(f"{path}: is a model for {card.task}, not for {task}")
    if card.policy not in LEARNED:
        raise InputError(f"{path}: needs the policy {card.policy!r}, which is not installed")
    return str(path.absolute())


def check_limits(policy: str, task: str, robots: int, landmarks: int | None = None) -> None:
    """Refuse a team, or a number of landmarks, that the policy cannot serve."""
    where = locate(policy, task)
    card = None if where in HAND_WRITTEN else read_card(Path(where))
    check_table_size(card.policy if card else where, task, robots)
    expected = card.architecture.get("appended_landmarks") if card else None
    if expected and landmarks not in (None, expected):
        raise InputError(f"landmarks: {policy} takes exactly {expected}, not {landmarks}")


def check_table_size(name: str, task: str, robots: int) -> None:
    if name in TABULAR and robots > MAX_ROWS and find_task(task).targets_depend_on_team:
        raise InputError(
            f"n: {name} keeps track of at most {MAX_ROWS} robots, and {task} needs it to count "
            f"all {robots}"
        )


def _shipped(policy: str, task: str) -> Path:
    path = share_directory() / "models" / f"{policy}_{task}.safetensors"
    if not path.exists():
        raise InputError(
            f"policy: no {policy} model is shipped for {task}; "
            f"make one with: swarm train {task} --policy {policy} --out MODEL"
        )
    return path


def build(name: str, task: str, options: dict[str, Any], source: object = None) -> "Policy[Any]":
    """A policy with fresh weights."""
    kind = resolve_name({**HAND_WRITTEN, **LEARNED}[name])
    options = {**kind.options_for(task), **options}
    policy: Policy[Any] = kind(task, check(kind.architecture_type, options, source))
    return policy


def load(policy: str, task: str) -> "Policy[Any]":
    from safetensors.torch import load_file

    where = locate(policy, task)
    if where in HAND_WRITTEN:
        return build(where, task, {})
    card = read_card(Path(where))
    loaded, weights = build(card.policy, task, card.architecture, where), load_file(where)
    try:
        loaded.load_state_dict(weights)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()
        raise InputError(
            f"{where}: the weights do not fit the architecture: {cause:.200}"
        ) from error
    for key, value in loaded.state_dict().items():
        if not value.isfinite().all():
            raise InputError(f"{where}: the weights of {key} are not finite")
    return loaded


def load_for_acting(policy: str, task: str) -> "Policy[Any]":
    locate(policy, task)  # a wrong name is refused before the wait for torch

    import torch

    # A robot's sums are too small to gain from threads, and it shares the cores with others.
    torch.set_num_threads(1)
    return load(policy, task).for_acting()


def save(policy: "Policy[Any]", path: Path, command: str, seed: int | None) -> None:
    card = ModelCard.model_validate(
        {
            "task": policy.task,
            "policy": policy.name,
            "architecture": policy.architecture.model_dump_json(),
            "command": command,
            "seed": seed,
        }
    )
    weights = {key: value.float() for key, value in policy.state_dict().items()}
    write_tensors(path, weights, card.metadata())


def checksum(policy: "Policy[Any]", swarm: str) -> int:
    """Equal for robots that can understand each other's messages, and belong together."""
    total = zlib.crc32(json.dumps([swarm, policy.task, policy.name]).encode())
    for _, weights in sorted(policy.state_dict().items()):
        total = zlib.crc32(weights.float().numpy(force=True).tobytes(), total)
    return total
