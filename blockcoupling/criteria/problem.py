"""A task together with the criterion that it is judged by."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from blockcoupling.criteria.base import Criterion
from blockcoupling.problem.forms import Forms
from blockcoupling.problem.model import Model
from blockcoupling.problem.task import Task


@dataclass(frozen=True, repr=False)
class Problem:
    """What `verify` decides. Build one with `state_problem`."""

    task: Task
    criterion: Criterion

    def __post_init__(self) -> None:
        object.__setattr__(self, "criterion", self.criterion.placed(self.task))

    def __repr__(self) -> str:
        return f"<Problem: {self.task.block_text}, {self.criterion.name} criterion>"

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.task, self.criterion.forms(self.task))

    def with_model(self, model: Model) -> Self:
        return replace(self, task=replace(self.task, model=model))

    def with_weights(self, weights: tuple[Fraction, ...]) -> Self:
        return replace(self, task=replace(self.task, weights=weights))

    def summary(self, subject: str | None = None) -> str:
        """`subject` stands in for the model's own description."""
        task = self.task
        parts = [
            f"{subject or task.model.description} on {task.lattice.description}",
            task.block_text,
            "free boundary" if task.boundary == "free" else "",
            self.criterion.placement,
            f"{self.criterion.name} criterion",
            "" if set(task.weights) == {1} else f"weights {','.join(map(str, task.weights))}",
        ]
        return ", ".join(filter(None, parts))
