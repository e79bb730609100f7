"""Reports as a reader gets them: their claims, their commands, and their text."""

import hashlib
import itertools
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import blockcoupling as bc
from blockcoupling.checker import proof
from blockcoupling.cli.main import main
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.reports.figures import worst_case
from blockcoupling.reports.layout import layout_of

NAME = "a_b & <c> 100%"
HOSTILE = f"{NAME} café Łódź 'q' \"$HOME\" `id` \\input{{x}} #~^ --\nEND\n</pre><script>中😀"
UNEVEN = bc.spin_model([[5, 4, 6], [4, 6, 5], [6, 5, "7/2"]], [1, 2, 3], HOSTILE)
BILAYER = bc.periodic_graph(
    2, [(0, 1, (0, 0)), *((k, k, step) for k in (0, 1) for step in [(0, 1), (1, 0)])], NAME
)
LINE = bc.periodic_graph(1, [(0, 0, (1,)), (0, 0, (2,))])
RUNS = {
    "seven": (bc.colourings(7), "2x2", {}),
    "refuted": (bc.colourings(6), "2x2", {}),
    "inconclusive": (bc.colourings(9), "1x1", {"target": "1/2"}),
    "target": (bc.colourings(8), "1x2", {"target": "0.95"}),
    "column": (bc.potts(3, "3/2", 2), "2x2", {"criterion": "random", "method": "column"}),
    "named": (UNEVEN, "-1,0 -1,1 0,0", {"criterion": "tiling", "boundary": "free"}),
    "cubic": (bc.ising("6/5"), "1x2x2", {"lattice": "cubic", "criterion": "random"}),
    "kagome": (bc.hard_core("1/4"), "1x1", {"lattice": "kagome", "criterion": "random"}),
    "bilayer": (bc.ising("6/5"), "1x1", {"lattice": BILAYER}),
    "line": (bc.colourings(7), "3", {"lattice": LINE}),
    "independent": (bc.ising(1), "1x1", {}),
    "shifted": (
        bc.colourings(8),
        "2x2",
        {"criterion": "scan", "periods": "2,2 0,4", "shift": "0,2"},
    ),
    "searched": (bc.ising("6/5"), "1x1", {"criterion": "scan", "lattice": "kagome"}),
    "shapes": (
        bc.hard_core("1/4"),
        None,
        {"criterion": "scan", "schedule": "shapes.toml", "boundary": "free"},
    ),
    "range": ("hard-core", "0..1/5", {"block": "1x2"}),
    "refuted range": ("potts", "1..4", {"block": "1x1", "q": 3}),
}
SHAPES = """
periods = "2,0 0,4"
phases = [
  [["a", [0, 1]], ["b", [1, 2]]], [["a", [1, 1]], ["b", [0, 2]]], [["a", [0, 3]]], [["b", [1, 3]]],
]
blocks = { a = "0,-1 0,0", b = "1x1" }
"""
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is missing")


@cache
def result_of(name):
    model, second, options = RUNS[name]
    with bc.Runner(1, cache=False) as runner:
        run = bc.verify_interval if isinstance(model, str) else bc.verify
        return run(model, second, runner=runner, **options)


