"""The public entry points of the prover."""

from blockcoupling.certificate.interval import LambdaRange
from blockcoupling.certificate.result import Result
from blockcoupling.criteria import EXTREMES
from blockcoupling.criteria.problem import Problem
from blockcoupling.errors import InputError
from blockcoupling.output import PathName
from blockcoupling.problem.block import Block
from blockcoupling.problem.effort import Effort, effort_for
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number
from blockcoupling.problem.schedule_input import Vector, Vectors
from blockcoupling.prover.influence import LeastInfluence
from blockcoupling.prover.plan import Plan, plan_of, plan_of_extremes
from blockcoupling.prover.prove import prove
from blockcoupling.prover.request import (
    LatticeLike,
    Request,
    Weights,
    posed,
    require_provable,
)
from blockcoupling.runner import Runner, running


def verify(
    model: Model,
    block: Block | str | None = None,
    *,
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
) -> Result:
    """Prove or refute that a criterion for rapid mixing is below 1.

    Parameters
    ----------
    model
        From `colourings`, `potts`, `ising`, `hard_core`, `spin_model` or `read_model`.
    block
        From `rectangle` or `block_of`, or text such as `"2x3"`. The default is two cells each way.
    criterion
        `influence` (alpha), `tiling` (gamma), `random` (beta), `scan` (sigma), or for monotone
        models `extremes` (kappa), which takes a box of any size and by default finds one.
    weights
        A number for each site, row by row, or `auto`. The default is `auto` for `tiling` and
        `scan`, else 1.
    lattice
        `square`, `triangular`, `hexagonal`, `kagome`, `cubic`, a file, or a `Lattice`.
    boundary
        `torus`, or `free` for rectangles of every size.
    periods, shift
        The schedule of a `scan`, as in `[(2, 6), (0, 12)]` and `(0, 4)`: each phase is the one
        before it, shifted. By default a schedule is searched for.
    schedule
        In their place, a TOML file with any phases and blocks.
    exact
        Close the bracket to `lower == upper`, or say why it stays open.
    target
        Prove `upper <= target` as cheaply as possible.
    method
        Force `flow`, `column` or `monotone`.
    workers
        The number of cores to use. The default is all.
    runner
        In place of `workers`: a `Runner`, which can also name a run folder or a cluster.

    Returns
    -------
    Result
        With the `verdict`, exact bounds `lower` and `upper`, and the certificate to `save`.

    Raises
    ------
    UndefinedMoveError
        If some boundary leaves the block no configuration.

    Examples
    --------
    >>> result = bc.verify(bc.colourings(7), bc.rectangle(2, 2))
    >>> result.verdict, result.upper
    ('certified', Fraction(13446841, 15459696))
    """
    effort = effort_for(exact, target, method)
    request = Request(criterion, weights, lattice, boundary, periods, shift, schedule)
    with running(runner, workers) as active:
        return verified(model, block, request, effort, active)


def verified(
    model: Model, block: Block | str | None, request: Request, effort: Effort, runner: Runner
) -> Result:
    if request.criterion == EXTREMES:
        return request.extremes(model, block, effort, runner).result()
    with posed("verify", *request.stated(model, block), effort, runner) as problem:
        return prove(problem, effort, runner)


def influence(
    model: Model,
    block: Block | str | None = None,
    *,
    criterion: str = "influence",
    weights: Weights = None,
    lattice: LatticeLike = "square",
    boundary: str = "torus",
    workers: int | None = None,
    runner: Runner | None = None,
) -> LeastInfluence:
    """The worst distance of the marginals at each site, over every pair of boundaries.

    The parameters are those of `verify`.

    Returns
    -------
    LeastInfluence
        With `distances[z][j]`, the cases `worst[z][j]`, and the bound `lower` on alpha.

    Examples
    --------
    >>> bc.influence(bc.colourings(7), "2x2").at(-1, 0)[0]
    Fraction(97, 343)
    """
    problem, search = Request(criterion, weights, lattice, boundary).stated(model, block)
    if not problem.task.by_site:
        raise InputError("influence bounds alpha only; use verify for the other criteria")
    with (
        running(runner, workers) as active,
        posed("influence", problem, search, Effort(), active) as chosen,
    ):
        return LeastInfluence.of(chosen, active)


def plan(
    model: Model | LambdaRange,
    block: Block | str | None = None,
    *,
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
) -> Plan:
    """Estimate, in a few seconds, the run that `verify` would make with the same parameters.

    With the criterion `extremes`, the model may be a `lambda_range`.

    Returns
    -------
    Plan
        With `cases`, `method`, `seconds`, `memory_bytes` and `certificate_bytes`.

    Examples
    --------
    >>> estimate = bc.plan(bc.colourings(7), "2x2")
    >>> estimate.cases, estimate.method
    (2185, 'flow')
    """
    effort = effort_for(exact, target, method)
    request = Request(criterion, weights, lattice, boundary, periods, shift, schedule)
    if criterion == EXTREMES:
        return plan_of_extremes(request, model, block, effort, Runner(workers).workers)
    if isinstance(model, LambdaRange):
        raise InputError("plan takes a range of lambda only with extremes; give one value of it")
    problem, search = request.stated(model, block)
    require_provable(problem.task)
    return plan_of(problem, effort, search, Runner(workers).workers)


def state_problem(
    model: Model,
    block: Block | str | None = None,
    *,
    criterion: str = "influence",
    weights: Weights = None,
    lattice: LatticeLike = "square",
    boundary: str = "torus",
    periods: Vectors | None = None,
    shift: Vector | None = None,
    schedule: PathName | None = None,
) -> Problem:
    """The problem that `verify` would decide with the same parameters, with nothing computed.

    Weights that would be searched for are equal, and such a schedule is the simplest.

    >>> bc.state_problem(bc.colourings(6), "2x3", criterion="tiling")
    <Problem: block 2x3, tiling criterion>
    """
    return Request(criterion, weights, lattice, boundary, periods, shift, schedule).stated(
        model, block
    )[0]
