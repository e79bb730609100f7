"""A finite Markov chain, stored as a product of sparse matrices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from blockcoupling.chains.guards import require_at_most
from blockcoupling.chains.states import Floats, Indices
from blockcoupling.chains.system import SpinSystem
from blockcoupling.errors import InputError

MAX_DENSE = 4096
_MAX_ENTRIES = 1e8
_MAX_IN_TRANSIT = 4_000_000
_LEAST_MASS = 1e-150

Factors = tuple[sparse.csr_array, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Chain:
    """One step is the product of `factors`, whose rows are probability distributions.

    The factors stay apart because their product can be dense: a scan reaches every state.
    In continuous time steps happen at `rate`, so the generator is `rate * (P - I)`.
    A chain from a matrix also has `log_stationary`, since its masses may underflow.
    """

    factors: Factors
    stationary: Floats
    reversible: bool
    description: str
    rate: float | None = None
    system: SpinSystem | None = None
    find_starts: Callable[[], Indices] | None = None
    log_stationary: Floats | None = None

    def __len__(self) -> int:
        return len(self.stationary)

    def __repr__(self) -> str:
        return f"<Chain: {self.description}, {len(self):,} states>"

    def expect(self, functions: Floats) -> Floats:
        """`P f` for each column `f`."""
        return _through(self.factors[::-1], functions)

    def step(self, laws: Floats) -> Floats:
        """`mu P` for each column `mu`."""
        return _through(self._transposes, laws)

    @cached_property
    def _transposes(self) -> list[sparse.csc_array]:
        return [factor.T for factor in self.factors]

    @cached_property
    def entries(self) -> int:
        """The multiplications that one step of one distribution takes."""
        return sum(factor.nnz for factor in self.factors)

    @cached_property
    def starts(self) -> Indices:
        """States among which is a worst start."""
        return self.find_starts() if self.find_starts else np.arange(len(self))

    def matrix(self) -> sparse.csr_array:
        """The transition matrix `P`, which may take far more memory than its factors."""
        reach = np.ones(len(self))
        for factor in reversed(self.factors):
            reach = np.minimum((factor > 0) @ reach, len(self))
        require_at_most(reach.sum(), _MAX_ENTRIES, "entries", "the transition matrix")
        return sparse.csr_array(reduce(lambda left, right: left @ right, self.factors))

    def masses(self) -> Floats:
        """The stationary law, for work that divides by it."""
        if self.stationary.min() < _LEAST_MASS:
            raise InputError(f"some stationary masses are below the limit of {_LEAST_MASS:g}")
        return self.stationary

    def flow(self) -> sparse.csr_array:
        """The stationary flow `pi(x) P(x, y)` between distinct states, for each unit of time."""
        flow = sparse.diags_array(self.masses() * (self.rate or 1)) @ self.matrix()
        return sparse.csr_array(sparse.triu(flow, 1) + sparse.tril(flow, -1))

    @cached_property
    def holding(self) -> float:
        """The least chance of staying put."""
        return float(self.matrix().diagonal().min())

    @cached_property
    def classes(self) -> Indices:
        """The communicating class of each state. This depends on no rounded number."""
        return communicating_classes(self.factors)

    @property
    def irreducible(self) -> bool:
        return not self.classes.any()

    @cached_property
    def periodic(self) -> bool:
        """Spin dynamics can always stay put, so only a chain from a matrix is searched."""
        if len(self.factors) > 1 or self.factors[0].diagonal().any():
            return False
        return self.irreducible and not nx.is_aperiodic(nx.DiGraph(self.factors[0]))

    def lazy(self) -> "Chain":
        """The chain that first tosses a fair coin to decide whether to move."""
        half = sparse.csr_array((self.matrix() + sparse.eye_array(len(self))) / 2)
        return replace(self, factors=(half,), description=f"lazy {self.description}")


def _through(factors: Sequence[sparse.sparray], columns: Floats) -> Floats:
    """Between factors a column can be far longer than the chain, so only some go at a time."""
    width = max(1, _MAX_IN_TRANSIT // factors[0].shape[0])
    if columns.ndim == 2 and columns.shape[1] > width:
        firsts = range(0, columns.shape[1], width)
        return np.hstack([_through(factors, columns[:, k : k + width]) for k in firsts])
    # SciPy multiplies a flat vector faster than a single column.
    product = columns.ravel() if columns.shape[1:] == (1,) else columns
    for factor in factors:
        product = factor @ product
    return product.reshape(columns.shape)


def communicating_classes(factors: Factors) -> Indices:
    """Strong components of the graph that runs through the factors, layer by layer."""
    layers = np.cumsum([0, *(factor.shape[0] for factor in factors)])
    filled = np.cumsum([0, *(factor.nnz for factor in factors)])
    shifts = [*map(int, layers[1:-1]), 0]
    targets = np.concatenate([f.indices + k for f, k in zip(factors, shifts, strict=True)])
    ends = np.concatenate([[0], *(f.indptr[1:] + k for f, k in zip(factors, filled, strict=False))])
    graph = sparse.csr_array(
        (np.ones(len(targets)), targets, ends.astype(targets.dtype)), shape=(layers[-1],) * 2
    )
    # Each inner node lies on a cycle through a state, so the states use every label.
    return np.asarray(connected_components(graph, connection="strong")[1][: layers[1]], np.intp)
