"""A report's drawings: the phases of a scan, the worst boundary, and heat maps."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from blockcoupling.certificate.records import BlockClaim, FloorRecord
from blockcoupling.certificate.result import BlockResult
from blockcoupling.errors import InputError
from blockcoupling.gibbs.elimination import exact_distances
from blockcoupling.plots import spin_colour
from blockcoupling.problem.lattice import Site
from blockcoupling.problem.numbers import decimal_text
from blockcoupling.problem.periods import axis_periods, residue
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import BLANK, Case, View, whole_view
from blockcoupling.reports.drawing import Drawing
from blockcoupling.reports.text import typeset

# From white to dark red: for each of red, green and blue, how far it falls and how late.
HEAT = ((105, 2.2), (240, 1), (220, 0.75))
MAX_DRAWN_PHASES = 12
MAX_WINDOW = 300  # sites
MAX_SIDE = 24  # cells


def phases(result: BlockResult) -> list[Drawing]:
    """A window on the lattice for each of the first phases, with a colour for each block."""
    task, schedule = result.problem.task, result.problem.criterion.schedule
    if not schedule:
        return []
    lattice, periods, drawings = task.lattice, schedule.periods, []
    longest = min(MAX_SIDE, (MAX_WINDOW / lattice.cell_size) ** (1 / lattice.dimension))
    two_blocks = 2 * np.ptp(task.sites, axis=0)[:-1] + 4
    sides = np.maximum(axis_periods(periods), two_blocks).clip(1, max(1, int(longest)))
    window = list(np.ndindex(*sides, lattice.cell_size))
    for number, phase in enumerate(schedule.phases[:MAX_DRAWN_PHASES], 1):
        owner = {
            residue((*np.add(site, (*offset, 0)),), periods): block
            for block, offset in phase
            for site in task.blocks[block]
        }
        moved = {site: owner[home] for site in window if (home := residue(site, periods)) in owner}
        others = [site for site in window if site not in moved]
        drawings.append(Drawing(f"phase {number}", lattice, moved, others, zoom=0.35))
        for site, block in moved.items():
            drawings[-1].fill(site, spin_colour(block, len(task.blocks)))
    return drawings


def worst_case(task: Task, claim: BlockClaim) -> Case | None:
    """That of the floor which gives the largest lower bound; among equals, one that is uncut."""

    def rank(entry: tuple[int, FloorRecord]) -> tuple[Fraction, int]:
        floor = entry[1]
        priced = (
            [m / p for m, p in zip(ms, floor.prices, strict=True) if p] for ms in task.measures
        )
        return floor.value * max(map(min, priced)), len(floor.sites)

    floors = [(z, floor) for z, position in enumerate(claim.positions) for floor in position.cuts]
    if not floors:
        return None
    if not all(_fits(task, *entry) for entry in floors):
        raise InputError("a worst case of the certificate does not fit its problem")
    z, floor = max(floors, key=rank)
    return Case(View(tuple(sorted({*floor.sites})), floor.boundary, z), floor.pair, floor.spins)


def _fits(task: Task, position: int, floor: FloorRecord) -> bool:
    whole, spins = whole_view(task, position), {*range(task.model.q)}
    return (
        set() < {*floor.sites} <= {*whole.sites}
        and {position} <= {*floor.boundary} <= {*whole.boundary}
        and {*floor.pair} <= spins
        and {*floor.spins} <= {BLANK, *spins}
        and (len(floor.spins), len(floor.prices)) == (len(task.geometry.boundary), len(task.sites))
        and any(floor.prices)
    )


def worst_boundary(result: BlockResult) -> list[Drawing]:
    task = result.problem.task
    if not isinstance(result.record, BlockClaim) or not (case := worst_case(task, result.record)):
        return []
    rim, view, q = task.geometry.boundary, case.view, task.model.q
    (distances,) = exact_distances(task, [case])
    titles = "worst boundary", "its influence"
    boundary, influence = drawings = [_block(title, task, view) for title in titles]
    for z in case.shared.keys() & view.others:
        boundary.fill(rim[z], spin_colour(case.spins[z], q), str(case.spins[z]))
    _heat(influence, {task.sites[j]: x for j, x in zip(view.sites, distances, strict=True)}, False)
    for drawing in drawings:
        drawing.divide(rim[view.position], [(spin_colour(s, q), str(s)) for s in case.pair])
    return drawings


def heat_maps(result: BlockResult) -> list[Drawing]:
    """For each block: the cost at each position, and the largest form at each site."""
    problem, task, up = result.problem, result.problem.task, result.upper is not None
    bounds, drawings = result.by_position("upper" if up else "lower"), []
    forms = zip(problem.criterion.forms(task), problem.forms.values(bounds), strict=True)
    largest = dict(sorted((form.site, value) for form, value in forms))
    for positions in task.geometry.block_positions:
        view = whole_view(task, positions[0])
        if not task.by_site:
            drawings.append(_block("cost c(z)", task, view))
            _heat(drawings[-1], {task.geometry.boundary[z]: bounds[z][0] for z in positions}, up)
        if largest.keys() >= {*view.sites}:
            drawings.append(_block(typeset(f"{result.symbol} at each site"), task, view))
            _heat(drawings[-1], {task.sites[j]: largest[j] for j in view.sites}, up)
    return drawings


def _block(title: str, task: Task, view: View) -> Drawing:
    """The whole block, faint outside the view."""
    whole, rim = whole_view(task, view.position), task.geometry.boundary
    sites, boundary = [task.sites[j] for j in whole.sites], [rim[z] for z in whole.boundary]
    kept = {*(task.sites[j] for j in view.sites), *(rim[z] for z in view.boundary)}
    if len(task.blocks) > 1:
        number = [view.position in own for own in task.geometry.block_positions].index(True)
        title = f"block {number + 1}: {title}"
    return Drawing(title, task.lattice, sites, boundary, faint={*sites, *boundary} - kept)


def _heat(drawing: Drawing, values: Mapping[Site, Fraction], up: bool) -> None:
    top = max(values.values()) or 1
    for site, value in values.items():
        share = math.sqrt(value / top)
        red, green, blue = (round(255 - fall * share**power) for fall, power in HEAT)
        drawing.fill(site, (red, green, blue), decimal_text(value, up=up, places=3))
