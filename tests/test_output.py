"""No command loses an input, an output, a file's mode or an option."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import blockcoupling as bc
from blockcoupling.cli.main import COMMANDS, main
from blockcoupling.errors import InputError, RunError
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


@pytest.mark.parametrize(
    "line",
    [
        "verify --model in.svg -o in.svg",
        "verify -q 7 --lattice in.svg -o ./in.svg",
        "verify --model in.witnesses.gz -o in.json",
        "verify --model in.witnesses.gz -o in",
        "verify -q 7 -o out --run-dir out",
        "sweep --model in.svg --csv in.svg",
        "sweep -q 7 --csv out.svg --plot out.svg",
        "sweep -q 7 --csv out -o out",
        "couple --model in.svg --picture in.svg",
        "couple -q 7 --lattice in.svg --lp in.svg",
        "report in.svg -o out.tex -o in.svg",
        "report in.json -o in.witnesses.gz",
        "report in.json -o out.tex -o out.tex",
        "sample in.svg --size 4x4 --coupled -o in.svg",
        "chain --graph in.svg -q 3 --plot in.svg",
        "chain --walk in.svg --plot in.svg",
        "chain --walk cycle:4 --lift in.svg --plot in.svg",
    ],
)
def test_no_command_overwrites_its_own_files(capsys, line):
    files = {"in.svg": "an input", "in.witnesses.gz": "another"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert main(line.split()) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert {name: Path(name).read_text() for name in os.listdir()} == files


@pytest.mark.parametrize("name", ["colourings", "square"])
def test_a_built_in_name_is_no_input(name):
    Path(name).touch()
    assert main(["verify", "-q", "9", "--block", "1x1", "-o", name]) == 0
    assert bc.check(name).valid


@pytest.mark.parametrize(
    "line",
    [
        "verify -q 5 -q 6",
        "verify -q 7 -o a --output=b",
        "plan -q 7 --model colourings --model potts",
        "sweep -q 7 --lattice square --lattice kagome",
        "check a --spot --spot 3",
    ],
)
def test_a_second_value_is_refused(capsys, line):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert "given twice" in capsys.readouterr().err


def test_a_value_may_be_repeated():
    assert main(["couple", "-q", "5", "-q", "05", "--block", "1x1"]) == 0


@pytest.fixture
def certificate():
    bc.verify(bc.colourings(9), "1x1").save("nine.json")


def shell(line, **streams):
    command = ["sh", "-c", f'exec "$0" -m blockcoupling {line}', sys.executable]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams)


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/stdout is no link")
def test_redirected_output_is_an_output():
    done = shell("couple -q 5 --lp a.lp >a.lp")
    assert done.returncode == 2 and "another output" in done.stderr


needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no /dev/full")


@needs_full_device
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", ""])
def test_lost_output_gives_one_line(monkeypatch, unbuffered, redirection):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    done = shell(f"--version {redirection}", stdout=writer)
    os.close(writer)
    assert done.returncode == 2
    (message,) = done.stderr.splitlines()
    assert "cannot write to standard output" in message


@needs_full_device
@pytest.mark.usefixtures("certificate")
@pytest.mark.parametrize(
    "line", ["check nine.json", "report nine.json", *(f"{name} --help" for name in COMMANDS)]
)
def test_every_command_notices_a_full_output(capsys, monkeypatch, line):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(line.split()) == 2
    assert "standard output: No space left" in capsys.readouterr().err


@needs_full_device
@pytest.mark.usefixtures("certificate")
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_lost_messages_change_nothing_else(redirection):
    done = shell(f"check nine.json --progress {redirection}", stdout=subprocess.PIPE)
    assert done.returncode == 0 and done.stdout.startswith("VALID")
    done = shell(f"check missing.json {redirection}", stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (2, "")


def test_output_that_the_terminal_cannot_encode_is_escaped(monkeypatch):
    monkeypatch.setattr("blockcoupling.cli.check.run", lambda _: print("2×3"))
    with open("out", "w", encoding="ascii") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out)
        main(["check", "a"])
    assert Path("out").read_text() == "2\\xd73\n"


@pytest.mark.parametrize(
    ("command", "failure", "code"),
    [
        ("check", MemoryError, 2),
        ("check", KeyError, 2),
        ("check", RunError, 2),
        ("status", RunError, 1),
        ("status", MemoryError, 1),
        ("status", KeyError, 1),
    ],
)
def test_exit_code_of_an_unfinished_command(monkeypatch, command, failure, code):
    def run(_):
        raise failure

    monkeypatch.setattr(f"blockcoupling.cli.{command}.run", run)
    assert main([command, "a"]) == code
