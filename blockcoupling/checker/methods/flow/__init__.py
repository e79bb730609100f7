"""The method `flow`: each canonical class is settled by the greedy coupling, or has a flow."""

from functools import cached_property

from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.methods.flow.task import FlowTask
from blockcoupling.checker.witnesses import Section, read_stored


class FlowMethod(Method):
    revision = 2

    @cached_property
    def _hints(self) -> dict[tuple[int, ...], Section]:
        return read_stored(self.stored or b"")

    def task(self, family: int) -> FlowTask:
        return FlowTask(self.families[family][0], self.budgets(family), family, self._hints)

    def speed(self, task: FlowTask) -> tuple[float, float]:
        states = task.space.size
        return (states + 500) * 1.5e-9, max(8, 2**27 / (states + 4096))
