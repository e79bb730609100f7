/* The distance between the two laws' marginals at each site, by eliminating sites in turn. */
#ifndef BC_DISTANCES_H
#define BC_DISTANCES_H

#include "fields.h"

/* Before step k there is a table of sizes[k] rows, one for each state of the sites that are still
 * there and next to an eliminated one. Step k has sizes[k + 1] * q entries in `sources` and
 * `factors`: the row that a new row reads for each spin of the site, and the weight of its edges. */
typedef struct {
    const int32_t *order;
    const int64_t *sizes;
    const int32_t *sources;
    const double *factors;
    const double *differing; /* for each step and each law, q: the differing site's effect */
} bc_elimination_t;

/* Writes a row of `count` distances for each site. Equal leading choices share their work. */
bc_status_t bc_distances(const bc_fields_t *fields, const bc_elimination_t *plan, int64_t count,
                         const int32_t *choices, double *distances);

#endif
