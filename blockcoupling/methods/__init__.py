"""The ways to couple every case, one folder each, and the choice among them."""

from blockcoupling.errors import InputError
from blockcoupling.methods.base import Method
from blockcoupling.methods.column import ByColumns
from blockcoupling.methods.flow import Flow
from blockcoupling.methods.monotone import Monotone
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.task import Task

# At equal prices the earlier one is preferred.
METHODS: dict[str, Method] = {method.name: method for method in (Monotone(), Flow(), ByColumns())}
MAX_FALLBACK_WORK = 2 * 10**11


def method_named(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"the method is one of {', '.join(METHODS)}, not {name!r}")
    return METHODS[name]


def methods_for(task: Task, effort: Effort) -> list[Method]:
    """The cheapest method; after one that is not optimal, also those that are and cost little."""
    if effort.method is not None:
        forced = method_named(effort.method)
        if reason := forced.obstacle(task):
            raise InputError(f"that method cannot be used: {reason}")
        return [forced]
    prices: dict[Method, int] = {}
    for method in METHODS.values():
        if not method.obstacle(task):
            prices[method] = method.price(task)
            if method.is_optimal and (effort.exact or not prices[method]):
                return [method]
    usable = sorted(prices, key=prices.__getitem__)
    if not usable or usable[0].is_optimal:
        return usable[:1]
    return [usable[0], *(m for m in usable if m.is_optimal and m.work(task) <= MAX_FALLBACK_WORK)]


def obstacles(task: Task) -> str:
    return "; ".join(filter(None, (method.obstacle(task) for method in METHODS.values())))
