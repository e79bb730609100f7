"""Seeded small problems, within reach of brute force."""

import random
from fractions import Fraction

import blockcoupling as bc
from blockcoupling.problem.block import written_block
from blockcoupling.problem.lattice import LATTICES


def random_model(rng, q):
    entries = [0, 1, 1, 1, 2, Fraction(3, 2), Fraction(2, 3), Fraction(10**20 + 1, 10**20)]
    if rng.random() < 0.3:
        return bc.potts(q, rng.choice(entries[3:]), rng.choice([1, 1, 2]))
    matrix = [[0] * q for _ in range(q)]
    for s in range(q):
        for t in range(s + 1):
            matrix[s][t] = matrix[t][s] = rng.choice(entries)
    return bc.spin_model(matrix, [rng.choice(entries[1:]) for _ in range(q)])


def random_lattice(rng):
    if rng.random() < 0.6:
        return rng.choice(list(LATTICES.values()))
    size, dimension = rng.randint(1, 2), rng.randint(1, 2)
    edges = [
        (rng.randrange(size), rng.randrange(size), [rng.randint(-1, 2) for _ in range(dimension)])
        for _ in range(rng.randint(2, 3))
    ]
    return bc.periodic_graph(size, edges)


def random_problem(seed, criterion, budget=3000):
    """`budget` limits the number of boundaries."""
    rng = random.Random(f"{seed} {criterion}")
    while True:
        try:
            lattice, q = random_lattice(rng), rng.choice([2, 2, 3])
            sites = {(0,) * (lattice.dimension + 1)}
            for _ in range(rng.randint(0, 5 - q)):
                sites.add(rng.choice(lattice.neighbours(rng.choice(sorted(sites)))))
            by_kind = [rng.randint(1, 3) for _ in range(lattice.cell_size)]
            weights = [by_kind[site[-1]] for site in sorted(sites)]
            if criterion != "random" and rng.random() < 0.5:
                weights = [Fraction(rng.randint(1, 4), 3) for _ in sites]
            problem = bc.state_problem(
                random_model(rng, q),
                bc.block_of(map(lattice.written, sites)),
                criterion=criterion,
                weights=weights,
                lattice=lattice,
                boundary=rng.choice(["torus", "torus", "free"]),
            )
        except bc.InputError:
            continue
        if (q + (problem.task.boundary == "free")) ** len(problem.task.geometry.boundary) <= budget:
            return problem


def options_of(problem):
    task = problem.task
    return {
        "model": task.model,
        "block": written_block(task.lattice, task.sites),
        "criterion": problem.criterion.name,
        **{key: getattr(task, key) for key in ("weights", "lattice", "boundary")},
    }
