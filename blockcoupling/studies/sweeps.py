"""Runs `verify` over values of q, lambda and blocks, and searches among them."""

import bisect
import hashlib
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from blockcoupling.api import verified
from blockcoupling.certificate import records
from blockcoupling.certificate.extremes import ExtremesResult
from blockcoupling.certificate.interval import GASES
from blockcoupling.certificate.result import Result
from blockcoupling.criteria import EXTREMES
from blockcoupling.errors import InputError, SchedulerError
from blockcoupling.gibbs.undefined import UndefinedMoveError
from blockcoupling.methods import method_named
from blockcoupling.output import PathName, require_distinct, require_writable
from blockcoupling.plots import plot_format
from blockcoupling.problem.block import MAX_SITES, Block, block_from
from blockcoupling.problem.effort import Effort, effort_for
from blockcoupling.problem.files import lattice_from
from blockcoupling.problem.lattice import Lattice
from blockcoupling.problem.model import Model
from blockcoupling.problem.named import model_from_name, standard_name
from blockcoupling.problem.numbers import Number, listed, rational
from blockcoupling.problem.schedule_input import Vector, Vectors
from blockcoupling.prover.request import LatticeLike, Request, Weights
from blockcoupling.runner import Runner, running
from blockcoupling.studies.blocks import rectangles
from blockcoupling.studies.ranges import MAX_VALUES, Values, short_near, values_of
from blockcoupling.studies.rows import PAST_LIMIT, UNDEFINED, Row, Sweep

AUTO = "auto"
SEARCHED_SITES = 9
FINEST_TOLERANCE = Fraction(1, 10**60)


def sweep(
    model: Model | str = "colourings",
    blocks: Block | str | Iterable[Block | str] | None = None,
    *,
    q: Values | None = None,
    lam: Values | None = None,
    field: Values | None = None,
    threshold: Number | None = None,
    smallest_block: bool | int = False,
    directory: PathName | None = None,
    csv: PathName | None = None,
    plot: PathName | None = None,
    on_row: Callable[[Sweep], object] | None = None,
    criterion: str = "influence",
    weights: Weights = None,
    lattice: LatticeLike = "square",
    boundary: str = "torus",
    periods: Vectors | None = None,
    shift: Vector | None = None,
    schedule: PathName | None = None,
    exact: bool = False,
    target: Number | None = None,
    method: str | None = None,
    workers: int | None = None,
    runner: Runner | None = None,
) -> Sweep:
    """A verdict for each `q`, `lam`, `field` and block.

    Parameters
    ----------
    model
        A name or a file, or a `Model` if only the block varies.
    q, lam, field
        Numbers, lists, or ranges such as `"5..9"` and `"1..2:0.25"`.
    threshold
        Bisect lambda to this width wherever certified and other rows meet.
    smallest_block
        Try blocks by size until one is certified: those given, or else all rectangles of up to
        that many sites.
    directory, csv, plot
        Where to save each row's certificate as soon as it is known, the table, and a picture.
    on_row
        Called with the sweep so far, after each row. The other parameters are those of `verify`.

    Examples
    --------
    >>> [row.verdict for row in bc.sweep(q="6..7").rows]
    ['refuted', 'certified']
    """
    graph, effort = lattice_from(lattice), effort_for(exact, target, method)
    if schedule is not None and blocks is None:
        raise InputError("a sweep runs over blocks, so give it one, and a schedule without its own")
    request = Request(criterion, weights, graph, boundary, periods, shift, schedule)
    points = _points(model, q, lam, field)
    shapes: Sequence[Block | None] = [None]  # extremes finds a box for each row
    if criterion != EXTREMES or blocks is not None or smallest_block:
        shapes = _blocks(blocks, smallest_block, graph)
    if len(points) * len(shapes) > MAX_VALUES:
        raise InputError(f"the sweep is past the limit of {MAX_VALUES:,} rows")
    tolerance = _tolerance(threshold, smallest_block, lam, points)
    # Bad input is refused now, so that what a row raises later is a limit.
    if method is not None:
        method_named(method)
    within = [shape for shape in shapes if shape and shape.size(graph) <= MAX_SITES] or shapes
    if criterion == EXTREMES:
        stated = [request.extremes(points[0].model, None, effort, Runner(1)).problem]
    else:
        stated = [records.problem_json(request.stated(points[0].model, s)[0]) for s in within]
    label = standard_name(model) if isinstance(model, str) else None
    files = [given for given in (model, lattice, schedule) if isinstance(given, str | os.PathLike)]
    require_distinct([csv, plot, directory], files)
    outcome = Sweep(
        label or points[0].model.name or points[0].model.description,
        graph.name or graph.description.removeprefix("the ").removesuffix(" lattice"),
        boundary,
        criterion,
    )
    folder = _prepare_outputs(directory, csv, plot)
    models = [records.model_json(point.model) for point in points]
    identity = json.dumps(["sweep", stated, models, repr([weights, effort])])
    named = {str(shape or AUTO): shape for shape in shapes}

    def order(row: Row) -> tuple[Fraction | int, ...]:
        """A search shows its blocks together; otherwise each block's lambdas stay together."""
        lam, place = row.lam or 0, list(named).index(row.block)
        return (row.q, row.field or 0, *((lam, place) if smallest_block else (place, lam)))

    with running(runner, workers) as active, active.session(identity, f"sweep {outcome.title}"):
        runs = _Runs(outcome, order, request, effort, folder, active, on_row)
        for point in points:
            for shape in shapes:
                if runs.add(point, shape).certified and smallest_block:
                    break
        while tolerance and (middles := [*_middles(runs.outcome, tolerance)]):
            for row, middle in middles:
                (point,) = _points(model, None if q is None else row.q, middle, row.field)
                runs.add(point, named[row.block])
        # Inside the session, so that the work is kept if a disk has filled up meanwhile.
        if csv is not None:
            runs.outcome.save_csv(csv)
        if plot is not None:
            runs.outcome.save_plot(plot)
    return runs.outcome


