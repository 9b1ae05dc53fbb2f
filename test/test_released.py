"""Files that release 0.1.0 wrote must open in every later one. Never make them again."""

import json
import shutil

from helpers import ROOT, swarm

from swarm.bags.recording import Recording
from swarm.training.checkpoint import read_state

RELEASED = ROOT / "test" / "released" / "0.1.0"


def test_its_model_still_solves_its_task(cli):
    model = RELEASED / "relay_line.safetensors"
    output = cli("eval", "line", "--policy", model, "--episodes", 20, "--json")[1]
    assert json.loads(output)["success_rate"] == 1


def test_its_checkpoint_resumes(tmp_path):
    checkpoint = tmp_path / "model.run" / "checkpoint.safetensors"
    checkpoint.parent.mkdir()
    before = read_state(shutil.copy(RELEASED / "checkpoint.safetensors", checkpoint))
    arguments = ["--out", tmp_path / "model", "--resume", "--steps", before.steps + 1]
    swarm("train", "line", *arguments)
    assert read_state(checkpoint).rounds == before.rounds + 1


def test_its_bag_verifies(cli, tmp_path):
    assert cli("replay", RELEASED / "bag", "--verify")[:2] == (0, "all 15 actions match\n")
    assert cli("report", RELEASED / "bag", "--out", tmp_path / "page.html")[0] == 0


def test_its_bag_is_played_with_stamps_compared_as_they_were_then():
    assert not Recording(RELEASED / "bag").load_policy().cyclic_stamps
