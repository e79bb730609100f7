/* A measure for each site: proportional cancellation, whose plan does not depend on the costs. */
#include <float.h>

#include "masses.h"

#define MAX_MEASURES 48
#define GROUP BC_COLUMN_MEASURES

enum { SURPLUS = 1, DEFICIT = 2 };

typedef struct {
    support_t support;
    int item[BC_MAX_STATES];      /* each state's place in the support */
    uint8_t signs[BC_MAX_STATES]; /* what each state may still have, in some lane */
    _Alignas(64) double d[BC_MAX_STATES][BLOCK];
    float supply[BC_MAX_STATES][BLOCK], share[BC_MAX_STATES][BLOCK];
    double cost[MAX_MEASURES][BLOCK], left[BLOCK];
} work_t;

/* Exactly max(x, 0), in a form that compilers do not turn into a branch. */
BC_INLINE double positive(double x) { return (fabs(x) + x) / 2; }

BC_INLINE int has_positive(const double *values, double sign) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int l = 0; l < BLOCK; l++) sum += positive(sign * values[l]);
    return sum > 0;
}

/* Adds what the sources pay, in GROUP measures, for sending their shares to the sinks. */
BC_INLINE void charge(work_t *w, const float *cost, size_t row, const int *sources, int source_count,
                      const int *sinks, int sink_count, double (*sums)[BLOCK]) {
    float total[GROUP][BLOCK], mean[GROUP][BLOCK];
    for (int i = 0; i < source_count; i++) {
        const float *prices = cost + sources[i] * row;
        for (int k = 0; k < GROUP; k++) EACH(l, BLOCK) mean[k][l] = w->share[0][l] * prices[sinks[0] + k];
        for (int j = 1; j < sink_count; j++)
            for (int k = 0; k < GROUP; k++) EACH(l, BLOCK) mean[k][l] += w->share[j][l] * prices[sinks[j] + k];
        for (int k = 0; k < GROUP; k++)
            EACH(l, BLOCK) total[k][l] = (i ? total[k][l] : 0) + w->supply[i][l] * mean[k][l];
    }
    for (int k = 0; k < GROUP; k++) EACH(l, BLOCK) sums[k][l] += total[k][l];
}

/* In a fibre with the totals s* and t*, x sends s(x) t(y) / max(s*, t*) to y. */
BC_INLINE void cancel(work_t *w, const int32_t *first, const int32_t *end, int states, int measures,
                      const float *cost) {
    int sources[BC_MAX_STATES], sinks[BC_MAX_STATES], offsets[BC_MAX_STATES];
    int source_count = 0, sink_count = 0;
    for (const int32_t *x = first; x < end; x++) {
        sources[source_count] = sinks[sink_count] = *x;
        source_count += w->signs[*x] & SURPLUS, sink_count += w->signs[*x] / DEFICIT;
    }
    if (!source_count || !sink_count) return;
    double plus[BLOCK], minus[BLOCK], scale[BLOCK];
    EACH(l, BLOCK) plus[l] = positive(w->d[w->item[sources[0]]][l]);
    EACH(l, BLOCK) minus[l] = positive(-w->d[w->item[sinks[0]]][l]);
    for (int i = 1; i < source_count; i++) EACH(l, BLOCK) plus[l] += positive(w->d[w->item[sources[i]]][l]);
    for (int j = 1; j < sink_count; j++) EACH(l, BLOCK) minus[l] += positive(-w->d[w->item[sinks[j]]][l]);
    EACH(l, BLOCK) { /* plus and minus become the parts of each side that go */
        double sent = plus[l] < minus[l] ? plus[l] : minus[l];
        scale[l] = 1 / ((plus[l] > minus[l] ? plus[l] : minus[l]) + DBL_MIN);
        w->left[l] -= sent;
        plus[l] = 1 - (plus[l] - sent) * scale[l], minus[l] = 1 - (minus[l] - sent) * scale[l];
    }
    for (int i = 0; i < source_count; i++) {
        double *d = w->d[w->item[sources[i]]];
        EACH(l, BLOCK) w->supply[i][l] = (float)positive(d[l]);
        EACH(l, BLOCK) d[l] -= positive(d[l]) * plus[l];
    }
    for (int j = 0; j < sink_count; j++) {
        double *d = w->d[w->item[sinks[j]]];
        EACH(l, BLOCK) w->share[j][l] = (float)(positive(-d[l]) * scale[l]);
        EACH(l, BLOCK) d[l] += positive(-d[l]) * minus[l];
        offsets[j] = sinks[j] * measures;
    }
    for (int m = 0; m < measures; m += GROUP)
        charge(w, cost + m, (size_t)states * measures, sources, source_count, offsets, sink_count, w->cost + m);
    EACH(l, BLOCK) plus[l] -= 1, minus[l] -= 1;
    const int staying = has_positive(plus, -1) * SURPLUS + has_positive(minus, -1) * DEFICIT;
    for (const int32_t *x = first; x < end; x++) w->signs[*x] &= staying;
}

BC_INLINE bc_column_status_t bc_column_fibres_body(const bc_laws_t *laws, const bc_fibres_t *fibres,
                                                   int measures, const float *cost, double dearest,
                                                   float *bounds) {
    work_t *w = aligned_alloc(64, sizeof *w);
    if (!w) return BC_COLUMN_NO_MEMORY;
    for (int row = 0; row < laws->count; row++, bounds += (size_t)laws->lanes * measures) {
        read_support(laws, laws->rows[row], &w->support);
        memset(w->signs, 0, sizeof w->signs);
        for (int i = 0; i < w->support.size; i++) w->item[w->support.states[i]] = i;
        const double rounding = 1 + (w->support.size + 8) * 0x1p-22; /* of the sums in floats */
        for (int lane = 0; lane < laws->lanes; lane += BLOCK) {
            int start = block_start(lane, laws->lanes);
            subtract_laws(&w->support, laws->weights + start, laws->lanes, BLOCK, (double *)w->d, w->left);
            for (int i = 0; i < w->support.size; i++)
                w->signs[w->support.states[i]] =
                    has_positive(w->d[i], 1) * SURPLUS + has_positive(w->d[i], -1) * DEFICIT;
            memset(w->cost, 0, measures * sizeof *w->cost);
            for (int g = 0; g < fibres->count; g++)
                cancel(w, fibres->members + fibres->first_member[g],
                       fibres->members + fibres->first_member[g + 1], laws->states, measures, cost);
            for (int l = 0; l < BLOCK; l++)
                for (int m = 0; m < measures; m++)
                    bounds[(start + l) * measures + m] =
                        rounded_up(w->cost[m][l] * rounding + (w->left[l] + MARGIN) * dearest);
        }
    }
    free(w);
    return BC_COLUMN_OK;
}

BC_DISPATCH(bc_column_status_t, bc_column_fibres,
            (const bc_laws_t *laws, const bc_fibres_t *fibres, int measures, const float *cost,
             double dearest, float *bounds),
            (laws, fibres, measures, cost, dearest, bounds))
