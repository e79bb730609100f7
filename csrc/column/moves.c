/* One measure: a proposed list of moves, followed in many lanes at once. Masses are integers, so
 * moving them is exact. */
#include "masses.h"

#define UNIT 0x1p30 /* the mass of a law */
/* Below this total, single precision could underflow. */
#define LEAST_TOTAL 0x1p-60f

/* A move, with its far costs and the rest of its price. */
typedef struct {
    int from, to;
    const float *far;
    float price;
} step_t;

typedef struct {
    const bc_laws_t *laws;
    const bc_prices_t *prices;
    void *proposer;
    bc_table_t near; /* in the row's lane */
    support_t support;
    float first[BC_MAX_STATES], second[BC_MAX_STATES]; /* its factors, over the greatest of each */
    int count;
    step_t steps[BC_MAX_STATES];
    double typical[BC_MAX_STATES], excess[BC_MAX_STATES];
    _Alignas(64) int32_t d[BC_MAX_STATES * BLOCK];
    float weights[]; /* [block][states][BLOCK], over the greatest of each lane */
} work_t;

BC_INLINE void read_row(work_t *w, int number) {
    const bc_row_t row = w->laws->rows[number];
    read_support(w->laws, row, &w->support);
    w->near = w->prices->near;
    w->near.values += row.near;
}

/* Values over the greatest of them, in single precision. */
BC_INLINE void narrow(int count, const double *values, size_t stride, float *narrowed, int spacing) {
    double most = 0x1p-1000;
    for (int i = 0; i < count; i++) most = values[i * stride] > most ? values[i * stride] : most;
    const double scale = 1 / most;
    for (int i = 0; i < count; i++) narrowed[i * spacing] = (float)(values[i * stride] * scale);
}

/* Plans for the laws whose difference is `excess`. */
BC_INLINE void plan(work_t *w, bc_guide_t guide, int is_optimal) {
    const bc_prices_t *p = w->prices;
    const support_t *s = &w->support;
    bc_move_t moves[BC_MAX_STATES];
    w->count = bc_propose(w->proposer, &guide, s->size, s->states, w->excess, is_optimal, moves);
    for (int k = 0; k < w->count; k++) {
        const int pair = s->states[moves[k].from] * w->laws->states + s->states[moves[k].to];
        const double near = p->stretch * w->near.values[w->near.place[pair] * w->near.stride];
        const float *far = p->far.values + p->far.place[pair] * p->far.stride;
        w->steps[k] = (step_t){moves[k].from, moves[k].to, far, (float)(p->common[pair] + near)};
    }
}

/* Each move cancels all it can, whichever way round. The rest, and `error`, pay `dearest`. */
BC_INLINE void follow(work_t *w, int lane, int width, const int32_t *surplus, float error, float *bounds) {
    const int size = w->support.size;
    float cost[BLOCK];
    int32_t left[BLOCK];
    EACH(l, width) cost[l] = 0, left[l] = surplus[l];
    for (const step_t *step = w->steps; step < w->steps + w->count; step++) {
        int32_t *restrict from = w->d + step->from * width, *restrict to = w->d + step->to * width;
        const float *restrict far = step->far + lane, price = step->price;
        for (int l = 0; width > 1 && l < BLOCK; l += 16) __builtin_prefetch(far + BLOCK + 15 + l);
        EACH(l, width) {
            int32_t has = from[l], needs = -to[l];
            int32_t low = has < needs ? has : needs, high = has > needs ? has : needs;
            high = high < 0 ? high : 0;
            int32_t sent = low > high ? low : high; /* the median of has, needs and 0 */
            from[l] = has - sent, to[l] = sent - needs;
            left[l] -= abs(sent);
            cost[l] += (float)abs(sent) * (price + far[l]);
        }
    }
    const float dearest = (float)w->prices->dearest, lost = (float)(size + 4) + error;
    const float scale = (1 + (float)(size + 16) * 0x1p-23f) * (float)(1 / UNIT);
    EACH(l, width) bounds[l] = (cost[l] + ((float)left[l] + lost) * dearest) * scale + 0x1p-100f;
}

/* One lane, with its laws in double precision. */
BC_INLINE float settle_lane(work_t *w, int lane, int is_optimal) {
    bc_guide_t guide = {.states = w->laws->states, .common = w->prices->common};
    bc_table_t far = w->prices->far;
    far.values += lane;
    if (far.stride) guide.tables[guide.count++] = far;
    if (w->near.stride) guide.tables[guide.count++] = w->near;
    double mass;
    float bound;
    int32_t surplus = 0;
    subtract_laws(&w->support, w->laws->weights + lane, w->laws->lanes, 1, w->excess, &mass);
    plan(w, guide, is_optimal);
    for (int i = 0; i < w->support.size; i++) {
        w->d[i] = (int32_t)(w->excess[i] * UNIT);
        surplus += w->d[i] > 0 ? w->d[i] : 0;
    }
    follow(w, lane, 1, &surplus, 0, &bound);
    return bound;
}

