import shlex

import pytest

from blockcoupling.cli.main import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder; gives the exit code, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        code = main(shlex.split(line))
        return code, *capsys.readouterr()

    return run
