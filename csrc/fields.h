/* What a boundary does to each site of a block: a weight for each spin. */
#ifndef BC_FIELDS_H
#define BC_FIELDS_H

#include <stdint.h>

#include "dispatch.h"

#define BC_MAX_SPINS 64

/* Every input is at most 1. Below this partition function underflow could matter, so a kernel
 * answers NaN and the caller must use exact arithmetic. */
#define BC_LEAST_PARTITION 0x1p-600

typedef enum { BC_OK, BC_NO_MEMORY } bc_status_t;

typedef struct {
    int q, sites, bundles;
    const double *activity;  /* q */
    const int64_t *offsets;  /* the first option of each bundle */
    const double *options;   /* q for each option */
    const uint64_t *touches; /* for each bundle, a bit for each site that it touches */
} bc_fields_t;

/* The field at `site` from all of the boundary except the differing site. */
BC_INLINE void bc_field(const bc_fields_t *fields, const int32_t *choice, int site, double *field) {
    int q = fields->q;
    for (int s = 0; s < q; s++) field[s] = fields->activity[s];
    for (int g = 0; g < fields->bundles; g++) {
        if (!(fields->touches[g] >> site & 1)) continue;
        const double *option = fields->options + (fields->offsets[g] + choice[g]) * q;
        for (int s = 0; s < q; s++) field[s] *= option[s];
    }
}

#endif
