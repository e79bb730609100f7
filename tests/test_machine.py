"""Memory limits, read from a made-up tree of cgroups."""

import pytest

from blockcoupling import machine
from blockcoupling.errors import InputError


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_cgroup_limits_the_memory(tmp_path, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("5000000\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "cgroup").write_text(f"{line}\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    assert machine.available_memory() == 5_000_000
    with pytest.raises(InputError, match=r"it needs about 2\.5 GB of memory, and there is 5 MB"):
        machine.require_memory(2.5e9, "it")
