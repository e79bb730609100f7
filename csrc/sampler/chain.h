/* Heat-bath moves of a block on a periodic array of spins. The caller vouches for all indices. */
#ifndef BC_SAMPLER_CHAIN_H
#define BC_SAMPLER_CHAIN_H

#include <stdint.h>

#define BC_MAX_Q 64
#define BC_MAX_BLOCK 48
#define BC_MAX_AXES 4
#define BC_MAX_TRIES 32
/* The spin of a site outside the region: it constrains nothing, and is never redrawn. */
#define BC_BLANK 64

enum { BC_NO_MEMORY = -1, BC_STOPPED = -2 };

/* Summing out one site turns the table at `input` into the next. Tables are indexed from 0 in one
 * array, whose first entry is the table of no sites. Ranges refer to `lists`. */
typedef struct {
    int32_t site;
    int32_t heir;                  /* a neighbour that takes the site's place in the table, or -1 */
    int32_t input, stride;         /* the site's stride in the input; 0 if it is not there */
    int32_t heir_stride;           /* in the output */
    int32_t first_link, links;     /* the other neighbours that are summed out later */
    int32_t first_axis, axes;      /* pairs (site, stride) for the input's other sites */
    int32_t first_line, lines;     /* triples (input entry, entry of weights, output entry) */
} bc_step_t;

/* Sites 0 to sites - 1 are the block, and the rest of the footprint is its boundary. */
typedef struct {
    int32_t q, sites, footprint;
    int32_t is_potts;              /* the matrix is 1 off the diagonal, and constant on it */
    const double *activity, *matrix;
    int32_t specials;              /* the entries of the matrix that are not 1, as pairs */
    const int32_t *special;
    int32_t edges, touches;        /* pairs (block site, block site) and (boundary, block site) */
    const int32_t *edge, *touch;
    int32_t tries;                 /* of rejection, before the sites are summed out */
    int32_t is_coupled;            /* draw so that copies with one key tend to agree */
    double largest;                /* entry of the matrix */
    const bc_step_t *steps;
    const int32_t *lists;
    int32_t table_size, weights_size;
    /* NULL, or for each boundary a row of `width` values of the distribution function, times 2^63.
     * `width` is a power of two, and `states` has the block's spins for each column. */
    const uint64_t *thresholds;
    const uint8_t *states;
    int32_t width;
    double margin;                 /* a uniform number this near to a threshold leaves a doubt */
    /* Makes the move of this stream in exact arithmetic, on the spins of its footprint.
     * Returns 0, or BC_STOPPED. */
    int (*settle)(void *context, uint64_t stream, uint8_t *footprint);
    void *context;
} bc_block_t;

/* A place is the index of the first spin of the least corner of the footprint's bounding box.
 * It is complemented (~place) if the box wraps round the array. */
typedef struct {
    int32_t axes, cell_size;
    const int32_t *side, *extent;  /* of the array and of the bounding box, in cells */
    const int32_t *cells;          /* for each site of the footprint: coordinates, then kind */
    int32_t is_random;
    int32_t count;
    const int32_t *places;         /* NULL for a random choice among all cells */
} bc_layout_t;

/* Makes moves first to first + count - 1, with the result of making them one by one. A move's
 * random numbers depend on `key` and its number alone. With `owners`, random update skips
 * the moves of other owners. Returns 0, BC_NO_MEMORY or BC_STOPPED. */
int bc_run_moves(const bc_block_t *block, const bc_layout_t *layout, uint8_t *spins, uint64_t key,
                 uint64_t first, uint64_t count, const uint8_t *owners, int owner);

/* Gives each of these moves of random update an owner from 0 to `strips`, which is below 256. The
 * owners below `strips` may run at once, and the last owner after them, with the same result as
 * making the moves in order. Returns 0 or BC_NO_MEMORY. */
int bc_share_moves(const bc_block_t *block, const bc_layout_t *layout, uint64_t key, uint64_t first,
                   uint64_t count, int strips, uint8_t *owners);

/* Number `index` of a move's stream. */
uint64_t bc_random_word(uint64_t stream, uint64_t index);

#endif