/* A block of lanes, with their laws in single precision. A lane for which that fails moves nothing. */
BC_INLINE void follow_block(work_t *w, const float *weights, int lane, float *bounds) {
    const support_t *s = &w->support;
    float one[BLOCK], two[BLOCK];
    int32_t surplus[BLOCK];
    EACH(l, BLOCK) one[l] = two[l] = 0;
    for (int i = 0; i < s->size; i++) {
        const float *weight = weights + s->states[i] * BLOCK, first = w->first[i], second = w->second[i];
        EACH(l, BLOCK) one[l] += first * weight[l];
        EACH(l, BLOCK) two[l] += second * weight[l];
    }
    EACH(l, BLOCK) {
        const int32_t fails = (one[l] < LEAST_TOTAL) | (two[l] < LEAST_TOTAL);
        const float unit = (float)(1 - fails) * (float)UNIT;
        one[l] = unit / (one[l] + (float)fails), two[l] = unit / (two[l] + (float)fails);
        surplus[l] = fails << 30;
    }
    for (int i = 0; i < s->size; i++) {
        const float *weight = weights + s->states[i] * BLOCK, first = w->first[i], second = w->second[i];
        int32_t *restrict d = w->d + i * BLOCK;
        EACH(l, BLOCK) {
            d[l] = (int32_t)(weight[l] * (first * one[l] - second * two[l]));
            surplus[l] += d[l] > 0 ? d[l] : 0;
        }
    }
    follow(w, lane, BLOCK, surplus, (float)(s->size + 12) * (float)(UNIT * 0x1p-22), bounds);
}

BC_INLINE void settle_block(work_t *w, const float *weights, int lane, bc_effort_t *effort, float *bounds) {
    uint32_t tried = 0;
    float again[BLOCK];
    EACH(l, BLOCK) bounds[l] = INFINITY;
    for (int tries = effort->tries;; tries--) {
        follow_block(w, weights, lane, again);
        int32_t is_above = 0;
        const float goal = (float)effort->goal;
#pragma omp simd reduction(| : is_above)
        for (int l = 0; l < BLOCK; l++) {
            bounds[l] = again[l] < bounds[l] ? again[l] : bounds[l];
            is_above |= bounds[l] > goal;
        }
        if (!is_above || !tries) return;
        int worst = -1;
        float most = goal;
        for (int l = 0; l < BLOCK; l++)
            if (bounds[l] > most && !(tried >> l & 1)) most = bounds[worst = l];
        if (worst < 0) return;
        tried |= 1u << worst;
        bounds[worst] = fminf(most, settle_lane(w, lane + worst, 1));
        if (effort->is_rising && bounds[worst] > goal) effort->goal = bounds[worst];
    }
}

BC_INLINE void share_plans(work_t *w, bc_effort_t effort, float *bounds) {
    const int states = w->laws->states, lanes = w->laws->lanes;
    const bc_guide_t guide = {.states = states, .common = w->prices->typical};
    const support_t *s = &w->support;
    for (int x = 0; x < states; x++) w->typical[x] = 0;
    for (int lane = 0; lane < lanes; lane += BLOCK) {
        const double *weights = w->laws->weights + block_start(lane, lanes);
        for (int l = 0; l < BLOCK; l++) narrow(states, weights + l, lanes, w->weights + lane * states + l, BLOCK);
        for (int x = 0; x < states; x++)
            for (int l = 0; l < BLOCK; l++) w->typical[x] += weights[(size_t)x * lanes + l];
    }
    for (int row = 0; row < w->laws->count; row++, bounds += lanes) {
        double mass;
        read_row(w, row);
        narrow(s->size, s->first, 1, w->first, 1);
        narrow(s->size, s->second, 1, w->second, 1);
        subtract_laws(s, w->typical, 1, 1, w->excess, &mass);
        plan(w, guide, effort.is_optimal);
        for (int lane = 0; lane < lanes; lane += BLOCK) {
            float block[BLOCK];
            int start = block_start(lane, lanes);
            settle_block(w, w->weights + lane * states, start, &effort, block);
            memcpy(bounds + start, block, sizeof block);
        }
    }
}

BC_INLINE bc_column_status_t bc_column_moves_body(const bc_laws_t *laws, const bc_prices_t *prices,
                                                  bc_effort_t effort, float *bounds) {
    const size_t blocks = laws->lanes / BLOCK + 1;
    work_t *w = aligned_alloc(64, sizeof *w + blocks * laws->states * BLOCK * sizeof(float));
    void *proposer = bc_proposer_new(laws->states);
    if (w && proposer) {
        w->laws = laws, w->prices = prices, w->proposer = proposer;
        if (effort.is_shared) share_plans(w, effort, bounds);
        for (int lane = 0; !effort.is_shared && lane < laws->lanes; lane++) {
            for (int row = 0; row < laws->count; row++) {
                read_row(w, row);
                bounds[(size_t)row * laws->lanes + lane] = settle_lane(w, lane, effort.is_optimal);
            }
        }
    }
    bc_column_status_t status = w && proposer ? BC_COLUMN_OK : BC_COLUMN_NO_MEMORY;
    free(w);
    free(proposer);
    return status;
}

BC_DISPATCH(bc_column_status_t, bc_column_moves,
            (const bc_laws_t *laws, const bc_prices_t *prices, bc_effort_t effort, float *bounds),
            (laws, prices, effort, bounds))
