"""What a pass would cost, from timing it on a few cases, or by formula where even one is slow."""

from blockcoupling.boundaries.families import Family, families_of
from blockcoupling.boundaries.tree import Choices
from blockcoupling.columns.work import table_bytes, work_of
from blockcoupling.couplings.greedy import greedy_for, rounds_of
from blockcoupling.couplings.kept import mean_states, most_states
from blockcoupling.gibbs.law import laws_of
from blockcoupling.methods.flow.budgets import LADDER, next_budgets, sharpen
from blockcoupling.methods.flow.passes import RUN_LENGTH, family_budgets, worst_miss
from blockcoupling.methods.flow.work import (
    OPEN_SHARE,
    greedy_work,
    pass_work,
    screen_of,
    solve_work,
)
from blockcoupling.methods.goal import Goal
from blockcoupling.methods.timing import Cost, options_bytes, sampled_seconds, timed

QUICK_SECONDS = 0.5
QUICK_WORK = 10**9
MAX_TIMED_STATES = 1 << 18
SECONDS_PER_STATE = 2e-8
SECONDS_PER_SOLVED_SITE = 2e-8  # for each state, and each machine word in a mass


def estimate(goal: Goal) -> Cost:
    task, families = goal.task, families_of(goal.task)
    widest = max(families, key=lambda family: most_states(task, family.view))
    weight = laws_of(task, goal.first_floors[0].case)[0].weight_bound
    words = 1 + weight.bit_length() // 32
    entries = most_states(task, widest.view) * widest.graph.size
    solve = 1e-9 * solve_work(widest) + SECONDS_PER_SOLVED_SITE * entries * words
    live = mean_states(widest)
    tables = live * (100 + 10 * len(rounds_of(task, widest.view))) + entries * (40 + 8 * words)
    tables += options_bytes(task)
    sharpening = solve * len(goal.first_floors) if not task.by_site else 0
    if live > MAX_TIMED_STATES:
        return Cost(sharpening + SECONDS_PER_STATE * pass_work(task), tables)

    if sharpening < QUICK_SECONDS:
        sharpening = timed(sharpen, goal)
    if goal.is_hopeless:
        return Cost(sharpening, tables)
    # Choosing a target takes a share of the pass, so a long one is timed at the likeliest.
    if goal.effort.exact or goal.effort.target is not None or greedy_work(task) < QUICK_WORK:
        budgets = next_budgets(goal)[0]
    else:
        likely = goal.least + (1 - goal.least) * LADDER[0]
        budgets = goal.loosened(goal.lower.least_budgets(), likely)
    budgets_of = dict(zip(families, family_budgets(task, budgets), strict=True))

    def seconds(family: Family, choices: Choices) -> float:
        greedy, own = greedy_for(family), budgets_of[family]
        if solve < QUICK_SECONDS / 10:
            return timed(worst_miss, family, choices, own)
        left_open = int((greedy.excess(choices, own) > 0).sum())
        return timed(greedy.excess, choices, own) + left_open * solve

    run = RUN_LENGTH * max(1, min(64, (1 << 17) // live))
    if not (screen := screen_of(task)):
        return Cost(sharpening + sampled_seconds(families, run, seconds), tables)
    screening = 1e-9 * work_of(screen.trees, screen.is_fine)
    left_open = sampled_seconds(families, run, seconds) / OPEN_SHARE
    return Cost(sharpening + screening + left_open, tables + table_bytes(screen.trees))
