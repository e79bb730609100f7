"""A fault in any enumeration of cases stops the check, in every method."""

from itertools import accumulate, combinations

import numpy as np
import pytest
from forgery import SKEW, bare_claim, bare_problem, check, colourings_model

import blockcoupling as bc
from blockcoupling.checker import classes, shards
from blockcoupling.checker.methods import METHODS

CLAIMS = {
    "flow": (colourings_model(5), 1, 2),
    "column": (colourings_model(5), 1, 4),
    "monotone": (SKEW, 2, 3),
}


def forget_options():
    classes.options_of.cache_clear()
    classes.pair_bundle.cache_clear()


@pytest.fixture(params=CLAIMS)
def verdict(request, tmp_path, monkeypatch):
    """Checks a true claim, whose count of cases is taken from the enumeration as it now is."""
    monkeypatch.setattr("blockcoupling.checker.methods.monotone.halves.STATES_A_TABLE", 1)
    monkeypatch.setattr(METHODS[request.param], "speed", lambda _, task: (0, task.units.count / 3))

    def run():
        forget_options()
        return check(tmp_path, bare_claim(bare_problem(*CLAIMS[request.param]), "9", request.param))

    run.method = METHODS[request.param]
    yield run
    forget_options()


def assert_noticed(verdict):
    with pytest.raises(bc.RunError, match="did not cover every case"):
        verdict()


def test_the_sound_enumeration_passes(verdict):
    assert verdict().valid


def test_a_lost_pair(verdict, monkeypatch):
    def others(spins, size):
        return list(combinations(spins, size))[1:] or [(0,)]

    monkeypatch.setattr(classes, "combinations", others)
    assert_noticed(verdict)


def test_a_lost_option(verdict, monkeypatch):
    whole = classes.Options.__init__

    def without_last(self, model, effects):
        whole(self, model, dict(list(effects.items())[:-1]) or effects)

    monkeypatch.setattr(classes.Options, "__init__", without_last)
    # Under twins, listing the options' images would trip over the gap before the guard does.
    monkeypatch.setitem(CLAIMS, "flow", (SKEW, 1, 2))
    monkeypatch.setitem(CLAIMS, "column", (SKEW, 2, 4))
    assert_noticed(verdict)


def test_a_lost_class(verdict, monkeypatch):
    whole = classes.Classes.__init__

    def without_last(self, bundles):
        whole(self, bundles)
        self.count -= 1

    monkeypatch.setattr(classes.Classes, "__init__", without_last)
    assert_noticed(verdict)


@pytest.mark.parametrize(
    "select",
    [
        lambda whole, self, start, stop: whole(self, 0, stop - start),
        lambda whole, self, start, stop: np.repeat(whole(self, start, start + 1), stop - start, 0),
    ],
    ids=["every shard is the first", "every unit is its shard's first"],
)
def test_repeated_classes(select, verdict, monkeypatch):
    whole = classes.Classes.select
    monkeypatch.setattr(classes.Classes, "select", lambda *given: select(whole, *given))
    assert_noticed(verdict)


def test_a_lost_shard(verdict, monkeypatch):
    def one_short(counts, initial):
        return accumulate((count - 1 for count in counts), initial=initial)

    monkeypatch.setattr(shards, "accumulate", one_short)
    assert_noticed(verdict)


def test_a_unit_that_its_method_skips(verdict, monkeypatch):
    whole = verdict.method.task

    def skipping(self, family):
        task = whole(self, family)
        task.check = lambda units, check=task.check: check(units[1:] if len(units) > 1 else units)
        return task

    monkeypatch.setattr(verdict.method, "task", skipping)
    assert_noticed(verdict)


def test_a_lost_family(verdict, monkeypatch):
    whole = verdict.method.families.func
    monkeypatch.setattr(verdict.method, "families", property(lambda self: whole(self)[:-1]))
    assert "no family covers" in verdict().reason
