"""Files of landmarks, in YAML or CSV. This module needs no ROS."""

import csv
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from swarm.errors import InputError
from swarm.files import read_bytes
from swarm.protocol.frame import MAX_POSITION
from swarm.protocol.topics import MAP
from swarm.validation import MAX_YAML_BYTES, Checked, Number, as_pair, check, parse_yaml
from swarm.world.arrays import Array
from swarm.world.settings import MAX_LANDMARKS

Coordinate = Annotated[Number, Field(ge=-MAX_POSITION / 2, le=MAX_POSITION / 2)]
Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2), BeforeValidator(as_pair)]


class _LandmarkFile(Checked):
    landmarks: list[Point] = Field(max_length=MAX_LANDMARKS, fail_fast=True)
    frame_id: str = Field(MAP, min_length=1)
    #: So that a scenario file will do.
    robots: Any = None


def read_landmarks(path: Path) -> tuple[str, Array]:
    """The frame, and the points as [count, 2]."""
    data = read_bytes(path, MAX_YAML_BYTES)
    content = _csv_points(data, path) if path.suffix.lower() == ".csv" else parse_yaml(data, path)
    if not isinstance(content, dict | list):
        raise InputError(f"{path}: expected a list of points, or the key landmarks")
    file = check(
        _LandmarkFile, {"landmarks": content} if isinstance(content, list) else content, path
    )
    return file.frame_id, np.array(file.landmarks, float).reshape(-1, 2)


def _csv_points(data: bytes, path: Path) -> list[list[str]]:
    """Rows of x, y and perhaps z. Under a header that names x and y, other columns are skipped."""
    # Only numbers and two names matter, so a label in another encoding does no harm.
    lines = data.decode("utf-8-sig", errors="replace").splitlines()
    # A spreadsheet's #N/A is a missing point, and no comment.
    lines = [line for line in lines if line.strip() and line.split()[0] != "#"]
    delimiter = next((each for each in ";\t" if lines and each in lines[-1].strip()), ",")
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from error
    # Spreadsheets write semicolons where the comma is the decimal mark.
    mark = "," if delimiter == ";" else "."
    rows = [[cell.strip().lower().replace(mark, ".") for cell in row] for row in rows if any(row)]
    points = [row[:2] + [cell for cell in row[2:] if cell] for row in rows]
    if header := next((row for row in rows if "x" in row and "y" in row), None):
        columns, below = (header.index("x"), header.index("y")), rows[rows.index(header) + 1 :]
        points = [[row[k] for k in columns if k < len(row)] for row in below]
    if not points or len(points[0]) < 2:
        raise InputError(f"{path}: expected rows of x,y in UTF-8")
    return points
