# distutils: sources = csrc/sampler/chain.c csrc/sampler/share.c
# cython: boundscheck=False
"""Binding of the heat-bath moves."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from itertools import chain, product


cdef extern from "sampler/chain.h" nogil:
    enum: BC_BLANK, BC_STOPPED
    ctypedef struct bc_step_t:
        pass
    ctypedef struct bc_block_t:
        int32_t q, sites, footprint, is_potts, specials, edges, touches, tries, is_coupled
        int32_t table_size, weights_size, width
        const uint64_t *thresholds
        const uint8_t *states
        double largest, margin
        int (*settle)(void *, uint64_t, uint8_t *) except BC_STOPPED
        void *context
        const double *activity
        const double *matrix
        const int32_t *special
        const int32_t *edge
        const int32_t *touch
        const int32_t *lists
        const bc_step_t *steps
    ctypedef struct bc_layout_t:
        int32_t axes, cell_size, is_random, count
        const int32_t *side
        const int32_t *extent
        const int32_t *cells
        const int32_t *places
    int bc_run_moves(
        const bc_block_t *, const bc_layout_t *, uint8_t *, uint64_t, uint64_t, uint64_t,
        const uint8_t *, int,
    ) except BC_STOPPED
    int bc_share_moves(
        const bc_block_t *, const bc_layout_t *, uint64_t, uint64_t, uint64_t, int, uint8_t *
    )
    uint64_t bc_random_word(uint64_t, uint64_t)

BLANK = BC_BLANK


def random_word(stream, index):
    return bc_random_word(stream, index)


cdef const int32_t *integers(const int32_t[::1] array) except? NULL:
    return &array[0] if len(array) else NULL


cdef int settle(void *draw, uint64_t stream, uint8_t *spins) except BC_STOPPED with gil:
    for j, spin in (<object>draw).exact(stream, spins[: (<object>draw).footprint]).items():
        spins[j] = spin
    return 0


cdef class Moves:
    """Points into the arrays of a `Draw` and a `Region`, which it keeps alive."""

    cdef bc_block_t block
    cdef bc_layout_t layout
    cdef object draw, region, states
    cdef Py_ssize_t size

    def __cinit__(self, draw, region):
        cdef const double[::1] activity = draw.activity, matrix = draw.matrix
        self.draw, self.region, self.size = draw, region, region.size
        self.block.q, self.block.sites = len(activity), draw.sites
        self.block.footprint, self.block.margin = draw.footprint, draw.margin
        self.block.settle, self.block.context = settle, <void *>draw
        self.block.is_potts, self.block.tries = draw.is_potts, draw.tries
        self.block.activity, self.block.matrix = &activity[0], &matrix[0]
        self.block.is_coupled, self.block.largest = draw.is_coupled, draw.matrix.max()
        self.block.specials, self.block.special = len(draw.special) // 2, integers(draw.special)
        self.block.edges, self.block.edge = len(draw.edges) // 2, integers(draw.edges)
        self.block.touches, self.block.touch = len(draw.touches) // 2, integers(draw.touches)
        self.block.steps = <const bc_step_t *>integers(draw.program.steps)
        self.block.lists = integers(draw.program.lists)
        self.block.table_size = draw.program.table_size
        self.block.weights_size = draw.program.weights_size
        cdef const uint64_t[::1] thresholds = draw.thresholds
        cdef const uint8_t[::1] states
        if thresholds is not None:
            states = self.states = bytes(chain.from_iterable(
                product(range(self.block.q), repeat=draw.sites)
            ))
            self.block.thresholds, self.block.states = &thresholds[0], &states[0]
            self.block.width = 1 << (len(states) // draw.sites - 1).bit_length()
        self.layout.axes, self.layout.cell_size = len(region.sides), region.cell_size
        self.layout.side, self.layout.extent = integers(region.sides), integers(region.extent)
        self.layout.cells, self.layout.places = integers(region.cells), integers(region.places)
        self.layout.is_random, self.layout.count = region.is_random, region.count

    def run(
        self, uint8_t[::1] spins, uint64_t key, uint64_t first, uint64_t count,
        bytes owners=None, int owner=0,
    ):
        cdef const uint8_t *listed = NULL
        cdef int status
        if len(spins) != self.size or (owners is not None and len(owners) != <Py_ssize_t>count):
            raise ValueError(f"expected {self.size} spins, and an owner for each move")
        if owners is not None:
            listed = owners
        with nogil:
            status = bc_run_moves(
                &self.block, &self.layout, &spins[0], key, first, count, listed, owner
            )
        if status:
            raise MemoryError

    def share(self, uint64_t key, uint64_t first, uint64_t count, uint8_t strips):
        cdef bytearray owners = bytearray(count)
        cdef uint8_t *listed = owners
        cdef int status
        with nogil:
            status = bc_share_moves(&self.block, &self.layout, key, first, count, strips, listed)
        if status:
            raise MemoryError
        return bytes(owners)
