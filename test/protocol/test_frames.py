from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from swarm.policies import catalogue, table
from swarm.protocol.agent import Agent
from swarm.protocol.frame import MAX_VALUE, BadFrame, Frame, Header, stack
from swarm.protocol.inbox import MAX_PEERS, Inbox
from swarm.protocol.radio_packets import Bundle, Links
from swarm.protocol.receipt import Scene

POLICY = catalogue.load_for_acting("relay", "coverage")
AGENT = Agent(POLICY, 0, "test")
AGENT.reset(Scene(landmarks=[(0, 0), (1, 1)]))
ROW = np.ones((1, POLICY.message_width))


def frame(rows=ROW, **fields):
    usual = Header(0, 1, 7, 1, 0, AGENT.model, AGENT.scene_checksum, 0.5, 0.5)
    return Frame.of(usual._replace(**fields), rows).data


def inbox():
    return Inbox(AGENT.read, 0, AGENT.boot, hops=3)


def survives(*data):
    box = inbox()
    AGENT.begin(0, 0, [0.0, 0, 0, 0], (0, 0))
    AGENT.speak()
    AGENT.listen([found for each in data if (found := box.accept(each, 0))])
    receipt = AGENT.decide()
    return np.isfinite(receipt.goal).all() and AGENT._memory["table"].shape[2] <= 4 * table.MAX_ROWS


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "cut short"),
        (frame()[:-1], "cut short"),
        (frame() + b"x", "oversized"),
        (frame(ROW.repeat(table.MAX_ROWS + 1, 0)), "oversized"),
        (frame(ROW * np.nan), "not finite"),
        (frame(ROW * 1e30), "not finite"),
        (frame(x=np.inf), "not finite"),
        (frame(y=np.nan), "not finite"),
        (frame(model=Agent(POLICY, 1, "another swarm").model), "foreign"),
        (frame(model=Agent(catalogue.build("relay", "coverage", {}), 1, "test").model), "foreign"),
        (frame(hop=3), "foreign"),
        (b"SW\x02" + frame()[3:], "foreign"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frames_are_dropped_and_counted(data, reason):
    box = inbox()
    assert box.accept(data, 0) is None
    assert box.dropped == {reason: 1} and not box.peers


@given(st.floats(width=32) | st.floats(MAX_VALUE / 2, 2 * MAX_VALUE, width=32), st.integers(0, 9))
def test_a_value_is_accepted_exactly_if_it_is_below_the_limit(value, column):
    rows = ROW.copy()
    rows[0, column] = value
    assert bool(inbox().accept(frame(rows), 0)) == (abs(value) < MAX_VALUE)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=4))
def test_stacked_frames_keep_their_rows_and_end_in_zeros(lengths):
    messages = [np.arange(1, 10 * length + 1).reshape(length, 10) for length in lengths]
    stacked = stack([AGENT.read(frame(rows)) for rows in messages])
    assert stacked.shape == (len(lengths), max(lengths), 10)
    for rows, padded in zip(messages, stacked, strict=True):
        assert (padded[: len(rows)] == rows).all() and not padded[len(rows) :].any()


def test_repeats_and_stragglers_are_dropped_but_a_restart_is_accepted():
    box = inbox()
    sent = [
        frame(sequence=5),
        frame(sequence=5),
        frame(sequence=4),
        frame(sequence=8),
        frame(boot=8),
    ]
    accepted = [bool(box.accept(data, 0.1 * index)) for index, data in enumerate(sent)]
    assert accepted == [True, False, False, True, True]
    assert box.dropped == {"repeated": 1, "out of order": 1} and box.lost == 2
    assert not box.shared_ids(0.5)


def test_sequence_numbers_may_wrap():
    box = inbox()
    assert box.accept(frame(sequence=2**32 - 1), 0) and box.accept(frame(sequence=1), 0)
    assert box.lost == 1 and not box.accept(frame(sequence=2**32 - 2), 0)


@pytest.mark.parametrize(("senders", "shared"), [([(1, 7), (1, 8)], 1), ([(0, 9)], 0)])
def test_two_robots_with_one_id_are_noticed(senders, shared):
    box = inbox()
    for step in range(3):
        for sender, boot in senders:
            box.accept(frame(sender=sender, boot=boot, sequence=step), 0.1 * step)
    assert box.shared_ids(0.3) == {shared}


def test_a_flood_of_senders_does_not_grow_the_inbox():
    box = inbox()
    for sender in range(1, 3 * MAX_PEERS):
        box.hold(box.accept(frame(sender=sender), 0))
    assert len(box.peers) == len(box._waiting[0]) == MAX_PEERS


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, len(frame()) - 1), st.integers(0, 255)), max_size=6),
    st.binary(max_size=80),
)
def test_fuzzed_bytes_never_crash_a_robot(edits, noise):
    data = bytearray(frame())
    for index, value in edits:
        data[index] = value
    assert survives(bytes(data), noise, frame()[: len(noise)])
    with suppress(BadFrame):
        Bundle.decode(b"SB\x01" + noise)


@settings(max_examples=150)
@given(
    arrays(
        np.float32, (6, POLICY.message_width), elements=st.floats(-MAX_VALUE, MAX_VALUE, width=32)
    )
)
def test_any_rows_that_pass_the_decoder_leave_a_finite_goal(rows):
    assert survives(frame(rows))


def test_a_robots_table_stays_bounded_under_ever_new_ids():
    rows = ROW.repeat(table.MAX_ROWS, 0)
    for flood in range(8):
        rows[:, table.LABEL] = 10 + flood * table.MAX_ROWS + np.arange(table.MAX_ROWS)
        assert survives(frame(rows))


@given(
    st.integers(0, 2**32 - 1), st.lists(st.binary(max_size=20), max_size=5), arrays(bool, (2, 3, 3))
)
def test_what_the_radio_carries_comes_back_whole(tick, frames, deliveries):
    bundle = Bundle(tick, 2, frames, ((7, 0.5, -1.5),) * len(frames))
    assert Bundle.decode(bundle.encode()) == bundle
    links = Links.decode(Links(tick, deliveries).encode(), 2, 3)
    assert links.tick == tick and (links.deliveries == deliveries).all()


def test_a_frame_held_over_a_long_pause_is_not_news():
    box = inbox()
    box.hold(box.accept(frame(sender=1), 0))
    box.hold(box.accept(frame(sender=2), 60))
    assert [held.header.sender for held in box.take(0, 60)] == [2]
