/* Bounds on the cost of coupling two laws on a column. docs/columns.md bounds the rounding. */
#ifndef BC_COLUMN_H
#define BC_COLUMN_H

#include "propose.h"

#define BC_COLUMN_BLOCK 32
#define BC_COLUMN_MEASURES 4 /* are summed at once, so their number is padded to a multiple */

typedef enum { BC_COLUMN_OK, BC_COLUMN_NO_MEMORY } bc_column_status_t;

/* Two rows of `factors`, and a lane of the near table. */
typedef struct {
    int32_t first, second, near;
} bc_row_t;

/* In each row and lane, a law is proportional to a row of `factors` times the lane's `weights`.
 * There are at least BC_COLUMN_BLOCK lanes, unless each has its own plan. */
typedef struct {
    int states, lanes, count;
    const bc_row_t *rows;
    const double *factors; /* [any][states] */
    const double *weights; /* [states][lanes] */
} bc_laws_t;

/* A move costs `common`, plus the far table in its lane, plus `stretch` times the near table in the
 * row's lane. No two states cost more than `dearest`. A table that adds nothing has the stride 0. */
typedef struct {
    const float *common, *typical; /* [states][states]; the second guides the plans that lanes share */
    bc_table_t far, near;
    double stretch, dearest;
} bc_prices_t;

/* The first plan is for the mean of the lanes, or for each lane on its own. In each block, up to
 * `tries` lanes above `goal` then get an optimal plan. If one stays above, the goal may rise. */
typedef struct {
    int is_shared, is_optimal, tries, is_rising;
    double goal;
} bc_effort_t;

/* bounds[row][lane], rounded up. A lane in which a law has no mass gets almost 0. */
bc_column_status_t bc_column_moves(const bc_laws_t *laws, const bc_prices_t *prices,
                                   bc_effort_t effort, float *bounds);

/* Fibre g has the states members[first_member[g]] to members[first_member[g + 1] - 1]. */
typedef struct {
    int count;
    const int32_t *first_member, *members;
} bc_fibres_t;

/* The same by proportional cancellation: bounds[row][lane][measure], for cost[x][y][measure]. */
bc_column_status_t bc_column_fibres(const bc_laws_t *laws, const bc_fibres_t *fibres, int measures,
                                    const float *cost, double dearest, float *bounds);

/* The matrix product of edges[rows][states] and weights[states][lanes], summed in a fixed order. */
bc_column_status_t bc_column_product(int rows, int states, int lanes, const double *edges,
                                     const double *weights, double *product);

#endif
