import os
import resource
import shutil
import signal
import time

import pytest
from helpers import ROOT, background, needs_ros, outcomes, swarm, swarm_json, wait_until
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from swarm.bags.recording import Recording
from swarm.bags.writer import BagWriter
from swarm.protocol.frame import read_header

pytestmark = needs_ros


def messages(bag):
    with Reader(bag) as reader:
        return [(link.topic, link.msgtype, bytes(data)) for link, _, data in reader.messages()]


def write(folder, entries):
    writer = BagWriter(folder)
    for entry in entries:
        writer.write(*entry)
    writer.close()
    return folder


def tick_count(bag):
    return sum(1 for _ in Recording(bag).ticks())


def test_the_bag_opens_in_both_libraries_and_holds_every_frame(bag):
    score = swarm_json(
        "eval", "coverage", "--n", 4, "--dropout", 0.3, "--delay", 1, "--episodes", 2
    )
    ticks = round(2 * score["mean_steps"])
    with AnyReader([bag]) as reader:
        counts = {link.topic: link.msgcount for link in reader.connections}
        decoded = [reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()]
    assert (counts["/swarm/frames"], counts["/swarm/receipts"]) == (ticks * 4 * 3, ticks * 4)
    assert (counts["/robot_3/odom"], counts["/swarm/landmarks"], counts["/swarm/model"]) == (
        ticks,
        2,
        1,
    )
    with next(bag.glob("*.mcap")).open("rb") as file:
        assert len(list(make_reader(file, validate_crcs=True).iter_messages())) == len(decoded)


def test_a_lock_step_run_verifies(bag, cli):
    assert cli("replay", bag, "--verify")[:2] == (0, f"all {4 * tick_count(bag)} actions match\n")
    assert cli("replay", bag, "--verify", "--policy", "relay")[0] == 0


@pytest.mark.parametrize(
    "options", ["--loss 0.3 --rate 40", "--transport peer --rate 40 --policy thesis"]
)
def test_a_real_time_run_verifies_without_its_model_file(options, cli, tmp_path):
    model = shutil.copy(ROOT / "models" / "relay_line.safetensors", tmp_path)
    swarm(
        "run", "line", "--n", 4, "--policy", model, *options.split(), "--record", tmp_path / "bag"
    )
    os.remove(model)
    assert cli("replay", tmp_path / "bag", "--verify")[0] == 0


def test_another_policy_does_not_verify(bag, cli):
    status, output, _ = cli("replay", bag, "--verify", "--policy", "thesis")
    assert status == 1 and output.startswith("first mismatch: robot ") and "recomputed" in output


@pytest.mark.parametrize("which", [30, -1])
def test_one_altered_frame_is_found(which, bag, cli, tmp_path):
    entries = messages(bag)
    index = [i for i, entry in enumerate(entries) if entry[0] == "/swarm/frames"][which]
    topic, kind, data = entries[index]
    header, _ = read_header(
        get_typestore(Stores.ROS2_JAZZY).deserialize_cdr(data, kind).data.tobytes()
    )
    entries[index] = topic, kind, data[:-8] + bytes([data[-8] ^ 1]) + data[-7:]
    status, output, _ = cli("replay", write(tmp_path / "bag", entries), "--verify")
    assert status == 1 and output.startswith(
        f"first mismatch: robot {header.sender}, tick {header.tick}:"
    )


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_split_bag_from_another_recorder_verifies(storage, bag, cli, tmp_path):
    entries, types, joined = messages(bag), get_typestore(Stores.ROS2_JAZZY), tmp_path / "joined"
    joined.mkdir()
    size = len(entries) // 11 + 1
    for part in range(11):
        with Writer(tmp_path / f"run_{part}", version=8, storage_plugin=storage) as writer:
            links = {
                t: writer.add_connection(f"/lab{t}", k, typestore=types)
                for t, k in {e[:2] for e in entries}
            }
            for stamp, (topic, _, data) in enumerate(entries[part * size : (part + 1) * size]):
                writer.write(links[topic], part * size + stamp, data)
        shutil.copy(next((tmp_path / f"run_{part}").glob("run_*")), joined)
    assert cli("replay", joined, "--verify")[:2] == cli("replay", bag, "--verify")[:2]


