import pytest

from blockcoupling.checker.columns import search as checker_search
from blockcoupling.checker.columns import strip
from blockcoupling.columns import branches, forest, layout, steps


def forget():
    for cache in (layout._layout_of, steps.steps_of, forest.trees_of):
        cache.cache_clear()


@pytest.fixture
def deep_trees(monkeypatch):
    """Narrow columns and one bundle to a step, so that small blocks have subtrees to prune."""
    monkeypatch.setattr(layout, "SMALL_COLUMN", 1)
    monkeypatch.setattr(forest, "LANES", (1,))
    for module in steps, strip:
        monkeypatch.setattr(module, "INNER_LANES", 1)
    for module in branches, checker_search:
        monkeypatch.setattr(module, "LEAST_PREFIXES", 1)
    forget()
    yield
    forget()
