"""Stored witnesses are hints: they neither prove a false claim nor condemn a true one."""

import gzip
import json
import sys

import pytest
from forgery import check, honest, one_core, reason, write

import blockcoupling as bc
from blockcoupling.checker import witnesses


def edit_flows(change):
    def edit(lines):
        records = [list(map(int, line.split())) for line in lines[2:]]
        changed = (r[:7] + change(r[7:]) if len(r) > 8 else r for r in records)
        return [*lines[:2], *(" ".join(map(str, record)) for record in changed)]

    return edit


EDITS = {
    "empty": lambda lines: [],
    "no records": lambda lines: lines[:2],
    "another problem's": lambda _: honest("eight")[1],
    "another section": lambda lines: ["0 0 2 2185", *lines[1:]],
    "endless": lambda lines: [f"0 0 1 {10**30}", lines[1]],
    "no rounds": lambda lines: [lines[0], "0", *lines[2:]],
    "rounds of no sites": lambda lines: [lines[0], f"3 8 -1 {2**70}", *lines[2:]],
    "words": lambda lines: [*lines[:2], *(f"é{line}" for line in lines[2:])],
    "no such spins": lambda lines: [*lines[:2], *(f"99{line}" for line in lines[2:])],
    "negative": edit_flows(lambda f: [*f[:2], f[3], f[2], -f[4], *f[5:]]),
    "no denominator": edit_flows(lambda f: [f[0], 0, *f[2:]]),
    "not cancelling": edit_flows(lambda f: [f[0], 2 * f[1], *f[2:]]),
    "no moves": edit_flows(lambda f: [0, 1]),
    "torn": edit_flows(lambda f: f[:-1]),
    "state -1": edit_flows(lambda f: [*f[:2], -1, *f[3:]]),
    "state 2**64": edit_flows(lambda f: [*f[:2], 2**64, *f[3:]]),
}


@pytest.fixture
def no_prover(monkeypatch):
    monkeypatch.setattr(witnesses, "SERVER", [sys.executable, "-S", "-c", "raise OSError('gone')"])


@pytest.mark.parametrize("name", EDITS)
def test_bad_witnesses_prove_nothing(name, tmp_path, no_prover):
    document, lines = honest("seven")
    with pytest.raises(bc.RunError, match="gone"):
        check(tmp_path, document, EDITS[name](lines))


@pytest.mark.parametrize("name", ["empty", "another problem's", "not cancelling"])
def test_the_prover_makes_up_for_them(name, tmp_path):
    document, lines = honest("seven")
    result = check(tmp_path, document, EDITS[name](lines))
    assert result.valid and "streamed from the prover" in result.evidence


def test_damaged_and_explosive_files(tmp_path):
    path, beside = write(tmp_path, *honest("seven")), tmp_path / "c.witnesses.gz"
    whole = beside.read_bytes()
    for content in (whole[: len(whole) // 2], b"plain text", gzip.compress(b"0" * 2**22) * 100):
        beside.write_bytes(content)
        assert bc.check(path, runner=one_core()).valid


def test_only_the_hard_classes_are_needed_and_in_any_order(tmp_path, no_prover):
    document, lines = honest("seven")
    hard = [line for line in lines[:1:-1] if not line.endswith(" 0")]
    result = check(tmp_path, document, [f"0 0 1 {len(hard)}", lines[1], *hard])
    assert result.valid and "None of the prover's code ran" in result.evidence


def test_each_name_has_its_own_witnesses(tmp_path, no_prover):
    for name, recipe in (("potts-1.2", "seven"), ("potts-1.25", "eight")):
        document, lines = honest(recipe)
        (tmp_path / name).write_text(json.dumps(document))
        content = gzip.compress("\n".join(lines).encode())
        (tmp_path / f"{name}.witnesses.gz").write_bytes(content)
    for name in ("potts-1.2", "potts-1.25"):
        assert bc.check(tmp_path / name, runner=one_core()).valid


LIAR = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    cases = request["cases"]
    heading, witness = [request["family"], *request["pair"], len(cases)], [0, 1]
    {lie}
    print(*heading)
    print(0)
    for spins in cases:
        print(*spins, *witness)
    sys.stdout.flush()
"""


def test_a_flow_from_the_prover_that_misses_its_budgets_rejects(tmp_path, monkeypatch):
    monkeypatch.setattr(witnesses, "SERVER", [sys.executable, "-S", "-c", LIAR.format(lie="")])
    assert "exceeds the upper bound" in reason(tmp_path, honest("seven")[0])


@pytest.mark.parametrize(
    ("lie", "expected"),
    [
        ("witness = [0]", "malformed"),
        ("witness = [1, 1, 0, 1, -5]", "malformed"),
        ("witness = ['ok']", "not an integer"),
        ("heading[3] = 0", "another request"),
        ("cases = [[spin + 1 for spin in spins] for spins in cases]", "another case"),
    ],
)
def test_any_other_answer_gives_no_verdict(lie, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(witnesses, "SERVER", [sys.executable, "-S", "-c", LIAR.format(lie=lie)])
    with pytest.raises(bc.RunError, match=expected):
        check(tmp_path, honest("seven")[0])