@cache
def report_of(name):
    return bc.report(result_of(name))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.code = [], set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data
        if self.tags[-1:] == ["pre"] and data.strip():
            self.code.append(data)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(bc.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    Path("shapes.toml").write_text(SHAPES)


def compiled(latex):
    Path("page.tex").write_text(latex, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "page"]
    run = subprocess.run(command, capture_output=True, errors="replace", text=True)
    assert run.returncode == 0, run.stdout[-1500:]
    log = Path("page.log").read_text(errors="replace")
    assert "Missing character" not in log
    return log


@pytest.mark.parametrize("name", RUNS)
def test_the_shown_commands_give_the_same_bytes(name):
    page = Page(report_of(name).html)
    assert "give the same bytes" in page.text
    prelude = f'blockcoupling() {{ {shlex.quote(sys.executable)} -m blockcoupling "$@" -j1; }}'
    subprocess.run(["sh", "-c", f"{prelude}\n{page.code[-1]}"], capture_output=True)
    assert Path(page.code[-1].split()[-1]).read_bytes() == result_of(name).to_bytes()


def test_the_commands_for_format_1_prove_as_much():
    path = Path(__file__).parents[1] / "formats/1/flow-stored.json"
    page, old = Page(bc.report(path).html), bc.read_certificate(path)
    assert "records no options" in page.text and "same bytes" not in page.text
    words = shlex.split(page.code[-1].replace("\\\n", ""))
    assert main([*words[1:], "-j1"]) == 0
    assert bc.read_certificate(words[-1]).upper <= old.upper


def read(document):
    Path("edited.json").write_text(json.dumps(document))
    return "edited.json"


@pytest.mark.parametrize("name", RUNS)
def test_a_page_stands_alone_and_claims_only_its_verdict(name):
    made, result = report_of(name), result_of(name)
    page = Page(made.html)
    assert not {"src", "href"} & page.attributes and "script" not in page.tags
    assert ("Theorem" in page.text) == ("Mix(ε) ≤" in page.text) == (result.verdict == "certified")
    assert ("nor that the chain mixes slowly" in page.text) == (result.verdict == "refuted")
    assert all(cell in page.text for row in result.table()[1:] for cell in row)
    assert made.sha256 in page.text and "Not checked." in page.text and "Checked." not in page.text
    assert ElementTree.fromstring(made.svg).find(".//{*}circle") is not None
    if result.verdict == "certified":
        stated = re.search(r"ceil\((.*)\) ", result.theorem.bound)[1].replace("eps", "ε")
        assert f"⌈{stated}⌉" in page.text


@needs_tex
@pytest.mark.parametrize(
    "name", ["seven", "refuted range", "inconclusive", "named", "cubic", "shapes"]
)
def test_latex_compiles(name):
    assert "Overfull \\hbox" not in compiled(report_of(name).latex)


@needs_tex
def test_any_name_compiles():
    name = "".join(map(chr, range(0x400))) + "\ud800 ?` !` ,, << [x] " + "9" * 3000
    document = json.loads(result_of("independent").to_bytes())
    document["problem"]["model"]["name"] = name
    made = bc.report(read(document))
    compiled(made.latex)
    made.save("page.html")


def test_names_stay_text():
    made = report_of("named")
    assert HOSTILE.replace("\n", "[U+000A]") in Page(made.html).text
    assert r"a\_b \& \textless{}c\textgreater{} 100\% café Łódź" in made.latex
    assert r"\input" not in made.latex
    path = Path("-é $(touch x) & 'y'.json")
    result_of("line").save(path)
    command = Page(bc.report(path).html).code[1].split("\n")[1]
    assert shlex.split(command) == ["blockcoupling", "check", f"./{path}"]


def test_checked_means_these_bytes_just_passed(monkeypatch, capsys):
    result_of("line").save("a.json")
    words = ["report", "a.json", "--check", "-j1", "-o", "a.html", "-o", "a.tex", "--json"]
    assert main(words) == 0
    shown, content = json.loads(capsys.readouterr().out), Path("a.json").read_bytes()
    assert shown["checked"] and shown["sha256"] == hashlib.sha256(content).hexdigest()
    assert all("Checked." in Path(name).read_text("utf-8") for name in ("a.html", "a.tex"))

    forged = json.loads(content)
    forged["problem"]["model"]["activity"][0] = "50"
    Path("a.json").write_text(json.dumps(forged))
    assert main(["report", "a.json"]) == 0
    assert "Not checked." in capsys.readouterr().out
    assert main(["report", "a.json", "--check", "-j1", "-o", "b.html"]) == 1
    assert "rejects" in capsys.readouterr().err and not Path("b.html").exists()

    def swapped(path, check=proof.check, **options):
        path.write_bytes(content)
        return check(path, **options)

    monkeypatch.setattr(proof, "check", swapped)
    with pytest.raises(bc.RunError, match="changed"):
        bc.report("a.json", check=True, runner=bc.Runner(1))


@pytest.mark.parametrize("key", ["sites", "boundary", "pair", "spins", "prices", "value"])
@pytest.mark.parametrize("value", [None, [], [99], ["<b>", 1], "x"])
def test_a_damaged_cut_gives_no_traceback(key, value):
    document = json.loads(result_of("line").to_bytes())
    for position in document["positions"]:
        for cut in position["cuts"]:
            cut[key] = value
    with pytest.raises(bc.InputError, match=r"does not fit|not a readable"):
        bc.report(read(document))


def test_bad_names_of_files_are_refused(capsys):
    assert main(["report", "none.json"]) == 2
    assert main(["report", "none.json", "-o", "a.pdf"]) == 2
    assert ".tex, .html, .htm or .svg" in capsys.readouterr().err


@pytest.mark.parametrize(
    "call",
    [
        lambda result: bc.report(None),
        lambda result: bc.report(result, check="no"),
        lambda result: bc.report(result, check=True, runner=2),
        lambda result: bc.report(result).save(None),
    ],
)
def test_wrong_types_are_bad_input(call):
    with pytest.raises(bc.InputError):
        call(result_of("line"))


def test_the_drawn_boundary_attains_the_worst_distance():
    result = result_of("seven")
    task = result.problem.task
    case, touches = worst_case(task, result.record), result.problem.task.geometry.touches
    corner = touches[case.view.position][0]

    def marginal(spin):
        spins = [spin if z == case.view.position else s for z, s in enumerate(case.spins)]
        proper = [
            x[corner]
            for x in itertools.product(range(7), repeat=4)
            if all(x[i] != x[j] for i, j in [(0, 1), (0, 2), (1, 3), (2, 3)])
            and all(x[j] != s for s, (j,) in zip(spins, touches, strict=True))
        ]
        return [Fraction(proper.count(s), len(proper)) for s in range(7)]

    distance = sum(abs(a - b) for a, b in zip(*map(marginal, case.pair), strict=True)) / 2
    assert distance == exact_distances(task, [case])[0][corner] == Fraction(97, 343)


@pytest.mark.parametrize(
    "lattice", ["square", "triangular", "hexagonal", "kagome", "cubic", BILAYER, LINE]
)
def test_sites_never_hide_each_other(lattice):
    problem = bc.state_problem(bc.ising(2), lattice=lattice)
    layout = layout_of(problem.task.lattice, [*problem.task.sites, *problem.task.geometry.boundary])
    assert min(math.dist(a, b) for a, b in itertools.combinations(layout.at.values(), 2)) > 0.999
    assert all(0 < x < layout.width and 0 < y < layout.height for x, y in layout.at.values())
    if isinstance(lattice, str):
        paths = [
            layout.path(a, b)
            for a in problem.task.sites
            for b in problem.task.lattice.neighbours(a)
        ]
        assert all(math.dist(*path) == pytest.approx(1) for path in paths if path)


def test_the_phases_are_stated_and_drawn():
    made = report_of("shifted")
    assert (
        "Phase 1 has the block at [0, 0]. Phase 2 has the block at [0, 2]." in Page(made.html).text
    )
    for number, drawing in enumerate(made.figures["phases"]):
        window = drawing.at.keys()
        assert drawing.block.keys() == {x for x in window if (x[0] // 2 + x[1] // 2) % 2 == number}
    assert all("phase 2" in page and "phase 3" not in page for page in (made.svg, made.latex))


def test_a_result_without_a_block_shows_its_own_table_and_statement():
    result = bc.verify(bc.hard_core("1/4"), "5x5", criterion="extremes", workers=1)
    made = bc.report(result)
    text = Page(made.html).text
    assert all(cell in text for row in result.table() for cell in row)
    assert "Mix(ε) ≤ ⌈" in text and "5×5 box" in text and "one Gibbs measure" in text
    assert r"\begin{theorem}" in made.latex
    with pytest.raises(bc.InputError, match="no drawings"):
        made.save("a.svg")
    with pytest.raises(bc.InputError, match="cannot run the chain of the extremes"):
        bc.sample(result, "8x8")


def test_results_display_in_notebooks():
    assert "0.869800" in Page(result_of("seven")._repr_html_()).text
    assert "any lambda from 0 to 0.2" in result_of("range")._repr_html_()
    assert "svg" in Page(report_of("seven")._repr_html_()).tags
    table = bc.influence(replace(bc.colourings(9), name=NAME), "1x1", runner=bc.Runner(1))
    assert Page(table._repr_html_()).tags.count("tr") == 6


def test_the_picture_in_the_docs_is_current():
    assert (Path(__file__).parents[2] / "docs/seven.svg").read_text("utf-8") == report_of(
        "seven"
    ).svg
