"""Scenario files: the starts and landmarks of one episode or of several."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from swarm.validation import Checked, Number, as_pair, check, read_yaml
from swarm.world.settings import MAX_COORDINATE, MAX_LANDMARKS, MAX_ROBOTS

MAX_EPISODES = 10_000
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2), BeforeValidator(as_pair)]


class Start(Checked):
    robots: list[Point] = Field(min_length=1, max_length=MAX_ROBOTS, fail_fast=True)
    landmarks: list[Point] = Field(min_length=1, max_length=MAX_LANDMARKS, fail_fast=True)

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.robots), len(self.landmarks)


class Scenario(Checked):
    episodes: list[Start] = Field(min_length=1, max_length=MAX_EPISODES, fail_fast=True)

    @model_validator(mode="after")
    def _same_counts(self) -> "Scenario":
        for index, start in enumerate(self.episodes):
            if start.counts != self.episodes[0].counts:
                raise ValueError(
                    f"episodes.{index}: needs as many robots and landmarks as the first episode"
                )
        return self


def read_scenario(path: Path) -> Scenario:
    content = read_yaml(path)
    if "episodes" in content:
        return check(Scenario, content, path)
    return Scenario(episodes=[check(Start, content, path)])
