"""The outcome of a sweep: its rows, and what they show when set side by side."""

import csv
import io
import itertools
import os
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from blockcoupling.certificate.result import Result
from blockcoupling.output import write_atomically
from blockcoupling.problem.numbers import decimal_text, exact_text, short_text
from blockcoupling.tables import aligned, paragraph

UNDEFINED = "undefined"
PAST_LIMIT = "past limit"
PARAMETERS = ("q", "lambda", "field", "block")
CSV_FIELDS = (
    "model q lambda field lattice block sites boundary criterion verdict lower upper "
    "weights cases certificate subject note"
)


@dataclass(frozen=True)
class Row:
    """One run. Without a `result`, the verdict is `undefined` or `past limit`; `note` says why."""

    q: int
    lam: Fraction | None
    field: Fraction | None
    block: str
    sites: int
    subject: str
    verdict: str
    note: str = ""
    result: Result | None = None
    certificate: Path | None = None

    @property
    def certified(self) -> bool:
        return self.verdict == "certified"

    @property
    def lower(self) -> Fraction | None:
        return self.result.lower if self.result else None

    @property
    def upper(self) -> Fraction | None:
        return self.result.upper if self.result else None

    def value(self, parameter: str) -> str:
        """The row's `q`, `lambda`, `field` or `block`, exactly; empty if it has none."""
        if parameter == "block":
            return self.block
        number = self.number(parameter)
        return "" if number is None else short_text(number)

    def number(self, parameter: str) -> Fraction | None:
        return {"q": Fraction(self.q), "lambda": self.lam, "field": self.field}[parameter]

    def at(self, parameters: Iterable[str]) -> str:
        return ", ".join(
            f"{name} {'' if name == 'block' else '= '}{self.value(name)}" for name in parameters
        )

    @property
    def bounds(self) -> list[str]:
        """Lower and upper, rounded outward; empty where there is none."""
        return [
            "" if bound is None else decimal_text(bound, up=bool(up))
            for up, bound in enumerate((self.lower, self.upper))
        ]

    def to_json(self) -> dict[str, Any]:
        claim = self.result.to_json() if self.result else {}
        return {
            "q": self.q,
            "lambda": None if self.lam is None else exact_text(self.lam),
            "field": None if self.field is None else exact_text(self.field),
            "block": self.block,
            "sites": self.sites,
            "verdict": self.verdict,
            **{key: claim.get(key) for key in ("lower", "upper", "weights", "cases")},
            "certificate": str(self.certificate) if self.certificate else None,
            "note": self.note,
        }


@dataclass(frozen=True)
class Threshold:
    """Neighbouring rows, of which exactly one is certified. Nothing is known between them."""

    parameter: str
    below: Row
    above: Row

    def to_json(self) -> dict[str, Any]:
        sides = {"below": self.below.to_json(), "above": self.above.to_json()}
        return {"parameter": self.parameter, **sides}


@dataclass(frozen=True)
class SmallestBlock:
    """The certified row with fewest sites, for one model, and the rows with fewer still."""

    row: Row
    smaller: tuple[Row, ...]

    @property
    def undecided(self) -> list[str]:
        """The smaller blocks that were tried, and might yet meet the criterion."""
        return [row.block for row in self.smaller if row.verdict not in ("refuted", UNDEFINED)]

    def to_json(self) -> dict[str, Any]:
        smaller = [row.block for row in self.smaller]
        return {**self.row.to_json(), "smaller": smaller, "undecided": self.undecided}


def grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups: dict[Hashable, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


@dataclass(frozen=True, repr=False)
class Sweep:
    """`model` and `lattice` are labels; each row's `subject` is read off its numbers."""

    model: str
    lattice: str
    boundary: str
    criterion: str
    rows: tuple[Row, ...] = ()

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.rows)} rows: {self.title}>"

    @property
    def field(self) -> Fraction | None:
        """If all rows have the same."""
        return self.rows[0].field if self.rows and "field" not in self.varying else None

    @property
    def varying(self) -> list[str]:
        """The parameters that take several values; the first is the one to plot against."""
        names = ("lambda", "field", "q", "block")
        return [name for name in names if len({row.value(name) for row in self.rows}) > 1]

    @property
    def parameter(self) -> str:
        return (*self.varying, "block")[0]

    @property
    def series(self) -> list[list[Row]]:
        """The rows that differ only in `parameter`, in its order."""
        others = self.varying[1:]
        groups = grouped(self.rows, lambda row: row.at(others))
        return [
            sorted(rows, key=lambda row: (row.lam or 0, row.field or 0, row.q, row.sites))
            for rows in groups
        ]

    @property
    def thresholds(self) -> list[Threshold]:
        return [
            Threshold(self.parameter, below, above)
            for rows in (self.series if self.parameter != "block" else [])
            for below, above in itertools.pairwise(rows)
            if below.certified != above.certified
        ]

    @property
    def smallest_blocks(self) -> list[SmallestBlock]:
        found = []
        for rows in grouped(self.rows, lambda row: (row.q, row.lam, row.field)):
            if certified := [row for row in rows if row.certified]:
                best = min(certified, key=lambda row: row.sites)
                found.append(SmallestBlock(best, tuple(r for r in rows if r.sites < best.sites)))
        return found

    @property
    def title(self) -> str:
        fixed = [n for n in PARAMETERS if n not in self.varying and self.rows]
        parts = [self.model, *(self.rows[0].at([n]) for n in fixed if self.rows[0].value(n))]
        parts.append(f"{self.lattice} lattice")
        if self.boundary == "free":
            parts.append("free boundary")
        return ", ".join([*parts, f"{self.criterion} criterion"])

    def table(self) -> list[list[str]]:
        names = [name for name in PARAMETERS if any(row.value(name) for row in self.rows)]
        table = [[*names, "verdict", "at least", "at most", "cases", "weights"]]
        for row in self.rows:
            cases = f"{row.result.cases:,}" if row.result else ""
            weights = row.result.weights if row.result else ()
            shown = ",".join(map(str, weights)) if len(set(weights)) > 1 else ""
            table.append([*map(row.value, names), row.verdict, *row.bounds, cases, shown])
        return table if any(line[-1] for line in table[1:]) else [line[:-1] for line in table]

    def findings(self) -> list[str]:
        """Sentences that follow from the rows alone."""
        varying = self.varying or ["block"]
        notes = (row.note for row in self.rows if row.verdict == PAST_LIMIT)
        lines = [f"Past a limit: {note}." for note in dict.fromkeys(notes)]
        if any(row.verdict == UNDEFINED for row in self.rows):
            lines.append("Undefined: some boundary leaves the block no configuration.")
        for found in self.thresholds:
            sides = (f"{r.verdict} at {r.at(varying[:1])}" for r in (found.below, found.above))
            context = f" for {found.below.at(varying[1:])}" if varying[1:] else ""
            lines.append(f"Threshold{context}: {', '.join(sides)}.")
        models = [name for name in varying if name != "block"]
        for least in self.smallest_blocks if "block" in self.varying else []:
            context = f" for {least.row.at(models)}" if models else ""
            undecided = f"; undecided: {' and '.join(least.undecided)}" if least.undecided else ""
            # For a grid of lambdas, the table says it better.
            if undecided or "lambda" not in models:
                lines.append(f"Smallest block certified{context}: {least.row.block}{undecided}.")
        if not any(row.certified for row in self.rows):
            lines.append("No row is certified.")
        lines.append("Only these rows were checked: a criterion need not be monotone.")
        if folders := {str(row.certificate.parent) for row in self.rows if row.certificate}:
            lines.append(f"The certificates are in {min(folders)}.")
        return lines

    def __str__(self) -> str:
        findings = "\n".join(map(paragraph, self.findings()))
        return f"{paragraph(self.title)}\n\n{aligned(self.table())}\n\n{findings}"

    def to_json(self) -> dict[str, Any]:
        return {
            **self._common(),
            "field": None if self.field is None else exact_text(self.field),
            "rows": [row.to_json() for row in self.rows],
            "thresholds": [found.to_json() for found in self.thresholds],
            "smallest_blocks": [found.to_json() for found in self.smallest_blocks],
        }

    def _common(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ("model", "lattice", "boundary", "criterion")}

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Numbers are decimals, since spreadsheets read `3/2` as a date; `subject` is exact."""
        text = io.StringIO()
        writer = csv.DictWriter(text, CSV_FIELDS.split())
        writer.writeheader()
        for row in self.rows:
            cells = self._common() | row.to_json() | {"subject": row.subject}
            cells["lambda"], cells["field"] = _decimal(row.lam), _decimal(row.field)
            cells["lower"], cells["upper"] = row.bounds
            cells["weights"] = " ".join(cells["weights"] or [])
            writer.writerow({key: _inert(cell) for key, cell in cells.items()})
        # Without the byte order mark, Excel misreads names that are not ASCII.
        content = text.getvalue()
        write_atomically(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """A PNG, SVG or PDF of each row's bounds against `parameter`."""
        from blockcoupling.studies.plots import save_plot

        save_plot(self, path)


def _decimal(value: Fraction | None) -> str:
    text = "" if value is None else short_text(value)
    return repr(float(Fraction(text))) if "/" in text else text


def _inert(cell: object) -> object:
    """A spreadsheet would evaluate text that starts like a formula."""
    starts_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if starts_formula else cell
