"""Numerical analysis of Markov chains on small graphs, and bounds to set beside it."""

from blockcoupling.chains.analysis import Analysis, Witness, analyse
from blockcoupling.chains.bounds.blocks import block_bounds, deletion_bound, reduced_block_dynamics
from blockcoupling.chains.bounds.bottlenecks import (
    ball_bounds,
    bottleneck,
    bottleneck_bounds,
    conductance,
    majority_bounds,
)
from blockcoupling.chains.bounds.bound import Bound
from blockcoupling.chains.bounds.cutwidth import cutwidth, cutwidth_bound
from blockcoupling.chains.bounds.flows import optimal_flow
from blockcoupling.chains.bounds.lifting import evolving_sets, lifting_bounds, smallest_landing
from blockcoupling.chains.bounds.paths import canonical_paths
from blockcoupling.chains.bounds.potts import congestion_bounds, coupling_bounds, site_coupling
from blockcoupling.chains.bounds.splitting import split_tree, splitting_bound
from blockcoupling.chains.bounds.survey import Survey, survey
from blockcoupling.chains.bounds.trees import contraction, contraction_bounds, subtree_blocks
from blockcoupling.chains.dynamics import block_dynamics, glauber, scan
from blockcoupling.chains.files import graph_from, read_edge_list
from blockcoupling.chains.lifts import Lift, cycle_walk, is_lift, torus_walk, walk_from
from blockcoupling.chains.markov import Chain
from blockcoupling.chains.matrices import from_matrix
from blockcoupling.chains.mixing import distance_curve
from blockcoupling.chains.plot import plot_distance
from blockcoupling.chains.spectrum import relaxation_time, singular_gap, spectral_gap
from blockcoupling.chains.system import SpinSystem, spin_system

__all__ = [
    "Analysis",
    "Bound",
    "Chain",
    "Lift",
    "SpinSystem",
    "Survey",
    "Witness",
    "analyse",
    "ball_bounds",
    "block_bounds",
    "block_dynamics",
    "bottleneck",
    "bottleneck_bounds",
    "canonical_paths",
    "conductance",
    "congestion_bounds",
    "contraction",
    "contraction_bounds",
    "coupling_bounds",
    "cutwidth",
    "cutwidth_bound",
    "cycle_walk",
    "deletion_bound",
    "distance_curve",
    "evolving_sets",
    "from_matrix",
    "glauber",
    "graph_from",
    "is_lift",
    "lifting_bounds",
    "majority_bounds",
    "optimal_flow",
    "plot_distance",
    "read_edge_list",
    "reduced_block_dynamics",
    "relaxation_time",
    "scan",
    "singular_gap",
    "site_coupling",
    "smallest_landing",
    "spectral_gap",
    "spin_system",
    "split_tree",
    "splitting_bound",
    "subtree_blocks",
    "survey",
    "torus_walk",
    "walk_from",
]
