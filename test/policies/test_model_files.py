import pytest
import torch
from helpers import ROOT
from safetensors.torch import load_file, save_file

from swarm.policies import catalogue
from swarm.policies.model_file import read_card

RELAY = ROOT / "models" / "relay_coverage.safetensors"


@pytest.mark.parametrize(
    "path", sorted((ROOT / "models").glob("*.safetensors")), ids=lambda p: p.stem
)
def test_shipped_models_say_what_made_them(path):
    card = read_card(path)
    assert path.stem == f"{card.policy}_{card.task}"
    assert card.command.startswith(f"swarm train {card.task}") and card.seed is not None
    assert card.command in (ROOT / "docs" / "training.md").read_text()
    assert catalogue.load(card.policy, card.task).name == card.policy


def rewrite(path, change=lambda weights: None, **metadata):
    weights = load_file(RELAY)
    change(weights)
    save_file(weights, path, {**read_card(RELAY).metadata(), **metadata})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(RELAY.read_bytes()[:-100]), "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: torch.save({}, path), "not a safetensors"),
        (lambda path: save_file({"a": torch.zeros(1)}, path), "not a swarm model"),
        (lambda path: rewrite(path, format_version="2"), "format version '2'"),
        (lambda path: rewrite(path, task="line"), "a model for line"),
        (lambda path: rewrite(path, policy="os:system"), "not installed"),
        (lambda path: rewrite(path, architecture='{"width": 1000000000}'), "width"),
        (lambda path: rewrite(path, lambda weights: weights.pop("kernel")), "do not fit"),
        (
            lambda path: rewrite(path, lambda weights: weights["kernel"].fill_(torch.nan)),
            "not finite",
        ),
    ],
)
@pytest.mark.parametrize("command", ["eval", "run"])
def test_a_bad_model_is_refused_by_name(command, damage, cause, cli, tmp_path):
    damage(tmp_path / "bad model")
    status, _, errors = cli(command, "coverage", "--policy", tmp_path / "bad model")
    assert status == 2 and "bad model" in errors and cause in errors and errors.count("\n") == 1


def test_import_refuses_what_is_not_a_checkpoint(cli, tmp_path):
    status, _, errors = cli("import", RELAY, "--out", tmp_path / "out")
    assert status == 2 and "not a marl_transfer checkpoint" in errors
    assert not (tmp_path / "out").exists()
