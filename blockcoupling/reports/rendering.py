"""Fills the templates. `report.jinja` says everything once, through the macros of one format."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2

from blockcoupling.certificate.result import BlockResult
from blockcoupling.problem.numbers import decimal_text, short_text
from blockcoupling.reports import text
from blockcoupling.tables import html_table

TABLE_COLUMNS = 6


def influence_tables(result: BlockResult, side: str) -> list[list[list[str]]]:
    """The bounds by position and site, in pieces that fit across a page."""
    task, written = result.problem.task, result.problem.task.lattice.written
    rows = [["boundary site", *(str(written(site)) for site in task.sites)]]
    for site, row in zip(task.geometry.boundary, result.by_position(side), strict=True):
        rows.append([str(written(site)), *(decimal_text(x, up=side == "upper") for x in row)])
    starts = range(1, len(rows[0]), TABLE_COLUMNS)
    return [[[row[0], *row[k : k + TABLE_COLUMNS]] for row in rows] for k in starts]


FILTERS: dict[str, Callable[..., Any]] = {
    "around_formula": text.around_formula,
    "html_table": html_table,
    "influence_tables": influence_tables,
    "printable": text.printable,
    "prose": text.prose,
    "short": short_text,
    "typeset": text.typeset,
}


@cache
def template(name: str) -> jinja2.Template:
    """`report`, `html` or `latex`."""
    escape = {"html": text.html_text, "latex": text.latex_text}.get(name, str)

    def shown(value: object) -> str:
        if isinstance(value, float):
            return f"{round(value, 4) + 0.0:g}"
        return str(value) if hasattr(value, "__html__") else escape(str(value))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("blockcoupling.reports"),
        undefined=jinja2.StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    if name == "latex":  # where Jinja's own delimiters are common
        environment = environment.overlay("<%", "%>", "<<", ">>", "<#", "#>")
    return environment.get_template(f"{name}.jinja")