@dataclass(frozen=True)
class _Point:
    model: Model
    lam: Fraction | None
    field: Fraction | None


def _points(
    model: Model | str, q: Values | None, lam: Values | None, field: Values | None
) -> list[_Point]:
    if isinstance(model, Model):
        if not (q is None and lam is None and field is None):
            raise InputError(
                "to vary q, lambda or the field, give the model by its name, such as 'potts'"
            )
        return [_Point(model, None, None)]
    spins = [None] if q is None else [*map(int, values_of(q, "q", whole=True))]
    lambdas = [None] if lam is None else [*values_of(lam, "lambda")]
    if lambdas[0] == 0 and lambdas[1:] and standard_name(model) in GASES:
        del lambdas[0]  # a range that starts at 0 is natural, but there is no model there
    fields = [None] if field is None else [*values_of(field, "the field")]
    if len(spins) * len(fields) * len(lambdas) > MAX_VALUES:
        raise InputError(f"the sweep is past the limit of {MAX_VALUES:,} rows")
    triples = itertools.product(spins, fields, lambdas)
    points = [_Point(model_from_name(model, n, x, h), x, h) for n, h, x in triples]
    if points[0].model.q < 2 and all(map(any, points[0].model.interaction)):
        raise InputError("a model with one spin has nothing to mix; q must be at least 2")
    return points


def _blocks(
    given: Block | str | Iterable[Block | str] | None, smallest: bool | int, lattice: Lattice
) -> list[Block]:
    if smallest is not False and given is None:
        return rectangles(lattice, SEARCHED_SITES if smallest is True else smallest)
    if not isinstance(smallest, bool):
        raise InputError("search either among the given blocks or up to a size, not both")
    several = given is not None and not isinstance(given, Block | str)
    stated: list[Any] = listed(given, "the blocks", ordered=False) if several else [given]
    if not (shapes := list(dict.fromkeys(block_from(block, lattice) for block in stated))):
        raise InputError('give at least one block, each like "2x3" or from rectangle()')
    return sorted(shapes, key=lambda shape: shape.size(lattice)) if smallest else shapes


