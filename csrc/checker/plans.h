/* The cost of coupling two laws on a column, in many lanes. docs/checker.md has the proofs. */
#ifndef BC_CHECKER_PLANS_H
#define BC_CHECKER_PLANS_H

#include "propose.h"

#define LANES 32

/* In a row and a lane, each law is proportional to a row of `factors` times the lane's `weights`.
 * There are at least LANES lanes, unless each gets moves of its own. */
typedef struct {
    int states, lanes, rows;
    const int32_t *first, *second, *near; /* [rows]: two rows of `factors`, and a lane of the near table */
    const double *factors;                /* [any][states] */
    const double *weights;                /* [states][lanes] */
} check_laws_t;

/* A move costs `common`, plus the far table in its lane, plus `stretch` times the near table in the
 * row's lane. No two states cost more than `dearest`. */
typedef struct {
    const float *common; /* [states][states] */
    bc_table_t far, near;
    double stretch, dearest;
} check_costs_t;

/* How hard to look for good moves. No bound rests on any of this. */
typedef struct {
    int shared, optimal; /* the first list: one for all lanes, and an optimal or a greedy one */
    int retries;         /* how many lanes of a block, if above `goal`, get a list of their own */
    double goal;
    const float *typical_costs;    /* [states][states] */
    const double *typical_weights; /* [states] */
} check_effort_t;

/* Both write upper bounds, and return 0, or -1 without memory. A law with no mass costs nothing. */

/* bounds[row][lane], by lists of moves. */
int check_moves(const check_laws_t *laws, const check_costs_t *costs, const check_effort_t *effort,
                float *bounds);

/* bounds[row][lane][measure], by proportional cancellation, for costs[x][y][measure] <= dearest.
 * Fibre g has the states members[first_member[g]] to members[first_member[g + 1] - 1]. */
int check_fibres(const check_laws_t *laws, int fibres, const int32_t *first_member,
                 const int32_t *members, int measures, const float *costs, double dearest,
                 float *bounds);

#endif
