"""Episodes on the simulated floor with random mixes of faults. Prints JSON.

Each episode draws a task, a team and its hardware, then one to three faults, which begin while the
team is driving or at rest and last up to a minute. Once they have cleared, an operator does what
each robot's status asks, and the team has two minutes to come to rest on its targets.
"""

import argparse
import cmath
import json
import math
import random
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from multiprocessing import Pool
from typing import Any

import numpy as np
from common import SEED
from offline_driving import ALARMS, let_them_meet, team_on_a_floor

from swarm.floor.floor import Machine
from swarm.floor.pose_source import PoseSource
from swarm.policies.table import CLOCK_PERIOD
from swarm.robot.controller import CONTROL_SECONDS
from swarm.robot.geometry import Pose, unit
from swarm.robot.settings import RehearsalSettings

MONTH = 30 * 86_400
FINISH_SECONDS = 120.0
#: The operator looks at the statuses this often.
LOOK_SECONDS = 3.0
Undo = Callable[[], object] | None


class Episode:
    def __init__(self, seed: int, number: int, faults: int | None) -> None:
        self.chance = chance = random.Random(f"{seed} {number}")
        task, largest = (
            chance.choice(["coverage", "formation", "line"]),
            chance.choice([0.15] * 3 + [0.3]),
        )
        self.settings = RehearsalSettings(
            task=task,
            n=chance.randint(2, 6),
            seed=seed,
            drive=chance.choice(["diff", "diff", "holonomic"]),
            policy=chance.choice(["relay", "relay", "gossip"]),
            robot_radius=largest,
            formation_radius=0.5 if largest == 0.15 else 0.85,
        )
        self.floor, self.course = team_on_a_floor(self.settings, number)
        self.team = list(self.floor.machines)
        if chance.random() < 0.3:
            for machine in self.team:
                machine.settings = machine.settings.model_copy(update={"wait_for": None})
        self.floor.loss, self.floor.delay = chance.choice([(0, 0.005), (0, 0.005), (0.2, 0.04)])
        for machine in self.team:
            self._equip(machine, largest if largest == 0.15 else chance.choice([0.1, 0.3]))
        count = chance.randint(1, 3) if faults is None else faults
        self.faults = chance.choices([*FAULTS, *["outage"] * 4], k=count)
        # Nobody can know where a robot is that is moved by hand while its pose or radio fails.
        if "carried" in self.faults:
            self.faults = [name for name in self.faults if name in SAFE_TO_CARRY_WITH]

        if "stranger" in self.faults:
            self.visitor = self._add_visitor()

    def _add_visitor(self) -> Machine:
        """A robot of another swarm, with a teammate's id.

        It is on from the start. One that is first switched on in a total outage hears nobody and is
        heard by nobody, so no robot could know of the other.
        """
        way = cmath.rect(1, self.chance.uniform(0, math.tau))
        start = next(r * way for r in range(3, 9) if self.is_free(r * way, 0.6))
        changes = {"swarm": "visitors", "task": "coverage", "wait_for": 0, "odom_origin": None}
        settings = self.chance.choice(self.team).settings.model_copy(update=changes)
        visitor = Machine(self.floor, settings, Pose(start))
        visitor.misses_landmarks = True
        self.floor.machines.append(visitor)
        return visitor

    def _equip(self, machine: Machine, radius: float) -> None:
        chance, changes = self.chance, {"robot_radius": radius}
        kind = chance.choice(["map", "capture", "localiser", "wheels", "map with an origin set"])
        if kind in ("wheels", "map with an origin set"):
            changes["odom_origin"] = origin_of(machine.base.pose)
        machine.settings = machine.base.settings = machine.settings.model_copy(update=changes)
        machine.poses.origin = machine.base.pose if kind == "wheels" else None
        machine.has_motion_capture = kind == "capture"
        source = machine.poses
        if kind == "localiser":
            source = machine.add_localiser(chance.choice([0.2, 1]), chance.choice([0.05, 0.3]))
        source.noise = 0 if kind == "wheels" else chance.choice([0, 0.001, 0.003, 0.02])
        machine.poses.skew = source.skew = chance.choice([0, 0, 0, 5 * MONTH, -5 * MONTH])
        machine.base.response = chance.choice([0, 0.05, 0.15])
        machine.base.motors = chance.uniform(0.95, 1.05), chance.uniform(0.95, 1.05)

    def play(self) -> dict[str, Any]:
        floor, chance = self.floor, self.chance
        if "stamp wrap" in self.faults:
            floor.epoch = 2000 * CLOCK_PERIOD / self.settings.rate - chance.uniform(5, 45)
        let_them_meet(floor)
        floor.publish_landmarks(self.course.landmarks())
        began, cleared = floor.now, floor.now
        for name in self.faults:
            start = began + chance.choice([chance.uniform(0, 10), chance.uniform(0, 20)])
            end = start + math.exp(chance.uniform(math.log(0.5), math.log(60)))
            floor.at(start, partial(self._begin, name, end))
            cleared = max(cleared, end + 0.1)
        floor.run(cleared - began)
        finished = False
        while not finished and floor.now < cleared + FINISH_SECONDS:
            finished = floor.run(LOOK_SECONDS, until=self._is_finished)
            self._operate()
        return {
            "task": self.settings.task,
            "faults": self.faults,
            "finished": finished,
            "gap": floor.least_gap,
            "alarm": any(machine.states & ALARMS for machine in self.team),
        }

    def _begin(self, name: str, end: float) -> None:
        if undo := FAULTS[name](self, self.chance.choice(self.team)):
            self.floor.at(end, undo)

    def _is_finished(self) -> bool:
        if any(m.is_lifted or not m.robot or m.status.state != "arrived" for m in self.team):
            return False
        return self.course.solved([machine.base for machine in self.team], self.floor.landmarks)

    def _operate(self) -> None:
        """Do what the statuses ask, and nothing else."""
        floor = self.floor
        for machine in [machine for machine in floor.machines if machine.robot]:
            remedy, origin = machine.status.remedy, machine.poses.origin
            doubts_origin = remedy == "restart" and machine.status.state == "fault" and origin
            # Such a status may also offer to resume, which will do if odom_origin is right.
            is_right = doubts_origin and machine.settings.odom_origin == origin_of(origin)
            if remedy == "resume" or (is_right and "resume" in machine.status.reason):
                machine.robot.on_pause(False)
            elif remedy == "landmarks":
                floor.publish_landmarks(floor.landmarks)
            elif doubts_origin:
                machine.start(odom_origin=origin_of(origin))
            elif remedy == "restart":
                for odd in [m for m in self.team if m.settings.policy != self.settings.policy]:
                    odd.start(policy=self.settings.policy)
            elif remedy == "forget":
                for dead in [each for each in floor.machines if not each.robot]:
                    floor.machines.remove(dead)
                    self.team = [each for each in self.team if each is not dead]
                gone = set(range(self.settings.n)) - {each.settings.id for each in self.team}
                for robot in gone | set(machine.status.silent):
                    floor.forget(robot)

    def source_of(self, machine: Machine) -> PoseSource:
        """With a localiser, either that or the wheels may fail."""
        return self.chance.choice([machine.poses, machine.localiser or machine.poses])

    def free_spot(self, radius: float) -> complex:
        while True:
            spot = complex(self.chance.uniform(-3, 3), self.chance.uniform(-3, 3))
            if self.is_free(spot, radius):
                return spot

    def is_free(self, spot: complex, radius: float, but: Machine | None = None) -> bool:
        return all(
            abs(spot - other.base.pose.position) > radius + other.settings.robot_radius + 0.3
            for other in self.floor.machines
            if other is not but
        )