@pytest.mark.parametrize(
    ("options", "robots", "skipped"), [("", 4, 0), ("--robot 2 --seek 7", 1, 7)]
)
def test_live_robots_act_as_recorded(options, robots, skipped, bag):
    output = swarm("replay", bag, "--rate", 0, *options.split()).stdout
    assert (
        output
        == f"replayed {robots * (tick_count(bag) - skipped)} actions on live nodes; 0 differ\n"
    )


def test_a_loop_plays_the_bag_again(bag):
    with background("replay", bag, "--rate", 0, "--loop", "--robot", 0) as run:
        run.wait_for("pass 3")
        run.ctrl_c()
        assert run.finish() == 0, run.output
        assert "; 0 differ" in run.output


def test_a_killed_run_still_verifies(cli, tmp_path):
    with background(
        "run", "coverage", "--n", 3, "--episodes", 0, "--record", tmp_path / "bag"
    ) as run:
        run.wait_for("episode 3")
        os.killpg(run.process.pid, signal.SIGKILL)
        run.finish()
        first_two = sum(steps or 50 for steps in outcomes(run.output)[:2])
    status, _, errors = cli("replay", tmp_path / "bag", "--verify")
    assert status == 0 and "cut off" in errors and tick_count(tmp_path / "bag") >= first_two


def test_a_stalled_process_costs_a_lock_step_bag_nothing(cli, tmp_path):
    options = ["--n", 2, "--rate", 0, "--episodes", 0, "--record", tmp_path / "bag"]
    with background("run", "coverage", *options) as run:
        run.wait_for("episode 1")
        for child in run.children():
            os.kill(child, signal.SIGSTOP)
            time.sleep(1.5)
            os.kill(child, signal.SIGCONT)
        run.wait_for(f"episode {len(outcomes(run.output)) + 2}:")
        run.ctrl_c()
        assert run.finish() == 0, run.output
    ticks = list(Recording(tmp_path / "bag").ticks())
    assert [tick.receipts[0].tick for tick in ticks] == list(range(len(ticks)))
    assert cli("replay", tmp_path / "bag", "--verify")[0] == 0


def test_a_full_disk_ends_the_run_and_keeps_what_was_written(cli, tmp_path):
    options = [
        "--n",
        3,
        "--episodes",
        0,
        "--policy",
        "gossip",
        "--rate",
        30,
        "--record",
        tmp_path / "bag",
    ]
    with background("run", "coverage", *options) as run:
        wait_until(lambda: list(tmp_path.glob("bag/*.mcap")))
        resource.prlimit(run.children()[0], resource.RLIMIT_FSIZE, (60_000, 60_000))
        assert run.finish() == 1 and "recording stopped" in run.output
    assert cli("replay", tmp_path / "bag", "--verify")[0] == 0


@pytest.mark.parametrize("command", ["replay --verify", "replay", "report --out page.html"])
@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("folder", "not a bag"),
        ("empty", "cut off"),
        ("noise", "damaged"),
        ("foreign", "not a swarm bag"),
        ("tickless", "no tick"),
        ("newer", "version 3"),
    ],
)
def test_a_useless_bag_gets_a_clear_message(command, kind, cause, bag, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entries = messages(bag)
    made = {
        "foreign": [entry for entry in entries if "odom" in entry[0]],
        "tickless": [entry for entry in entries if "receipts" not in entry[0]],
        "newer": [
            (t, k, d.replace(b'"format_version":2', b'"format_version":3')) for t, k, d in entries
        ],
    }
    (tmp_path / "bag").mkdir()
    if kind in made:
        write(tmp_path / "bag", made[kind])
    elif kind != "folder":
        (tmp_path / "bag" / "a.mcap").write_bytes(b"noise" * 99 * (kind == "noise"))
    name, *options = command.split()
    status, _, errors = cli(name, "bag", *options)
    assert status == 2 and cause in errors and errors.count("\n") == 1
