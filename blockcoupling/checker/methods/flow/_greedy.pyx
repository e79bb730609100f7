# distutils: sources = csrc/checker/greedy.c
# cython: boundscheck=False
"""Hands arrays to csrc/checker/greedy.c; its header says what they hold."""

from libc.stdint cimport int32_t, uint8_t


cdef extern from "checker/greedy.h" nogil:
    ctypedef struct check_laws_t:
        int q, kept, states, patterns
        const uint8_t *spins
        const double *weight
        const int32_t *pattern
        const double *link
        const double *row

    ctypedef struct check_rounds_t:
        int rounds, measures
        const int32_t *first_fibre
        const int32_t *first_member
        const int32_t *members
        const double *share
        const double *budget

    int check_greedy(const check_laws_t *, const check_rounds_t *, int, const double *, uint8_t *)


def settle(
    const uint8_t[:, ::1] spins, const double[:, ::1] weight, const int32_t[::1] pattern,
    const double[:, ::1] link, const double[:, ::1] row,
    const int32_t[::1] first_fibre, const int32_t[::1] first_member, const int32_t[::1] members,
    const double[:, ::1] share, const double[::1] budget,
    const double[:, :, ::1] fields, uint8_t[::1] settled,
):
    cdef check_laws_t laws = check_laws_t(
        row.shape[1], spins.shape[1], spins.shape[0], link.shape[0],
        &spins[0, 0], &weight[0, 0], &pattern[0], &link[0, 0], &row[0, 0],
    )
    cdef check_rounds_t greedy = check_rounds_t(
        first_fibre.shape[0] - 1, budget.shape[0],
        &first_fibre[0], &first_member[0], &members[0], &share[0, 0], &budget[0],
    )
    cdef int status
    with nogil:
        status = check_greedy(&laws, &greedy, fields.shape[0], &fields[0, 0, 0], &settled[0])
    if status:
        raise MemoryError
