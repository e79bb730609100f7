# distutils: sources = csrc/sampler/chain.c csrc/sampler/share.c
# cython: boundscheck=False
"""Binding of the heat-bath moves."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

import numpy as np

ctypedef void *array_t


cdef extern from "sampler/chain.h" nogil:
    enum: BC_BLANK, BC_MAX_TRIES, BC_STOPPED
    ctypedef struct bc_block_t:
        int32_t q, sites, footprint, is_potts, specials, edges, touches, tries, is_coupled
        int32_t table_size, weights_size, width
        double largest, margin
        array_t activity, matrix, special, edge, touch, steps, lists, thresholds, states
        int (*settle)(void *, uint64_t, uint8_t *) except BC_STOPPED
        void *context
    ctypedef struct bc_layout_t:
        int32_t axes, cell_size, is_random, count
        array_t side, extent, cells, places
    int bc_run_moves(
        bc_block_t *, bc_layout_t *, uint8_t *, uint64_t, uint64_t, uint64_t, uint8_t *, int
    ) except BC_STOPPED
    int bc_share_moves(bc_block_t *, bc_layout_t *, uint64_t, uint64_t, uint64_t, int, uint8_t *)
    cpdef uint64_t random_word "bc_random_word"(uint64_t stream, uint64_t index)

BLANK, MAX_TRIES = BC_BLANK, BC_MAX_TRIES


cdef int settle(void *moves, uint64_t stream, uint8_t *spins) except BC_STOPPED with gil:
    for site, spin in (<Moves>moves).draw.exact(stream, spins[: (<Moves>moves).block.footprint]):
        spins[site] = spin
    return 0


cdef class Moves:
    """Heat-bath moves of one block: at each of `places` in turn, or at random ones."""

    cdef bc_block_t block
    cdef bc_layout_t layout
    cdef object draw, arrays, size

    def __cinit__(self, draw, footprint, places, is_random):
        cdef bc_block_t *block = &self.block
        cdef bc_layout_t *layout = &self.layout
        region, program = footprint.region, draw.program
        self.draw, self.arrays, self.size = draw, [], region.size
        block.q, block.sites = len(draw.matrix), len(draw.block.sites)
        block.footprint, block.is_potts = len(footprint.sites), draw.is_potts
        block.activity, block.matrix = self.kept(draw.activity, float), self.kept(draw.matrix, float)
        block.specials, block.special = len(draw.special), self.kept(draw.special)
        block.edges, block.edge = len(draw.edges), self.kept(draw.edges)
        block.touches, block.touch = len(draw.touches), self.kept(draw.touches)
        block.tries, block.is_coupled, block.largest = draw.tries, draw.is_coupled, draw.matrix.max()
        block.steps, block.lists = self.kept(program.steps), self.kept(program.lists)
        block.table_size, block.weights_size = program.table_size, program.weights_size
        block.margin, block.settle, block.context = draw.margin, settle, <void *>self
        if draw.thresholds is not None:
            block.thresholds = self.kept(draw.thresholds, np.uint64)
            block.states = self.kept(list(np.ndindex((block.q,) * len(program.order))), np.uint8)
            block.width = draw.thresholds.shape[1]
        layout.axes, layout.cell_size = len(region.sides), region.cell_size
        layout.side, layout.extent = self.kept(region.sides), self.kept(footprint.extent)
        layout.cells, layout.places = self.kept(footprint.sites), self.kept(places)
        layout.is_random, layout.count = is_random, len(places) or self.size // region.cell_size

    cdef array_t kept(self, values, kind=np.int32) except? NULL:
        """A C array that lives as long as this object. NULL if it is empty."""
        self.arrays.append(np.ascontiguousarray(values, kind))
        return <array_t><size_t>self.arrays[-1].ctypes.data if len(values) else NULL

    def run(
        self, uint8_t[::1] spins, uint64_t key, uint64_t first, uint64_t count,
        bytes owners=None, int owner=0,
    ):
        if len(spins) != self.size or (owners is not None and len(owners) != <Py_ssize_t>count):
            raise ValueError(f"expected {self.size} spins, and an owner for each move")
        cdef uint8_t *listed = NULL if owners is None else <uint8_t *>owners
        with nogil:
            if bc_run_moves(&self.block, &self.layout, &spins[0], key, first, count, listed, owner):
                raise MemoryError

    def share(self, uint64_t key, uint64_t first, uint64_t count, uint8_t strips):
        cdef uint8_t[::1] owners = bytearray(count)
        with nogil:
            if bc_share_moves(&self.block, &self.layout, key, first, count, strips, &owners[0]):
                raise MemoryError
        return bytes(owners)
