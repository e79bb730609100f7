# distutils: sources = csrc/checker/moves.c csrc/checker/fibres.c csrc/propose.c
"""Binds csrc/checker/plans.h. Each function checks every size that the C code relies on."""

from libc.stdint cimport int32_t

import numpy as np


cdef extern from "checker/plans.h" nogil:
    enum: BC_MAX_STATES, C_LANES "LANES"
    ctypedef struct bc_table_t:
        const int32_t *place
        const float *values
        size_t stride
    ctypedef struct check_laws_t:
        int states, lanes, rows
        const int32_t *first
        const int32_t *second
        const int32_t *near
        const double *factors
        const double *weights
    ctypedef struct check_costs_t:
        const float *common
        bc_table_t far, near
        double stretch, dearest
    ctypedef struct check_effort_t:
        int shared, optimal, retries
        double goal
        const float *typical_costs
        const double *typical_weights
    int check_moves(const check_laws_t *, const check_costs_t *, const check_effort_t *, float *)
    int check_fibres(const check_laws_t *, int, const int32_t *, const int32_t *, int,
                     const float *, double, float *)

MAX_STATES, LANES = BC_MAX_STATES, C_LANES


cdef fits(bint holds):
    if not holds:
        raise ValueError("the arrays do not fit")


cdef check_laws_t laws_of(const double[:, ::1] factors, const int32_t[:, ::1] rows,
                          const double[:, ::1] weights, int least_lanes) except *:
    fits(factors.shape[1] == weights.shape[0] <= BC_MAX_STATES and weights.shape[1] >= least_lanes)
    fits(rows.shape[0] == 3 and 0 <= np.min(rows) and np.max(rows[:2]) < factors.shape[0])
    return check_laws_t(weights.shape[0], weights.shape[1], rows.shape[1], &rows[0, 0], &rows[1, 0],
                        &rows[2, 0], &factors[0, 0], &weights[0, 0])


cdef bc_table_t table_of(table, int states, int lanes) except *:
    """One with a single row has that row for every two states."""
    cdef const int32_t[:, ::1] place = table[0]
    cdef const float[:, ::1] values = table[1]
    fits(place.shape[0] == place.shape[1] == states and values.shape[1] >= lanes)
    fits(values.shape[0] == 1 or table[0].max() < values.shape[0])
    return bc_table_t(&place[0, 0], &values[0, 0], values.shape[1] if values.shape[0] > 1 else 0)


def by_moves(factors, rows, weights, const float[:, ::1] common, far, near, double stretch,
             double dearest, effort, const float[:, ::1] typical):
    cdef check_laws_t laws = laws_of(factors, rows, weights, C_LANES if effort.shared else 1)
    fits(common.size == typical.size == laws.states * laws.states)
    cdef check_costs_t costs = check_costs_t(
        &common[0, 0], table_of(far, laws.states, laws.lanes),
        table_of(near, laws.states, rows[2].max() + 1), stretch, dearest)
    cdef const double[::1] mean = weights.sum(axis=1)
    cdef check_effort_t wanted = check_effort_t(
        effort.shared, effort.optimal, effort.retries, effort.goal, &typical[0, 0], &mean[0])
    result = np.empty((laws.rows, laws.lanes, 1), np.float32)
    cdef float[:, :, ::1] bounds = result
    cdef float *written = &bounds[0, 0, 0]
    cdef int status
    with nogil:
        status = check_moves(&laws, &costs, &wanted, written)
    if status:
        raise MemoryError
    return result


def by_fibres(factors, rows, weights, const int32_t[::1] first_member, const int32_t[::1] members,
              const float[:, :, ::1] costs, double dearest):
    cdef check_laws_t laws = laws_of(factors, rows, weights, C_LANES)
    cdef int fibres = first_member.shape[0] - 1, measures = costs.shape[2], status
    fits(costs.shape[0] == costs.shape[1] == laws.states and measures % 4 == 0 and measures <= 48)
    result = np.empty((laws.rows, laws.lanes, measures), np.float32)
    cdef float[:, :, ::1] bounds = result
    cdef float *written = &bounds[0, 0, 0]
    cdef const float *prices = &costs[0, 0, 0]
    cdef const int32_t *starts = &first_member[0]
    cdef const int32_t *states = &members[0] if fibres else NULL
    with nogil:
        status = check_fibres(&laws, fibres, starts, states, measures, prices, dearest, written)
    if status:
        raise MemoryError
    return result
