# distutils: sources = csrc/checker/distances.c
# cython: boundscheck=False
"""Hands arrays to csrc/checker/distances.c; its header says what they hold."""

from libc.stdint cimport uint8_t


cdef extern from "checker/distances.h" nogil:
    ctypedef struct check_half_t:
        int choices, sites
        const double *weight

    ctypedef struct check_caps_t:
        const double *cap
        const double *share
        double sum

    int check_distances(
        const check_half_t *, const check_half_t *, int, const check_caps_t *, uint8_t *
    )


def settle(
    const double[:, :, :, ::1] left, const double[:, :, :, ::1] right,
    const double[::1] cap, const double[::1] share, double total, uint8_t[:, ::1] settled,
):
    cdef check_half_t first = check_half_t(left.shape[3], left.shape[2] - 1, &left[0, 0, 0, 0])
    cdef check_half_t second = check_half_t(right.shape[3], right.shape[2] - 1, &right[0, 0, 0, 0])
    cdef check_caps_t caps = check_caps_t(&cap[0], &share[0], total)
    cdef int status
    with nogil:
        status = check_distances(&first, &second, left.shape[0], &caps, &settled[0, 0])
    if status:
        raise MemoryError
