"""Array types, distances and exact assignment."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
UNASSIGNED = -1


def distances(a: Array, b: Array) -> Array:
    """a: [..., i, 2] and b: [..., j, 2] give [..., i, j]."""
    dx, dy = gaps(a, b)
    return np.sqrt(dx * dx + dy * dy)


def gaps(a: Array, b: Array) -> tuple[Array, Array]:
    """The x and y differences between every point of `a` and every point of `b`."""
    return a[..., :, None, 0] - b[..., None, :, 0], a[..., :, None, 1] - b[..., None, :, 1]


def assign(costs: Array, rows: Array | None = None, columns: Array | None = None) -> Array:
    """The column of each row in the cheapest matching, or UNASSIGNED.

    costs: [..., i, j]. `rows` and `columns`: [...], how many leading ones take part.
    """
    # Imported late: it takes longer to load than everything else that argument checking needs.
    from scipy.optimize import linear_sum_assignment

    *batch, height, width = costs.shape
    problems = costs.reshape(-1, height, width)
    heights = [height] * len(problems) if rows is None else rows.ravel().tolist()
    widths = [width] * len(problems) if columns is None else columns.ravel().tolist()
    chosen = np.full((len(problems), height), UNASSIGNED)
    for problem, answer, i, j in zip(problems, chosen, heights, widths, strict=True):
        matched, partners = linear_sum_assignment(problem[:i, :j])
        answer[matched] = partners
    return chosen.reshape(*batch, height)


def pick(rows: Array, index: Array) -> Array:
    """rows: [..., j, width] and index: [..., i] give [..., i, width]."""
    *batch, count, width = rows.shape
    starts = np.arange(0, rows.size // width, count).reshape(*batch, 1)
    return rows.reshape(-1, width).take(starts + index % count, axis=0)
