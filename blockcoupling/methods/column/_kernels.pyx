# distutils: sources = csrc/column/extend.c csrc/column/influence.c csrc/column/simplex.c csrc/column/transport.c
"""Binding of the column method's kernels; csrc/column/column.h describes the arrays."""

from libc.stdint cimport int32_t, uint16_t

import numpy as np

from blockcoupling.errors import RunError


cdef extern from "column/column.h" nogil:
    enum: BC_COLUMN_BLOCK
    enum: BC_COLUMN_MAX_STATES
    ctypedef enum status_t "bc_column_status_t":
        BC_COLUMN_OK, BC_COLUMN_NO_MEMORY, BC_COLUMN_NO_LAW
    ctypedef struct laws_t "bc_column_laws_t":
        int states, lanes, rows
        const double *first
        const double *second
        const double *beyond
    ctypedef struct costs_t "bc_column_costs_t":
        const float *near
        const float *far
        const int32_t *orbit
        const int32_t *mover
        const uint16_t *lane_images
    int bc_column_extend(int, int, int, const double *, const double *, double *)
    status_t bc_column_table(const laws_t *, const costs_t *, int, float *)
    status_t bc_column_worst(const laws_t *, const costs_t *, const float *, float *)
    status_t bc_column_influence(const laws_t *, int, const int32_t *, int, const float *, double *)

BLOCK = BC_COLUMN_BLOCK
MAX_STATES = BC_COLUMN_MAX_STATES


cdef require(bint shapes_fit):
    if not shapes_fit:
        raise ValueError("the arrays' shapes do not fit")


cdef judge(status_t status, bint needs_laws):
    if status == BC_COLUMN_NO_MEMORY:
        raise MemoryError
    if status == BC_COLUMN_NO_LAW and needs_laws:
        raise RunError("some boundary leaves the block no configuration")


cdef laws_t read_laws(laws) except *:
    """The pointers last as long as `laws` does."""
    cdef const double[:, ::1] first = laws.first, second = laws.second, beyond = laws.beyond
    states, lanes = laws.beyond.shape
    require(laws.first.shape == laws.second.shape == (first.shape[0], states))
    require(states <= MAX_STATES and lanes % BLOCK == 0)
    return laws_t(states, lanes, first.shape[0], &first[0, 0], &second[0, 0], &beyond[0, 0])


cdef costs_t read_costs(near, table, laws_t *laws) except *:
    cdef const float[:, ::1] local = near, far = table.values
    cdef const int32_t[:, ::1] orbit = table.orbit, mover = table.mover
    cdef const uint16_t[:, ::1] images = table.lane_images
    require(near.shape == table.orbit.shape == table.mover.shape == (laws.states, laws.states))
    require(far.shape[1] == laws.lanes == images.shape[1])
    return costs_t(&local[0, 0], &far[0, 0], &orbit[0, 0], &mover[0, 0], &images[0, 0])


def extend(const double[:, ::1] link, const double[:, ::1] beyond):
    cdef int rows = link.shape[0], states = link.shape[1], lanes = beyond.shape[1]
    require(beyond.shape[0] == states and lanes % BLOCK == 0)
    result = np.empty((rows, lanes))
    cdef double[:, ::1] product = result
    cdef const double *links = &link[0, 0]
    cdef const double *weights = &beyond[0, 0]
    cdef double *out = &product[0, 0]
    with nogil:
        bc_column_extend(rows, states, lanes, links, weights, out)
    return result


def transport_table(laws, near, table, int shared):
    cdef laws_t given = read_laws(laws)
    cdef costs_t costs = read_costs(near, table, &given)
    cdef status_t status
    result = np.empty((given.rows, given.lanes), np.float32)
    cdef float[:, ::1] bounds = result
    cdef float *out = &bounds[0, 0]
    with nogil:
        status = bc_column_table(&given, &costs, shared, out)
    judge(status, False)
    return result


def worst_transport(laws, near, table, float worst):
    cdef laws_t given = read_laws(laws)
    cdef costs_t costs = read_costs(near, table, &given)
    cdef const float[:, ::1] envelope = table.envelope
    cdef const float *upper = &envelope[0, 0]
    cdef status_t status
    require(table.envelope.shape == near.shape)
    with nogil:
        status = bc_column_worst(&given, &costs, upper, &worst)
    judge(status, True)
    return worst


def influence(laws, const int32_t[:, ::1] classes, const float[:, :, ::1] costs, bint needs_laws):
    cdef laws_t given = read_laws(laws)
    cdef int rounds = classes.shape[0], measures = costs.shape[1]
    cdef status_t status
    require(classes.shape[1] == costs.shape[0] == costs.shape[2] == given.states)
    result = np.empty((given.rows, measures))
    cdef double[:, ::1] bounds = result
    cdef const int32_t *labels = &classes[0, 0]
    cdef const float *prices = &costs[0, 0, 0]
    cdef double *out = &bounds[0, 0]
    with nogil:
        status = bc_column_influence(&given, rounds, labels, measures, prices, out)
    judge(status, needs_laws)
    return result
