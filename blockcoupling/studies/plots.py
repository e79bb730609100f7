"""The criterion against a parameter. Rows are marks and not curves, as only they were checked."""

import os
import textwrap
from typing import TYPE_CHECKING, Any

from blockcoupling.criteria import symbols
from blockcoupling.output import write_atomically
from blockcoupling.plots import drawing, plot_format, rendered
from blockcoupling.studies.rows import PAST_LIMIT, UNDEFINED, Row, Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MARKS: dict[str, dict[str, Any]] = {
    "certified (upper bound)": {"marker": "o"},
    "refuted (lower bound)": {"marker": "^", "markerfacecolor": "none"},
    "inconclusive (lower bound)": {"marker": "s", "markerfacecolor": "none"},
    f"{UNDEFINED} move": {"marker": "x"},
    PAST_LIMIT: {"marker": "+"},
}
KINDS = dict(
    zip(["certified", "refuted", "inconclusive", UNDEFINED, PAST_LIMIT], MARKS, strict=True)
)
MAX_NAMED_SERIES = 20
LOG_RATIO = 300


def save_plot(sweep: Sweep, path: str | os.PathLike[str]) -> None:
    with drawing():
        write_atomically(path, rendered(_figure(sweep), plot_format(path)))


def _figure(sweep: Sweep) -> "Figure":
    from matplotlib import colormaps
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    figure = Figure(figsize=(8.5, 4.8), layout="constrained")
    # Rows without a value get a strip of their own, where no height can be read as one.
    heights = [9, 1] if any(row.lower is None for row in sweep.rows) else [1]
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
    axes, strip = panels[0, 0], panels[-1, 0]
    places = _horizontal_axis(strip, sweep)
    axes.axhline(1, color="0.3", linewidth=0.8, linestyle="--")
    series, handles = sweep.series, []
    for index, rows in enumerate(series):
        # Ten strong colours, then their ten pale partners.
        colour = colormaps["tab20"]((2 * index + index // 10) % 20)
        aside = (index - (len(series) - 1) / 2) * min(0.08, 0.5 / len(series))
        for row in rows:
            x = places[row.value(sweep.parameter)]
            if sweep.parameter in ("q", "block"):
                x += aside
            _mark(strip if row.lower is None else axes, row, x, colour, aside)
        if 1 < len(series) <= MAX_NAMED_SERIES:
            label = _clipped(rows[0].at(sweep.varying[1:]))
            handles.append(Line2D([], [], color=colour, linewidth=6, label=label))
    verdicts = {row.verdict for row in sweep.rows}
    for label in (label for verdict, label in KINDS.items() if verdict in verdicts):
        handles.append(Line2D([], [], color="0.3", linestyle="", label=label, **MARKS[label]))
    if strip is not axes:
        strip.set_yticks([0], ["no value"])
        strip.set_ylim(-0.3, 0.3)
    axes.set_ylim(bottom=0)
    axes.set_ylabel(symbols()[sweep.criterion])
    axes.set_title(textwrap.fill(sweep.title, 70, max_lines=3), fontsize="medium")
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    figure.legend(handles=handles, loc="outside right center", frameon=False, fontsize="small")
    return figure


def _horizontal_axis(axes: "Axes", sweep: Sweep) -> dict[str, float]:
    """Where each value of the parameter stands."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

    parameter = sweep.parameter
    axes.set_xlabel(parameter)
    if parameter == "block":
        blocks = [row.block for row in sweep.series[0]]
        axes.set_xticks(range(len(blocks)), [*map(_clipped, blocks)], rotation=30, ha="right")
        return {block: place for place, block in enumerate(blocks)}
    places = {row.value(parameter): float(row.number(parameter) or 0) for row in sweep.rows}
    if parameter == "q":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    elif 0 < min(places.values()) * LOG_RATIO < max(places.values()):
        axes.set_xscale("log")
        # The usual labels of a logarithmic axis are mathtext, which is off.
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    return places


def _mark(axes: "Axes", row: Row, x: float, colour: Any, level: float) -> None:
    style = {"color": colour, "linestyle": "", "clip_on": False, **MARKS[KINDS[row.verdict]]}
    if row.lower is None:
        axes.plot(x, level, **style)
        return
    if row.upper is not None:
        axes.plot([x, x], [float(row.lower), float(row.upper)], color=colour)
    axes.plot(x, float(row.upper or 0) if row.certified else float(row.lower), **style)


def _clipped(text: str) -> str:
    return text if len(text) <= 32 else f"{text[:29]}..."
