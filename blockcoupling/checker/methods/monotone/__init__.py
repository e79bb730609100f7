"""The method `monotone`: in an attractive family, the marginals' distances are the cost."""

from blockcoupling.checker.classes import count_choices
from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.methods.monotone.task import Marginals, require_attractive


class MonotoneMethod(Method):
    revision = 2

    def task(self, family: int) -> Marginals:
        view = self.families[family][0]
        require_attractive(view)
        return Marginals(view, self.budgets(family))

    def speed(self, task: Marginals) -> tuple[float, float]:
        seconds = 0.003 + count_choices(task.inner) * task.halves.products_a_case * 4e-10
        return seconds, 1 / seconds
