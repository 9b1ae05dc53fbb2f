"""Hand-written control: steering to a point, and the central expert that imitation learns from."""

import itertools
from functools import cache

import numpy as np

from swarm.world.arrays import UNASSIGNED, Array, assign, distances, pick
from swarm.world.dynamics import ACTION_COUNT, DIRECTIONS, STEP_SECONDS, Dynamics
from swarm.world.tasks import Task

HORIZON = 3
CLEARANCE = 0.5
_COMPASS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
_PARKING_SPOTS = np.concatenate(
    [np.zeros((1, 2)), *(CLEARANCE * reach * _COMPASS for reach in (0.5, 1, 2, 4))]
)


def look_ahead(positions: Array, velocities: Array) -> Array:
    """Where a robot is measured from. Its stopping point would jump at each action."""
    return positions + STEP_SECONDS * velocities


@cache
def _responses(dynamics: Dynamics) -> tuple[Array, Array]:
    """Displacements after each step: [HORIZON] per unit of velocity, and [plans, 2 HORIZON]."""
    plans = np.array(list(itertools.product(range(ACTION_COUNT), repeat=HORIZON)))
    positions, velocities = np.zeros((2, len(plans), 2))
    path = []
    for actions in plans.T:
        positions, velocities = dynamics.step(positions, velocities, DIRECTIONS[actions])
        path.append(positions)
    coasting = STEP_SECONDS * np.cumsum(dynamics.velocity_kept ** np.arange(1, HORIZON + 1))
    return coasting, np.concatenate(path, -1)


def steering_costs(offsets: Array, velocities: Array, dynamics: Dynamics) -> Array:
    """[..., actions]: the least summed squared distance to the goal, after each first action.

    offsets (goal minus position) and velocities: [..., 2]. One step of look-ahead is too little:
    resting places lie on a coarse grid, so a robot has to dither around its goal.
    """
    coasting, paths = _responses(dynamics)
    misses = coasting[:, None] * velocities[..., None, :] - offsets[..., None, :]
    costs = 2 * paths @ misses.reshape(-1, 2 * HORIZON).T + (paths**2).sum(-1, keepdims=True)
    best = costs.reshape(ACTION_COUNT, len(paths) // ACTION_COUNT, -1).min(1).T
    # Rounded, so that exact ties break the same way in a batch as alone.
    return best.reshape(*offsets.shape[:-1], ACTION_COUNT).round(9)


def steering_advice(offsets: Array, velocities: Array, dynamics: Dynamics) -> Array:
    """[..., actions]: probabilities to imitate. Actions that are nearly as good share them."""
    costs = steering_costs(offsets, velocities, dynamics)
    temperature = 0.002 + 0.02 * np.linalg.norm(offsets, axis=-1, keepdims=True)
    odds = np.exp((costs.min(-1, keepdims=True) - costs) / temperature)
    return odds / odds.sum(-1, keepdims=True)


def goals_of(chosen: Array, positions: Array, targets: Array) -> Array:
    """Each robot's chosen target or, for a spare robot, the nearest spot clear of them all.

    chosen: [...], positions: [..., 2], targets: [..., points, 2].
    """
    goals = pick(targets, chosen[..., None])[..., 0, :]
    spare = chosen == UNASSIGNED
    if spare.any():
        spots = positions[spare][:, None] + _PARKING_SPOTS
        room = np.minimum(distances(spots, targets[spare]).min(-1), CLEARANCE)
        goals[spare] = spots[np.arange(len(spots)), room.argmax(-1)]
    return goals


def central_plan(
    task: Task, positions: Array, velocities: Array, landmarks: Array, squared: bool = False
) -> Array:
    """Each robot's goal, [teams, robots, 2], chosen with perfect knowledge.

    `squared` distances make a slower plan than the task's own costs, but an easier one to imitate.
    """
    ahead = look_ahead(positions, velocities)
    targets = task.team_targets(ahead, landmarks)
    chosen = assign(
        distances(ahead, targets) ** 2 if squared else task.travel_costs(ahead, targets)
    )
    for_each = np.broadcast_to(targets[:, None], (*chosen.shape, *targets.shape[1:]))
    return goals_of(chosen, positions, for_each)
