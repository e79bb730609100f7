/* The difference of a row's two laws, in a run of lanes. */
#ifndef BC_COLUMN_MASSES_H
#define BC_COLUMN_MASSES_H

#include <math.h>

#include "column.h"
#include "dispatch.h"

#define BLOCK BC_COLUMN_BLOCK
#define EACH(l, width) _Pragma("omp simd") for (int l = 0; l < (width); l++)

/* Mass that is charged as left over in every lane, to cover all rounding. */
#define MARGIN 0x1p-24

/* The states that either law can have, and their factors. */
typedef struct {
    int size, states[BC_MAX_STATES];
    double first[BC_MAX_STATES], second[BC_MAX_STATES];
} support_t;

BC_INLINE void read_support(const bc_laws_t *laws, bc_row_t row, support_t *s) {
    const double *first = laws->factors + (size_t)row.first * laws->states;
    const double *second = laws->factors + (size_t)row.second * laws->states;
    int size = 0;
    for (int x = 0; x < laws->states; x++) {
        s->states[size] = x, s->first[size] = first[x], s->second[size] = second[x];
        size += first[x] + second[x] > 0;
    }
    s->size = size;
}

/* Fills d[i][lane] for the support, and gives half its 1-norm. `stride` leads to the next state. */
BC_INLINE void subtract_laws(const support_t *s, const double *weights, size_t stride, int width,
                             double *restrict d, double *restrict mass) {
    double one[BLOCK], two[BLOCK], norm[BLOCK];
    EACH(l, width) one[l] = two[l] = norm[l] = 0;
    for (int i = 0; i < s->size; i++) {
        const double *weight = weights + s->states[i] * stride;
        EACH(l, width) one[l] += s->first[i] * weight[l];
        EACH(l, width) two[l] += s->second[i] * weight[l];
    }
    EACH(l, width) {
        double exists = (one[l] > 0) & (two[l] > 0);
        one[l] = exists / (one[l] + (1 - exists)), two[l] = exists / (two[l] + (1 - exists));
    }
    for (int i = 0; i < s->size; i++) {
        const double *weight = weights + s->states[i] * stride;
        EACH(l, width) {
            double excess = weight[l] * (s->first[i] * one[l] - s->second[i] * two[l]);
            d[i * width + l] = excess;
            norm[l] += fabs(excess);
        }
    }
    EACH(l, width) mass[l] = norm[l] / 2;
}

/* The last block overlaps the one before it. */
BC_INLINE int block_start(int lane, int lanes) { return lane + BLOCK < lanes ? lane : lanes - BLOCK; }

BC_INLINE float rounded_up(double bound) { return (float)(bound * (1 + 0x1p-22) + 0x1p-100); }

#endif
