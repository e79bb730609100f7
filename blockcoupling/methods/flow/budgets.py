"""How far to loosen the budgets, so that the greedy coupling settles nearly every case.

Costs here come from formulas, never from a clock, so that certificates are reproducible.
"""

from fractions import Fraction

from blockcoupling.couplings.difference import difference_of
from blockcoupling.couplings.floors import Floor
from blockcoupling.methods.flow.work import greedy_work, is_small, pass_work, solving_work
from blockcoupling.methods.goal import Goal, shortened
from blockcoupling.problem.effort import Effort
from blockcoupling.problem.forms import Bounds

# Shares of the lower bound, and of the room between it and 1, tried from the least.
NEAR = [Fraction(1, 100), Fraction(1, 25), Fraction(1, 8), Fraction(1, 2)]
LADDER = [Fraction(1, 4), Fraction(1, 2), Fraction(3, 4), Fraction(15, 16), Fraction(63, 64)]
# A budget near the floors takes every round of the greedy coupling, so several times as long.
SHORT_PASS_WORK = 2 * 10**8
NEGLIGIBLE_WORK = 3 * 10**8
# The formulas are rough, so the lowest rung is given up only if it seems to cost this many times
# as much as a higher one.
WORTH_GIVING_UP = 4


def sharpen(goal: Goal) -> None:
    """Add the exact transport costs of the first floors' cases, often the worst of all."""
    for floor in [] if goal.task.by_site else goal.first_floors:
        difference = difference_of(goal.task, floor.case)
        cost = difference.cost(floor.prices, difference.cheapest(floor.prices))
        goal.lower.add([Floor(floor.case, floor.prices, cost, by_flow=True)])


def next_budgets(goal: Goal) -> tuple[Bounds, Effort]:
    """What the next pass should prove, and the effort that asks for just that."""
    least, target = goal.lower.least_budgets(), goal.effort.target
    value = goal.forms.value(least)
    if goal.effort.exact or target == value or (target is None and is_small(goal.task)):
        # A maximum over sites leaves room at most of them, even at its exact value.
        return goal.loosened(least, value) if goal.task.by_site else least, Effort(exact=True)
    # A target of 1 or more must not cost a certificate that is within reach.
    if target is None or value < 1 <= target:
        target = _cheap_target(goal, least)
    return goal.loosened(least, target), Effort(target=target)


def _cheap_target(goal: Goal, budgets: Bounds) -> Fraction:
    """A value between that of `budgets` and 1, as low as exact solves can afford."""
    least = goal.forms.value(budgets)
    near_shares = NEAR if greedy_work(goal.task) <= SHORT_PASS_WORK else []
    near = [min(least * share, (1 - least) / 8) for share in near_shares]
    rooms = {*near, *((1 - least) * share for share in LADDER)} - {0}
    targets = [shortened(least + room, room / 10) for room in sorted(rooms)]
    works = solving_work(goal.task, [goal.loosened(budgets, target) for target in targets])
    greedy = pass_work(goal.task)
    affordable = NEGLIGIBLE_WORK + 2 * greedy
    if works[-len(LADDER)] > affordable:
        affordable = max(affordable, WORTH_GIVING_UP * (greedy + works[-1]) - greedy)
        targets, works = targets[-len(LADDER) :], works[-len(LADDER) :]
    return next(t for t, work in zip(targets, works, strict=True) if work <= affordable)