def origin_of(pose: Pose) -> list[float]:
    return [pose.position.real, pose.position.imag, pose.yaw]


def switch(thing: object, name: str, value: object) -> Undo:
    """Two faults may share a switch, so it goes back to what it was before either."""
    usual = thing.__dict__.setdefault(f"usual {name}", getattr(thing, name))
    setattr(thing, name, value)
    return partial(setattr, thing, name, usual)


def outage(episode: Episode, victim: Machine) -> Undo:
    floor, chance, everyone = episode.floor, episode.chance, episode.floor.machines
    side = set(chance.sample(everyone, len(everyone) // 2))
    links = {(a, b) for a in everyone for b in everyone if chance.random() < 0.3}
    shape = chance.choice(
        [
            lambda sender, receiver: True,
            lambda sender, receiver: victim in (sender, receiver),
            lambda sender, receiver: victim is sender,
            lambda sender, receiver: victim is receiver,
            lambda sender, receiver: (sender in side) != (receiver in side),
            lambda sender, receiver: sender in side and receiver not in side,
            lambda sender, receiver: (sender, receiver) in links,
        ]
    )
    period = chance.choice([math.inf, math.inf, chance.uniform(0.5, 5)])

    def cut(sender: Machine, receiver: Machine) -> bool:
        return floor.now % period <= 0.7 * period and shape(sender, receiver)

    floor.cuts.append(cut)
    return partial(floor.cuts.remove, cut)


def other_model(episode: Episode, victim: Machine) -> Undo:
    if victim.robot:
        victim.start(policy="gossip" if episode.settings.policy == "relay" else "relay")


def stranger(episode: Episode, victim: Machine) -> Undo:
    """The visitor crosses the floor, and parks beyond it."""
    visitor = episode.visitor
    goal = -4 * unit(visitor.base.pose.position)
    visitor.robot.on_landmarks("map", np.array([[goal.real, goal.imag]]))


def no_pose_yet(episode: Episode, victim: Machine) -> Undo:
    if victim.robot:
        victim.start()
    return switch(victim.poses, "is_silent", True)


def odometry_restart(episode: Episode, victim: Machine) -> Undo:
    for machine in episode.team:
        if machine.poses.origin:
            return machine.poses.restart()


def node_restart(episode: Episode, victim: Machine) -> Undo:
    if victim.robot:
        episode.chance.choice([victim.kill, victim.shut_down])()
        return lambda: victim in episode.floor.machines and victim.start()


def switched_off(episode: Episode, victim: Machine) -> Undo:
    if sum(machine.robot is not None for machine in episode.team) > 2:
        victim.kill()


def missed_landmarks(episode: Episode, victim: Machine) -> Undo:
    undo = switch(victim, "misses_landmarks", True)
    episode.floor.publish_landmarks(episode.course.landmarks())
    return undo


def other_order(episode: Episode, victim: Machine) -> Undo:
    episode.floor.publish_landmarks(episode.course.landmarks())
    victim.give_landmarks(episode.floor.landmarks[::-1])


def correction(episode: Episode, victim: Machine) -> Undo:
    """The localiser is a few centimetres and degrees off, until it corrects itself."""
    shift = cmath.rect(0.05, episode.chance.uniform(0, math.tau))
    source = victim.localiser or victim.poses
    return None if source.origin else switch(source, "error", Pose(shift, 0.1))


def carried(episode: Episode, victim: Machine) -> Undo:
    floor, radius = episode.floor, victim.settings.robot_radius
    if victim.poses.origin or victim.is_lifted:
        return None
    speed, victim.is_lifted = episode.chance.uniform(0.3, 1.5), True

    def carry(to: complex) -> None:
        position, yaw = victim.base.pose
        step = min(abs(to - position), speed * CONTROL_SECONDS)
        victim.base.pose = Pose(position + step * unit(to - position), yaw + step)
        if step < 1e-6 and episode.is_free(to, radius, but=victim):
            victim.is_lifted = False
        else:
            onward = episode.free_spot(radius) if step < 1e-6 else to
            floor.at(floor.now + CONTROL_SECONDS, partial(carry, onward))

    return carry(episode.free_spot(radius))


def paused(episode: Episode, victim: Machine) -> Undo:
    if victim.robot:
        victim.robot.on_pause(True)


FAULTS: dict[str, Callable[[Episode, Machine], Undo]] = {
    "outage": outage,
    "heavy loss": lambda e, _: switch(e.floor, "loss", e.chance.uniform(0.5, 0.95)),
    "slow radio": lambda e, _: switch(e.floor, "delay", e.chance.uniform(0.2, 3)),
    "stamp wrap": lambda e, _: None,
    "other model": other_model,
    "stranger": stranger,
    "no pose yet": no_pose_yet,
    "no poses": lambda e, m: switch(e.source_of(m), "is_silent", True),
    "frozen pose": lambda e, m: switch(e.source_of(m), "is_frozen", True),
    "wrong yaw": lambda e, m: switch(e.source_of(m), "error", Pose(0j, math.pi)),
    "odometry restart": odometry_restart,
    "late poses": lambda e, m: switch(e.source_of(m), "delay", e.chance.uniform(0.6, 2.5)),
    "dead motor": lambda e, m: switch(m.base, "motors", e.chance.choice([(0, 1), (1, 0), (0, 0)])),
    "node restart": node_restart,
    "switched off": switched_off,
    "missed landmarks": missed_landmarks,
    "other order": other_order,
    "correction": correction,
    "carried": carried,
    "paused": paused,
}
SAFE_TO_CARRY_WITH = {
    *("carried", "stamp wrap", "other model", "stranger", "wrong yaw", "dead motor"),
    *("missed landmarks", "other order", "correction", "paused"),
}


def play(seed: int, faults: int | None, number: int) -> dict[str, Any]:
    result = Episode(seed, number, faults).play()
    if result["gap"] < 0 or not result["finished"] or (faults == 0 and result["alarm"]):
        print(f"episode {number}: {result}", file=sys.stderr, flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--faults", type=int, help="in each episode (default: one to three)")
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args()
    with Pool(options.processes) as pool:
        one = partial(play, options.seed, options.faults)
        results = pool.map(one, range(options.episodes), chunksize=5)
    summary = {
        "episodes": len(results),
        "contacts": sum(result["gap"] < 0 for result in results),
        "least_gap": min(result["gap"] for result in results),
        "finished": sum(result["finished"] for result in results),
        "with_an_alarm": sum(result["alarm"] for result in results),
        "tasks": Counter(result["task"] for result in results),
        "faults": Counter(name for result in results for name in result["faults"]),
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
