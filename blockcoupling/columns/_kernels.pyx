# distutils: sources = csrc/column/moves.c csrc/column/fibres.c csrc/column/product.c csrc/propose.c
"""Bindings of csrc/column. `coupler.py` builds their arrays, and pads them."""

from libc.stdint cimport int32_t

import numpy as np


cdef extern from "column/column.h" nogil:
    enum: BC_MAX_STATES, BC_COLUMN_BLOCK, BC_COLUMN_MEASURES
    ctypedef enum bc_column_status_t:
        BC_COLUMN_OK
    ctypedef struct bc_row_t:
        pass
    ctypedef struct bc_laws_t:
        int states, lanes, count
        const bc_row_t *rows
        const double *factors
        const double *weights
    ctypedef struct bc_table_t:
        const int32_t *place
        const float *values
        size_t stride
    ctypedef struct bc_prices_t:
        const float *common
        const float *typical
        bc_table_t far, near
        double stretch, dearest
    ctypedef struct bc_effort_t:
        int is_shared, is_optimal, tries, is_rising
        double goal
    ctypedef struct bc_fibres_t:
        int count
        const int32_t *first_member
        const int32_t *members
    bc_column_status_t bc_column_moves(const bc_laws_t *, const bc_prices_t *, bc_effort_t, float *)
    bc_column_status_t bc_column_fibres(const bc_laws_t *, const bc_fibres_t *, int, const float *,
                                        double, float *)
    bc_column_status_t bc_column_product(int, int, int, const double *, const double *, double *)

MAX_STATES, BLOCK, MEASURES = BC_MAX_STATES, BC_COLUMN_BLOCK, BC_COLUMN_MEASURES


cdef require_fit(bint fits):
    if not fits:
        raise ValueError("the arrays do not fit")


cdef require_success(bc_column_status_t status):
    if status != BC_COLUMN_OK:
        raise MemoryError


cdef bc_laws_t laws_of(const double[:, ::1] factors, const int32_t[:, ::1] rows,
                       const double[:, ::1] weights, int least_lanes) except *:
    require_fit(factors.shape[1] == weights.shape[0] <= BC_MAX_STATES and rows.shape[1] == 3)
    require_fit(weights.shape[1] >= least_lanes)
    return bc_laws_t(states=weights.shape[0], lanes=weights.shape[1], count=rows.shape[0],
                     rows=<const bc_row_t *>&rows[0, 0], factors=&factors[0, 0],
                     weights=&weights[0, 0])


cdef bc_table_t table_of(const int32_t[:, ::1] place, const float[:, ::1] values, int states) except *:
    """One with a single row adds nothing."""
    require_fit(place.shape[0] == place.shape[1] == states)
    return bc_table_t(&place[0, 0], &values[0, 0], values.shape[1] if values.shape[0] > 1 else 0)


def by_moves(factors, rows, weights, const float[:, ::1] common, const float[:, ::1] typical, far,
             near, double stretch, double dearest, care):
    cdef bc_effort_t wanted = bc_effort_t(care.is_shared, care.is_optimal, care.tries,
                                          care.is_rising, care.goal)
    cdef bc_laws_t laws = laws_of(factors, rows, weights, BC_COLUMN_BLOCK if wanted.is_shared else 1)
    require_fit(common.size == typical.size == laws.states * laws.states and far[1].shape[1] == laws.lanes)
    require_fit(rows[:, 2].max() < near[1].shape[1])
    cdef bc_prices_t prices = bc_prices_t(
        &common[0, 0], &typical[0, 0], table_of(far[0], far[1], laws.states),
        table_of(near[0], near[1], laws.states), stretch, dearest)
    result = np.empty((laws.count, laws.lanes, 1), np.float32)
    cdef float[:, :, ::1] bounds = result
    cdef float *written = &bounds[0, 0, 0]
    cdef bc_column_status_t status
    with nogil:
        status = bc_column_moves(&laws, &prices, wanted, written)
    require_success(status)
    return result


def by_fibres(factors, rows, weights, const int32_t[::1] first_member, const int32_t[::1] members,
              const float[:, :, ::1] cost, double dearest):
    cdef bc_laws_t laws = laws_of(factors, rows, weights, BC_COLUMN_BLOCK)
    cdef bc_fibres_t fibres = bc_fibres_t(first_member.shape[0] - 1, &first_member[0], &members[0])
    cdef int measures = cost.shape[2]
    require_fit(cost.shape[0] == cost.shape[1] == laws.states)
    require_fit(measures % BC_COLUMN_MEASURES == 0 and measures <= 48)
    result = np.empty((laws.count, laws.lanes, measures), np.float32)
    cdef float[:, :, ::1] bounds = result
    cdef float *written = &bounds[0, 0, 0]
    cdef const float *prices = &cost[0, 0, 0]
    cdef bc_column_status_t status
    with nogil:
        status = bc_column_fibres(&laws, &fibres, measures, prices, dearest, written)
    require_success(status)
    return result


def product(const double[:, ::1] edges, const double[:, ::1] weights):
    require_fit(edges.shape[1] == weights.shape[0])
    result = np.empty((edges.shape[0], weights.shape[1]))
    cdef double[:, ::1] written = result
    cdef const double *left = &edges[0, 0]
    cdef const double *right = &weights[0, 0]
    cdef double *first = &written[0, 0]
    cdef bc_column_status_t status
    with nogil:
        status = bc_column_product(edges.shape[0], edges.shape[1], weights.shape[1], left, right,
                                   first)
    require_success(status)
    return result
