"""Turns a proof into the records of a certificate."""

from blockcoupling.boundaries.families import count_cases
from blockcoupling.certificate import records
from blockcoupling.couplings.difference import Difference, difference_of
from blockcoupling.couplings.floors import Floor
from blockcoupling.couplings.lower import LowerBounds, PlacedFloor
from blockcoupling.couplings.spaces import Listed
from blockcoupling.criteria.problem import Problem
from blockcoupling.gibbs.orbits import carry_case, orbits_of
from blockcoupling.gibbs.spins import listed_symmetries
from blockcoupling.methods.base import Upper
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import verdict_of
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import graph_of


def claim_of(
    problem: Problem, bounds: LowerBounds, proved: Upper, options: Effort
) -> records.BlockClaim:
    """`options` name the method that gave `proved`."""
    task, (lower, mixture), uppers = problem.task, bounds.bound(), proved.bounds
    upper = None if uppers is None else problem.forms.value(uppers)
    needed = [placed for _, (_, placed) in sorted(bounds.best.items())]
    if mixture:
        needed += [placed for placed, _ in mixture.terms]
    floors: list[list[PlacedFloor]] = [[] for _ in task.geometry.boundary]
    for placed in dict.fromkeys(needed):
        floors[placed.position].append(placed)
    by_flow = dict.fromkeys(p.floor for row in floors for p in row if p.floor.by_flow)
    solved = {floor: difference_of(task, floor.case) for floor in by_flow}
    mixed = None
    if mixture:
        terms = ((p.position, floors[p.position].index(p), u) for p, u in mixture.terms)
        mixed = records.MixtureRecord(tuple(mixture.forms), tuple(terms))
    return records.BlockClaim(
        format=records.FORMAT,
        verdict=verdict_of(lower, upper),
        criterion=problem.criterion.name,
        lower=lower,
        upper=upper,
        weights=task.weights,
        cases=count_cases(task),
        method=None if uppers is None else options.method,
        options=options,
        problem=records.problem_json(problem),
        positions=tuple(
            records.ProvedPosition(
                tuple(task.lattice.written(task.geometry.boundary[z])),
                records.written_bounds(task, row),
                None if uppers is None else records.written_bounds(task, uppers[z]),
                tuple(_floor_record(task, placed, solved) for placed in floors[z]),
            )
            for z, row in enumerate(bounds.by_position())
        ),
        families=tuple(
            records.FamilyRecord(
                orbit.view.position,
                orbit.view.sites,
                orbit.view.boundary,
                tuple(
                    records.ViewRecord(image.view.position, image.sites, image.view.boundary)
                    for image in orbit.images
                ),
            )
            for orbit in orbits_of(task)
        ),
        mixture=mixed,
        potentials=tuple(_potential(*each) for each in solved.items()),
        symmetries=listed_symmetries(task.model),
        layouts=proved.layouts,
    )


def _floor_record(
    task: Task, placed: PlacedFloor, solved: dict[Floor, Difference]
) -> records.FloorRecord:
    floor, image = placed.floor, placed.image
    kept = graph_of(task, floor.case.view).kept if floor.by_flow else ()
    return records.FloorRecord(
        sites=image.view.sites,
        boundary=image.view.boundary,
        pair=floor.case.pair,
        spins=carry_case(task, floor.case, image).spins,
        prices=tuple(placed.prices.get(j, 0) for j in range(len(task.sites))),
        axes=tuple(image.sites[j] for j in kept),
        potential=list(solved).index(floor) if kept else None,
        value=floor.value,
        listed=bool(kept) and isinstance(solved[floor].space, Listed),
    )


def _potential(floor: Floor, difference: Difference) -> tuple[int, ...]:
    """Too large to carry with every floor that a shard finds, so only those that count get one."""
    potential = difference.cheapest(floor.prices).potential
    return tuple((potential - potential.min()).ravel().tolist())
