# distutils: sources = csrc/enumerate.c
"""Binding of csrc/enumerate.c."""

from libc.stdint cimport int32_t, int64_t, uint64_t

import numpy as np


cdef extern from "enumerate.h" nogil:
    int64_t bc_enumerate(int levels, const int64_t *offsets, const uint64_t *rises,
                         const uint64_t *falls, uint64_t all_tied, int64_t count, int32_t *choices)


def following_cases(first, int64_t count, uint64_t all_tied, levels):
    result = np.empty((count, len(first)), dtype=np.int32)
    if not result.size:
        return result
    result[0] = first
    cdef int32_t[:, ::1] choices = result
    cdef int64_t[::1] offsets = np.cumsum([0] + [len(one.rises) for one in levels], dtype=np.int64)
    cdef uint64_t[::1] rises = np.concatenate([level.rises for level in levels])
    cdef uint64_t[::1] falls = np.concatenate([level.falls for level in levels])
    cdef int64_t written
    with nogil:
        written = bc_enumerate(choices.shape[1], &offsets[0], &rises[0], &falls[0], all_tied,
                               count, &choices[0, 0])
    if written != count:
        raise RuntimeError(f"expected {count} cases, but the enumeration gave {written}")
    return result
