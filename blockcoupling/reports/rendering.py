"""Fills the templates. `report.jinja` says everything once, through the macros of one format."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2

from blockcoupling.reports import text
from blockcoupling.tables import html_table

FILTERS: dict[str, Callable[..., Any]] = {
    "around_formula": text.around_formula,
    "html_table": html_table,
    "printable": text.printable,
    "prose": text.prose,
    "typeset": text.typeset,
}
# Jinja's own delimiters are common in LaTeX.
ANGLES = ("<%", "%>", "<<", ">>", "<#", "#>")


@cache
def template(name: str) -> jinja2.Template:
    """`report`, `html` or `latex`."""
    escapes = {"report": str, "html": text.html_text, "latex": text.latex_text}

    def shown(value: object) -> str:
        if isinstance(value, float):
            return f"{round(value, 4) + 0.0:g}"
        return str(value) if hasattr(value, "__html__") else escapes[name](str(value))

    environment = jinja2.Environment(
        *(ANGLES if name == "latex" else ()),
        loader=jinja2.PackageLoader("blockcoupling.reports"),
        undefined=jinja2.StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS)
    return environment.get_template(f"{name}.jinja")
