"""Two-spin models whose laws are ordered, so one coupling attains every marginal's distance."""

from fractions import Fraction

from blockcoupling.boundaries.families import families_of
from blockcoupling.couplings.distances import distances_for
from blockcoupling.couplings.worst import is_exhaustive, marginals_work, worst_floors
from blockcoupling.gibbs.orbits import orbits_of
from blockcoupling.methods.base import Method, Upper
from blockcoupling.methods.flow.work import is_small
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost, marginals_cost
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds
from blockcoupling.problem.numbers import round_up
from blockcoupling.problem.task import Task
from blockcoupling.problem.views import ViewGraph, graph_of
from blockcoupling.runner import Runner

# A share of each measure's weight, so that a checker's own floats can settle every case.
ROOM = Fraction(1, 10**9)


class Monotone(Method):
    name = "monotone"
    is_optimal = True

    def obstacle(self, task: Task) -> str | None:
        if task.model.q != 2:
            return "the monotone coupling needs two spins"
        (empty, mixed), (_, full) = task.model.interaction
        graphs = (graph_of(task, orbit.view) for orbit in orbits_of(task))
        if empty * full >= mixed**2 or all(map(_is_bipartite, graphs)):
            return None
        return "the monotone coupling of an antiferromagnetic model needs a bipartite block"

    def work(self, task: Task) -> int:
        return marginals_work(task)

    def price(self, task: Task) -> int:
        return 0

    def estimate(self, goal: Goal) -> Cost:
        is_done = is_exhaustive(goal.task) and not goal.effort.exact
        return Cost() if is_done else marginals_cost(goal.task)

    def bound(self, goal: Goal, runner: Runner) -> Upper:
        """The worst marginals are upper bounds too. Near ties are settled only if they matter."""
        task, effort = goal.task, goal.effort
        if not effort.exact and not (effort.target is None and is_small(task)):
            if not is_exhaustive(task):
                goal.lower.add(worst_floors(task, runner, settle_ties=False))
            if goal.is_hopeless:
                return Upper()
            bounds = _above_rounding(task, goal.lower.by_position())
            if goal.is_met(bounds):
                return Upper(bounds, effort=Effort(target=goal.forms.value(bounds)))
        goal.lower.add(worst_floors(task, runner, settle_ties=True))
        if goal.is_hopeless:
            return Upper()
        same = Effort(exact=True) if is_exhaustive(task) else None
        return Upper(goal.lower.by_position(), effort=same)


def _is_bipartite(graph: ViewGraph) -> bool:
    """With the differing site as one more vertex, so all that it touches are on one side."""
    side = dict.fromkeys(graph.touched, True)
    waiting = list(side)
    while waiting or len(side) < graph.size:
        site = waiting.pop() if waiting else min(set(range(graph.size)) - set(side))
        side.setdefault(site, True)
        for neighbour in graph.neighbours[site] - set(side):
            side[neighbour] = not side[site]
            waiting.append(neighbour)
    return all(side[i] != side[j] for i, j in graph.edges)


def _above_rounding(task: Task, chosen: Bounds) -> Bounds:
    """Upper bounds, from the exact values of the cases that floats found worst among all."""
    error = max(distances_for(family).error for family in families_of(task))
    margins = [(2 * Fraction(error) + ROOM) * sum(measure) for measure in task.measures]
    places = len(str(int(1 / margins[0])))
    return tuple(
        tuple(round_up(value + margin, places) for value, margin in zip(row, margins, strict=True))
        for row in chosen
    )
