/* Where moves happen: random places, and the spins that a place stands for. */
#ifndef BC_SAMPLER_PLACES_H
#define BC_SAMPLER_PLACES_H

#include "chain.h"
#include "random.h"

#define BATCH 64

/* The distance between the random numbers of consecutive moves, whatever their blocks. */
#define STRIDE ((BC_MAX_TRIES + 1) * (BC_MAX_BLOCK + 1) * GOLDEN)

/* The high word of word * n, for n < 2^31. */
#define HIGH(word, n) ((((word) >> 32) * (n) + (((word) & UINT32_MAX) * (n) >> 32)) >> 32)

/* Exactly uniform, by Lemire's method: the digits of floor(word * count / 2^64), with a new word
 * if this one is among the 2^64 mod count that would bias it. */
BC_INLINE void random_places(const bc_block_t *block, const bc_layout_t *layout, uint64_t key,
                             uint64_t first, int32_t *restrict places) {
    uint64_t words[BATCH], count = layout->count, surplus = -count % count, biased = 0;
    /* The block's draws leave the number at index `sites` unused. */
    uint64_t stream = key + first * STRIDE + block->sites * GOLDEN;
    for (int k = 0; k < BATCH; k++, stream += STRIDE) {
        words[k] = stream;
        SCRAMBLE(words[k]);
        biased |= words[k] * count < surplus;
    }
    for (int k = 0; biased && k < BATCH; k++)
        while (words[k] * count < surplus) {
            words[k] += GOLDEN;
            SCRAMBLE(words[k]);
        }
    if (layout->places) {
        for (int k = 0; k < BATCH; k++) places[k] = layout->places[HIGH(words[k], count)];
        return;
    }
    int32_t cells[BATCH] = {0}, wraps[BATCH] = {0};
    for (int axis = 0; axis < layout->axes; axis++) {
        uint32_t side = layout->side[axis], last = side - layout->extent[axis];
        for (int k = 0; k < BATCH; k++) {
            uint32_t x = HIGH(words[k], side);
            words[k] *= side;
            cells[k] = cells[k] * side + x;
            wraps[k] |= x > last;
        }
    }
    for (int k = 0; k < BATCH; k++) places[k] = cells[k] * layout->cell_size ^ -wraps[k];
}

/* The index of each of the first `sites` sites of the footprint, with wrapping. */
static void locate(const bc_layout_t *layout, int sites, int32_t place, int32_t *indices) {
    int32_t corner[BC_MAX_AXES], cell = place / layout->cell_size;
    for (int axis = layout->axes - 1; axis >= 0; cell /= layout->side[axis--])
        corner[axis] = cell % layout->side[axis];
    const int32_t *site = layout->cells;
    for (int k = 0; k < sites; k++) {
        int32_t index = 0;
        for (int axis = 0; axis < layout->axes; axis++) {
            int32_t side = layout->side[axis], x = corner[axis] + *site++;
            index = index * side + (x < side ? x : x - side);
        }
        indices[k] = index * layout->cell_size + *site++;
    }
}

#endif
