import math

import pytest
from floors import floor_of, started
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.protocol.frame import BadFrame
from swarm.protocol.heartbeat import HEADER_BYTES, MAGIC, MAX_REPORTS, Beat, Echo, Heartbeat
from swarm.protocol.inbox import MAX_PEERS

BEAT = Beat(1, 3, 7, 9, 1e6 + 0.125, 1, 2, 3, 4, 584_000.123, -0.5, -3.0, 0.25, 0.0, 0.5, 0.125)
FULL = Heartbeat(BEAT, Echo(5, -12.5), [BEAT._replace(boot=8 + k) for k in range(MAX_REPORTS)])


def test_a_heartbeat_comes_back_whole_and_fits_a_small_radio():
    assert Heartbeat.decode(FULL.encode()) == FULL
    assert HEADER_BYTES <= 64 and len(FULL.encode()) <= 250


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (FULL.encode()[:HEADER_BYTES], "cut short"),
        (FULL.encode()[:-1], "cut short"),
        (FULL.encode() + b"x", "oversized"),
        (MAGIC + b"\x02" + FULL.encode()[3:], "foreign"),
        (Heartbeat(BEAT._replace(x=math.nan)).encode(), "not finite"),
        (Heartbeat(BEAT._replace(radius=-1)).encode(), "not finite"),
        (Heartbeat(BEAT._replace(sent=math.inf)).encode(), "not finite"),
        (Heartbeat(BEAT, Echo(1, math.nan)).encode(), "not finite"),
        (Heartbeat(BEAT, reports=[BEAT._replace(doubt=math.inf)]).encode(), "not finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_ones_are_refused(data, reason):
    with pytest.raises(BadFrame, match=reason):
        Heartbeat.decode(data)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.integers(2, len(FULL.encode()) - 1), st.integers(0, 255)), max_size=30)
)
def test_damaged_ones_never_crash_a_robot(edits):
    floor, data = floor_of(0, policy="gossip"), bytearray(FULL.encode())
    machine = floor.machines[0]
    machine.start()
    machine.give_landmarks([[1, 0]])
    for index, value in edits:
        data[index] = value
    machine.robot.on_frame(bytes(data))
    floor.run(1)
    assert abs(machine.base.pose.position) == 0


def test_a_flood_of_senders_grows_neither_the_roster_nor_the_heartbeat():
    floor, sent = started(floor_of(0), []), []
    robot = floor.robots[0]
    floor.machines[0].send_frame = sent.append
    for boot in range(3 * MAX_PEERS):
        robot.on_frame(Heartbeat(BEAT._replace(boot=boot, sender=boot + 1)).encode())
    floor.run(1)
    assert len(robot.roster.peers) == MAX_PEERS and max(map(len, sent)) == len(FULL.encode())
