"""`swarm import`."""

import os
import shlex
from typing import Any

from pydantic import Field

from swarm.config import merge
from swarm.errors import InputError
from swarm.outputs import check_output
from swarm.validation import Checked, UserPath


class ImportSettings(Checked):
    checkpoint: UserPath = Field(description="a .pt file from sumitsk/marl_transfer")
    out: UserPath = Field(description="model file to write")
    overwrite: bool = Field(False, description="replace an existing model")


def run(given: dict[str, Any]) -> int:
    settings = merge(ImportSettings, given)
    check_output(settings.out, "swarm model")
    if os.path.lexists(settings.out) and not settings.overwrite:
        raise InputError(f"{settings.out}: already exists; pass --overwrite or another --out")

    from swarm.policies import catalogue
    from swarm.policies.marl_transfer import read_checkpoint

    policy = read_checkpoint(settings.checkpoint)
    command = shlex.join(["swarm", "import", str(settings.checkpoint), "--out", str(settings.out)])
    catalogue.save(policy, settings.out, command, seed=None)
    print(f"saved {settings.out}: a thesis model for {policy.task}")
    return 0
