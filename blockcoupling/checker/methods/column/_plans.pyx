# distutils: sources = csrc/checker/plans.c csrc/checker/propose.c
# cython: boundscheck=False
"""Hands arrays to csrc/checker/plans.c; its header says what they hold."""

from libc.stdint cimport int32_t


cdef extern from "checker/plans.h" nogil:
    ctypedef struct check_columns_t:
        int states, measures, items, ends
        const double *first
        const double *second
        const double *far
        const double *cost
        const float *extra
        const double *worst
        double margin
        int fibres
        const int32_t *first_member
        const int32_t *members
        const double *guide
        const double *typical
        double goal

    int check_plans(const check_columns_t *, double *)


def bound(
    const double[:, ::1] first, const double[:, ::1] second, const double[:, ::1] far,
    const double[:, :, ::1] cost, const float[::1] extra, const double[::1] worst, double margin,
    const int32_t[::1] first_member, const int32_t[::1] members,
    const double[:, ::1] guide, const double[::1] typical, double goal, double[:, :, ::1] bounds,
):
    cdef check_columns_t task = check_columns_t(
        far.shape[0], cost.shape[0], first.shape[0], far.shape[1],
        &first[0, 0], &second[0, 0], &far[0, 0],
        &cost[0, 0, 0], NULL, &worst[0], margin,
        first_member.shape[0] - 1, &first_member[0], &members[0],
        &guide[0, 0], NULL, goal,
    )
    if extra is not None:
        task.extra = &extra[0]
    if typical is not None:
        task.typical = &typical[0]
    cdef int status
    with nogil:
        status = check_plans(&task, &bounds[0, 0, 0])
    if status:
        raise MemoryError
