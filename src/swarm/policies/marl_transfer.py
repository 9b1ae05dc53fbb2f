"""Reading the checkpoints that the thesis's authors released with sumitsk/marl_transfer."""

import io
from pathlib import Path

import torch
from torch import Tensor

from swarm.errors import InputError
from swarm.files import read_bytes
from swarm.policies.model_file import MAX_MODEL_BYTES
from swarm.policies.thesis import Thesis, ThesisArchitecture

#: Their index of each of our actions: they list -x before +x, and -y before +y.
THEIR_ACTIONS = [0, 2, 1, 4, 3]
TASK_BY_INPUTS = {4: "coverage", 6: "formation", 8: "line"}
OUR_LAYERS = {
    "encoder.0": "encoder",
    "entity_encoder.0": "entity_encoder",
    "entity_update.0": "entities.update",
    "update.0": "messages.update",
    "dist.linear": "policy_head.2",
    "messages": "messages",
    "entity_messages": "entities",
}
OUR_MATRICES = {"W_query": "query", "W_key": "key", "W_val": "value", "W_out": "output"}


def read_checkpoint(path: Path) -> Thesis:
    content = io.BytesIO(read_bytes(path, MAX_MODEL_BYTES))
    try:
        theirs = torch.load(content, weights_only=True, map_location="cpu")["models"][0]
        policy = _convert(theirs)
    except Exception as error:  # torch reports a damaged pickle in many different ways
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.80}"
        raise InputError(f"{path}: cut off, or not a marl_transfer checkpoint ({cause})") from error
    if not all(weights.isfinite().all() for weights in policy.parameters()):
        raise InputError(f"{path}: its weights are not finite")
    return policy


def _convert(theirs: dict[str, Tensor]) -> Thesis:
    width, inputs = theirs["encoder.0.weight"].shape
    architecture = ThesisArchitecture(
        width=width,
        heads=len(theirs["messages.W_query"]),
        attend_to_landmarks="entity_encoder.0.weight" in theirs,
        appended_landmarks=(inputs - 4) // 2,
    )
    ours = {}
    for key, weights in theirs.items():
        layer, part = key.rsplit(".", 1)
        layer = OUR_LAYERS.get(layer, layer)
        if part in OUR_MATRICES:
            # Theirs are [heads, inputs, outputs], applied as x @ W.
            joined = weights.flatten(0, 1).T if part == "W_out" else weights.mT.flatten(0, 1)
            ours[f"{layer}.{OUR_MATRICES[part]}.weight"] = joined
        else:
            ours[f"{layer}.{part}"] = (
                weights[THEIR_ACTIONS] if layer == "policy_head.2" else weights
            )
    # Their input has the velocity before the position.
    ours["encoder.weight"] = ours["encoder.weight"][:, [2, 3, 0, 1, *range(4, inputs)]]
    policy = Thesis(TASK_BY_INPUTS[inputs], architecture)
    policy.load_state_dict(ours)
    return policy
