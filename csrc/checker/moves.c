/* Any list of moves gives a true bound. Masses are integers, so moving them is exact. */
#include "checker/difference.h"

#define UNIT 0x1p30 /* the mass of a law */

typedef struct {
    int from, to;
    float price;
    const float *far;
} move_t;

typedef struct {
    const check_laws_t *laws;
    const check_costs_t *costs;
    void *proposer;
    bc_table_t near; /* in the row's lane */
    support_t support;
    int count;
    move_t moves[BC_MAX_STATES];
    _Alignas(64) int32_t d[BC_MAX_STATES * LANES];
} work_t;

BC_INLINE const float *entry(bc_table_t table, int pair) {
    return table.values + table.place[pair] * table.stride;
}

/* Asks for moves that suit one column of weights, and prices them. */
BC_INLINE void plan(work_t *w, const double *weights, size_t stride, bc_guide_t guide, int optimal) {
    const support_t *s = &w->support;
    bc_move_t proposed[BC_MAX_STATES];
    double wanted[BC_MAX_STATES];
    lanes_t one, two;
    normalise(s, weights, stride, 1, 1, one, two);
    for (int i = 0; i < s->size; i++) wanted[i] = excess(s, i, weights[s->state[i] * stride], *one, *two);
    const int count = bc_propose(w->proposer, &guide, s->size, s->state, wanted, optimal, proposed);
    w->count = 0;
    for (int k = 0; k < count && k < s->size; k++) {
        const int from = proposed[k].from, to = proposed[k].to;
        if (from >= s->size || to >= s->size || from == to) continue;
        const int pair = s->state[from] * w->laws->states + s->state[to];
        const double price = w->costs->common[pair] + w->costs->stretch * *entry(w->near, pair);
        w->moves[w->count++] = (move_t){from, to, (float)price, entry(w->costs->far, pair)};
    }
}

BC_INLINE void plan_for_lane(work_t *w, int lane, int optimal) {
    bc_guide_t guide = {w->laws->states, 1 + (w->near.stride > 0), w->costs->common, {w->costs->far, w->near}};
    guide.tables[0].values += lane;
    plan(w, w->laws->weights + lane, w->laws->lanes, guide, optimal);
}

/* Each move cancels what it can between a surplus and a deficit. What is left pays `dearest`. */
BC_INLINE void follow(work_t *w, int lane, int width, float *bounds) {
    const support_t *s = &w->support;
    const double *weights = w->laws->weights + lane;
    lanes_t one, two;
    int32_t left[LANES];
    float cost[LANES];
    normalise(s, weights, w->laws->lanes, width, UNIT, one, two);
    for (int l = 0; l < width; l++) left[l] = 0, cost[l] = 0;
    for (int i = 0; i < s->size; i++) {
        const double *weight = weights + (size_t)s->state[i] * w->laws->lanes;
        int32_t *restrict d = w->d + i * width;
        FOR(width) d[l] = (int32_t)excess(s, i, weight[l], one[l], two[l]);
        FOR(width) left[l] += d[l] > 0 ? d[l] : 0;
    }
    for (const move_t *move = w->moves; move < w->moves + w->count; move++) {
        int32_t *restrict from = w->d + move->from * width, *restrict to = w->d + move->to * width;
        const float *restrict far = move->far + lane, price = move->price;
        for (int l = 15; l < width; l += 16) __builtin_prefetch(far + width + l);
        FOR(width) { /* it sends the median of has, needs and 0 */
            const int32_t has = from[l], needs = -to[l];
            const int32_t low = has < needs ? has : needs, high = has > needs ? has : needs;
            const int32_t back = high < 0 ? high : 0, sent = low > back ? low : back;
            from[l] = has - sent, to[l] = sent - needs;
            left[l] -= abs(sent);
            cost[l] += (float)abs(sent) * (price + far[l]);
        }
    }
    const float dearest = (float)w->costs->dearest, lost = (float)(s->size + 4);
    const float scale = (1 + (float)(s->size + 16) * 0x1p-23f) * (float)(1 / UNIT);
    FOR(width) bounds[l] = (cost[l] + ((float)left[l] + lost) * dearest) * scale + 0x1p-100f;
}

/* The least bounds of the current list, and of lists for the lanes that are highest above the goal. */
BC_INLINE void settle(work_t *w, int lane, const check_effort_t *effort, float *bounds) {
    float found[LANES], pending[LANES];
    FOR(LANES) bounds[l] = pending[l] = FLT_MAX;
    for (int retries = effort->retries;; retries--) {
        float most = 0;
        follow(w, lane, LANES, found);
#pragma omp simd reduction(max : most)
        for (int l = 0; l < LANES; l++) {
            bounds[l] = found[l] < bounds[l] ? found[l] : bounds[l];
            pending[l] = found[l] < pending[l] ? found[l] : pending[l];
            most = pending[l] > most ? pending[l] : most;
        }
        if (most <= effort->goal || !retries) return;
        int worst = 0;
        while (worst < LANES - 1 && pending[worst] != most) worst++;
        pending[worst] = 0;
        plan_for_lane(w, lane + worst, 1);
    }
}

BC_INLINE void start_row(work_t *w, int row) {
    find_support(w->laws, row, &w->support);
    w->near = w->costs->near;
    w->near.values += w->laws->near[row];
}

BC_INLINE int check_moves_body(const check_laws_t *laws, const check_costs_t *costs,
                               const check_effort_t *effort, float *bounds) {
    const size_t lanes = laws->lanes;
    work_t *w = aligned_alloc(64, sizeof *w);
    void *proposer = bc_proposer_new(laws->states);
    const int failed = !w || !proposer;
    if (!failed) w->laws = laws, w->costs = costs, w->proposer = proposer;
    for (int row = 0; !failed && effort->shared && row < laws->rows; row++) {
        start_row(w, row);
        plan(w, effort->typical_weights, 1, (bc_guide_t){laws->states, 0, effort->typical_costs}, effort->optimal);
        for (int lane = 0; lane < laws->lanes; lane += LANES) {
            const int start = block_at(lane, laws->lanes);
            settle(w, start, effort, bounds + row * lanes + start);
        }
    }
    for (int lane = 0; !failed && !effort->shared && lane < laws->lanes; lane++)
        for (int row = 0; row < laws->rows; row++) {
            start_row(w, row);
            plan_for_lane(w, lane, effort->optimal);
            follow(w, lane, 1, bounds + row * lanes + lane);
        }
    free(w);
    free(proposer);
    return -failed;
}

BC_DISPATCH(int, check_moves,
            (const check_laws_t *laws, const check_costs_t *costs, const check_effort_t *effort,
             float *bounds),
            (laws, costs, effort, bounds))
