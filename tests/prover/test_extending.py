"""A new criterion or method is a class on each side, and a line to register each."""

import ast
import json
from fractions import Fraction
from pathlib import Path

import pytest

import blockcoupling as bc
from blockcoupling import criteria, methods
from blockcoupling.checker import criteria as checked_criteria
from blockcoupling.checker import methods as checked_methods
from blockcoupling.checker.classes import count_choices
from blockcoupling.checker.methods.flow.task import FlowTask
from blockcoupling.checker.reading import require
from blockcoupling.criteria.base import mean_weight, scan_of
from blockcoupling.criteria.theorem import Theorem
from blockcoupling.methods.base import Upper
from blockcoupling.methods.timing import Cost
from blockcoupling.problem.forms import Form, Term


class Total(criteria.Criterion):
    """All the positions' costs together are below the weight of one site."""

    name, symbol, definition = "total", "tau", "The sum of all costs, over a site's weight."

    def forms(self, task):
        return [Form(0, tuple(Term(z, 0) for z in range(len(task.geometry.boundary))))]

    def theorem(self, task, bounds, subject):
        start = mean_weight(task, None) / (1 - bounds[0])
        return Theorem(task, subject, scan_of(task, None), None, start, bounds[0])


class CheckedTotal(checked_criteria.Criterion):
    symbol = "tau"

    def place(self):
        return [{(z, 0): 1 / self.problem.weights[0] for z in range(len(self.homes()))}]

    def mixing(self, x):
        return "a scan", f"ceil(ln(W/((1 - {x}) eps)) / ln(1/{x})) scans"


class Crude(methods.Method):
    """At worst every site disagrees."""

    name, is_optimal = "crude", False

    def obstacle(self, task):
        return None

    def work(self, task):
        return 0

    def estimate(self, goal):
        return Cost()

    def bound(self, goal, runner):
        return Upper((tuple(map(sum, goal.task.measures)),) * len(goal.task.geometry.boundary))


class CheckedCrude(checked_methods.Method):
    revision = 1

    def task(self, family):
        whole = [sum(measure) for measure in self.criterion.measures]
        require(all(list(row) == whole for row in self.uppers), "a bound is not the whole weight")
        return Counted(FlowTask(self.families[family][0], self.budgets(family), family, {}))

    def speed(self, task):
        return 0, 1000


class Counted:
    def __init__(self, task):
        self.units, self.inner = task.units, task.inner

    def check(self, units):
        return len(units) * count_choices(self.inner), 0


def test_a_toy_criterion(command, monkeypatch):
    monkeypatch.setitem(criteria.CRITERIA, "total", Total)
    monkeypatch.setitem(checked_criteria.CRITERIA, "total", CheckedTotal)
    code, out, _ = command("verify -q 9 --block 1x1 --criterion total --exact -o toy.json -j 1")
    assert code == 0 and "tau = 4/5" in out
    assert "tau <= 0.8" in bc.check("toy.json").theorem
    assert command("plan -q 9 --block 1x1 --criterion total")[0] == 0
    assert "The sum of all costs" in bc.report("toy.json").html
    assert bc.verify(bc.colourings(9), "1x2", criterion="total").verdict == "refuted"
    ranged = bc.verify_interval("ising", "1..1.1", "1x1", criterion="total", workers=1)
    assert ranged.verdict == "certified" and bc.check(ranged).valid


def test_a_toy_method(command, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "crude", Crude())
    monkeypatch.setitem(checked_methods.METHODS, "crude", CheckedCrude)
    shown = json.loads(command("verify -q 9 --block 1x1 --method crude -o toy.json --json")[1])
    assert (shown["method"], Fraction(shown["upper"])) == ("crude", 4)
    assert command("check toy.json -j 1")[0] == 0
    assert bc.plan(bc.colourings(9), "1x1", method="crude").method == "crude"


def test_an_unknown_criterion_is_nobodys_default():
    with pytest.raises(bc.InputError, match="one of"):
        bc.verify(bc.colourings(9), criterion="total")


def test_the_package_seldom_asks_for_a_criterions_name():
    def asks(node):
        if not isinstance(node, ast.Compare | ast.MatchValue):
            return False
        constants = [x.value for x in ast.iter_child_nodes(node) if isinstance(x, ast.Constant)]
        for listing in ast.iter_child_nodes(node):
            constants += [x.value for x in getattr(listing, "elts", []) if hasattr(x, "value")]
        return any(value in [*criteria.CRITERIA, "extremes"] for value in constants)

    assert asks(ast.parse("name in ('tiling', 'other')", mode="eval").body)
    found = [
        f"{path.name}:{node.lineno}"
        for path in Path(bc.__file__).parent.rglob("*.py")
        for node in filter(asks, ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    ]
    assert len(found) <= 5, found
