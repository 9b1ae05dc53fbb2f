"""No output replaces an input, or a file of another kind."""

import os
import shutil

import numpy as np
import pytest
from helpers import ROOT

RELEASED = ROOT / "test" / "released" / "0.1.0"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASED / "bag", "bag")
    shutil.copy(RELEASED / "relay_line.safetensors", "mine.safetensors")
    shutil.copy(RELEASED / "checkpoint.safetensors", "checkpoint.safetensors")
    shutil.copy(ROOT / "config" / "scenario.yaml", "s.yaml")
    shutil.copy(ROOT / "config" / "line.yaml", "c.yaml")
    np.savez("data.npz", x=1)
    os.symlink("s.yaml", "link.gif")
    os.symlink("bag", "alias")
    os.mkfifo("pipe")
    os.mkdir("new.run")
    shutil.copy("mine.safetensors", "new.run/checkpoint.safetensors")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "arguments",
    [
        "report bag --out bag/bag_0.mcap",
        "report bag/bag_0.mcap --out bag/bag_0.mcap",
        "report bag --out alias/metadata.yaml",
        "report bag --out bag/another.mcap",
        "report bag --out mine.safetensors",
        "eval line --policy mine.safetensors --trace mine.safetensors",
        "eval line --policy mine.safetensors --gif mine.safetensors",
        "eval coverage --scenario s.yaml --gif s.yaml",
        "eval coverage --scenario s.yaml --gif link.gif",
        "eval line --config c.yaml --trace c.yaml",
        "eval line --trace data.npz",
        "eval line --trace pipe",
        "eval line --trace same --gif ./same",
        "eval line --trace same --gif same/inside.gif",
        "run coverage --scenario s.yaml --trace s.yaml",
        "run coverage --record fresh --trace fresh",
        "run coverage --record fresh --trace fresh/fresh_0.mcap",
        "train line --config c.yaml --out c.yaml --overwrite",
        "train line --out checkpoint.safetensors --overwrite",
        "train line --out new --overwrite",
        "import data.npz --out data.npz --overwrite",
    ],
)
def test_it_is_refused_and_nothing_changes(arguments, folder, cli):
    if "train line --config" in arguments:
        (folder / "c.yaml").write_text("steps: 1")
    before = contents(folder)
    status, output, errors = cli(*arguments.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert any(cause in errors for cause in ("will not be replaced", "spoil", "in the way"))
    assert contents(folder) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "report bag --out bag/out",
        "eval line --episodes 1 --trace out",
        "eval line --episodes 1 --gif out",
    ],
)
def test_an_empty_file_or_an_earlier_output_is_replaced(arguments, folder, cli):
    out = folder / arguments.split()[-1]
    out.touch()
    for _ in range(2):
        before = out.stat().st_ino
        assert cli(*arguments.split())[0] == 0
        assert out.stat().st_size and out.stat().st_ino != before
