"""The method `column`: the couplings of docs/columns.md, recomputed."""

from functools import cached_property

from blockcoupling.checker.columns.layout import sliced_families, sliced_layout
from blockcoupling.checker.columns.search import Search
from blockcoupling.checker.families import Family
from blockcoupling.checker.methods.base import Method


class ColumnMethod(Method):
    revision = 3
    threads = True

    @cached_property
    def families(self) -> list[Family]:
        if self.layouts:
            return self.listed
        blocks, by_site = self.criterion.problem.blocks, self.criterion.by_site
        return [family for block in blocks for family in sliced_families(block, by_site)]

    def task(self, family: int) -> Search:
        view = self.families[family][0]
        layout = self.layouts[family] if self.layouts else sliced_layout(view)
        return Search(view, layout, self.budgets(family), self.sides)

    def speed(self, task: Search) -> tuple[float, float]:
        return task.speed()

    def shares_with(self, task: Search) -> object:
        return task.root.far
