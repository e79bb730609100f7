# distutils: sources = csrc/distances.c csrc/greedy.c
"""Bindings of csrc/distances.c and csrc/greedy.c. The table objects keep the arrays alive."""

from libc.stdint cimport int32_t, int64_t, uint64_t

cimport cython

import numpy as np


cdef extern from "fields.h" nogil:
    ctypedef enum bc_status_t:
        BC_OK
    ctypedef struct bc_fields_t:
        int q, sites, bundles
        const double *activity
        const int64_t *offsets
        const double *options
        const uint64_t *touches

cdef extern from "distances.h" nogil:
    ctypedef struct bc_elimination_t:
        const int32_t *order
        const int64_t *sizes
        const int32_t *sources
        const double *factors
        const double *differing
    bc_status_t bc_distances(const bc_fields_t *, const bc_elimination_t *, int64_t,
                             const int32_t *, double *)

cdef extern from "greedy.h" nogil:
    ctypedef struct bc_states_t:
        int kept, high_sites, summed, columns
        int64_t count, near_count, high_count, low_count
        const int32_t *high
        const int32_t *low
        const int32_t *sites
        const int32_t *digits
        const double *weights
        const double *links
        const double *differing
    ctypedef struct bc_rounds_t:
        int count, measures
        const int64_t *first_part
        const int32_t *first_member
        const int32_t *members
        const double *summed_cost
        const double *kept_cost
        const double *savings
    bc_status_t bc_greedy(const bc_fields_t *, const bc_states_t *, const bc_rounds_t *,
                         const double *, int64_t, const int32_t *, double *)


# Bounds are not checked, since arrays may be empty; types and layouts are.
@cython.boundscheck(False)
cdef double *doubles(double[::1] array) except? NULL:
    return &array[0]

@cython.boundscheck(False)
cdef int32_t *ints(int32_t[::1] array) except? NULL:
    return &array[0]

@cython.boundscheck(False)
cdef int64_t *longs(int64_t[::1] array) except? NULL:
    return &array[0]


cdef bc_fields_t fields_of(table, choices) except *:
    if choices.shape[1] != len(table.touches):
        raise ValueError("a case needs one option for each bundle")
    return bc_fields_t(
        q=len(table.activity), sites=table.sites, bundles=len(table.touches),
        activity=doubles(table.activity), offsets=longs(table.offsets),
        options=doubles(table.options), touches=<uint64_t *>longs(table.touches))


def distances(field_table, elimination, choices):
    cdef bc_fields_t fields = fields_of(field_table, choices)
    cdef bc_elimination_t steps = bc_elimination_t(
        order=ints(elimination.order), sizes=longs(elimination.sizes), sources=ints(elimination.sources),
        factors=doubles(elimination.factors), differing=doubles(elimination.differing))
    cdef int64_t count = len(choices)
    flat, result = choices.ravel(), np.empty(count * fields.sites)
    cdef int32_t *cases = ints(flat)
    cdef double *written = doubles(result)
    cdef bc_status_t status
    with nogil:
        status = bc_distances(&fields, &steps, count, cases, written)
    if status != BC_OK:
        raise MemoryError
    return result.reshape(fields.sites, count).T


def greedy(field_table, state_table, round_table, budgets, choices):
    cdef bc_fields_t fields = fields_of(field_table, choices)
    cdef bc_states_t states = bc_states_t(
        high_count=len(state_table.high), high=ints(state_table.high.ravel()),
        low_count=len(state_table.low), low=ints(state_table.low.ravel()),
        kept=len(state_table.sites), high_sites=state_table.high_sites, summed=state_table.summed,
        columns=state_table.columns, count=len(state_table.weights),
        near_count=len(state_table.links) // state_table.columns, sites=ints(state_table.sites),
        digits=ints(state_table.digits), weights=doubles(state_table.weights),
        links=doubles(state_table.links), differing=doubles(state_table.differing))
    cdef bc_rounds_t rounds = bc_rounds_t(
        count=len(round_table.first_part) - 1, measures=len(round_table.kept_cost),
        first_part=longs(round_table.first_part), first_member=ints(round_table.first_member),
        members=ints(round_table.members), summed_cost=doubles(round_table.summed_cost),
        kept_cost=doubles(round_table.kept_cost), savings=doubles(round_table.savings))
    if len(budgets) != rounds.measures:
        raise ValueError("each measure needs one budget")
    cdef int64_t count = len(choices)
    flat, result = choices.ravel(), np.empty(count)
    cdef int32_t *cases = ints(flat)
    cdef double *allowed = doubles(budgets)
    cdef double *written = doubles(result)
    cdef bc_status_t status
    with nogil:
        status = bc_greedy(&fields, &states, &rounds, allowed, count, cases, written)
    if status != BC_OK:
        raise MemoryError
    return result
