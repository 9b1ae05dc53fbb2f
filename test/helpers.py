"""Running commands, and the assertions that the node tests and the launch tests share."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SWARM = [sys.executable, "-m", "swarm"]
#: Only so that a hang fails. No test measures time.
PATIENCE = 120

needs_ros = pytest.mark.skipif(not find_spec("rclpy"), reason="rclpy is not installed")
needs_shared = pytest.mark.skipif(
    not (SHARED / "referee.py").exists(), reason="the referee and the reference models are absent"
)
needs_pettingzoo = pytest.mark.skipif(not find_spec("pymunk"), reason="needs the pistonball extra")


def call(*command, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def swarm(*arguments, **options):
    return call(*SWARM, *arguments, **options)


def swarm_json(*arguments, **options):
    return json.loads(swarm(*arguments, "--json", **options).stdout)


def benchmark(name, *arguments):
    return json.loads(call(sys.executable, ROOT / "benchmarks" / f"{name}.py", *arguments).stdout)


def referee(trace):
    return json.loads(call(sys.executable, SHARED / "referee.py", trace).stdout)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Background:
    """A command in a process group of its own, as a terminal would start it."""

    def __init__(self, command, log, **options):
        self._log = Path(log.name)
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output, self.output

    def children(self):
        """In the order in which they were started."""
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def survivors(self):
        alive = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, group = stat.read_text().rpartition(")")[2].split()[:3]
                alive += [stat.parent.name] * (int(group) == self.process.pid and state != "Z")
        return alive

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self):
        """The exit status, once it has ended and left nothing behind."""
        status = self.process.wait(PATIENCE)
        wait_until(lambda: not self.survivors())
        assert "Traceback" not in self.output, self.output
        return status


@contextmanager
def background(*arguments, program=SWARM, **options):
    with tempfile.NamedTemporaryFile() as log:
        run = Background([*program, *arguments], log, **options)
        try:
            yield run
        finally:
            if run.survivors():
                os.killpg(run.process.pid, signal.SIGKILL)
            run.process.wait()


def outcomes(log):
    """For each episode logged, the steps that it took, or None if it failed."""
    found = re.findall(r"episode \d+: (?:solved in (\d+) steps|failed)", log)
    return [int(steps) if steps else None for steps in found]


def assert_same_as_eval(trace, log, *arguments):
    """A lock-step run on nodes wrote `trace` and `log`. `swarm eval` must do just the same."""
    expected = Path(trace).with_name("eval.npz")
    score = swarm_json("eval", *arguments, "--trace", expected)
    on_nodes, batched = np.load(trace), np.load(expected)
    for key in ("actions", "positions", "links", "landmarks"):
        np.testing.assert_array_equal(on_nodes[key], batched[key], err_msg=key)
    logged = outcomes(log)
    assert len(logged) == score["episodes"]
    assert sum(steps is not None for steps in logged) == round(score["success_rate"] * len(logged))
    for steps, actions in zip(logged, batched["actions"], strict=True):
        assert steps in (None, (actions[:, 0] >= 0).sum())
