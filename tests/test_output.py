"""No command loses an input, an output, a file's mode or an option."""

import os
import stat
from pathlib import Path

import pytest

from blockcoupling.errors import InputError
from blockcoupling.output import require_distinct, witness_path, write_atomically


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["a", "./a", "sub/../a", "soft", "hard", "here/a"])
def test_an_input_is_known_under_any_name(name):
    Path("a").touch()
    os.mkdir("sub")
    os.symlink("a", "soft")
    os.symlink(".", "here")
    os.link("a", "hard")
    with pytest.raises(InputError, match="overwrite the input a"):
        require_distinct(["b", None, name], [None, "a"])
    require_distinct(["b", "sub/a", "cycle:6"], [name, "a", "cycle:6"])


@pytest.mark.parametrize("name", ["new", "./new", "dangling", "here/new"])
def test_two_outputs_are_compared_before_they_exist(name):
    os.symlink("new", "dangling")
    os.symlink(".", "here")
    with pytest.raises(InputError, match="another output"):
        require_distinct([Path("new").absolute(), name], [])


def test_witnesses_are_named_after_the_whole_certificate():
    assert witness_path("d/a.json") == Path("d/a.witnesses.gz")
    assert witness_path("potts-1.25") == Path("potts-1.25.witnesses.gz")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_replacing_keeps_the_mode_and_the_link_but_not_the_date(mode):
    Path("a").touch()
    os.chmod("a", mode)
    os.utime("a", (0, 0))
    os.symlink("a", "link")
    write_atomically("link", "new")
    assert Path("a").read_text() == "new" and os.path.islink("link")
    assert stat.S_IMODE(os.stat("a").st_mode) == mode
    assert os.stat("a").st_mtime > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_replacing_keeps_the_owner():
    Path("a").touch()
    os.chown("a", 1234, 5678)
    write_atomically("a", "new")
    assert (os.stat("a").st_uid, os.stat("a").st_gid) == (1234, 5678)


def test_a_new_file_follows_the_umask():
    before = os.umask(0o027)
    try:
        write_atomically("a", "new")
    finally:
        os.umask(before)
    assert stat.S_IMODE(os.stat("a").st_mode) == 0o640


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a", "read-only"), ("loop", "symbolic links"), ("astray", "No such file"), (".", "folder")],
)
def test_what_cannot_be_written_is_left_alone(name, cause):
    Path("a").write_text("old")
    os.chmod("a", 0o444)
    os.symlink("loop", "loop")
    os.symlink("missing/a", "astray")
    with pytest.raises(InputError, match=cause):
        write_atomically(name, "new")
    assert Path("a").read_text() == "old"
    assert sorted(os.listdir()) == ["a", "astray", "loop"]
