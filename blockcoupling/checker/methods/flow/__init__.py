"""The method `flow`: each canonical class is settled by the greedy coupling, or has a flow."""

from functools import cached_property

from blockcoupling.checker.columns.search import Search
from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.methods.flow.task import FlowTask
from blockcoupling.checker.witnesses import Section, read_stored

OPEN_CASES_FACTOR = 20
FEW_STATES = 2**14


class FlowMethod(Method):
    revision = 2

    @cached_property
    def _hints(self) -> dict[tuple[int, ...], Section]:
        return read_stored(self.stored or b"")

    def task(self, family: int) -> FlowTask | Search:
        """With a layout, only the cases that the column coupling leaves open need the others."""
        view, budgets = self.families[family][0], self.budgets(family)
        flows = FlowTask(view, budgets, family, self._hints)
        if not self.layouts:
            return flows
        return Search(view, self.layouts[family], budgets, self.sides, flows.settle)

    def speed(self, task: FlowTask | Search) -> tuple[float, float]:
        if isinstance(task, Search):
            seconds, units = task.speed()
            return OPEN_CASES_FACTOR * seconds, units / OPEN_CASES_FACTOR
        view, states = task.space.view, task.space.size
        used = len(view.boundary) // 2 + 2  # a boundary seldom has more different spins
        alike = task.alike_under(-1 << used)
        if states > FEW_STATES and (alike or view.problem.model.is_hard_core):
            states = len(task.space.live_states(alike))
        return (states + 500) * 1.5e-9, max(8, 2**27 / (states + 4096))
