/* Proposes moves for a small transport problem. NOT TRUSTED: a poor list of moves gives a larger
 * bound, never a false one. So the prover and the checker can both use it. */
#ifndef BC_PROPOSE_H
#define BC_PROPOSE_H

#include <stddef.h>
#include <stdint.h>

#define BC_MAX_STATES 2048

/* A cost for each two of `states` states: values[place[x * states + y] * stride]. */
typedef struct {
    const int32_t *place;
    const float *values;
    size_t stride;
} bc_table_t;

/* A move costs about common[x * states + y], plus `count` tables. */
typedef struct {
    int states, count;
    const float *common;
    bc_table_t tables[2];
} bc_guide_t;

typedef struct {
    uint16_t from, to;
} bc_move_t;

/* Working space for problems of up to `states` states, to be freed with `free`; or NULL. */
void *bc_proposer_new(int states);

/* `excess[i]` is the mass at the state `support[i]`, for i < size. Writes fewer than `size` moves
 * between such i, and returns their number. Sending all one can along each in turn gives the plan
 * that takes the cheapest moves first, or with `is_optimal` an optimal one. */
int bc_propose(void *space, const bc_guide_t *guide, int size, const int *support,
               const double *excess, int is_optimal, bc_move_t *moves);

#endif
