/* Proportional cancellation: in a fibre, x sends s(x) t(y) / max(s*, t*) to y. */
#include "checker/difference.h"

#define MAX_MEASURES 48
#define MARGIN 0x1p-24 /* mass that is charged as left over, to cover the rounding of masses */

typedef struct {
    support_t support;
    /* Whether a state may have a surplus or a deficit in some lane. These only save time. */
    uint8_t gives[BC_MAX_STATES], takes[BC_MAX_STATES];
    _Alignas(64) lanes_t d[BC_MAX_STATES], cost[MAX_MEASURES], left;
    float supply[BC_MAX_STATES][LANES], share[BC_MAX_STATES][LANES];
} work_t;

BC_INLINE int any_positive(const lanes_t values, double sign) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int l = 0; l < LANES; l++) sum += positive(sign * values[l]);
    return sum > 0;
}

/* Adds supply(x) share(y) costs(x, y) over the sources and sinks, for four measures. */
BC_INLINE void charge(const work_t *w, const float *costs, size_t states, size_t measures,
                      const int *sources, int source_count, const int *sinks, int sink_count,
                      lanes_t *sums) {
    float total[4][LANES], mean[4][LANES];
    for (int i = 0; i < source_count; i++) {
        const float *row = costs + sources[i] * states * measures;
        for (int m = 0; m < 4; m++) EACH mean[m][l] = w->share[0][l] * row[sinks[0] * measures + m];
        for (int j = 1; j < sink_count; j++)
            for (int m = 0; m < 4; m++) EACH mean[m][l] += w->share[j][l] * row[sinks[j] * measures + m];
        for (int m = 0; m < 4; m++) EACH total[m][l] = (i ? total[m][l] : 0) + w->supply[i][l] * mean[m][l];
    }
    for (int m = 0; m < 4; m++) EACH sums[m][l] += total[m][l];
}

BC_INLINE void cancel(work_t *w, const int32_t *first, const int32_t *end, int states, int measures,
                      const float *costs) {
    int sources[BC_MAX_STATES], sinks[BC_MAX_STATES], source_count = 0, sink_count = 0;
    for (const int32_t *x = first; x < end; x++) {
        sources[source_count] = sinks[sink_count] = *x;
        source_count += w->gives[*x], sink_count += w->takes[*x];
    }
    if (!source_count || !sink_count) return;
    lanes_t plus, minus, scale;
    EACH plus[l] = positive(w->d[sources[0]][l]);
    EACH minus[l] = positive(-w->d[sinks[0]][l]);
    for (int i = 1; i < source_count; i++) EACH plus[l] += positive(w->d[sources[i]][l]);
    for (int j = 1; j < sink_count; j++) EACH minus[l] += positive(-w->d[sinks[j]][l]);
    EACH { /* plus and minus become the parts of each side that stay */
        const double sent = smaller(plus[l], minus[l]);
        scale[l] = 1 / (larger(plus[l], minus[l]) + DBL_MIN);
        w->left[l] -= sent;
        plus[l] = (plus[l] - sent) * scale[l], minus[l] = (minus[l] - sent) * scale[l];
    }
    const int gives = any_positive(plus, 1), takes = any_positive(minus, 1);
    for (int i = 0; i < source_count; i++) {
        double *d = w->d[sources[i]];
        EACH w->supply[i][l] = (float)positive(d[l]);
        EACH d[l] = positive(d[l]) * plus[l] - positive(-d[l]);
        w->gives[sources[i]] = gives;
    }
    for (int j = 0; j < sink_count; j++) {
        double *d = w->d[sinks[j]];
        EACH w->share[j][l] = (float)(positive(-d[l]) * scale[l]);
        EACH d[l] = positive(d[l]) - positive(-d[l]) * minus[l];
        w->takes[sinks[j]] = takes;
    }
    for (int m = 0; m < measures; m += 4)
        charge(w, costs + m, states, measures, sources, source_count, sinks, sink_count, w->cost + m);
}

BC_INLINE void start_block(work_t *w, const check_laws_t *laws, int start) {
    const support_t *s = &w->support;
    lanes_t one, two;
    normalise(s, laws->weights + start, laws->lanes, LANES, 1, one, two);
    memset(w->gives, 0, sizeof w->gives), memset(w->takes, 0, sizeof w->takes);
    EACH w->left[l] = MARGIN;
    for (int i = 0; i < s->size; i++) {
        const int x = s->state[i];
        EACH w->d[x][l] = excess(s, i, laws->weights[(size_t)x * laws->lanes + start + l], one[l], two[l]);
        EACH w->left[l] += positive(w->d[x][l]);
        w->gives[x] = any_positive(w->d[x], 1), w->takes[x] = any_positive(w->d[x], -1);
    }
}

BC_INLINE int check_fibres_body(const check_laws_t *laws, int fibres, const int32_t *first_member,
                                const int32_t *members, int measures, const float *costs,
                                double dearest, float *bounds) {
    const double rounding = 1 + (laws->states + 8) * 0x1p-22;
    work_t *w = aligned_alloc(64, sizeof *w);
    if (!w) return -1;
    for (size_t row = 0; row < (size_t)laws->rows; row++) {
        find_support(laws, row, &w->support);
        for (int lane = 0; lane < laws->lanes; lane += LANES) {
            const int start = block_at(lane, laws->lanes);
            start_block(w, laws, start);
            memset(w->cost, 0, measures * sizeof(lanes_t));
            for (int g = 0; g < fibres; g++)
                cancel(w, members + first_member[g], members + first_member[g + 1], laws->states, measures, costs);
            for (int l = 0; l < LANES; l++)
                for (int m = 0; m < measures; m++)
                    bounds[(row * laws->lanes + start + l) * measures + m] =
                        (float)((w->cost[m][l] + w->left[l] * dearest) * rounding);
        }
    }
    free(w);
    return 0;
}

BC_DISPATCH(int, check_fibres,
            (const check_laws_t *laws, int fibres, const int32_t *first_member, const int32_t *members,
             int measures, const float *costs, double dearest, float *bounds),
            (laws, fibres, first_member, members, measures, costs, dearest, bounds))
