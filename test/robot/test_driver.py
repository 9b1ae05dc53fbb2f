import numpy as np
import pytest

from swarm.floor.bases import CONTROL_SECONDS, move
from swarm.policies.catalogue import load_for_acting
from swarm.protocol.agent import Agent
from swarm.protocol.inbox import Inbox
from swarm.robot.driver import Driver
from swarm.robot.roll_call import LISTEN_SECONDS, QUIET_SECONDS
from swarm.robot.settings import RealRobotSettings


class Rig:
    """One robot on a perfect base, with a clock that only the test moves."""

    def __init__(self, landmarks, pose=(0, 0, 0), frame="map", wait_for=0, **settings):
        self.settings = RealRobotSettings(id=0, wait_for=wait_for, **settings)
        policy = load_for_acting(self.settings.policy, self.settings.task)
        self.agent = Agent(policy, 0, "test")
        self.inbox = Inbox(self.agent.read, 0, self.agent.boot, 3)
        self.driver = Driver(self.settings, self.inbox, policy.gives_goals, 0.0)
        self.pose, self.frame, self.now = np.array(pose, float), frame, 0.0
        self.place(landmarks)

    def place(self, landmarks, frame="map"):
        if (
            self.driver.set_landmarks(frame, np.array(landmarks, float).reshape(-1, 2))
            and self.driver.site
        ):
            self.agent.reset(self.driver.site.scene(self.driver.gives_goals))

    def run(self, seconds, odometry=True):
        for step in range(round(seconds / CONTROL_SECONDS)):
            if odometry:
                self.driver.set_odometry(self.frame, self.pose, np.zeros(3), self.now)
            self.now += CONTROL_SECONDS
            if step % 2 == 0 and not self.driver.unable_to_plan(self.now):
                self.agent.begin(step, step, self.driver.observation(), tuple(self.pose[:2]))
                for _ in range(3):
                    self.agent.speak()
                    self.agent.listen([])
                self.driver.follow(self.agent.decide(), self.now)
            command, reason = self.driver.command(self.now)
            self.pose, _ = move(self.pose, command, self.settings, CONTROL_SECONDS)
        return command.any(), reason


def moving():
    rig = Rig([[5, 0]])
    assert rig.run(QUIET_SECONDS + 1) == (True, None)
    return rig


def test_stale_odometry_stops_the_robot_within_300_ms():
    rig = moving()
    # The last reading is one control step old already.
    assert rig.run(0.3 - CONTROL_SECONDS, odometry=False) == (False, "odometry is stale")
    assert rig.run(1) == (True, None)


@pytest.mark.parametrize("pose", [[np.nan, 0, 0], [0, np.inf, 0], [0, 0, np.nan]])
def test_odometry_that_is_not_finite_stops_it_at_once(pose):
    rig = moving()
    rig.driver.set_odometry("map", np.array(pose), np.zeros(3), rig.now)
    assert rig.run(CONTROL_SECONDS, odometry=False) == (False, "odometry is not finite")


def test_an_emergency_stops_it_at_once():
    rig = moving()
    rig.driver.emergency = True
    assert rig.run(CONTROL_SECONDS) == (False, "emergency stop")


@pytest.mark.parametrize(
    ("landmarks", "reason"),
    [
        ([], "no landmarks"),
        ([[1, 0], [1.3, 0]], "targets are 0.30 m apart, and robots of radius 0.15 m need 0.45 m"),
        ([[np.nan, 0]], "not finite"),
        ([[5e6, 0]], "too far"),
    ],
)
def test_landmarks_that_cannot_be_used_stop_it(landmarks, reason):
    rig = moving()
    rig.place(landmarks)
    moves, why = rig.run(1)
    assert not moves and reason in why


def test_a_simulations_landmarks_are_ignored():
    rig = Rig([])
    rig.place([[1, 1]], frame="simulation")
    assert rig.run(5) == (False, "no landmarks")


def test_different_frames_hold_it_until_the_origin_is_set():
    moves, why = Rig([[1, 1]], frame="odom").run(5)
    assert not moves and "'odom'" in why and "'map'" in why and "odom_origin" in why
    rig = Rig([[10, 21]], frame="odom", odom_origin=f"10,20,{np.pi / 2}")
    assert rig.run(15) == (False, None)
    np.testing.assert_allclose(rig.pose[:2], [1, 0], atol=0.02)


@pytest.mark.parametrize(
    ("policy", "landmarks", "tolerance"),
    [("relay", [[2, 1], [90, -40]], 0.02), ("thesis", [[2, 1]], 0.1)],
)
def test_a_site_far_from_the_origin(policy, landmarks, tolerance):
    utm = np.array([584_000.0, 4_477_000.0])
    rig = Rig(utm + landmarks, pose=[*utm, 0], policy=policy)
    assert rig.run(25) == (False, None)
    np.testing.assert_allclose(rig.pose[:2] - utm, [2, 1], atol=tolerance)


def test_the_formations_radius_is_a_setting():
    rig = Rig([[1, 1]], task="formation", formation_radius=2.5)
    assert rig.run(20) == (False, None)
    assert np.linalg.norm(rig.pose[:2] - 1) == pytest.approx(2.5, abs=0.03)


def test_a_twin_with_its_id_stops_it():
    rig = moving()
    rig.inbox.accept(Agent(rig.agent.policy, 0, "test").announce(0, (9, 9)).data, rig.now)
    assert rig.run(0.5) == (False, "another robot also has id 0")


def hear(rig, robot, lost=0):
    other = Agent(rig.agent.policy, robot, "test")
    frames = [other.announce(0, (9, 9 + robot)) for _ in range(lost + 2)]
    for frame in frames[0], frames[-1]:
        rig.inbox.accept(frame.data, rig.now)


def test_it_listens_until_all_that_it_waits_for_have_turned_up():
    rig = Rig([[5, 0]], wait_for=2)
    for robot in (1, 2):
        assert rig.run(2 * QUIET_SECONDS) == (False, "listening for other robots")
        hear(rig, robot)
    assert rig.run(QUIET_SECONDS - 1) == (False, "listening for other robots")
    assert rig.run(2) == (True, None)


def test_it_never_gives_up_on_one_that_it_waits_for():
    assert Rig([[5, 0]], wait_for=1).run(LISTEN_SECONDS + 1) == (
        False,
        "listening for other robots",
    )


@pytest.mark.parametrize(
    ("task", "landmarks", "wait_for", "heard", "lost", "seconds"),
    [
        ("coverage", 3, None, 2, 0, QUIET_SECONDS),
        ("coverage", 3, None, 1, 0, LISTEN_SECONDS),
        ("coverage", 3, None, 2, 1, LISTEN_SECONDS),
        ("coverage", 1, None, 0, 0, LISTEN_SECONDS),
        ("line", 2, None, 2, 0, LISTEN_SECONDS),
        ("line", 2, 2, 2, 0, QUIET_SECONDS),
        ("line", 2, 2, 2, 1, LISTEN_SECONDS),
    ],
)
def test_it_starts_early_only_if_it_hears_the_whole_team_clearly(
    task, landmarks, wait_for, heard, lost, seconds
):
    rig = Rig([[5, 2 * k] for k in range(landmarks)], task=task, wait_for=wait_for)
    for robot in range(heard):
        hear(rig, robot + 1, lost)
    rig.run(seconds - 0.5)
    assert not rig.pose.any()
    assert rig.run(1.5) == (True, None)
