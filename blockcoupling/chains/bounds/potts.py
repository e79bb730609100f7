"""Single-site path coupling on all graphs of a given degree, and the congestion of blocks."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from blockcoupling.chains.analysis import accuracy, analyse
from blockcoupling.chains.bounds.bound import Bound, capped, if_small
from blockcoupling.chains.bounds.paths import network
from blockcoupling.chains.dynamics import block_dynamics, glauber
from blockcoupling.chains.guards import require_amount, require_at_most, require_type
from blockcoupling.chains.mixing import DEFAULT_WORK
from blockcoupling.chains.system import Blocks, SpinSystem, block_lists
from blockcoupling.errors import InputError
from blockcoupling.gibbs.spins import pairs_of
from blockcoupling.problem.model import Model
from blockcoupling.problem.numbers import Number, whole_number

_MAX_DEGREE = 100
_MAX_TERMS = 5_000_000
_MAX_CONGESTION_STATES = 100_000


def ferromagnetic_lambda(model: Model) -> Fraction | None:
    """Lambda, if this is a ferromagnetic Potts model without a field."""
    if model.q < 2 or len(model.twin_classes) > 1 or not model.interaction[0][1]:
        return None
    lam = model.interaction[0][0] / model.interaction[0][1]
    return lam if lam > 1 else None


@dataclass(frozen=True)
class SiteCoupling:
    """The worst case of a heat-bath move at a site next to one disagreement. All is exact.

    The disagreeing neighbour has the two `spins`, and `others` are the remaining neighbours.
    """

    degree: int
    disagreement: Fraction
    spins: tuple[int, int]
    others: tuple[int, ...]
    laws: tuple[tuple[Fraction, ...], ...] = field(repr=False)

    @property
    def contracts(self) -> bool:
        """Whether Glauber dynamics mixes in order n log n on every graph of this degree."""
        return self.degree * self.disagreement < 1


def _neighbourhoods(room: int, tied: Sequence[bool], previous: int = 0) -> Iterator[list[int]]:
    """How many neighbours have each spin. A `tied` spin has no more than the one before."""
    if not tied or not room:
        yield []
        return
    for count in range(min(room, previous) + 1 if tied[0] else room + 1):
        for rest in _neighbourhoods(room - count, tied[1:], count):
            yield [count, *rest]


def _cases(model: Model, degree: int) -> Iterator[tuple[int, int, tuple[int, ...]]]:
    """Two spins and the other neighbours, up to swaps of twin spins."""
    for a, b in pairs_of(model):
        parts = [[a], [b], *([s for s in twins if s not in (a, b)] for twins in model.twin_classes)]
        spins = [s for part in parts for s in part]
        tied = [k > 0 for part in parts for k in range(len(part))]
        for counts in _neighbourhoods(degree - 1, tied):
            yield a, b, tuple(s for s, k in zip(spins, counts, strict=False) for _ in range(k))


def site_coupling(model: Model, degree: int) -> SiteCoupling:
    """The largest disagreement under the best coupling, over all sites of at most this degree."""
    require_type(model, Model, "model")
    if not 1 <= whole_number(degree, "degree") <= _MAX_DEGREE or model.q < 2:
        raise InputError(f"path coupling needs two spins and a degree from 1 to {_MAX_DEGREE}")
    limit = _MAX_TERMS // (model.q * degree)
    cases = list(itertools.islice(_cases(model, degree), limit + 1))
    if len(cases) > limit:
        raise InputError(f"degree {degree} gives more than {limit:,} neighbourhoods, the limit")
    matrix = model.integer_interaction
    worst = SiteCoupling(degree, Fraction(-1), (0, 1), (), ())
    for a, b, others in cases:
        shared = [
            h * math.prod(matrix[s][t] for t in others)
            for s, h in enumerate(model.integer_activity)
        ]
        mu, nu = ([w * x for w, x in zip(shared, matrix[s], strict=True)] for s in (a, b))
        totals = sum(mu), sum(nu)
        if not all(totals):
            raise InputError(f"at degree {degree} some neighbours leave a site no spin at all")
        apart = sum(abs(x * totals[1] - y * totals[0]) for x, y in zip(mu, nu, strict=True))
        distance = Fraction(apart, 2 * math.prod(totals))
        if distance > worst.disagreement:
            laws = tuple(tuple(Fraction(x, sum(law)) for x in law) for law in (mu, nu))
            worst = SiteCoupling(degree, distance, (a, b), others, laws)
    return worst


def coupling_bounds(
    system: SpinSystem, epsilon: Number = 0.25, *, work: float = DEFAULT_WORK
) -> list[Bound]:
    """The mixing time by exact path coupling, and by the condition `q >= D lambda^D + 1`."""
    require_type(system, SpinSystem, "system")
    require_amount(work, "work")
    if not system.unconstrained:
        raise InputError("path coupling for all graphs takes no lists or pinned spins")
    model, n, degree = system.model, len(system.sites), max(1, system.max_degree)
    p = site_coupling(model, degree).disagreement
    actual = if_small(lambda: analyse(glauber(system), epsilon, work=work).mixing_time)
    updates, quantity = n * math.log(n / accuracy(epsilon)), "mixing time of heat-bath Glauber"
    steps = math.ceil(updates / (1 - degree * p)) if degree * p < 1 else math.inf
    note = f"degree {degree} times the worst disagreement is {float(degree * p):.6g}"
    bounds = [Bound("path coupling", quantity, actual, "<=", steps, note)]
    if lam := ferromagnetic_lambda(model):
        power = lam**degree
        met = model.q >= degree * power + 1
        steps = math.ceil((degree + 1) * updates) if met else math.inf
        note = f"needs q >= Delta lambda^Delta + 1 = {capped(degree * power + 1):.6g}"
        bounds += [
            Bound("Potts estimate", "worst disagreement", p, "<=", power / (power + model.q - 1)),
            Bound("Potts condition", quantity, actual, "<=", steps, note),
        ]
    return bounds


def congestion_bounds(system: SpinSystem, blocks: Blocks) -> list[Bound]:
    """Route each move of the block dynamics by changing its sites in increasing order."""
    require_type(system, SpinSystem, "system")
    blocks = block_lists(blocks)
    numbered, space = system.block_numbers(blocks), system.space
    require_at_most(len(space), _MAX_CONGESTION_STATES, "states", "the congestion of blocks")
    net = network(glauber(system), block_dynamics(system, blocks), None, len(space))
    here, target = (ends.astype(np.intp) for ends in net.demands.coords)
    differs = [column[here] != column[target] for column in space.spins.T]
    carried, load = net.demands.data * sum(differs), np.zeros(net.moves.nnz)
    for site, moving in enumerate(differs):
        spins = space.spins[here[moving]]
        spins[:, site] = space.spins[target[moving], site]
        if ((there := space.find(spins)) < 0).any():
            raise InputError(
                "changing a block's sites in order meets a forbidden configuration; "
                "use canonical paths or a flow"
            )
        load += np.bincount(net.numbers(here[moving], there), carried[moving], len(load))
        here[moving] = there
    congestion = net.congestion(load)
    bound = net.bound("blocks in order", congestion)
    bounds = [replace(bound, quantity="relaxation time of heat-bath Glauber")]
    size, q, n = max(map(len, numbered)), system.model.q, len(system.sites)
    share = Fraction(max(sum(i in block for block in numbered) for i in range(n)), len(numbered))
    # The estimate has a factor q^s to spare, which pays for a site that is in many blocks.
    if (
        (lam := ferromagnetic_lambda(system.model))
        and system.unconstrained
        and n * share <= q**size
    ):
        estimate = capped(size * q ** (size + 1) * lam ** (system.max_degree * (size + 1)))
        note = "s q^(s+1) lambda^(Delta (s+1))"
        bounds.append(Bound("Potts estimate", "congestion", congestion, "<=", estimate, note))
    return bounds
