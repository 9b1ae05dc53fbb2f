"""`swarm send` and `swarm status`, beside running robots."""

import json
import os
import pty
import subprocess
from contextlib import ExitStack

import pytest
from bench import Bench, stamped
from helpers import SWARM, background, needs_ros

pytestmark = needs_ros


@pytest.fixture
def pair(probe):
    benches = [Bench(probe, robot, complex(0, robot)) for robot in range(2)]
    with ExitStack() as stack:
        for bench in benches:
            stack.enter_context(bench.node("coverage", "--wait-for", 1, "--policy", "gossip"))
        yield benches


def operate(probe, *arguments, status=0):
    with background(*arguments, "--namespace", probe.namespace) as run:
        probe.until(lambda: run.process.poll() is not None)
        assert run.finish() == status, run.output
        return run.output


def test_sending_files_and_reading_the_result(probe, pair, tmp_path):
    def send(name, text, *arguments, **expected):
        (tmp_path / name).write_text(text)
        return operate(probe, "send", tmp_path / name, *arguments, **expected)

    assert "robots 0, 1 arrived" in send("a.csv", "x,y\n0.4,0\n0.4,1\n", "--wait")
    assert [b.base.pose.position for b in pair] == pytest.approx([0.4, 0.4 + 1j], abs=0.03)
    rows = operate(probe, "status").splitlines()
    assert rows[0].split()[:2] == ["robot", "state"]
    assert rows[2].split()[:2] == ["1", "arrived"] and "0.40, 1.00" in rows[2]
    assert "0.10 m apart" in send("b.yaml", "- [0, 0]\n- {x: 0.1, y: 0}", status=1)
    far = "landmarks: [[50, 0, 0], [50, 1, 0]]"
    assert "robots 0, 1" in send("c.yaml", far, "--wait", "--timeout", 3, status=1)
    assert "took 0 landmarks" in send("d.yaml", "[]")
    pair[0].stands("holding", "no landmarks")
    pair[1].base.motors = 0, 0
    assert "robot 1: fault" in send("c.yaml", far, "--wait", status=1)
    assert json.loads(operate(probe, "status", "--json"))["robot_1"]["remedy"] == "resume"


def test_clicks_are_sent_as_one_set_and_the_table_is_live(probe, pair):
    from geometry_msgs.msg import Point, PointStamped
    from visualization_msgs.msg import MarkerArray

    clicks = probe.node.create_publisher(PointStamped, "/clicked_point", 10)
    markers, (keyboard, terminal) = probe.collect(MarkerArray, "swarm/markers"), pty.openpty()
    os.set_blocking(keyboard, False)
    place, screen = ["--namespace", probe.namespace], bytearray()

    def shows(text):
        def look():
            screen.extend(open(keyboard, "rb", buffering=0, closefd=False).read() or b"")  # noqa: SIM115
            return text in screen.decode()

        probe.until(look)

    def drawn():
        return [
            len(m.points) for each in markers for m in each.markers if m.ns == "clicked/landmarks"
        ]

    with ExitStack() as stack:
        table, sender = (
            subprocess.Popen([*SWARM, *words, *place], stdin=terminal, stdout=terminal)
            for words in (["status"], ["send", "--clicks"])
        )
        for process in (table, sender):
            stack.callback(process.wait)
            stack.callback(process.terminate)
        probe.until(lambda: clicks.get_subscription_count() and drawn())
        shows("no landmarks")
        pair[0].stands("starting", "no landmarks")
        for x, y in ((0.5, 0.0), (5.0, 5.0), (0.5, 1.0)):
            clicks.publish(stamped(PointStamped(point=Point(x=x, y=y)), "map", 0))
        probe.until(lambda: drawn()[-1] == 3)
        clicks.publish(stamped(PointStamped(point=Point(x=5.02, y=5.0)), "map", 0))
        probe.until(lambda: drawn()[-1] == 2)
        assert pair[0].status["landmarks"] is None
        os.write(keyboard, b"\n")
        pair[1].arrives_at(0.5 + 1j)
        shows("arrived")
        probe.until(lambda: sender.poll() is not None)
    assert (sender.returncode, table.returncode) == (0, 0)


def test_sending_to_nobody_fails(probe, tmp_path):
    (tmp_path / "a.csv").write_text("1,2")
    assert "no robot" in operate(probe, "send", tmp_path / "a.csv", "--timeout", 1, status=1)


def test_a_robots_text_cannot_steer_the_terminal():
    from swarm.ros.operating.fleet import Report
    from swarm.ros.operating.status_table import table

    lines = table({0: Report(state="a\033[2J", reason="\033]0;b\a" + " word" * 40)}, 80)
    assert len(lines) > 3 and all(line.isprintable() and len(line) < 80 for line in lines)
