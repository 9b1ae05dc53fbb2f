"""The settings of `swarm send` and `swarm status`. This module needs no ROS."""

from pydantic import Field, model_validator

from swarm.config import Placement
from swarm.validation import Integer, Number, UserPath
from swarm.world.settings import MAX_LANDMARKS


class SendSettings(Placement):
    file: UserPath | None = Field(None, description="YAML or CSV file of landmarks")
    clicks: bool = Field(False, description="take the points clicked in RViz, and send on Enter")
    count: Integer | None = Field(
        None, ge=1, le=MAX_LANDMARKS, description="with --clicks, send once there are this many"
    )
    frame: str | None = Field(
        None, min_length=1, description="the frame of a file's points (default: its own, or map)"
    )
    wait: bool = Field(False, description="go on until the team has arrived")
    timeout: Number = Field(300.0, gt=0, description="seconds from sending to giving up")

    @model_validator(mode="after")
    def _has_one_source(self) -> "SendSettings":
        if bool(self.file) == self.clicks:
            raise ValueError("give either a file of landmarks or --clicks")
        if (self.count and not self.clicks) or (self.frame and self.clicks):
            raise ValueError("--count goes with --clicks, and --frame with a file")
        return self


class StatusSettings(Placement):
    once: bool = Field(False, description="print the table once, as it does outside a terminal")
    as_json: bool = Field(False, alias="json", description="print once, as one JSON object")
