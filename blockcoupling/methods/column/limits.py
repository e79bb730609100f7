"""The tasks, of one block each, that the column method takes."""

import math

from blockcoupling.gibbs.law import live_states
from blockcoupling.gibbs.spins import SpinGroup
from blockcoupling.methods.column._kernels import MAX_STATES
from blockcoupling.methods.column.layout import Strip, columns_of, strip_of
from blockcoupling.problem.task import Task

MAX_COLUMN_SITES = 8
MAX_ITEMS = 2**16 - 64  # states and lanes are numbered in 16 bits
MAX_TABLE_ENTRIES = 2**29
MAX_HEADS = 10**6
MAX_CASES = 10**13
# The rounding bound in docs/columns.md assumes these two.
MAX_EDGES = 4096
MAX_RANGE_BITS = 900


def obstacle(task: Task) -> str | None:
    """Why the method does not apply, or None if it does."""
    columns = columns_of(task)
    if task.boundary != "torus":
        reason: str | None = "does not cover free boundaries"
    elif task.model.q < 2:
        reason = "needs at least two spins"
    elif columns is None:
        reason = (
            "needs columns such that edges join only equal or adjacent ones, "
            "and no boundary site touches two"
        )
    else:
        reason = _too_large(task, strip_of(task, columns)) or _too_uneven(task)
    return None if reason is None else f"the column method {reason}"


def _too_large(task: Task, strip: Strip) -> str | None:
    model, shapes = task.model, strip.shapes
    if max(len(shape.weights) for shape in shapes) > MAX_COLUMN_SITES:
        return f"takes columns of at most {MAX_COLUMN_SITES} sites"
    if strip.largest_set(model.q) > MAX_ITEMS:
        return f"takes columns with at most {MAX_ITEMS} assignments, and as many boundaries"
    states = max(len(live_states(model, shape.edges, len(shape.weights))) for shape in set(shapes))
    if states > MAX_STATES:
        return f"takes columns of at most {MAX_STATES} states, and here one has {states}"
    options = [shape.options(model.q) for shape in shapes]
    entries = states**2 // 2 * max(options[0], options[-1])
    if not task.by_site and entries > MAX_TABLE_ENTRIES:
        return f"takes tables of at most {MAX_TABLE_ENTRIES} entries, and here one has {entries}"
    order = SpinGroup(model, strip.largest_set(model.q)).order
    cases = math.prod(options) * math.comb(model.q, 2) // order
    if cases > MAX_CASES or math.prod(options[1:-1]) // order > MAX_HEADS:
        return "has too many boundaries to go through on this block"
    return None


def _too_uneven(task: Task) -> str | None:
    """Every positive weight must be a normal double."""
    model, geometry = task.model, task.geometry
    edges = len(geometry.edges) + sum(map(len, geometry.touches))
    if edges > MAX_EDGES:
        return f"takes blocks that meet at most {MAX_EDGES} edges"

    def spread(values: tuple[int, ...]) -> int:
        return (max(values) or 1) ** 8 // min(filter(None, values), default=1) ** 8

    # Eighths of a bit, rounded up.
    eighths = edges * spread(sum(model.integer_interaction, ())).bit_length()
    eighths += len(task.sites) * spread(model.integer_activity).bit_length()
    if eighths > 8 * MAX_RANGE_BITS:
        return f"needs the weights of all configurations within a factor of 2^{MAX_RANGE_BITS}"
    return None