def _tolerance(
    threshold: Number | None, smallest: bool | int, lam: Values | None, points: list[_Point]
) -> Fraction | None:
    if threshold is None:
        return None
    if smallest:
        raise InputError("search for the threshold or for the smallest block, not both")
    if (tolerance := rational(threshold, "the threshold's width")) < FINEST_TOLERANCE:
        raise InputError(f"the threshold's width must be at least 1e-60, unlike {threshold}")
    if len(points) < 2:
        raise InputError("a search for the threshold needs a range of lambda or of q")
    return None if lam is None else tolerance


def _prepare_outputs(
    directory: PathName | None, csv: PathName | None, plot: PathName | None
) -> Path | None:
    folder = None if directory is None else Path(directory)
    if folder is not None and folder.suffix.lower() in (".csv", ".json", ".png", ".svg", ".pdf"):
        raise InputError(f"certificates go in a folder, and {folder} looks like a file")
    made = folder is not None and not os.path.isdir(folder)
    try:
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
            require_writable(folder / "certificate.json")
        if csv is not None:
            require_writable(csv)
        if plot is not None:
            plot_format(plot)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error
    except InputError:
        if folder is not None and made:
            folder.rmdir()
        raise
    return folder


def _middles(outcome: Sweep, tolerance: Fraction) -> Iterator[tuple[Row, Fraction]]:
    for found in outcome.thresholds:
        low, high = found.below.lam or Fraction(0), found.above.lam or Fraction(0)
        if high - low > tolerance and PAST_LIMIT not in (found.below.verdict, found.above.verdict):
            yield found.below, short_near((low + high) / 2, (high - low) / 8)


@dataclass
class _Runs:
    """The sweep so far, and how to add a row to it."""

    outcome: Sweep
    order: Callable[[Row], tuple[Fraction | int, ...]]
    request: Request
    effort: Effort
    folder: Path | None
    runner: Runner
    on_row: Callable[[Sweep], object] | None

    def add(self, point: _Point, shape: Block | None) -> Row:
        model, lattice = point.model, lattice_from(self.request.lattice)
        name, size = (str(shape), shape.size(lattice)) if shape else (AUTO, 0)
        row = Row(model.q, point.lam, point.field, name, size, model.description, PAST_LIMIT)
        self.runner.note(f"{row.subject}, block {row.block}")
        try:
            result = verified(model, shape, self.request, self.effort, self.runner)
        except UndefinedMoveError as error:
            row = replace(row, verdict=UNDEFINED, note=str(error))
        except SchedulerError:
            raise
        except InputError as error:
            row = replace(row, note=str(error))
        else:
            row = replace(row, verdict=result.verdict, note=result.note, result=result)
            if isinstance(result, ExtremesResult):
                row = replace(row, sites=Block(result.boxes[0].sides).size(lattice))
            if self.folder is not None:
                path = self.folder / self._file_name(row, result)
                result.save(path)
                row = replace(row, certificate=path)
        rows = list(self.outcome.rows)
        bisect.insort(rows, row, key=self.order)
        self.outcome = replace(self.outcome, rows=tuple(rows))
        if self.on_row:
            self.on_row(self.outcome)
        return row

    def _file_name(self, row: Row, result: Result) -> str:
        """Ends in a hash of the content, so that no sweep replaces a different certificate."""
        lam = row.value("lambda").replace("/", "over")
        block = row.block if "x" in row.block else f"{row.sites}sites"
        words = [self.outcome.model, f"q{row.q}", lam and f"lambda{lam}", block, result.criterion]
        tidy = (re.sub(r"[^A-Za-z0-9.]+", "-", word)[:30].strip("-.") for word in words)
        digest = hashlib.sha256(result.to_bytes()).hexdigest()[:8]
        return f"{'-'.join(filter(None, tidy))}-{digest}.json"
