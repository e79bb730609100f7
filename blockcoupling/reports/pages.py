"""`report`, and the formats that a report can be saved in."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blockcoupling.certificate.result import Result
from blockcoupling.checker.result import CheckResult
from blockcoupling.output import PathName, write_atomically
from blockcoupling.plots import output_suffix
from blockcoupling.problem.numbers import decimal_text
from blockcoupling.reports.figures import Figures, figures_of
from blockcoupling.reports.rendering import template
from blockcoupling.reports.reproduction import reproduction_of
from blockcoupling.reports.source import Certificate, Source, source_of
from blockcoupling.reports.text import typeset
from blockcoupling.runner import Runner
from blockcoupling.version import VERSION

FORMATS = {".tex": "latex", ".html": "html", ".htm": "html", ".svg": "svg"}
MAX_TITLE_SUBJECT = 80
TABLE_COLUMNS = 6
COST = (
    "The cost c(z) is the largest, over the cases at z, of the least expected weight of the block "
    "sites at which a coupling of the two laws disagrees. "
)
CRITERIA = {
    "influence": "One coupling of the two laws is chosen for each case, and rho(z, j) is the "
    "largest probability, over the cases at z, that it disagrees at block site j. Then alpha is "
    "the largest, over j, of the sum over z of rho(z, j) w(z) / w(j).",
    "tiling": COST + "Then gamma is the largest, over sites i, of the sum of c over the tiles that "
    "i borders, divided by w(i).",
    "random": COST + "Then beta is the largest, over the kinds of site, of the sum of c(z) over "
    "that kind, divided by the total weight of the block's sites of that kind.",
}


@dataclass(frozen=True, repr=False)
class Report:
    """The text of a report is in `latex` and `html`, and its drawings alone are in `svg`.

    `outcome` is the check that `report` ran, if it was asked to.
    """

    source: Source
    figures: Figures
    outcome: CheckResult | None

    @property
    def sha256(self) -> str:
        return self.source.sha256

    @property
    def checked(self) -> bool:
        return bool(self.outcome)

    @property
    def title(self) -> str:
        result = self.source.result
        subject, block = result.subject, result.problem.block
        if len(subject) > MAX_TITLE_SUBJECT:
            subject = f"a model with {result.problem.model.q} spins"
        start = {
            "certified": "Rapid mixing",
            "refuted": f"The {result.criterion} criterion fails",
            "inconclusive": f"The {result.criterion} criterion is undecided",
        }[result.verdict]
        named = f"a block of {len(block.sites)} sites" if block.sites else f"the {block} block"
        return typeset(f"{start} for {subject}, with {named}")

    @property
    def latex(self) -> str:
        return self._page("latex")

    @property
    def html(self) -> str:
        return self._page("html")

    @property
    def svg(self) -> str:
        macros: Any = template("html").module
        return str(macros.svg([*self.figures.worst, *self.figures.bounds]))

    def save(self, path: PathName) -> None:
        """The name's ending chooses the format: .tex, .html or .svg."""
        write_atomically(path, getattr(self, report_format(path)))

    def to_json(self) -> dict[str, Any]:
        return self.source.result.to_json() | {"sha256": self.sha256, "checked": self.checked}

    def _page(self, kind: str, alone: bool = True) -> str:
        result, name = self.source.result, (self.source.path or Path("certificate.json")).name
        page = template("report").render(
            out=template(kind).module,
            alone=alone,
            report=self,
            result=result,
            claim=result.to_json(),
            file=shlex.quote(f"./{name}" if name.startswith("-") else name),
            again=reproduction_of(result, f"again-{self.sha256[:8]}"),
            version=VERSION,
            definition=CRITERIA[result.criterion],
            influence_tables=_influence_tables,
        )
        return page.lstrip()

    def _repr_html_(self) -> str:
        return self._page("html", alone=False)

    def __str__(self) -> str:
        result, status = self.source.result, "checked" if self.checked else "not checked"
        return f"{result.verdict}, {status}: {result.bracket}\nSHA-256 {self.sha256}"

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"


def _influence_tables(result: Result) -> list[list[list[str]]]:
    problem, up = result.problem, result.upper is not None
    written, bounds = problem.lattice.written, result.by_position("upper" if up else "lower")
    rows = [["boundary site", *(str(written(site)) for site in problem.sites)]]
    for site, row in zip(problem.geometry.boundary, bounds, strict=True):
        rows.append([str(written(site)), *(decimal_text(x, up=up) for x in row)])
    starts = range(1, len(rows[0]), TABLE_COLUMNS)
    return [[[row[0], *row[k : k + TABLE_COLUMNS]] for row in rows] for k in starts]


def report_format(path: PathName) -> str:
    """Raises `InputError` now if a report could not be saved there later."""
    return FORMATS[output_suffix(path, FORMATS, "a report")]


def report(
    certificate: Certificate,
    *,
    check: bool = False,
    force: bool = False,
    runner: Runner | None = None,
) -> Report:
    """Typeset a certificate: its theorem, bounds and drawings, and the commands that repeat it.

    Parameters
    ----------
    certificate
        The name of a certificate, or a result of `verify`.
    check
        Run the independent checker first. If it rejects the claim, raise `RunError`.
    force, runner
        As in `check`.

    Returns
    -------
    Report
        With `latex`, `html`, `svg` and `save`. It displays as its page in a notebook.

    Examples
    --------
    >>> import blockcoupling as bc
    >>> bc.report(bc.verify(bc.colourings(9), "1x1"))
    <Report: Rapid mixing for proper 9-colourings, with the 1×1 block>
    """
    source = source_of(certificate)
    outcome = source.checked(runner, force) if check else None
    return Report(source, figures_of(source.result), outcome)
