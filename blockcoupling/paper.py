"""Jalsenius and Pedersen's results (arXiv:0704.1625), recomputed beside their figures."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blockcoupling.api import influence, verify
from blockcoupling.problem.block import parse_block
from blockcoupling.problem.model import colourings
from blockcoupling.problem.numbers import decimal_text, exact_text
from blockcoupling.runner import Runner
from blockcoupling.tables import aligned, paragraph

ABOVE_CORNER, ABOVE_MIDDLE = (-1, 0), (-1, 1)
# Quoted for comparison only: by block, the boundary site and the figure for each block site.
LEMMA_4 = {0: "0.283", 1: "0.079", 2: "0.079", 3: "0.051"}
SIX_COLOURS = [
    ("Lemma 6", "2x2", "1.286", {ABOVE_CORNER: {0: "0.379", 1: "0.107", 2: "0.107", 3: "0.050"}}),
    (
        "Lemma 7",
        "2x3",
        "1.028",
        {ABOVE_CORNER: {0: "0.3671", 2: "0.0298", 3: "0.0997", 5: "0.0174"}},
    ),
    (
        "Lemma 8",
        "3x3",
        "1.0148",
        {
            ABOVE_CORNER: {0: "0.3537", 2: "0.0245", 6: "0.0245", 8: "0.0071"},
            ABOVE_MIDDLE: {0: "0.0838", 6: "0.0138"},
        },
    ),
]


@dataclass(frozen=True)
class Comparison:
    """`ours` is exact; the paper's figure is a bound on it."""

    quantity: str
    paper: str
    ours: Fraction


@dataclass(frozen=True)
class Lemma:
    """`relation` is how the paper's figures bound the true values."""

    title: str
    relation: str
    rows: tuple[Comparison, ...]
    verdict: str
    statement: str

    @property
    def agrees(self) -> bool:
        sign = 1 if self.relation == "<=" else -1
        return all(sign * row.ours <= sign * Fraction(row.paper) for row in self.rows)

    def __str__(self) -> str:
        table = [["", "paper", "here"]] + [
            [
                row.quantity,
                f"{self.relation} {row.paper}",
                f"{self.relation} {decimal_text(row.ours, up=self.relation == '<=')}",
            ]
            for row in self.rows
        ]
        agreement = "The paper's figures hold." if self.agrees else "The paper's figures fail."
        closing = paragraph(f"{self.verdict}. {agreement} {self.statement}".strip())
        return f"{self.title}\n{aligned(table)}\n{closing}"


@dataclass(frozen=True, repr=False)
class Reproduction:
    lemmas: tuple[Lemma, ...]

    def __repr__(self) -> str:
        return f"<Reproduction of {len(self.lemmas)} lemmas>"

    def to_json(self) -> dict[str, Any]:
        return {
            "lemmas": [
                {
                    "title": lemma.title,
                    "relation": lemma.relation,
                    "verdict": lemma.verdict,
                    "agrees": lemma.agrees,
                    "rows": [
                        {"quantity": row.quantity, "paper": row.paper, "ours": exact_text(row.ours)}
                        for row in lemma.rows
                    ],
                }
                for lemma in self.lemmas
            ]
        }

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.lemmas))


def reproduce(runner: Runner | None = None, *, workers: int | None = None) -> Reproduction:
    """Prove the seven-colour theorem, and refute the criterion for six colours on three blocks.

    Returns the paper's `lemmas`, each with its figures beside ours, and whether it `agrees`.

    >>> [lemma.agrees for lemma in bc.reproduce().lemmas]
    [True, True, True, True]
    """
    seven = verify(colourings(7), "2x2", exact=True, workers=workers, runner=runner)
    upper = seven.by_position("upper")
    rows = [_row(ABOVE_CORNER, j, 2, figure, upper[0][j]) for j, figure in LEMMA_4.items()]
    assert seven.upper is not None
    rows.append(Comparison("alpha", "0.984", seven.upper))
    statement = f"{seven.bracket}. {seven.statement} The paper has 63 ln(n/eps)."
    title = "Lemma 4 and Theorem 2: 7 colours, 2x2"
    lemmas = [Lemma(title, "<=", (*rows,), seven.verdict, statement)]
    for name, block, alpha, figures in SIX_COLOURS:
        found = influence(colourings(6), block, workers=workers, runner=runner)
        rows = [
            _row(z, j, parse_block(block).sides[1], figure, found.at(*z)[j])
            for z, at_sites in figures.items()
            for j, figure in at_sites.items()
        ]
        rows.append(Comparison("alpha", alpha, found.lower))
        verdict = "refuted" if found.lower >= 1 else "inconclusive"
        lemmas.append(Lemma(f"{name}: 6 colours, {block}", ">=", (*rows,), verdict, ""))
    return Reproduction((*lemmas,))


def _row(z: tuple[int, int], site: int, columns: int, figure: str, ours: Fraction) -> Comparison:
    return Comparison(f"{list(z)} on {list(divmod(site, columns))}", figure, ours)
