"""The method `column`: the couplings of docs/columns.md, recomputed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache

from blockcoupling.checker.classes import count_choices
from blockcoupling.checker.families import Family
from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.methods.column.tables import Sides
from blockcoupling.checker.methods.column.task import ColumnTask, column_families
from blockcoupling.checker.statement import NOWHERE


class ColumnMethod(Method):
    revision = 2

    @cached_property
    def families(self) -> list[Family]:
        blocks, by_site = self.criterion.problem.blocks, self.criterion.by_site
        return [family for block in blocks for family in column_families(block, by_site)]

    @cached_property
    def _sides(self) -> Callable[..., Sides]:
        return lru_cache(maxsize=1)(Sides)  # the families of a block share their tables

    def task(self, family: int) -> ColumnTask:
        view, budgets = self.families[family][0], self.budgets(family)
        sides = self._sides(replace(view, position=NOWHERE), tuple(budgets))
        return ColumnTask(view, budgets, sides)

    def speed(self, task: ColumnTask) -> tuple[float, float]:
        a_case = 5e-11 * task.own.size**2 if task.own.by_site else 1.5e-9 * task.own.size
        seconds = 1e-4 + count_choices(task.inner) * a_case
        return seconds, 3 / seconds
