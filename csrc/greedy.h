/* The greedy coupling for many cases at once: cancel mu - nu inside one set of sites after another.
 * docs/theory.md bounds the rounding error. */
#ifndef BC_GREEDY_H
#define BC_GREEDY_H

#include "fields.h"

/* The live states of the kept sites, or their orbits. The laws differ only through a table
 * over the few "near" sites, which has a column for each spin of the summed-out site. If there is
 * no such site, it has one column for each law. */
typedef struct {
    int kept, high_sites; /* the first `high_sites` kept sites form the high part of a state */
    const int32_t *sites;
    int64_t count, high_count, low_count;
    const int32_t *high, *low; /* the spins of each part */
    const int32_t *digits; /* for each state: its high part, its low part, its row of `links` */
    const double *weights; /* of the edges between kept sites, times the size of the orbit */
    int summed, columns;   /* the summed-out site, or -1 */
    int64_t near_count;
    const double *links;
    const double *differing; /* for each law, the weight of each column */
} bc_states_t;

/* Round t has the parts first_part[t] to first_part[t + 1] - 1, and part g has the states
 * members[first_member[g]] to members[first_member[g + 1] - 1]. */
typedef struct {
    int count, measures;
    const int64_t *first_part;
    const int32_t *first_member, *members;
    const double *summed_cost, *kept_cost; /* each measure's weight on these sites */
    const double *savings; /* for each round and measure, the weight of the kept sites outside it */
} bc_rounds_t;

/* For each case, the most by which a measure's disagreement exceeds its budget. The rounds stop
 * once that is not positive. */
bc_status_t bc_greedy(const bc_fields_t *fields, const bc_states_t *states, const bc_rounds_t *rounds,
                     const double *budgets, int64_t count, const int32_t *choices, double *excess);

#endif
