"""Text for the terminal, and tables for notebooks."""

import html
import textwrap
from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Columns padded to their widest cell."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def html_table(rows: Sequence[Sequence[str]], before: str = "", after: str = "") -> str:
    """The first row is the head. The classes keep a notebook from reading `$` as mathematics."""
    head, *body = (
        "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * (len(rows) - 1), rows, strict=True)
    )
    lines = "\n".join(f"<tr>{line}</tr>" for line in body)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>\n{lines}\n</tbody></table>"
    above, below = (f"<p>{html.escape(text)}</p>" if text else "" for text in (before, after))
    return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}{below}</div>'
