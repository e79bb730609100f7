"""Files that earlier releases wrote. They must keep opening, so never regenerate them."""

import shutil
from pathlib import Path

import pytest

import blockcoupling as bc
from blockcoupling.runner import Reuse

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("*/*.json")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_certificates_open_and_check(path):
    outcome, result = bc.check(path), bc.read_certificate(path)
    assert outcome.valid, outcome.reason
    assert (result.verdict, result.upper) == (outcome.verdict, outcome.upper)
    assert outcome.sha256 in bc.report(path).html


@pytest.mark.parametrize("folder", sorted(HERE.glob("*/run-folder")), ids=lambda f: f.parent.name)
def test_run_folders_open_and_serve(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))  # so that no row is this user's own
    copy = shutil.copytree(folder, tmp_path / "run")
    assert "finished" in bc.run_state(copy).text()
    with bc.Runner(run_dir=copy, trust_run_dir=True) as runner:
        again = bc.verify(bc.colourings(7), exact=True, runner=runner)
        # One shard of lower bounds, and one of couplings.
        assert runner.reuse == Reuse(shards=2, on_trust=2)
    assert again == bc.verify(bc.colourings(7), exact=True)
