"""What a bag says of its run, and the settings of the commands that read one."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from swarm.config import POLICY_HELP, ViewedPlacement
from swarm.errors import InputError
from swarm.outputs import check_writable
from swarm.validation import Checked, Integer, Number, UserPath
from swarm.world.settings import Hops, Radius, TaskName

BAG_VERSION = 2


class RunCard(Checked):
    """Published once on swarm/run, beside the model's bytes on swarm/model."""

    format_version: int = BAG_VERSION
    task: TaskName
    #: A hand-written policy's name, or "" if there is a model.
    hand_written: str
    swarm: str
    hops: Hops
    radius: Radius
    rate: float = Field(ge=0)
    #: The team's size in a simulation. A deployed robot does not know it.
    n: int | None
    settings: dict[str, Any]


def check_new_bag(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder}: already exists; a bag is never overwritten")
    check_writable(folder / "metadata.yaml")


class PlayerSettings(Checked):
    bag: UserPath = Field(description="the bag's folder")
    robot: Integer | None = Field(
        None, ge=0, description="run only this robot, among its recorded neighbours"
    )
    rate: Number | None = Field(
        None, ge=0, le=1000, description="ticks per second; 0 for no waiting (default: as recorded)"
    )
    loop: bool = Field(False, description="start again at the end, until Ctrl-C")
    seek: Integer = Field(0, ge=0, description="ticks to skip from the start")


class ReplaySettings(ViewedPlacement, PlayerSettings):
    verify: bool = Field(False, description="recompute every action, with no nodes, and compare")
    policy: str | None = Field(None, description=f"with --verify, another policy: {POLICY_HELP}")

    @model_validator(mode="after")
    def _is_consistent(self) -> "ReplaySettings":
        if self.policy and not self.verify:
            raise ValueError(
                "policy: needs --verify, as recorded frames suit only their own policy"
            )
        if self.verify and (self.loop or self.seek or self.rate is not None):
            raise ValueError("verify: takes the whole bag at once, with no rate, loop or seek")
        return self


class ReportSettings(Checked):
    bag: UserPath = Field(description="the bag's folder")
    out: UserPath = Field(description="HTML file to write")
