# distutils: sources = csrc/transport/network.c csrc/transport/pseudoflow.c csrc/transport/potentials.c csrc/transport/check.c csrc/transport/hamming.c
"""Binding of the C min-cost flow solver. `_network.pyi` documents it."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t

import numpy as np

from blockcoupling.errors import InputError, RunError


cdef extern from "transport/hamming.h" nogil:
    enum: BC_SUPPLY_BITS
    ctypedef enum bc_flow_status_t:
        BC_FLOW_OK, BC_FLOW_NO_MEMORY, BC_FLOW_UNBALANCED, BC_FLOW_TOO_HEAVY
    ctypedef struct bc_network_t:
        int32_t nodes
        const int32_t *first
        const int32_t *head
        const int32_t *kind
        const int64_t *price
    ctypedef struct bc_forest_t:
        int64_t *parent
        int64_t *arc
        int64_t *flow
        int64_t *excess
        int64_t *potential
    ctypedef struct bc_space_t:
        int axes
        const int32_t *length
        const int64_t *weight
        int32_t states
    bc_flow_status_t bc_network_solve(const bc_network_t *, const bc_forest_t *)
    bc_flow_status_t bc_check_supply(int32_t, const int64_t *)
    bc_flow_status_t bc_check_flow(
        const bc_network_t *, const bc_forest_t *, int32_t, const int64_t *, int64_t *
    )
    void bc_hamming_start(
        const bc_space_t *, const bc_network_t *, const int64_t *, const bc_forest_t *
    )

cdef enum:
    MAX_AXES = 64  # NumPy's own limit

SUPPLY_BITS = BC_SUPPLY_BITS


cdef class Integers:
    """The memory of a contiguous int64 array. Typed memoryviews would slow small solves."""

    cdef Py_buffer view
    cdef int64_t *data

    def __cinit__(self, array, int64_t count, bint writable):
        cdef int access = PyBUF_WRITABLE if writable else 0
        PyObject_GetBuffer(array, &self.view, PyBUF_C_CONTIGUOUS | access)
        if self.view.itemsize != 8 or self.view.len != 8 * count:
            raise ValueError(f"expected {count} 64-bit integers")
        self.data = <int64_t *>self.view.buf

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef bc_forest_t rows_of(int64_t *data, int64_t n) noexcept nogil:
    return bc_forest_t(data, data + n, data + 2 * n, data + 3 * n, data + 4 * n)


cdef require_success(bc_flow_status_t status):
    if status == BC_FLOW_NO_MEMORY:
        raise MemoryError
    if status == BC_FLOW_UNBALANCED:
        raise InputError("the difference does not sum to zero")
    if status == BC_FLOW_TOO_HEAVY:
        raise RunError("a flow outgrew the transport solver's integers")
    if status != BC_FLOW_OK:
        raise RunError("the transport solver's answer failed its own check")


cdef class Network:
    cdef readonly object first, head, kind
    cdef readonly int32_t nodes
    cdef int64_t kinds
    cdef bc_network_t unpriced

    def __cinit__(self, first, head, kind):
        self.first, self.head, self.kind = first, head, kind
        self.nodes, self.kinds = len(first) - 1, (int(kind.max(initial=-1)) | 1) + 1
        cdef const int32_t[::1] firsts = first, heads = head, kinds = kind
        self.unpriced.nodes, self.unpriced.first = self.nodes, &firsts[0]
        if len(head):
            self.unpriced.head, self.unpriced.kind = &heads[0], &kinds[0]

    def solve(self, price, forest):
        cdef Integers prices = Integers(price[:self.kinds], self.kinds, False)
        cdef Integers rows = Integers(forest, 5 * <int64_t>self.nodes, True)
        cdef bc_forest_t trees = rows_of(rows.data, self.nodes)
        cdef bc_network_t network = self.unpriced
        cdef bc_flow_status_t status
        network.price = prices.data
        with nogil:
            status = bc_network_solve(&network, &trees)
        require_success(status)

    def solve_hamming(self, tuple shape, tuple weights, int hub_from, difference, forest):
        cdef int32_t[MAX_AXES] length
        cdef int64_t[MAX_AXES] weight
        cdef int64_t[2 * MAX_AXES] price, load
        cdef bc_space_t space = bc_space_t(len(shape), &length[0], &weight[0], 1)
        cdef bc_network_t network = self.unpriced
        cdef bc_flow_status_t status
        cdef int j
        if space.axes > MAX_AXES:
            raise ValueError("too many axes")
        for j in range(space.axes):
            length[j], weight[j] = shape[j], weights[j]
            price[2 * j], price[2 * j + 1] = weight[j], weight[j] if length[j] < hub_from else 0
            load[2 * j] = load[2 * j + 1] = 0
            space.states *= length[j]
        network.price = &price[0]
        cdef Integers masses = Integers(difference, space.states, False)
        cdef Integers rows = Integers(forest, 5 * <int64_t>self.nodes, True)
        cdef bc_forest_t trees = rows_of(rows.data, self.nodes)
        with nogil:
            status = bc_check_supply(space.states, masses.data)
            if status == BC_FLOW_OK:
                bc_hamming_start(&space, &network, masses.data, &trees)
                status = bc_network_solve(&network, &trees)
            if status == BC_FLOW_OK:
                status = bc_check_flow(&network, &trees, space.states, masses.data, load)
        if status == BC_FLOW_TOO_HEAVY:
            return None
        require_success(status)
        return tuple([load[2 * j] for j in range(space.axes)])

    def rebalance(self, int64_t[:, ::1] forest, list supply):
        cdef int64_t[::1] parent = forest[0], arc = forest[1]
        cdef int64_t[::1] waiting = np.bincount(np.asarray(parent) + 1, minlength=self.nodes + 1)[1:]
        cdef const int32_t[::1] head = self.head
        cdef list flow = [0] * self.nodes, excess = supply + [0] * (self.nodes - len(supply))
        cdef int64_t leaf, v, above
        for leaf in range(self.nodes):
            v = leaf
            while waiting[v] == 0 and parent[v] >= 0:
                above, waiting[v] = parent[v], -1
                waiting[above] -= 1
                carried = excess[v] if head[arc[v]] == above else -excess[v]
                if carried < 0:
                    parent[v] = arc[v] = -1
                elif carried:
                    excess[above] += excess[v]
                    flow[v], excess[v] = carried, 0
                v = above
        return np.array(flow, object), np.array(excess, object)
