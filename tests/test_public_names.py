"""The public API as editors and readers see it."""

import doctest
import inspect

import pytest

import blockcoupling as bc

FUNCTIONS = [name for name in bc.__all__ if inspect.isfunction(getattr(bc, name))]


@pytest.mark.parametrize("name", sorted(set(bc.__all__) - {"__version__"}))
def test_examples_in_docstrings(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for test in doctest.DocTestFinder().find(getattr(bc, name), name, extraglobs={"bc": bc}):
        runner.run(test)
    assert getattr(bc, name).__doc__ and not runner.failures
    assert runner.tries or name not in FUNCTIONS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_keywords_are_explicit_and_typed(name):
    for parameter in inspect.signature(getattr(bc, name)).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD and parameter.annotation != parameter.empty
