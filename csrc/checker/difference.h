/* The difference of a row's two laws, on the states that either can have. */
#ifndef BC_CHECKER_DIFFERENCE_H
#define BC_CHECKER_DIFFERENCE_H

#include "checker/plans.h"

#include "checker/lanes.h"

#define FOR(width) _Pragma("omp simd") for (int l = 0; l < (width); l++)

typedef struct {
    int size, state[BC_MAX_STATES];
    double first[BC_MAX_STATES], second[BC_MAX_STATES];
} support_t;

BC_INLINE void find_support(const check_laws_t *laws, int row, support_t *s) {
    const double *first = laws->factors + (size_t)laws->first[row] * laws->states;
    const double *second = laws->factors + (size_t)laws->second[row] * laws->states;
    int size = 0;
    for (int x = 0; x < laws->states; x++) {
        s->state[size] = x, s->first[size] = first[x], s->second[size] = second[x];
        size += first[x] + second[x] > 0;
    }
    s->size = size;
}

/* What gives each law the mass `unit`, in `width` lanes; 0 for both if one has no mass. */
BC_INLINE void normalise(const support_t *s, const double *weights, size_t stride, int width,
                         double unit, lanes_t one, lanes_t two) {
    lanes_t total, other;
    FOR(width) total[l] = other[l] = 0;
    for (int i = 0; i < s->size; i++) {
        const double *weight = weights + s->state[i] * stride, first = s->first[i], second = s->second[i];
        FOR(width) total[l] += first * weight[l];
        FOR(width) other[l] += second * weight[l];
    }
    FOR(width) {
        const double mass = smaller(total[l], other[l]) > 0 ? unit : 0;
        one[l] = mass / larger(total[l], DBL_MIN), two[l] = mass / larger(other[l], DBL_MIN);
    }
}

/* At the support's i-th state, given its weight in a lane. */
BC_INLINE double excess(const support_t *s, int i, double weight, double one, double two) {
    return weight * (s->first[i] * one - s->second[i] * two);
}

/* Blocks of LANES lanes cover them all, since the last one may overlap. */
BC_INLINE int block_at(int lane, int lanes) { return lane + LANES < lanes ? lane : lanes - LANES; }

#endif
