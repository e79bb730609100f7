"""The ways to prove upper bounds, by name."""

from blockcoupling.checker.methods.base import Method
from blockcoupling.checker.methods.column import ColumnMethod
from blockcoupling.checker.methods.flow import FlowMethod
from blockcoupling.checker.methods.monotone import MonotoneMethod

METHODS: dict[str, type[Method]] = {
    "flow": FlowMethod,
    "column": ColumnMethod,
    "monotone": MonotoneMethod,
}
