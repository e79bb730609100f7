"""`report`, and the formats that a report can be saved in."""

import shlex
from pathlib import Path
from typing import Any

from blockcoupling.certificate.extremes import ExtremesResult
from blockcoupling.certificate.interval import IntervalResult
from blockcoupling.certificate.result import BlockResult
from blockcoupling.errors import InputError
from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import output_suffix
from blockcoupling.reports.figures import heat_maps, phases, worst_boundary
from blockcoupling.reports.rendering import template
from blockcoupling.reports.reproduction import commands_for
from blockcoupling.runner import Runner, running
from blockcoupling.source import Certificate, Source, require_flags
from blockcoupling.version import VERSION

FORMATS = {".tex": "latex", ".html": "html", ".htm": "html", ".svg": "svg"}


class Report:
    """The text of a report is in `latex` and `html`, and its drawings alone are in `svg`."""

    def __init__(self, source: Source) -> None:
        self.source, self.sha256, self.checked = source, source.sha256, source.checked
        result = source.result
        drawn = result.hardest if isinstance(result, IntervalResult) else result
        self.figures = {}
        if isinstance(drawn, BlockResult):
            self.figures = {
                draw.__name__: draw(drawn) for draw in (phases, worst_boundary, heat_maps)
            }

    @property
    def latex(self) -> str:
        return self._page("latex")

    @property
    def html(self) -> str:
        return self._page("html")

    @property
    def svg(self) -> str:
        if not self.figures:
            raise InputError(
                f"a report on the {self.source.result.criterion} criterion has no drawings"
            )
        macros: Any = template("html").module
        return str(macros.svg([drawing for figure in self.figures.values() for drawing in figure]))

    def save(self, path: PathName) -> None:
        """The name's ending chooses the format: .tex, .html or .svg."""
        write_atomically(path, getattr(self, report_format(path)))

    def to_json(self) -> dict[str, Any]:
        return self.source.result.to_json() | self.source.to_json()

    def _page(self, kind: str, alone: bool = True) -> str:
        result, name = self.source.result, (self.source.path or Path("certificate.json")).name
        stem = f"again-{self.sha256[:8]}"
        page = template("report").render(
            vars(self),
            out=template(kind).module,
            alone=alone,
            result=result,
            file=shlex.quote(f"./{name}" if name.startswith("-") else name),
            commands=commands_for(result, stem)
            if isinstance(result, BlockResult | ExtremesResult)
            else "",
            version=VERSION,
        )
        return page.lstrip()

    def _repr_html_(self) -> str:
        return self._page("html", alone=False)

    @property
    def _status(self) -> str:
        return f"{self.source.result.verdict}, {'checked' if self.checked else 'not checked'}"

    def __str__(self) -> str:
        return f"{self._status}: {self.source.result.bracket}\nSHA-256 {self.sha256}"

    def __repr__(self) -> str:
        return f"<Report: {self._status}>"


def report_format(path: PathName) -> str:
    """Raises `InputError` now if a report could not be saved there later."""
    return FORMATS[output_suffix(path, FORMATS, "a report")]


def report(
    certificate: Certificate,
    *,
    check: bool = False,
    force: bool = False,
    workers: int | None = None,
    runner: Runner | None = None,
) -> Report:
    """Typeset a certificate: its theorem, bounds and drawings, and the commands that repeat it.

    Parameters
    ----------
    certificate
        The name of a certificate, or a result of `verify`.
    check
        Run the independent checker first. If it rejects the claim, raise `RunError`.
    force, workers, runner
        As in `check`.

    Returns
    -------
    Report
        With `latex`, `html`, `svg` and `save`. It displays as its page in a notebook.

    Examples
    --------
    >>> bc.report(bc.verify(bc.colourings(9), "1x1"))
    <Report: certified, not checked>
    """
    require_flags(check=check, force=force)
    source = Source(certificate)
    if check:
        with running(runner, workers) as active:
            source.check(active, force)
    return Report(source)
