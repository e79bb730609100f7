"""Bounds by name, for one chain."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx

from blockcoupling.chains.analysis import NUMERICAL, Analysis, analyse
from blockcoupling.chains.bounds.blocks import block_bounds, deletion_bound
from blockcoupling.chains.bounds.bottlenecks import ball_bounds, majority_bounds
from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.bounds.cutwidth import cutwidth_bound
from blockcoupling.chains.bounds.flows import optimal_flow
from blockcoupling.chains.bounds.lifting import lifting_bounds
from blockcoupling.chains.bounds.paths import canonical_paths
from blockcoupling.chains.bounds.potts import congestion_bounds, coupling_bounds
from blockcoupling.chains.bounds.splitting import split_tree, splitting_bound
from blockcoupling.chains.bounds.trees import contraction_bounds
from blockcoupling.chains.dynamics import block_dynamics
from blockcoupling.chains.guards import members
from blockcoupling.chains.lifts import Lift, base_of, is_lift
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.mixing import DEFAULT_WORK
from blockcoupling.chains.system import Blocks, SpinSystem, block_lists
from blockcoupling.errors import InputError
from blockcoupling.problem.numbers import Number

GROUPS = {
    "edge-colourings": ("paths", "flows", "blocks", "deletion", "splitting"),
    "potts": ("coupling", "congestion", "ball"),
    "trees": ("cutwidth", "majority", "contraction"),
}
METHODS = (*(name for group in GROUPS.values() for name in group), "lifting")


@dataclass(frozen=True, repr=False)
class Survey:
    """An analysis with its bounds. `skipped` says why other methods of a group do not apply."""

    analysis: Analysis
    bounds: tuple[Bound, ...]
    skipped: dict[str, str]
    is_lift: bool | None = None
    lift: Analysis | None = None

    def to_json(self) -> dict[str, Any]:
        fields = self.analysis.to_json()
        if self.lift:
            fields |= {"is_lift": self.is_lift, "lift": self.lift.to_json()}
        if self.bounds or self.skipped:
            fields |= {"bounds": [b.to_json() for b in self.bounds], "skipped": self.skipped}
        return fields

    def __repr__(self) -> str:
        return f"<Survey: {self.analysis.states:,} states, {len(self.bounds)} bounds>"

    def __str__(self) -> str:
        lines = [self.analysis.table()]
        if self.lift:
            verdict = "is a lift" if self.is_lift else "is NOT a lift"
            lines += [self.lift.table(), f"The second chain {verdict} of the first."]
        if self.bounds or self.skipped:
            lines += ["Each line has the true value, then the bound:"]
            lines += [f"  {bound}" for bound in self.bounds]
            lines += [f"  {name} skipped: {reason}" for name, reason in self.skipped.items()]
        return "\n".join([*lines, NUMERICAL])


def _wanted(names: str | Iterable[str]) -> dict[str, bool]:
    """Each method, and whether it was asked for by its own name."""
    wanted: dict[str, bool] = {}
    for given in (
        names.replace(",", " ").split() if isinstance(names, str) else members(names, "bounds")
    ):
        name = str(given).strip().lower().replace("color", "colour")
        if name in METHODS:
            wanted[name] = True
        elif name == "all" or name in GROUPS:
            wanted |= {method: wanted.get(method, False) for method in GROUPS.get(name, METHODS)}
        else:
            known = ", ".join([*METHODS, *GROUPS, "all"])
            raise InputError(f"there is no bound {str(given)[:60]!r}; choose from {known}")
    return wanted


def _default_blocks(system: SpinSystem) -> list[Sequence[Hashable]]:
    """On all the edges of a tree, the parts of its first split; otherwise consecutive pairs."""
    sites, graph = system.sites, system.graph
    if system.on_edges and 1 < len(sites) == graph.number_of_edges() and nx.is_tree(graph):
        return [part.edges for part in split_tree(graph).parts]
    return [sites[i : i + 2] for i in range(0, len(sites), 2)]


def survey(
    subject: Chain | Lift,
    bounds: str | Iterable[str] = (),
    *,
    epsilon: Number = 0.25,
    work: float = DEFAULT_WORK,
    blocks: Blocks | None = None,
    root: Hashable | None = None,
    levels: int = 2,
    theta: Number | None = None,
) -> Survey:
    """Analyse a chain, or a chain and its lift, and set the named bounds beside the results.

    Parameters
    ----------
    subject : a chain, or a `Lift`
    bounds : names of methods or of their groups, or `all`; docs/chains.md lists them
    epsilon, work : as for `analyse`
    blocks : for the methods that compare with block dynamics
    root, levels, theta : for the methods on trees, as for `contraction_bounds`

    Returns
    -------
    Survey

    Examples
    --------
    >>> from blockcoupling import chains
    >>> chains.survey(chains.cycle_walk(3), "paths").bounds
    (<Bound: canonical paths: relaxation time 1.33333 <= 1.33333  (congestion 1.33333)>,)
    """
    wanted, blocks = _wanted(bounds), None if blocks is None else block_lists(blocks)
    chain = base_of(subject)
    analysis, system = analyse(chain, epsilon, work=work), chain.system

    def reference() -> Chain | None:
        if not (blocks and system):
            return None
        return block_dynamics(system, blocks, continuous=chain.rate is not None)

    methods: dict[str, Callable[[], list[Bound]]] = {
        "paths": lambda: [canonical_paths(chain, reference())],
        "flows": lambda: [optimal_flow(chain, reference()).bound],
        "lifting": lambda: lifting_bounds(subject, work=work),
    }
    if system:
        methods |= {
            "blocks": lambda: block_bounds(system, blocks or _default_blocks(system)),
            "deletion": lambda: [deletion_bound(system)],
            "splitting": lambda: [splitting_bound(system)],
            "coupling": lambda: coupling_bounds(system, epsilon, work=work),
            "congestion": lambda: congestion_bounds(system, blocks or _default_blocks(system)),
            "ball": lambda: ball_bounds(chain, analysis=analysis),
            "cutwidth": lambda: [cutwidth_bound(system)],
            "majority": lambda: majority_bounds(chain, root, analysis),
            "contraction": lambda: contraction_bounds(
                system, levels, theta, root, epsilon, work=work
            ),
        }
    found, skipped = [], {}
    for name, required in wanted.items():
        try:
            if name not in methods:
                raise InputError("it needs a model on a graph")
            found += methods[name]()
        except InputError as error:
            if required:
                raise InputError(f"the bound {name!r} does not apply: {error}") from error
            skipped[name] = str(error)
    if isinstance(subject, Lift):
        lifted = analyse(subject.lifted, epsilon, work=work)
        return Survey(analysis, tuple(found), skipped, is_lift(subject), lifted)
    return Survey(analysis, tuple(found), skipped)
