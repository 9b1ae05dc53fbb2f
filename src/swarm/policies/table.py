"""The table of teammates that `gossip` and `relay` pass around: one row for each robot known.

Tables are float32 arrays of [teams, robots, slots, width]. A row of zeros is empty.
A roster lists labels in rising order, and so gives each robot the same slot in several tables.
"""

import numpy as np

from swarm.world.arrays import Array, pick
from swarm.world.settings import MAX_DELAY

#: The robot's id plus one; its own clock, plus one, when it wrote the row; the ticks that the row
#: has been held for since; and its position then. The policy's own columns follow.
LABEL, STAMP, AGE = 0, 1, 2
POSITION, PAYLOAD = slice(3, 5), slice(5, None)
KEY_WIDTH = 5
MAX_ROWS = 128
#: Stamps are float32, which counts exactly to 2**24.
CLOCK_PERIOD = 2**23


def own_rows(ids: Array, clocks: Array, positions: Array, payload: Array) -> Array:
    rows = np.zeros((*ids.shape, KEY_WIDTH + payload.shape[-1]), np.float32)
    rows[..., LABEL], rows[..., STAMP] = ids + 1, clocks % CLOCK_PERIOD + 1
    rows[..., POSITION], rows[..., PAYLOAD] = positions, payload
    return rows


def begin_tick(table: Array, own: Array, max_age: int) -> tuple[Array, Array]:
    """Age every row, and write each robot's `own`: [teams, robots, width]. Gives a roster too.

    A row that is too old to use stays as long again, to shut out delayed copies of itself.
    """
    table = current(table, 2 * max_age - 1)
    table[..., AGE] += table[..., LABEL] > 0
    roster = _roster(table, own)
    table = _by_roster(table, roster)
    is_own = (roster == own[..., LABEL, None])[..., None]
    return roster, np.where(is_own, own[..., None, :], table)


def current(table: Array, max_age: int) -> Array:
    return table * (table[..., AGE, None] <= max_age)


def align(roster: Array, table: Array, messages: Array) -> tuple[Array, Array, Array]:
    """A roster of every robot in either, and both with one slot for each of those."""
    if _follows(messages, roster):
        return roster, table, messages
    roster = _roster(table, messages)
    return roster, _by_roster(table, roster), _by_roster(messages, roster)


def merge(
    roster: Array, table: Array, own: Array, messages: Array, heard: Array, cyclic: bool
) -> Array:
    """Keep the latest row about each robot, after `align`. heard: [teams, robots, senders].

    If stamps are `cyclic`, one that has just wrapped is later than one from just before the wrap.
    """
    offered = np.ascontiguousarray(messages[:, None, :, :, STAMP]) * heard[..., None]
    held, latest = table[..., STAMP], offered.max(2)
    if cyclic and (wrapping := np.maximum(latest, held) > 0.75 * CLOCK_PERIOD).any():
        offered, held = _unwrapped(offered, wrapping[:, :, None]), _unwrapped(held, wrapping)
        latest = offered.max(2)
    newer = (latest > held) & (roster != own[..., LABEL, None])
    team, robot, slot = newer.nonzero()
    if len(slot):
        rows = messages[team, offered[team, robot, :, slot].argmax(-1), slot]
        rows[:, AGE] = np.maximum(rows[:, AGE], 0)
        table = table.copy()
        table[team, robot, slot] = rows
    return _nearest_rows(table, own) if len(roster) > MAX_ROWS else table


def link_delays(roster: Array, own: Array, messages: Array, heard: Array, before: Array) -> Array:
    """[teams, robots]: the ticks that a frame takes, from the echoes of each robot's own rows.

    A row's age counts only the ticks that it was held for. The rest was spent on the way there
    and back. A robot that hears no echo keeps its estimate from `before`.
    """
    slots = roster.searchsorted(own[..., LABEL])
    echoes = messages[np.arange(len(own))[:, None], :, slots]
    since = own[..., None, STAMP] - echoes[..., STAMP]
    is_echo = heard & (echoes[..., LABEL] > 0) & (since > 0)
    quickest = (since - echoes[..., AGE]).min(-1, where=is_echo, initial=np.inf)
    return np.where(
        quickest < np.inf, np.minimum(np.maximum(quickest, 0), 2 * MAX_DELAY) // 2, before
    )


def known_first(table: Array, own: Array, max_age: int) -> tuple[Array, Array, Array]:
    """The usable rows in order of id, padded; how many there are; and which is the robot's own."""
    table = current(table, max_age)
    empty = table[..., LABEL] <= 0
    counts = (~empty).sum(-1)
    rows = pick(table, np.argsort(empty, -1, kind="stable")[..., :MAX_ROWS])
    return rows, counts, (rows[..., LABEL] == own[..., LABEL, None]).argmax(-1)


def with_standing(table: Array, own: Array, standing: Array) -> Array:
    """One robot's table, with a row at rest in place of any other for each of `standing`.

    standing: [count, 3], as id, x and y.
    """
    rows = np.zeros((1, 1, len(standing), table.shape[-1]), np.float32)
    rows[..., LABEL], rows[..., POSITION] = standing[:, 0] + 1, standing[:, 1:]
    roster = _roster(table, rows)
    table = _by_roster(table, roster).copy()
    table[:, :, roster.searchsorted(rows[0, 0, :, LABEL])] = rows
    return _nearest_rows(table, own) if len(roster) > MAX_ROWS else table


def _unwrapped(stamps: Array, wrapping: Array) -> Array:
    has_wrapped = wrapping & (stamps > 0) & (stamps <= 0.25 * CLOCK_PERIOD)
    return stamps + has_wrapped * np.float32(CLOCK_PERIOD)


def _roster(*tables: Array) -> Array:
    # Several times as fast as np.unique on one robot's few rows.
    labels = np.concatenate(
        [[0], *(table[..., LABEL].ravel() for table in tables)], dtype=np.float32
    )
    labels.sort()
    return labels[1:][(labels[1:] > labels[:-1]) & (labels[1:] > 0)]


def _follows(table: Array, roster: Array) -> bool:
    labels = table[..., LABEL]
    return labels.shape[-1] == len(roster) and not np.count_nonzero(labels * (labels != roster))


def _by_roster(table: Array, roster: Array) -> Array:
    """The same rows, with each robot's in the slot that it has in the roster."""
    if _follows(table, roster):
        return table
    team, robot, slot = (table[..., LABEL] > 0).nonzero()
    aligned = np.zeros((*table.shape[:2], len(roster), table.shape[-1]), np.float32)
    rows = table[team, robot, slot]
    aligned[team, robot, roster.searchsorted(rows[:, LABEL])] = rows
    return aligned


def _nearest_rows(table: Array, own: Array) -> Array:
    apart = np.square(table[..., POSITION] - own[..., None, POSITION]).sum(-1)
    apart[table[..., LABEL] <= 0] = np.inf
    apart[table[..., LABEL] == own[..., LABEL, None]] = -1
    rank = np.argsort(np.argsort(apart, -1, kind="stable"), -1)
    return table * (rank < MAX_ROWS)[..., None]
